//! What a file or a variable may hold that `--set` may not, because Kafka starts with it.

use rules::settings::{Scope, SettingError, Treatment, is_about_security, nearest, treatment};

use super::gathered::{Gathered, Origin};

/// Values that Kafka takes and Semel does not, where Semel's default is a safe stand-in.
struct Overruled {
    name: &'static str,
    applies: fn(&str) -> bool,
    reason: &'static str,
}

const OVERRULED: [Overruled; 5] = [
    Overruled {
        name: "unclean.leader.election.enable",
        applies: |value| value.eq_ignore_ascii_case("true"),
        reason: "acknowledged records are never given up",
    },
    Overruled {
        name: "transaction.partition.verification.enable",
        applies: |value| value.eq_ignore_ascii_case("false"),
        reason: "every transactional write is verified",
    },
    Overruled {
        name: "queued.max.request.bytes",
        applies: |value| value.parse().is_ok_and(|bytes: i64| bytes <= 0),
        reason: "the memory for requests always has a limit",
    },
    Overruled {
        name: "socket.request.max.bytes",
        applies: |value| value.parse().is_ok_and(|bytes: i32| bytes > 100 << 20),
        reason: "no request may be over 100 MiB",
    },
    Overruled {
        name: "fetch.max.bytes",
        applies: |value| value.parse().is_ok_and(|bytes: i32| bytes > 1 << 30),
        reason: "it is over 1 GiB, so the default holds",
    },
];

/// Takes those out, and logs each. What stays is judged as strictly as a flag.
pub fn sift(gathered: &mut Gathered) -> Result<(), SettingError> {
    for (name, value) in gathered.values.clone() {
        let origin = gathered.origin(&name).filter(|origin| !matches!(origin, Origin::Flag(_)));
        if let Some(origin) = origin
            && let Some(why) = why_passed_over(&name, value.trim(), origin)?
        {
            tracing::warn!("{origin}: {why}");
            gathered.values.remove(&name);
        }
    }
    Ok(())
}

fn why_passed_over(name: &str, value: &str, origin: &Origin) -> Result<Option<String>, SettingError> {
    if let Some(overruled) = OVERRULED.iter().find(|one| one.name == name && (one.applies)(value)) {
        return Ok(Some(format!("{name} has no effect, because {}", overruled.reason)));
    }
    let is_semels = name.starts_with("semel.") && matches!(origin, Origin::File { .. });
    if treatment(Scope::Broker, name, value) != Treatment::Unknown || is_semels {
        return Ok(None);
    }
    // A line that has lost its place in a continued value may be part of a key or a password.
    let is_name = name.contains('.') && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    match origin {
        _ if is_name && is_about_security(name) => {
            let hint = match origin {
                Origin::Variable(_) if name.starts_with("listener.name.") => {
                    "In a variable, an underscore in a listener's name is written twice".into()
                }
                _ => format!("The nearest is {}", nearest(name, Scope::Broker)),
            };
            let cause = format!("is not known, and may be meant as a protection. Correct it or remove it. {hint}");
            Err(SettingError::unfit(name, cause))
        }
        Origin::File { .. } if is_name => {
            Ok(Some(format!("passed over, since {}", SettingError::unknown(name, Scope::Broker))))
        }
        _ => Ok(Some("passed over, since it names no setting".into())),
    }
}
