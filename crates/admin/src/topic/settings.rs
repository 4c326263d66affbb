//! Reads topics' settings.

use std::collections::BTreeMap;

use wire::messages::describe_configs::*;

use super::{Setting, Source};
use crate::{Client, Error, error::Subject};

pub const TOPIC_RESOURCE: i8 = 2;
const DEDUP_WINDOW: &str = "dedup.window.ms";
pub const DEDUP_ID: &str = "dedup.id";
pub const DEDUP_PARTITIONER: &str = "dedup.partitioner";

/// By name.
pub fn settings(client: &mut Client, topic: &str) -> Result<Vec<Setting>, Error> {
    let result = ask(client, [topic], None)?.pop().ok_or_else(|| Subject::Topic(topic).missing())?;
    Subject::Topic(topic).check(result.error_code, &result.error_message)?;
    Ok(settings_in(result.configs))
}

/// None if the topic does not deduplicate.
pub fn dedup_window_ms(settings: &[Setting]) -> Option<i64> {
    let window = settings.iter().find(|setting| setting.name == DEDUP_WINDOW)?;
    window.value.as_ref()?.parse().ok().filter(|ms| *ms > 0)
}

/// Of those topics that have one.
pub fn dedup_windows_ms<'a>(
    client: &mut Client,
    topics: impl IntoIterator<Item = &'a str>,
) -> Result<BTreeMap<String, i64>, Error> {
    let results = ask(client, topics, Some(DEDUP_WINDOW))?.into_iter();
    Ok(results.filter_map(|found| Some((found.resource_name, dedup_window_ms(&settings_in(found.configs))?))).collect())
}

fn ask<'a>(
    client: &mut Client,
    topics: impl IntoIterator<Item = &'a str>,
    only: Option<&str>,
) -> Result<Vec<DescribeConfigsResult>, Error> {
    let resources = topics.into_iter().map(|topic| DescribeConfigsResource {
        resource_type: TOPIC_RESOURCE,
        resource_name: topic.into(),
        configuration_keys: only.map(|name| vec![name.into()]),
    });
    let request = DescribeConfigsRequest { resources: resources.collect(), ..Default::default() };
    Ok(client.persist(|client| client.call(&request))?.results)
}

fn settings_in(configs: Vec<DescribeConfigsResourceResult>) -> Vec<Setting> {
    let mut settings = Vec::from_iter(configs.into_iter().map(|found| {
        let source = match found.config_source {
            1 => Source::Topic,
            2..=4 => Source::Broker,
            _ => Source::Default,
        };
        Setting { name: found.name, value: found.value, source }
    }));
    settings.sort_by(|one, other| one.name.cmp(&other.name));
    settings
}
