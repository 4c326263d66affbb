//! Keeps the manual's tables of APIs and features equal to what a broker advertises.

use std::collections::BTreeMap;

use wire::Request;
use wire::messages::api_versions::ApiVersionsRequest;
use wire::messages::{Visitor, visit_all};

use crate::support::*;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/compatibility.md");
const START: &str =
    "<!-- Written from a broker's answer by: UPDATE_MANUAL=1 cargo test --test broker compatibility -->\n";
const END: &str = "<!-- End of what is written. -->\n";

/// By key, each API's name and the first version that can be read.
#[derive(Default)]
struct Declared(BTreeMap<i16, (&'static str, i16)>);

impl Visitor for Declared {
    fn visit<R: Request>(&mut self) {
        self.0.insert(R::KEY, (R::NAME, *R::VERSIONS.start()));
    }
}

fn tables() -> String {
    let request = ApiVersionsRequest {
        client_software_name: "tester".into(),
        client_software_version: "1".into(),
        ..Default::default()
    };
    let (mut advertised, mut declared) = (Semel::start().call(&request), Declared::default());
    visit_all(&mut declared);
    advertised.api_keys.sort_by_key(|api| api.api_key);
    let cells = Vec::from_iter(advertised.api_keys.iter().map(|api| {
        let (name, readable_from) = declared.0[&api.api_key];
        let (first, last) = (api.min_version.max(readable_from), api.max_version);
        let versions = if first == last { first.to_string() } else { format!("{first}–{last}") };
        format!("| {} | {name} | {versions} ", api.api_key)
    }));
    let (left, right) = cells.split_at(cells.len().div_ceil(2));
    let mut text = String::from("\n| Key | API | Versions | Key | API | Versions |\n|---|---|---|---|---|---|\n");
    for (row, left) in left.iter().enumerate() {
        text += &format!("{left}{}|\n", right.get(row).map_or("| | | ", String::as_str));
    }
    let features =
        advertised.finalized_features.iter().map(|each| format!("`{}={}`", each.name, each.max_version_level));
    text + &format!("\nThe finalized features are {}.\n\n", Vec::from_iter(features).join(", "))
}

#[test]
fn the_manual_lists_every_api_and_feature_as_it_is_served() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (before, rest) = page.split_once(START).unwrap();
    let (written, after) = rest.split_once(END).unwrap();
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        return std::fs::write(PAGE, format!("{before}{START}{}{END}{after}", tables())).unwrap();
    }
    assert!(written == tables(), "docs/compatibility.md is out of date. {START}");
}
