//! Does information flow in a circle?
//!
//! It flows from a transaction to those that read its records, and to the next one of its producer. The order of two
//! transactions' writes is no flow: Kafka lets them interleave, differently in each partition.

use std::collections::{HashMap, VecDeque};

use super::{
    Anomaly, Findings,
    facts::{Facts, Fate, Flow, Index},
};

#[derive(Clone, Copy)]
struct Edge<'a> {
    from: Index,
    to: Index,
    /// None from a producer's transaction to its next.
    read: Option<&'a Flow>,
}

struct Graph<'a> {
    /// Sorted by `from`.
    edges: Vec<Edge<'a>>,
    starts: Vec<u32>,
}

impl<'a> Graph<'a> {
    fn of(facts: &'a Facts) -> Self {
        let counts = |txn: Index| facts.txns[txn.get()].fate != Fate::Aborted;
        let reads = facts.flows.iter().filter(|flow| counts(flow.writer) && counts(flow.reader));
        let mut edges: Vec<_> =
            reads.map(|flow| Edge { from: flow.writer, to: flow.reader, read: Some(flow) }).collect();
        for (position, txn) in facts.txns.iter().enumerate() {
            edges.extend(txn.previous.map(|from| Edge { from, to: Index::new(position), read: None }));
        }
        edges.sort_unstable_by_key(|edge| (edge.from, edge.to, edge.read.map(|flow| flow.line)));
        let start = |txn| edges.partition_point(|edge| edge.from.get() < txn) as u32;
        let starts = (0..=facts.txns.len()).map(start).collect();
        Self { edges, starts }
    }

    fn leaving(&self, txn: usize) -> &[Edge<'a>] {
        &self.edges[self.starts[txn] as usize..self.starts[txn + 1] as usize]
    }

    /// Names each transaction's strongly connected component by one member. Tarjan's algorithm, without recursion.
    fn components(&self) -> Vec<Option<Index>> {
        let txns = self.starts.len() - 1;
        let mut components = vec![None; txns];
        let mut lowest: Vec<Option<Index>> = vec![None; txns];
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for root in 0..txns {
            let mut entering = lowest[root].is_none().then_some(root);
            loop {
                if let Some(txn) = entering.take() {
                    lowest[txn] = Some(Index::new(open.len()));
                    path.push((txn, open.len(), self.leaving(txn)));
                    open.push(txn);
                }
                let Some((txn, depth, edges)) = path.last_mut() else { break };
                match edges.first().map(|edge| edge.to.get()) {
                    Some(next) if lowest[next].is_none() => entering = Some(next),
                    Some(next) => {
                        if components[next].is_none() {
                            lowest[*txn] = lowest[*txn].min(lowest[next]);
                        }
                        *edges = &edges[1..];
                    }
                    None => {
                        if lowest[*txn] == Some(Index::new(*depth)) {
                            open.drain(*depth..).for_each(|member| components[member] = Some(Index::new(*txn)));
                        }
                        path.pop();
                    }
                }
            }
        }
        components
    }

    /// The shortest way round that starts with `first`, whose ends lie in one component.
    fn circle(&self, first: Edge<'a>, components: &[Option<Index>]) -> Vec<Edge<'a>> {
        let mut reached_by = HashMap::from([(first.to, first)]);
        let mut frontier = VecDeque::from([first.to]);
        while let Some(txn) = frontier.pop_front().filter(|&txn| txn != first.from) {
            for edge in self.leaving(txn.get()) {
                if components[edge.to.get()] == components[txn.get()] && !reached_by.contains_key(&edge.to) {
                    reached_by.insert(edge.to, *edge);
                    frontier.push_back(edge.to);
                }
            }
        }
        let mut circle = vec![reached_by[&first.from]];
        while let Some(edge) = circle.last().filter(|edge| edge.to != first.to) {
            circle.push(reached_by[&edge.from]);
        }
        circle.reverse();
        circle
    }
}

pub fn check(facts: &Facts, findings: &mut Findings) {
    let graph = Graph::of(facts);
    let components = graph.components();
    let mut reported = vec![false; facts.txns.len()];
    for edge in &graph.edges {
        if let (Some(flow), Some(component)) = (edge.read, components[edge.from.get()])
            && components[edge.to.get()] == Some(component)
            && !std::mem::replace(&mut reported[component.get()], true)
        {
            findings.add(Anomaly::CircularFlow, facts.log_of(facts.record(flow.record)).workload, || {
                describe(facts, &graph.circle(*edge, &components))
            });
        }
    }
}

fn describe(facts: &Facts, circle: &[Edge]) -> String {
    let id = |txn: Index| facts.txns[txn.get()].id;
    // A run of one producer's transactions is one step.
    let steps = circle.chunk_by(|one, other| one.read.is_none() && other.read.is_none()).map(|run| {
        let (from, to) = (id(run[0].from), id(run[run.len() - 1].to));
        match run[0].read {
            Some(flow) => {
                let record = facts.name(facts.record(flow.record));
                format!("Transaction {to} read {record}, which transaction {from} wrote (line {}).", flow.line)
            }
            None => format!("Transaction {to} came after transaction {from} in one producer."),
        }
    });
    steps.collect::<Vec<_>>().join(" ")
}
