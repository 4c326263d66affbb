//! Where a listener's key and trusted certificates are, and what is made of them.

use std::sync::Arc;

use rules::settings::{ClientCertificate, Secret, Settings};
use security::{
    rustls::{ClientConfig, ServerConfig},
    tls::{ClientAuth, HostCheck, Identity, Material, Protocols, Trust, client_config, server_config},
};

use super::Unfit;

/// What the files held when they were last read.
#[derive(PartialEq)]
pub struct Stores {
    key: Material,
    chain: Option<Material>,
    /// None unless clients show certificates.
    trust: Option<Material>,
}

pub struct Configs {
    pub identity: Identity,
    pub server: Arc<ServerConfig>,
    pub without_client_auth: Arc<ServerConfig>,
    /// For dialling other nodes. None unless clients show certificates.
    pub client: Option<Arc<ClientConfig>>,
}

const KEY_FILE: &str = "ssl.keystore.location";
const TRUST_FILE: &str = "ssl.truststore.location";

impl Stores {
    pub fn read(settings: &Settings) -> Result<Self, Unfit> {
        let key = either((KEY_FILE, &settings.keystore_path), ("ssl.keystore.key", &settings.keystore_key))?;
        let chain = settings.keystore_chain.as_ref();
        let chain = chain.map(|pem| Material::inline("ssl.keystore.certificate.chain", pem.expose()));
        let inline_trust = ("ssl.truststore.certificates", &settings.truststore_certificates);
        let trust = (settings.client_certificate != ClientCertificate::None)
            .then(|| either((TRUST_FILE, &settings.truststore_path), inline_trust))
            .transpose()?;
        Ok(Self { key, chain, trust })
    }

    pub fn open(&self, settings: &Settings, protocols: &Protocols) -> Result<Configs, Unfit> {
        let [for_key, for_store] = [&settings.key_password, &settings.keystore_password].map(exposed);
        // PKCS12 is under the store's password, and PEM under the key's.
        let load = |password| Identity::load(&self.key, self.chain.as_ref(), password);
        let identity = load(for_store.or(for_key)).or_else(|error| load(for_key).map_err(|_| error));
        let identity = identity.map_err(|error| Unfit::new(KEY_FILE, error))?;
        let trust = self.trust.as_ref().map(|trust| Trust::load(trust, exposed(&settings.truststore_password)));
        let trust = trust.transpose().map_err(|error| Unfit::new(TRUST_FILE, error))?;
        let clients = match (&trust, settings.client_certificate) {
            (None, _) => ClientAuth::None,
            (Some(trust), ClientCertificate::Requested) => ClientAuth::Requested(trust),
            (Some(trust), _) => ClientAuth::Required(trust),
        };
        let client = trust.as_ref().map(|trust| client_config(trust, Some(&identity), HostCheck::Off, protocols));
        Ok(Configs {
            server: server_config(&identity, clients, protocols).into(),
            without_client_auth: server_config(&identity, ClientAuth::None, protocols).into(),
            client: client.map(Arc::new),
            identity,
        })
    }
}

fn exposed(secret: &Option<Secret>) -> Option<&str> {
    secret.as_ref().map(Secret::expose)
}

fn either(
    (file_setting, path): (&'static str, &Option<String>),
    (inline_setting, pem): (&str, &Option<Secret>),
) -> Result<Material, Unfit> {
    match (path, pem) {
        (Some(path), None) => Material::read(path).map_err(|error| Unfit::new(file_setting, error)),
        (None, Some(pem)) => Ok(Material::inline(inline_setting, pem.expose())),
        (None, None) => Err(Unfit::new(file_setting, format!("it is not set. Set it, or {inline_setting}"))),
        (Some(_), Some(_)) => Err(Unfit::new(file_setting, format!("{inline_setting} is set too. Keep only one"))),
    }
}
