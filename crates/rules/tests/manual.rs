//! Keeps the manual's tables of settings equal to the ones that the broker uses.

use semel_rules::settings::{COARSE_UNITS, DEFINITIONS, IGNORED, UNSUPPORTED, is_dynamic};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
const MARK: &str = "<!-- Written from the broker's own table by: UPDATE_MANUAL=1 cargo test --test manual -->\n";

fn code<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names = names.into_iter().filter(|name| !name.is_empty());
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// Without the entries that one before a `*` covers.
fn refused(entries: &str) -> String {
    let names = Vec::from_iter(entries.split_whitespace().map(|entry| entry.split('=').next().unwrap()));
    let covers = |pattern: &str, name: &str| {
        pattern != name && pattern.strip_suffix('*').is_some_and(|start| name.starts_with(start))
    };
    code(names.iter().copied().filter(|name| !names.iter().any(|pattern| covers(pattern, name))))
}

fn tables() -> String {
    let mut text = String::from(
        "\n## Reference\n\n| Broker | Topic | Default | Changes live | Meaning |\n|---|---|---|---|---|\n",
    );
    for setting in DEFINITIONS.iter() {
        let coarse = COARSE_UNITS.iter().filter(|unit| unit.stands_for == setting.broker_name).map(|unit| unit.name);
        let (broker, topic) = (code([setting.broker_name].into_iter().chain(coarse)), code(setting.topic_name));
        let (default, live) = (code([setting.default]), if is_dynamic(setting.broker_name) { "Yes" } else { "" });
        text += &format!("| {broker} | {topic} | {default} | {live} | {} |\n", setting.documentation);
    }
    text += "\n## Accepted, and logged as having no effect\n\n| Because | Broker | Topic |\n|---|---|---|\n";
    for ignored in IGNORED {
        let [broker, topic] = [ignored.broker_names, ignored.topic_names].map(|names| code(names.split_whitespace()));
        text += &format!("| {} | {broker} | {topic} |\n", ignored.reason);
    }
    text += "\n## Refused\n\nUnless they are empty, have Kafka's default, or otherwise ask for nothing.\n\n";
    text += "| Because | Broker | Topic |\n|---|---|---|\n";
    for unsupported in UNSUPPORTED {
        let [broker, topic] = [unsupported.broker_entries, unsupported.topic_entries].map(refused);
        text += &format!("| {} | {broker} | {topic} |\n", unsupported.reason);
    }
    text
}

#[test]
fn the_manual_lists_every_setting_as_it_is() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (introduction, written) = page.split_once(MARK).unwrap();
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        return std::fs::write(PAGE, format!("{introduction}{MARK}{}", tables())).unwrap();
    }
    assert!(written == tables(), "docs/settings.md is out of date. {MARK}");
}
