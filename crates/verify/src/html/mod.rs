//! A run's report as one HTML page.
//!
//! Never loads anything, runs a script, or grows with the length of the run.

mod chart;
mod scale;
#[cfg(test)]
mod tests;
mod text;

use std::fmt::{self, Display, Formatter};

use chart::Chart;
use text::{Clock, Text};

use crate::{Verdict, grouped};

const STYLE: &str = include_str!("style.css");
const MAX_ROWS: usize = 200;
const MAX_EVIDENCE: usize = 10;
const MAX_CHARTS: usize = 16;

#[derive(Debug, Clone)]
pub struct Page {
    pub verdict: Verdict,
    /// A sentence.
    pub summary: String,
    /// Names and values.
    pub facts: Vec<(String, String)>,
    pub anomalies: Vec<Anomaly>,
    pub series: Vec<Series>,
    pub faults: Vec<Fault>,
}

#[derive(Debug, Clone)]
pub struct Anomaly {
    pub name: String,
    pub meaning: String,
    /// With none, it is listed as looked for.
    pub count: u64,
    /// It does not count against the verdict.
    pub expected: bool,
    pub evidence: Vec<String>,
}

/// One workload, in order of time.
#[derive(Debug, Clone)]
pub struct Series {
    pub name: String,
    pub samples: Vec<Sample>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    pub at_seconds: f64,
    pub per_second: f64,
    pub median_ms: Option<f64>,
    pub p99_ms: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Fault {
    /// Each kind gets a lane above the charts.
    pub kind: String,
    pub what: String,
    pub from_seconds: f64,
    pub until_seconds: f64,
}

pub fn render(page: &Page) -> String {
    fmt::from_fn(|f| page.write(f)).to_string()
}

impl Page {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (verdict, class) = match self.verdict {
            Verdict::Pass => ("Pass", "pass"),
            Verdict::Fail => ("Fail", "fail"),
            Verdict::Inconclusive => ("Inconclusive", "inconclusive"),
        };
        writeln!(
            f,
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{verdict}: semel verify</title>
<style>{STYLE}</style>
</head>
<body>
<header class="{class}"><small>semel verify</small><h1>{verdict}</h1><p>{}</p></header>
<dl>"#,
            Text(&self.summary)
        )?;
        for (name, value) in self.facts.iter().take(MAX_ROWS) {
            writeln!(f, "<div><dt>{}</dt><dd>{}</dd></div>", Text(name), Text(value))?;
        }
        writeln!(f, "</dl>")?;
        self.write_found(f)?;
        self.write_charts(f)?;
        self.write_not_found(f)?;
        self.write_faults(f)?;
        writeln!(f, "</body>\n</html>")
    }

    fn write_found(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut found: Vec<_> = self.anomalies.iter().filter(|anomaly| anomaly.count > 0).collect();
        found.sort_by_key(|anomaly| anomaly.expected);
        if !found.is_empty() {
            writeln!(f, "<h2>Anomalies{}</h2>", first_of(found.len(), MAX_ROWS))?;
        }
        for Anomaly { name, meaning, count, expected, evidence } in found.into_iter().take(MAX_ROWS) {
            let (class, note) = if *expected { ("expected", ", as expected") } else { ("fail", "") };
            let (name, meaning, count) = (Text(name), Text(meaning), grouped(*count));
            writeln!(f, r#"<article class="{class}"><h3>{name} <span>{count}{note}</span></h3><p>{meaning}</p><ul>"#)?;
            for example in evidence.iter().take(MAX_EVIDENCE) {
                writeln!(f, "<li>{}</li>", Text(example))?;
            }
            writeln!(f, "</ul></article>")?;
        }
        Ok(())
    }

    fn write_charts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let charts: Vec<_> = self.series.iter().filter_map(|series| Chart::new(series, &self.faults)).collect();
        if !charts.is_empty() {
            writeln!(f, "<h2>Throughput and latency{}</h2>", first_of(charts.len(), MAX_CHARTS))?;
        }
        charts.iter().take(MAX_CHARTS).try_for_each(|chart| chart.fmt(f))
    }

    fn write_not_found(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let absent: Vec<_> = self.anomalies.iter().filter(|anomaly| anomaly.count == 0).collect();
        if absent.is_empty() {
            return Ok(());
        }
        writeln!(f, "<h2>Looked for and not found{}</h2>\n<table>", first_of(absent.len(), MAX_ROWS))?;
        for anomaly in absent.into_iter().take(MAX_ROWS) {
            writeln!(f, r#"<tr><th scope="row">{}</th><td>{}</td></tr>"#, Text(&anomaly.name), Text(&anomaly.meaning))?;
        }
        writeln!(f, "</table>")
    }

    fn write_faults(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.faults.is_empty() {
            return Ok(());
        }
        writeln!(f, "<details><summary>Faults{}</summary>\n<table>", first_of(self.faults.len(), MAX_ROWS))?;
        writeln!(f, "<tr><th>From</th><th>Until</th><th>Kind</th><th>What</th></tr>")?;
        for Fault { kind, what, from_seconds, until_seconds } in self.faults.iter().take(MAX_ROWS) {
            let (from, until) = (Clock(*from_seconds), Clock(*until_seconds));
            writeln!(f, "<tr><td>{from}</td><td>{until}</td><td>{}</td><td>{}</td></tr>", Text(kind), Text(what))?;
        }
        writeln!(f, "</table></details>")
    }
}

fn first_of(count: usize, shown: usize) -> String {
    if count > shown { format!(": the first {shown} of {}", grouped(count as u64)) } else { String::new() }
}
