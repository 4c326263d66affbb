# From the repository's root: docker build -f deploy/Dockerfile -t semel .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN mkdir /package && tar -xzf "$(deploy/release /tmp)" -C /package --strip-components=1

FROM debian:bookworm-slim
# Debian drops a package's old version at each security fix, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libssl3 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/semel --shell /usr/sbin/nologin semel \
    && install -d -o semel -g semel /var/lib/semel
COPY --from=build /package/semel /usr/local/bin/
COPY --from=build /package/LICENSE /package/THIRD-PARTY-LICENSES /usr/share/doc/semel/
COPY deploy/container.properties /etc/semel/server.properties

USER 10001:10001
WORKDIR /var/lib/semel
VOLUME /var/lib/semel
EXPOSE 9092
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:9644/health/ready"]
ENTRYPOINT ["semel"]
CMD ["serve", "/etc/semel/server.properties"]
