//! Whole nodes under the simulator. Each test also shows that its runs reach what it is about.

mod cluster;
mod lone;

use std::{cell::RefCell, rc::Rc};

use semel_sim::{Milestone, Report, Scenario, for_seeds, simulate};

/// Any change to the node gives each seed another run. So more than `count` are tried, if a milestone needs them.
fn run_seeds(count: u64, scenario_of: impl Fn(u64) -> Scenario, milestones: &[Milestone]) {
    let (mut total, mut runs) = (Report::default(), 0);
    let missed = |total: &Report| Vec::from_iter(milestones.iter().filter(|milestone| total.count(**milestone) == 0));
    for_seeds(20 * count, |random| {
        if runs < count || !missed(&total).is_empty() {
            total.add(&simulate(&scenario_of(random.get_seed()), None).unwrap());
            runs += 1;
        }
    });
    assert!(missed(&total).is_empty(), "no run came to {:?}", missed(&total));
}

#[test]
fn the_same_seed_gives_the_same_trace() {
    let trace = |seed| {
        let lines = Rc::new(RefCell::new(Vec::new()));
        let sink = lines.clone();
        let tracer = Box::new(move |line: std::fmt::Arguments<'_>| sink.borrow_mut().push(line.to_string()));
        (simulate(&Scenario::of_seed(seed), Some(tracer)).unwrap(), lines.take())
    };
    let [first, second] = [0, 9].map(trace);
    assert!(first == trace(0) && second == trace(9) && first != second);
}
