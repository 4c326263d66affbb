//! The variables of Kafka's official container image, and of Bitnami's.

use std::{collections::BTreeMap, path::Path};

use super::{
    file::read_text,
    gathered::{Gathered, Origin},
};
use crate::Error;

const PREFIX: &str = "KAFKA_";
/// Bitnami's, for the same settings. It beats the plain one.
const LONG_PREFIX: &str = "KAFKA_CFG_";
/// Bitnami's that are not named after their settings.
const RENAMED: [(&str, &str); 2] = [("KRAFT_CLUSTER_ID", "semel.cluster.id"), ("TLS_CLIENT_AUTH", "ssl.client.auth")];
const JAAS_OPTION: &str = "-Djava.security.auth.login.config=";
/// Where the image looks for the files that some variables name.
const SECRETS: &str = "/etc/kafka/secrets";
const LOCATIONS: [(&str, &str); 2] =
    [("SSL_KEYSTORE_FILENAME", "ssl.keystore.location"), ("SSL_TRUSTSTORE_FILENAME", "ssl.truststore.location")];
const PASSWORD_FILES: [(&str, &str); 3] = [
    ("SSL_KEY_CREDENTIALS", "ssl.key.password"),
    ("SSL_KEYSTORE_CREDENTIALS", "ssl.keystore.password"),
    ("SSL_TRUSTSTORE_CREDENTIALS", "ssl.truststore.password"),
];

pub fn gather(variables: &BTreeMap<String, String>, gathered: &mut Gathered) -> Result<(), Error> {
    let mut variables = Vec::from_iter(variables);
    variables.sort_by_key(|(variable, _)| variable.starts_with(LONG_PREFIX));
    for (variable, value) in variables {
        let origin = Origin::Variable(variable.clone());
        let rest = variable.strip_prefix(LONG_PREFIX).or(variable.strip_prefix(PREFIX));
        if rest.unwrap_or(variable) == "CLUSTER_ID" {
            gathered.set("semel.cluster.id", value.clone(), origin);
            continue;
        }
        if rest == Some("OPTS")
            && let Some(path) =
                value.split_whitespace().filter_map(|option| option.strip_prefix(JAAS_OPTION)).next_back()
        {
            gathered.set("semel.jaas.file", jaas_path(path).into(), origin.clone());
        }
        let Some(rest) = rest.filter(|rest| !is_for_the_jvm(rest) && !is_a_service_link(rest, value)) else { continue };
        let setting_among =
            |pairs: &[(&str, &'static str)]| pairs.iter().find(|pair| pair.0 == rest).map(|pair| pair.1);
        let path = Path::new(SECRETS).join(value);
        if value.is_empty() && setting_among(&LOCATIONS).or(setting_among(&PASSWORD_FILES)).is_some() {
            continue;
        }
        if let Some(name) = setting_among(&LOCATIONS) {
            gathered.set(name, path.to_string_lossy().into(), origin);
        } else if let Some(name) = setting_among(&PASSWORD_FILES) {
            // The value may be the password itself, by mistake.
            let unreadable = |cause| format!("cannot be read from the file in {SECRETS} that is named: {cause}");
            let password = read_text(&path).map_err(|cause| Gathered::fault(&origin, name, unreadable(cause)))?;
            gathered.set(name, password, origin);
        } else {
            let name = setting_among(&RENAMED).map_or_else(|| setting_of(rest), String::from);
            gathered.set(&name, value.clone(), origin);
        }
    }
    Ok(())
}

/// Java also takes a second `=`, which shuts out other files, and a `file:` URL.
fn jaas_path(given: &str) -> &str {
    let path = given.trim_start_matches('=').trim_matches(['"', '\'']);
    path.strip_prefix("file://").or(path.strip_prefix("file:")).unwrap_or(path)
}

/// One underscore is a dot, two are an underscore, and three are a dash.
fn setting_of(variable: &str) -> String {
    variable.to_lowercase().replace('_', ".").replace("...", "-").replace("..", "_")
}

fn is_for_the_jvm(variable: &str) -> bool {
    ["OPTS", "VERSION", "HOME", "DEBUG"].contains(&variable)
        || variable.ends_with("_OPTS")
        || ["JMX_", "LOG4J_", "TOOLS_"].iter().any(|start| variable.starts_with(start))
}

/// Kubernetes sets these for each service whose name starts with `kafka`, such as `kafka-ssl`.
fn is_a_service_link(variable: &str, value: &str) -> bool {
    let words = Vec::from_iter(variable.split('_'));
    value.starts_with("tcp://")
        || words.windows(2).any(|pair| matches!(pair, ["SERVICE", "HOST" | "PORT"]))
        || words.windows(3).any(|triple| matches!(triple, ["PORT", _, "TCP" | "UDP" | "SCTP"]))
}
