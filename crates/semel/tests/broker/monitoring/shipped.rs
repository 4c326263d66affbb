//! Keeps the manual's reference, the alert rules and the dashboard true to what a running broker serves.

use std::{collections::BTreeSet, fs};

use serde_json::Value;

use super::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const MARK: &str = "<!-- Written from a broker's /metrics by: UPDATE_MANUAL=1 cargo test --test broker shipped -->\n";
/// Prometheus adds them.
const TARGET_LABELS: [&str; 2] = ["job", "instance"];

/// With a series for every metric.
fn served() -> String {
    let semel = Semel::start();
    semel.commit_offset(&semel.new_group(), &semel.partition(), 0).unwrap();
    semel.process.get("/metrics").1
}

fn read(path: &str) -> String {
    fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Each label as it is written, such as `kind="sequence"`.
fn labels_in(selector: &str) -> impl Iterator<Item = &str> {
    let inside = selector.strip_prefix('{').map_or("", |rest| rest.split_once('}').unwrap().0);
    inside.split(',').map(str::trim).filter(|label| !label.is_empty())
}

fn label_name(label: &str) -> &str {
    label.split(|each| !is_word(each)).next().unwrap()
}

/// The labels of all series, by the name of their samples.
fn samples(served: &str) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut samples = BTreeMap::<_, BTreeSet<_>>::new();
    for line in served.lines().filter(|line| !line.starts_with('#')) {
        let (name, rest) = line.split_at(line.find(['{', ' ']).unwrap());
        samples.entry(name).or_default().extend(labels_in(rest));
    }
    samples
}

fn reference(served: &str) -> String {
    let (samples, lines) = (samples(served), Vec::from_iter(served.lines()));
    let mut table = String::from("\n| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n");
    for pair in lines.windows(2) {
        let Some((name, help)) = pair[0].strip_prefix("# HELP ").and_then(|rest| rest.split_once(' ')) else {
            continue;
        };
        let kind = pair[1].rsplit_once(' ').unwrap().1;
        let name = if kind == "counter" { format!("{name}_total") } else { name.into() };
        let sample = if kind == "histogram" { format!("{name}_count") } else { name.clone() };
        let labels = BTreeSet::from_iter(samples[&*sample].iter().map(|label| format!("`{}`", label_name(label))));
        table += &format!("| `{name}` | {kind} | {} | {help} |\n", Vec::from_iter(labels).join(", "));
    }
    table
}

/// What a query names and the broker lacks: metrics, labels, and the fixed values of labels.
fn faults(query: &str, served: &str) -> Vec<String> {
    let (samples, mut faults, mut known_names) = (samples(served), Vec::new(), BTreeSet::from(TARGET_LABELS));
    for (start, _) in query.match_indices("semel_") {
        let (name, rest) =
            query[start..].split_at(query[start..].find(|each| !is_word(each)).unwrap_or(query.len() - start));
        let Some(labels) = samples.get(name) else {
            faults.push(name.into());
            continue;
        };
        known_names.extend(labels.iter().map(|label| label_name(label)));
        let is_known = |label: &&str| match label.contains('$') {
            true => known_names.contains(label_name(label)),
            false => labels.contains(label),
        };
        faults.extend(labels_in(rest).filter(|label| !is_known(label)).map(String::from));
    }
    let grouped = query.split(" by (").skip(1).flat_map(|rest| rest.split_once(')').unwrap().0.split(", "));
    faults.extend(grouped.filter(|name| !known_names.contains(name)).map(String::from));
    faults
}

#[test]
fn the_manual_lists_every_metric_as_it_is_served() {
    let (page, table) = (read("docs/monitoring.md"), reference(&served()));
    let (introduction, written) = page.split_once(MARK).unwrap();
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        return fs::write(format!("{ROOT}/docs/monitoring.md"), format!("{introduction}{MARK}{table}")).unwrap();
    }
    assert!(written == table, "docs/monitoring.md is out of date. {MARK}");
}

#[test]
fn the_alert_rules_and_the_dashboard_ask_only_for_what_is_served() {
    let (served, rules) = (served(), read("deploy/monitoring/alerts.yml"));
    let dashboard: Value = serde_json::from_str(&read("deploy/monitoring/dashboard.json")).unwrap();
    let targets =
        dashboard["panels"].as_array().unwrap().iter().filter_map(|panel| panel["targets"].as_array()).flatten();
    let variables = dashboard["templating"]["list"].as_array().unwrap().iter().map(|variable| &variable["query"]);
    let of_dashboard = targets.map(|target| &target["expr"]).chain(variables).map(|query| query.as_str().unwrap());
    let queries = Vec::from_iter(rules.split("- alert: ").skip(1).chain(of_dashboard));
    assert!(queries.len() > 40);
    for query in queries {
        assert_eq!(faults(query, &served), NOTHING, "in {query}");
    }
    let wrong = r#"sum by (node) (semel_transactions_total{outcome="fail", topic="$topic"}) / semel_transactions"#;
    assert_eq!(faults(wrong, &served), ["outcome=\"fail\"", "topic=\"$topic\"", "semel_transactions", "node"]);
}
