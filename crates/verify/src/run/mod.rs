//! One run: start, abuse, heal, read everything, and tidy up. It only writes the history.

mod final_read;
mod nemesis;
mod plan;
mod progress;
mod resources;
mod trial;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

pub use plan::{Plan, Target};
use progress::Progress;
use proxy::Proxy;
use resources::Resources;
use semel_client::Settings;
use trial::Trial;

use crate::{
    Error, FaultKind, Workload,
    history::{self, Event, Recorder},
    local::{self, Cluster},
    report::destination::Destination,
    workload::{
        settings,
        stage::{Counters, Stage, Topic},
    },
};

/// So that groups form at once, and leaders return to a node that was down.
const NODE_SETTINGS: [&str; 2] = ["group.initial.rebalance.delay.ms=0", "leader.imbalance.check.interval.seconds=5"];

/// A cluster that answers.
pub struct Subject {
    proxy: Proxy,
    cluster: Option<Cluster>,
    settings: Settings,
    description: String,
    faults: Vec<FaultKind>,
}

impl Subject {
    /// The logs of a cluster of its own go into `directory`.
    pub fn reach(plan: &Plan, directory: &Path) -> Result<Self, Error> {
        let faults = plan.fault_kinds()?;
        match &plan.target {
            Target::Local { program, nodes } => {
                let settings = NODE_SETTINGS.map(String::from).into();
                let options = local::Options {
                    program: program.clone(),
                    nodes: *nodes,
                    settings,
                    keep_logs: Some(directory.into()),
                };
                let cluster = Cluster::start(options)?;
                let settings = settings::complete(Settings::new(&cluster.bootstrap().join(",")))?;
                let description = format!("{nodes} local Semel node{}", if *nodes == 1 { "" } else { "s" });
                Ok(Self { proxy: proxy_for(&settings)?, cluster: Some(cluster), settings, description, faults })
            }
            Target::Remote(given) => {
                let settings = settings::complete(given.clone())?;
                if given.get("security.protocol").is_some_and(|protocol| protocol.to_ascii_lowercase().ends_with("ssl"))
                {
                    let cause = "the proxy that loses acknowledgements cannot read TLS; use a plaintext or sasl_plaintext listener";
                    return Err(Error::Usage(cause.into()));
                }
                // The proxy is the quicker to miss a cluster, and a client is needed to try the credentials.
                let proxy = proxy_for(&settings)?;
                given.reach()?;
                Ok(Self {
                    proxy,
                    cluster: None,
                    description: format!("the cluster at {}", settings.bootstrap()),
                    settings,
                    faults,
                })
            }
        }
    }

    pub fn test(self, plan: &Plan, history: &mut Destination, interrupted: &AtomicBool) -> Result<(), Error> {
        let length = Duration::from_secs(plan.seconds);
        let mut progress = Progress::new(length);
        let mut through_proxy = self.settings.clone();
        through_proxy.set("bootstrap.servers", &self.proxy.address())?;

        let mut resources = Resources::new(&self.settings, length)?;
        let outcome = prepare(plan, &mut resources, interrupted).and_then(|notes| {
            let stage = Arc::new(Stage {
                name: resources.name.clone(),
                recorder: Recorder::new(history.open()?),
                through_proxy,
                direct: self.settings.clone(),
                length,
                rate: plan.rate,
                counters: Counters::default(),
            });
            self.announce(&stage, &resources.topics, notes, &progress);
            let (topics, cluster, progress) = (&resources.topics, self.cluster.as_ref(), &mut progress);
            Trial { stage: &stage, topics, proxy: &self.proxy, cluster, faults: &self.faults, progress, interrupted }
                .run();
            stage.recorder.flush().map_err(|cause| Error::Write { path: history.path().into(), cause })
        });
        // Cuts off any client that is stuck, and would stay in the group.
        drop(self.proxy);
        if self.cluster.is_none()
            && let Err(left) = resources.remove()
        {
            progress.say(&format!("warning: {}", self.settings.redact(&left)));
        }
        outcome
    }

    fn announce(&self, stage: &Stage, topics: &[Topic], notes: Vec<String>, progress: &Progress) {
        let (target, seconds, faults) = (self.description.clone(), stage.length.as_secs(), self.faults.clone());
        progress.say(&format!("Testing {target} for {seconds} s, as {}", stage.name));
        stage.recorder.record(&Event::Start { version: history::VERSION, target, seconds, faults });
        for text in notes {
            progress.say(&format!("Note: {text}"));
            stage.recorder.record(&Event::Note { text });
        }
        for topic in topics {
            for partition in Topic::partitions() {
                let (log, workload) = (topic.log(partition), topic.workload);
                stage.recorder.record(&Event::Log { log, workload, topic: topic.name.clone(), partition });
            }
        }
    }
}

fn proxy_for(settings: &Settings) -> Result<Proxy, proxy::Error> {
    Proxy::start(proxy::Config::local(settings.addresses()))
}

/// Makes the topics, and returns what the user should know.
fn prepare(plan: &Plan, resources: &mut Resources, interrupted: &AtomicBool) -> Result<Vec<String>, Error> {
    let mut notes = Vec::new();
    for workload in plan.workloads().take_while(|_| !interrupted.load(Relaxed)) {
        match resources.add(workload) {
            Err(error @ Error::NoDedup) if !plan.named_workloads.contains(&Workload::Dedup) => {
                notes.push(format!("dedup is left out: {error}"));
            }
            added => added?,
        }
    }
    Ok(notes)
}

#[cfg(test)]
mod tests {
    use std::{net::TcpListener, thread};

    use super::*;

    #[test]
    fn the_proxy_reads_a_bootstrap_list_as_the_clients_do() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        thread::spawn(move || drop(listener.accept()));
        let said = proxy_for(&Settings::new(&format!("PLAINTEXT://{address},"))).err().unwrap().to_string();
        assert!(said.contains(&format!("a broker at {address} (")), "{said}");
    }
}
