//! Keeps the manual's tables of settings equal to the ones that the broker uses.

use semel_rules::settings::{COARSE_UNITS, DEFINITIONS, IGNORED};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
const MARK: &str = "<!-- Written from the broker's own table by: UPDATE_MANUAL=1 cargo test --test manual -->\n";

fn code<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn tables() -> String {
    let mut text = String::from("\n## Reference\n\n| Broker | Topic | Default | Meaning |\n|---|---|---|---|\n");
    for setting in DEFINITIONS.iter() {
        let coarse = COARSE_UNITS.iter().filter(|unit| unit.stands_for == setting.broker_name).map(|unit| unit.name);
        let (broker, topic) = (code([setting.broker_name].into_iter().chain(coarse)), code(setting.topic_name));
        text += &format!("| {broker} | {topic} | `{}` | {} |\n", setting.default, setting.documentation);
    }
    text += "\n## Accepted, and logged as having no effect\n\n| Because | Broker | Topic |\n|---|---|---|\n";
    for ignored in IGNORED {
        let [broker, topic] = [ignored.broker_names, ignored.topic_names].map(|names| code(names.iter().copied()));
        text += &format!("| {} | {broker} | {topic} |\n", ignored.reason);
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
