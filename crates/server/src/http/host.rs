//! The names that the port answers to.
//!
//! A foreign page can point a name of its own at this machine, and then read what the browser gets
//! under that name. It cannot do so with an IP address, with `localhost`, or with the operator's names.

use std::net::IpAddr;

use axum::http::uri::Authority;

/// `header` is a request's Host. Its port is not compared, since a tunnel or a container changes it.
pub fn is_own<'a>(header: &str, own_names: impl IntoIterator<Item = &'a str>) -> bool {
    let Some(authority) = header.parse::<Authority>().ok().filter(|_| !header.contains('@')) else { return false };
    let host = authority.host();
    let unbracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    let is_host = |name: &str| name.trim_end_matches('.').eq_ignore_ascii_case(host.trim_end_matches('.'));
    unbracketed.parse::<IpAddr>().is_ok() || is_host("localhost") || own_names.into_iter().any(is_host)
}

#[cfg(test)]
mod tests {
    use super::is_own;

    #[test]
    fn addresses_and_known_names_pass_and_their_likenesses_do_not() {
        let passes = |header| is_own(header, ["Kafka.example"]);
        for own in ["127.0.0.1", "192.0.2.7:80", "[::1]:9644", "LOCALHOST:1", "localhost.", "kafka.EXAMPLE.:9644"] {
            assert!(passes(own), "{own}");
        }
        let likenesses = ["localhost.example", "127.0.0.1.example", "a.kafka.example", "localhost:1@example"];
        for foreign in ["", ".", "example", "example@localhost", "localhost/", "local host"].iter().chain(&likenesses) {
            assert!(!passes(foreign), "{foreign}");
        }
    }
}
