//! One workload's figure: lanes of faults, throughput and latency, over one axis of time.

use std::fmt::{self, Display, Formatter};

use super::{
    Fault, Sample, Series,
    scale::Scale,
    text::{Clock, Text},
};
use crate::grouped;

const MAX_POINTS: usize = 400;
/// As many as the style sheet has colours.
const MAX_LANES: usize = 6;

const WIDTH: f64 = 960.0;
const LEFT: f64 = 76.0;
const PLOT_WIDTH: f64 = 860.0;
const PLOT_HEIGHT: f64 = 120.0;
const LANE_HEIGHT: f64 = 16.0;
/// Above each plot, for its title.
const HEADING: f64 = 34.0;
const THINNEST_MARK: f64 = 2.0;

pub struct Chart<'a> {
    name: &'a str,
    points: Vec<Sample>,
    samples_per_point: usize,
    time: Scale,
    faults: &'a [Fault],
}

/// Faults of one kind that are too close to tell apart.
struct Mark<'a> {
    left: f64,
    right: f64,
    first: &'a Fault,
    others: usize,
}

impl<'a> Chart<'a> {
    /// None without samples.
    pub fn new(series: &'a Series, faults: &'a [Fault]) -> Option<Self> {
        let is_drawable = |sample: &&Sample| sample.at_seconds.is_finite() && sample.per_second.is_finite();
        let samples: Vec<_> = series.samples.iter().filter(is_drawable).copied().collect();
        let (from, last) = (samples.first()?.at_seconds, samples.last()?.at_seconds);
        let interval = (last - from) / (samples.len() - 1).max(1) as f64;
        let samples_per_point = samples.len().div_ceil(MAX_POINTS);
        let points = samples.chunks(samples_per_point).map(|samples| merge(samples, interval)).collect();
        Some(Self { name: &series.name, points, samples_per_point, time: Scale::time(from, last + interval), faults })
    }

    fn x(&self, seconds: f64) -> f64 {
        LEFT + PLOT_WIDTH * self.time.share(seconds)
    }

    /// In order of first appearance in the whole run, so that a kind has one colour in every chart.
    fn kinds(&self) -> Vec<&'a str> {
        let mut kinds = Vec::new();
        for fault in self.faults {
            if kinds.len() < MAX_LANES && !kinds.contains(&fault.kind.as_str()) {
                kinds.push(&fault.kind);
            }
        }
        kinds
    }

    fn marks(&self, kind: &str) -> Vec<Mark<'a>> {
        let is_shown =
            |fault: &&Fault| fault.kind == kind && self.time.overlaps(fault.from_seconds, fault.until_seconds);
        let mut faults: Vec<_> = self.faults.iter().filter(is_shown).collect();
        faults.sort_by(|a, b| a.from_seconds.total_cmp(&b.from_seconds));
        let mut marks: Vec<Mark<'_>> = Vec::new();
        for fault in faults {
            let left = self.x(fault.from_seconds);
            let right = self.x(fault.until_seconds).max(left + THINNEST_MARK);
            match marks.last_mut().filter(|mark| left < mark.right + 1.0) {
                Some(mark) => (mark.right, mark.others) = (mark.right.max(right), mark.others + 1),
                None => marks.push(Mark { left, right, first: fault, others: 0 }),
            }
        }
        marks
    }

    fn write_lane(&self, f: &mut Formatter<'_>, lane: usize, kind: &str, plot_tops: [f64; 2]) -> fmt::Result {
        let (top, marks) = (2.0 + lane as f64 * LANE_HEIGHT, self.marks(kind));
        write!(f, r#"<g class="kind{lane}"><text class="end" x="{}" y="{}">"#, LEFT - 8.0, top + 10.0)?;
        writeln!(f, "{:.10}</text>", Text(kind))?;
        let mut shade = String::new();
        for Mark { left, right, first, others } in &marks {
            let (width, from, until) = (right - left, Clock(first.from_seconds), Clock(first.until_seconds));
            write!(f, r#"<rect x="{left:.1}" y="{top}" width="{width:.1}" height="11" rx="1">"#)?;
            let others = if *others > 0 { format!(", and {others} more") } else { String::new() };
            writeln!(f, "<title>{from} to {until}: {:.120}{others}</title></rect>", Text(&first.what))?;
            shade.extend(plot_tops.map(|top| format!("M{left:.1} {top}h{width:.1}v{PLOT_HEIGHT}H{left:.1}z")));
        }
        // A fault that is nearly always on would only tint the others.
        if marks.iter().map(|mark| mark.right - mark.left).sum::<f64>() < PLOT_WIDTH / 2.0 {
            write!(f, r#"<path class="shade" d="{shade}"/>"#)?;
        }
        writeln!(f, "</g>")
    }

    /// Breaks off where there is no value.
    fn line(&self, top: f64, scale: &Scale, value: impl Fn(&Sample) -> Option<f64>) -> String {
        let mut path = String::new();
        let mut is_drawing = false;
        for point in &self.points {
            let position =
                value(point).map(|value| format!("{:.1} {:.1}", self.x(point.at_seconds), y(top, scale, value)));
            match &position {
                Some(position) if is_drawing => path += &format!("L{position}"),
                // The empty stroke shows a point that has no neighbours.
                Some(position) => path += &format!("M{position}h0"),
                None => {}
            }
            is_drawing = position.is_some();
        }
        path
    }
}

impl Display for Chart<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (name, kinds) = (Text(self.name), self.kinds());
        let rate_top = kinds.len() as f64 * LANE_HEIGHT + HEADING;
        let latency_top = rate_top + PLOT_HEIGHT + HEADING;
        let height = latency_top + PLOT_HEIGHT + 26.0;
        writeln!(f, r#"<figure><h3>{name}</h3><svg viewBox="0 0 {WIDTH} {height}" role="img" "#)?;
        writeln!(f, r#"aria-label="Throughput, latency and faults over time: {name}">"#)?;
        for (lane, kind) in kinds.iter().enumerate() {
            self.write_lane(f, lane, kind, [rate_top, latency_top])?;
        }

        let rate = Scale::from_zero(self.points.iter().map(|point| point.per_second).fold(0.0, f64::max));
        write_plot(f, rate_top, &rate, "Acknowledged records a second")?;
        writeln!(f, r#"<path class="line" d="{}"/>"#, self.line(rate_top, &rate, |point| Some(point.per_second)))?;

        let latency =
            Scale::logarithmic(self.points.iter().flat_map(|point| [point.median_ms, point.p99_ms]).flatten());
        let title =
            r#"Latency in ms: <tspan class="median">━ median</tspan> <tspan class="tail">━ 99th percentile</tspan>"#;
        write_plot(f, latency_top, &latency, title)?;
        writeln!(f, r#"<path class="line tail" d="{}"/>"#, self.line(latency_top, &latency, |point| point.p99_ms))?;
        writeln!(f, r#"<path class="line" d="{}"/>"#, self.line(latency_top, &latency, |point| point.median_ms))?;

        for &tick in &self.time.ticks {
            writeln!(f, r#"<text class="middle" x="{:.1}" y="{}">{}</text>"#, self.x(tick), height - 8.0, Clock(tick))?;
        }
        writeln!(f, "</svg>")?;
        if let count @ 2.. = self.samples_per_point {
            writeln!(
                f,
                "<figcaption>Each point has the mean rate and the worst latency of {count} samples.</figcaption>"
            )?;
        }
        writeln!(f, "</figure>")
    }
}

/// Places the point in the middle of the time that it stands for.
fn merge(samples: &[Sample], interval_seconds: f64) -> Sample {
    let count = samples.len() as f64;
    let worst = |latency: fn(&Sample) -> Option<f64>| {
        samples.iter().filter_map(latency).filter(|ms| ms.is_finite()).reduce(f64::max)
    };
    Sample {
        at_seconds: samples[0].at_seconds + count * interval_seconds / 2.0,
        per_second: samples.iter().map(|sample| sample.per_second).sum::<f64>() / count,
        median_ms: worst(|sample| sample.median_ms),
        p99_ms: worst(|sample| sample.p99_ms),
    }
}

fn y(top: f64, scale: &Scale, value: f64) -> f64 {
    top + PLOT_HEIGHT * (1.0 - scale.share(value))
}

fn write_plot(f: &mut Formatter<'_>, top: f64, scale: &Scale, title: &str) -> fmt::Result {
    writeln!(f, r#"<text class="title" x="{LEFT}" y="{}">{title}</text>"#, top - 9.0)?;
    for &tick in &scale.ticks {
        let y = y(top, scale, tick);
        let label = if tick < 1.0 { tick.to_string() } else { grouped(tick.round() as u64) };
        write!(f, r#"<path class="grid" d="M{LEFT} {y:.1}h{PLOT_WIDTH}"/>"#)?;
        writeln!(f, r#"<text class="end" x="{}" y="{:.1}">{label}</text>"#, LEFT - 8.0, y + 4.0)?;
    }
    Ok(())
}
