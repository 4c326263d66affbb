//! Kafka's settings that ask for a protection or a limit which Semel cannot give. They are refused, never passed over.

/// Entries have spaces between them. Each is `NAME`, or `NAME=VALUE|VALUE` with the values that ask for nothing, as an
/// empty one never does. A name that ends in `*` stands for all that start so, and the first entry that fits counts.
pub struct Unsupported {
    pub reason: &'static str,
    pub broker_entries: &'static str,
    pub topic_entries: &'static str,
}

pub const UNSUPPORTED: &[Unsupported] = &[
    Unsupported {
        reason: "Semel runs no Java classes",
        broker_entries: "alter.config.policy.class.name client.quota.callback.class create.topic.policy.class.name \
            principal.builder.class=org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder \
            sasl.client.callback.handler.class sasl.login.callback.handler.class sasl.login.class \
            sasl.server.callback.handler.class=\
                org.apache.kafka.common.security.plain.internals.PlainServerCallbackHandler|\
                org.apache.kafka.common.security.scram.internals.ScramServerCallbackHandler \
            security.providers \
            ssl.engine.factory.class=org.apache.kafka.common.security.ssl.DefaultSslEngineFactory \
            ssl.keymanager.algorithm=SunX509|PKIX|NewSunX509 ssl.provider=SunJSSE \
            ssl.secure.random.implementation=SHA1PRNG|NativePRNG|NativePRNGNonBlocking|DRBG \
            ssl.trustmanager.algorithm=PKIX|SunX509",
        topic_entries: "",
    },
    Unsupported {
        reason: "ssl.enabled.protocols chooses between TLS 1.2 and 1.3, and nothing older is spoken",
        broker_entries: "ssl.protocol=TLS|TLSv1.2|TLSv1.3",
        topic_entries: "",
    },
    Unsupported {
        reason: "there is no Kerberos",
        broker_entries: "sasl.kerberos.kinit.cmd=/usr/bin/kinit sasl.kerberos.min.time.before.relogin=60000 \
            sasl.kerberos.principal.to.local.rules=DEFAULT sasl.kerberos.ticket.renew.jitter=0.05 \
            sasl.kerberos.ticket.renew.window.factor=0.8 sasl.kerberos.*",
        topic_entries: "",
    },
    Unsupported {
        reason: "there is no OAUTHBEARER",
        broker_entries: "sasl.login.refresh.buffer.seconds=300 sasl.login.refresh.min.period.seconds=60 \
            sasl.login.refresh.window.factor=0.8 sasl.login.refresh.window.jitter=0.05 \
            sasl.login.retry.backoff.max.ms=10000 sasl.login.retry.backoff.ms=100 sasl.login.* \
            sasl.oauthbearer.allow.unverified.audience=false sasl.oauthbearer.allow.unverified.issuer=false \
            sasl.oauthbearer.assertion.algorithm=RS256 sasl.oauthbearer.assertion.claim.exp.seconds=300 \
            sasl.oauthbearer.assertion.claim.jti.include=false sasl.oauthbearer.assertion.claim.nbf.seconds=60 \
            sasl.oauthbearer.jwt.retriever.class=org.apache.kafka.common.security.oauthbearer.DefaultJwtRetriever \
            sasl.oauthbearer.jwt.validator.class=org.apache.kafka.common.security.oauthbearer.DefaultJwtValidator \
            sasl.oauthbearer.clock.skew.seconds=30 sasl.oauthbearer.jwks.endpoint.refresh.ms=3600000 \
            sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms=10000 \
            sasl.oauthbearer.jwks.endpoint.retry.backoff.ms=100 sasl.oauthbearer.scope.claim.name=scope \
            sasl.oauthbearer.sub.claim.name=sub sasl.oauthbearer.*",
        topic_entries: "",
    },
    Unsupported {
        reason: "there are no delegation tokens",
        broker_entries: "delegation.token.expiry.check.interval.ms=3600000 delegation.token.expiry.time.ms=86400000 \
            delegation.token.max.lifetime.ms=604800000 delegation.token.*",
        topic_entries: "",
    },
    Unsupported {
        reason: "replication is never throttled, though only a few partitions move at a time",
        broker_entries: "follower.replication.throttled.rate=9223372036854775807 \
            leader.replication.throttled.rate=9223372036854775807",
        topic_entries: "follower.replication.throttled.replicas leader.replication.throttled.replicas",
    },
    Unsupported {
        reason: "there is no tiered storage",
        broker_entries: "",
        topic_entries: "remote.storage.enable=false",
    },
];

/// Whether a name that Semel does not know may be meant to protect something.
pub fn is_about_security(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words = ["acl", "authorizer", "delegation", "jaas", "principal", "reauth", "sasl", "security", "ssl", "super"];
    name.ends_with("policy.class.name") || name.split(['.', '_', '-']).any(|word| words.contains(&word))
}
