//! Hosts the controller. Every node has a member, which takes requests and publishes views. The leader decides.

mod asking;
mod publishing;

use std::sync::Arc;

use asking::Asking;
use publishing::Publishing;
use rules::{
    ProducerId, Refusal,
    controller::{Catalog, Circumstances, Controller, NewTopic, Outcome, Quorum, Request, Topic, TopicRef},
};
use store::GroupId;
use uuid::Uuid;

use crate::{
    Command, Reply, checkpoint::decode_state, consensus::DurableEntry, context::Context, note::Note, replica::fact_of,
};

pub const CONTROLLER: GroupId = GroupId(0);

const REGISTER_TICKS: u64 = 5;

/// Any node takes these. Each is answered once this node's view shows the outcome.
pub enum ControllerCommand {
    Decide(Request, Reply<Result<Outcome, Refusal>>),
    CreateTopic {
        topic: NewTopic,
        validate_only: bool,
        reply: Reply<Result<Arc<Topic>, Refusal>>,
    },
    DeleteTopic(TopicRef, Reply<Result<Arc<Topic>, Refusal>>),
    /// The reply is dropped if the controller does not answer.
    NewProducerId(Reply<ProducerId>),
    /// Answered once the cluster is founded, and this node is in it.
    WhenServing(Reply<()>),
}

pub struct ControllerHost {
    publishing: Publishing,
    asking: Asking,
    leader: Option<Controller>,
}

impl ControllerHost {
    pub fn new(catalog: Catalog) -> Self {
        Self { publishing: Publishing::new(catalog), asking: Asking::default(), leader: None }
    }

    pub fn committed(&self) -> &Catalog {
        &self.publishing.catalog
    }

    pub fn apply(&mut self, entry: &DurableEntry) {
        fact_of(entry).into_iter().for_each(|fact| self.publishing.apply(&fact));
    }

    pub fn install(&mut self, state: &[u8]) -> postcard::Result<()> {
        decode_state(state).map(|catalog| self.publishing.replace(catalog))
    }

    /// Does not wait for an election. That needs room in the journal, and the mover can make none until every group is hosted.
    pub fn publish(&mut self, cx: &mut Context) {
        self.publishing.publish(cx.node);
        self.asking.release(cx);
    }

    pub fn lead(&mut self, cx: &mut Context) {
        let (catalog, cluster) = (self.committed().clone(), &cx.node.cluster);
        self.leader = Some(match cluster.info.clone() {
            Some(me) => Controller::among_peers(catalog, me),
            None => Controller::new(catalog, cluster.me, &cx.node.settings),
        });
        self.decide(cx, None);
    }

    pub fn follow(&mut self) {
        self.leader = None;
    }

    /// Takes what needs no leader here, and gives back the rest.
    pub fn intercept(&mut self, cx: &mut Context, command: Command) -> Option<Command> {
        let topic_only = |reply: Reply<Result<Arc<Topic>, Refusal>>| -> Reply<Result<Outcome, Refusal>> {
            Box::new(|outcome| match outcome {
                Ok(Outcome::Topic(topic)) => reply(Ok(topic)),
                Ok(_) => {}
                Err(refusal) => reply(Err(refusal)),
            })
        };
        match command {
            Command::Controller(ControllerCommand::Decide(request, reply)) => self.asking.ask(cx, request, reply),
            Command::Controller(ControllerCommand::CreateTopic { topic, validate_only, reply }) => {
                self.asking.ask(cx, Request::CreateTopic { topic, validate_only }, topic_only(reply));
            }
            Command::Controller(ControllerCommand::DeleteTopic(topic, reply)) => {
                self.asking.ask(cx, Request::DeleteTopic(topic), topic_only(reply));
            }
            Command::Controller(ControllerCommand::NewProducerId(reply)) => {
                let reply = |outcome| {
                    if let Ok(Outcome::ProducerId(id)) = outcome {
                        reply(id);
                    }
                };
                self.asking.ask(cx, Request::NewProducerId, Box::new(reply));
            }
            Command::Controller(ControllerCommand::WhenServing(reply)) => self.publishing.when_serving(reply),
            Command::Note(crate::note::Relayed { note: Note::Decided { ticket, index, outcome }, .. }) => {
                self.asking.decided(ticket, index, *outcome);
            }
            other => return Some(other),
        }
        None
    }

    pub fn note(&mut self, cx: &mut Context, note: Note) {
        let Note::Decide(request, asker) = note else { return };
        let outcome = match *request {
            Request::DescribeQuorum => Ok(Outcome::Quorum(quorum(cx))),
            request => self.decide(cx, Some(request)).expect("notes wait for a leader"),
        };
        if let Some((node, ticket)) = asker {
            let decided = Note::Decided { ticket, index: cx.last_index(), outcome: Box::new(outcome) };
            cx.send_after_commit(decided.to((node, CONTROLLER)));
        }
    }

    /// Also lets the leader do what it sees to by itself.
    fn decide(&mut self, cx: &mut Context, request: Option<Request>) -> Option<Result<Outcome, Refusal>> {
        let (leader, node) = (self.leader.as_mut()?, &mut *cx.node);
        let up: Vec<_> = node.peers.up.values().map(|peer| peer.directory).chain([node.cluster.me]).collect();
        let new_topic_id = new_topic_id(&mut node.random);
        let circumstances =
            Circumstances { settings: &node.settings, up: &up, founders: &node.cluster.founders, new_topic_id };
        let outcome = request.map(|request| leader.decide(request, &circumstances));
        leader.tend(&circumstances);
        for fact in leader.take_facts() {
            cx.propose(&fact, None);
        }
        outcome
    }

    /// Every tick, even while the group sleeps.
    pub fn tick(&mut self, cx: &mut Context) {
        self.decide(cx, None);
        self.asking.tick(cx);
        let catalog = self.committed();
        if let Some(me) = &cx.node.cluster.info
            && cx.node.ticks.is_multiple_of(REGISTER_TICKS)
            && catalog.nodes().contains(&me.id)
            && catalog.node(me.id.node()) != Some(me)
        {
            cx.node.outbox.push(Note::Decide(Box::new(Request::Register(me.clone())), None).for_leader(CONTROLLER));
        }
    }
}

fn quorum(cx: &Context) -> Quorum {
    let consensus = &cx.replica.consensus;
    let progress = |members: &[_]| members.iter().map(|member| (*member, consensus.matched(*member))).collect();
    Quorum {
        leader: cx.node.id(),
        term: consensus.term(),
        committed: consensus.applied_index(),
        voters: progress(&consensus.members().voters),
        learners: progress(&consensus.members().learners),
    }
}

fn new_topic_id(random: &mut fastrand::Rng) -> Uuid {
    // Kafka's tools take ids in base64, where a set top bit could make a leading dash.
    uuid::Builder::from_random_bytes((random.u128(..) >> 1).to_be_bytes()).into_uuid()
}
