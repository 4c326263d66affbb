//! rustls configurations. Neither side resumes sessions, so every connection is judged by today's certificates.

use std::sync::Arc;

use rustls::{ClientConfig, ServerConfig, client::Resumption, server::NoServerSessionStorage, sign::SingleCertAndKey};

use super::{Identity, Protocols, Trust, verifier::Verifier};

const CONSISTENT: &str = "every version has a cipher suite";

/// Whether a server's certificate must name the host that was dialled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HostCheck {
    On,
    Off,
}

/// A certificate that is shown must be trusted, even if it is only requested.
#[derive(Debug, Clone, Copy)]
pub enum ClientAuth<'a> {
    None,
    Requested(&'a Trust),
    Required(&'a Trust),
}

pub fn client_config(trust: &Trust, own: Option<&Identity>, host: HostCheck, protocols: &Protocols) -> ClientConfig {
    let mut verifier = Verifier::new(trust);
    verifier.checks_host = host == HostCheck::On;
    let builder = ClientConfig::builder_with_provider(protocols.provider.clone())
        .with_protocol_versions(&protocols.versions)
        .expect(CONSISTENT)
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match own {
        Some(own) => builder.with_client_cert_resolver(resolver(own)),
        None => builder.with_no_client_auth(),
    };
    config.resumption = Resumption::disabled();
    config
}

pub fn server_config(own: &Identity, clients: ClientAuth<'_>, protocols: &Protocols) -> ServerConfig {
    let builder = ServerConfig::builder_with_provider(protocols.provider.clone())
        .with_protocol_versions(&protocols.versions)
        .expect(CONSISTENT);
    let builder = match clients {
        ClientAuth::None => builder.with_no_client_auth(),
        ClientAuth::Requested(trust) | ClientAuth::Required(trust) => {
            let mut verifier = Verifier::new(trust);
            verifier.demands_certificate = matches!(clients, ClientAuth::Required(_));
            builder.with_client_cert_verifier(Arc::new(verifier))
        }
    };
    let mut config = builder.with_cert_resolver(resolver(own));
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    config
}

fn resolver(own: &Identity) -> Arc<SingleCertAndKey> {
    Arc::new(own.certified.clone().into())
}
