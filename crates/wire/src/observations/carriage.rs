//! Observations travel as a broker's read-only setting, which DescribeConfigs gives only when it is
//! asked for by name. Kafka leaves out a name that it does not know.

use super::Observations;
use crate::messages::describe_configs::{DescribeConfigsRequest, DescribeConfigsResource, DescribeConfigsResult};

/// A string on the wire is short, so the text may go on in `semel.observations.1`, `.2` and so on.
pub const OBSERVATIONS: &str = "semel.observations";
const BROKER_RESOURCE: i8 = 4;
const PIECE_BYTES: usize = i16::MAX as usize;

/// The names and values of the settings that carry them.
pub fn pieces(observations: &Observations) -> Vec<(String, String)> {
    let text = serde_json::to_string(observations).expect("they have no map, so they are JSON");
    let (mut rest, mut pieces) = (text.as_str(), Vec::new());
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        pieces.push((name_of(pieces.len()), piece.to_owned()));
    }
    pieces
}

fn name_of(piece: usize) -> String {
    if piece == 0 { OBSERVATIONS.into() } else { format!("{OBSERVATIONS}.{piece}") }
}

impl Observations {
    /// To be sent to that node itself.
    pub fn request(node_id: i32) -> DescribeConfigsRequest {
        let resource = DescribeConfigsResource {
            resource_type: BROKER_RESOURCE,
            resource_name: node_id.to_string(),
            configuration_keys: Some(vec![OBSERVATIONS.into()]),
        };
        DescribeConfigsRequest { resources: vec![resource], ..Default::default() }
    }

    /// None from a broker that is not Semel, and from a result with an error.
    pub fn from_result(result: &DescribeConfigsResult) -> serde_json::Result<Option<Self>> {
        let value_of = |name| result.configs.iter().find(|setting| setting.name == name)?.value.as_deref();
        let text: String = (0..).map(name_of).map_while(value_of).collect();
        (!text.is_empty()).then(|| serde_json::from_str(&text)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{messages::describe_configs::DescribeConfigsResourceResult, observations::PlainProducer};

    #[test]
    fn a_long_text_is_cut_between_characters_and_put_together_again() {
        let producer = PlainProducer { topic: "€".repeat(40_000), ..Default::default() };
        let observations = Observations { plain_producers: vec![producer], ..Default::default() };
        let pieces = pieces(&observations);
        assert_eq!(pieces.len(), 4);
        assert!(pieces.iter().all(|(_, value)| value.len() <= PIECE_BYTES));
        let setting = |(name, value)| DescribeConfigsResourceResult { name, value: Some(value), ..Default::default() };
        let result =
            DescribeConfigsResult { configs: pieces.into_iter().rev().map(setting).collect(), ..Default::default() };
        assert_eq!(Observations::from_result(&result).unwrap(), Some(observations));
        assert_eq!(Observations::from_result(&DescribeConfigsResult::default()).unwrap(), None);
    }
}
