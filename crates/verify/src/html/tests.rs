use super::*;

/// Node 2 is killed for two seconds in every ten, and nothing is acknowledged meanwhile.
fn run(seconds: u32, text: &str) -> Page {
    let sample = |second: u32| {
        let latency = (second % 10 < 8).then_some(2.0);
        let per_second = latency.map_or(0.0, |_| 1000.0);
        Sample { at_seconds: second.into(), per_second, median_ms: latency, p99_ms: latency.map(|ms| ms * 10.0) }
    };
    let fault =
        |from_seconds| Fault { kind: text.into(), what: text.into(), from_seconds, until_seconds: from_seconds + 2.0 };
    let anomaly = |count| Anomaly {
        name: text.into(),
        meaning: text.into(),
        count,
        expected: false,
        evidence: vec![text.into(); seconds as usize],
    };
    Page {
        verdict: Verdict::Fail,
        summary: text.into(),
        facts: vec![(text.into(), text.into())],
        anomalies: vec![anomaly(0), anomaly(1_002_003)],
        series: vec![Series { name: text.into(), samples: (0..seconds).map(sample).collect() }],
        faults: (8..seconds).step_by(10).map(f64::from).map(fault).collect(),
    }
}

#[test]
fn faults_and_samples_are_drawn_where_they_happened() {
    let page = render(&run(20, "kill"));
    // Twenty seconds take 860 units from 76, so each takes 43.
    let expected = [
        "<h1>Fail</h1>",
        "1,002,003",
        r#"<rect x="420.0" y="2" width="86.0" height="11" rx="1"><title>0:08 to 0:10: kill</title>"#,
        "L398.5 50.0L441.5 170.0L484.5 170.0L527.5 50.0",
        // Latency breaks off while nothing is acknowledged.
        "L398.5 305.9M527.5 305.9h0",
    ];
    for part in expected {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[test]
fn text_stays_text() {
    let markup = |text| render(&run(20, text)).matches(['<', '>', '"', '\'', '\0']).collect::<String>();
    assert_eq!(markup("\"'><script>\0</script>"), markup("plain"));
    assert!(render(&run(20, "&lt; é")).contains("&#38;lt; é"));
}

#[test]
fn a_long_run_makes_a_small_page_that_keeps_its_worst_latency() {
    let mut week = run(7 * 24 * 3600, "kill");
    week.summary = "long ".repeat(1 << 20);
    week.series[0].samples[123_456].p99_ms = Some(60_000.0);
    let page = render(&week);
    assert!(page.len() < 100_000, "{} bytes", page.len());
    assert!(page.contains(">100,000</text>") && page.contains("the first 200 of 60,480"));
}

#[test]
fn odd_numbers_and_empty_runs_are_drawn_soundly() {
    let mut odd = run(10, "kill");
    odd.series[0].samples[0].per_second = f64::NAN;
    odd.series[0].samples[1].median_ms = Some(0.0);
    odd.series[0].samples[2].p99_ms = Some(f64::INFINITY);
    odd.faults[0].until_seconds = f64::INFINITY;
    let mut idle = run(10, "kill");
    idle.series[0].samples.drain(..9);
    for page in [odd, idle, run(1, ""), run(0, "")].iter().map(render) {
        assert!(!page.contains("NaN") && !page.contains("inf") && page.ends_with("</html>\n"), "{page}");
    }
}
