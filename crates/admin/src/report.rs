use std::fmt::Display;

use serde::Serialize;

use crate::words::printable_json;

#[derive(Debug, Clone, Copy)]
pub enum Format {
    Text,
    Json,
}

/// Ends with a newline.
pub fn render(report: &(impl Display + Serialize), format: Format) -> String {
    match format {
        Format::Text => report.to_string(),
        Format::Json => {
            printable_json(&serde_json::to_string_pretty(report).expect("a report's keys are strings")) + "\n"
        }
    }
}
