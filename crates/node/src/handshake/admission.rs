//! What a node does before it opens its store: asks its seeds until it knows whether to found, join, go on or stop.
//!
//! A damaged node never founds. An empty one does only on the word of every listed peer, so it cannot happen twice.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::{
    Answer, Cause, Directory, Hello, Purpose,
    seed::{Origin, Seed},
};

/// Between an answer and the next question to that seed.
pub const ROUND_MS: i64 = 50;
/// How long a silent seed holds up an enrolment.
const BRIEF_MS: i64 = 300;
/// How long a node that lists nobody else waits to be dialled, if it is empty, and if it is damaged.
const EMPTY_ALONE_MS: i64 = 1000;
const DAMAGED_ALONE_MS: i64 = 2000;
const MAX_SEEDS: usize = 512;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    /// Set the directory up for a new cluster.
    Found,
    /// Set aside what is damaged, and set the directory up for this cluster, under the id that the hello names.
    Join(Uuid),
    /// Open the directory as it is.
    Resume,
    Stop {
        refused_at: String,
        cause: Cause,
    },
    /// The directory is damaged, and there is no cluster to rebuild it from.
    Stranded,
}

/// Call [`Self::questions`] and then [`Self::decision`] every [`ROUND_MS`], and after each answer.
pub struct Admission {
    me: Hello,
    started_ms: i64,
    /// By address.
    seeds: BTreeMap<String, Seed>,
    enrolled_in: Option<Uuid>,
}

impl Admission {
    /// Times are by a monotonic clock.
    pub fn new(me: Hello, join: Option<String>, now_ms: i64) -> Self {
        let others = me.peers.iter().filter(|(node, _)| **node != me.node_id());
        let listed = others.map(|(node, address)| (address.clone(), Seed::new(Some(*node), Origin::Listed)));
        let seeds = listed.chain(join.map(|address| (address, Seed::new(None, Origin::Listed)))).collect();
        Self { me, started_ms: now_ms, seeds, enrolled_in: None }
    }

    /// The hellos to send now, each to an address.
    pub fn questions(&mut self, now_ms: i64) -> Vec<(String, Hello)> {
        let (me, may_enrol) = (self.hello(now_ms), self.may_enrol(now_ms));
        let questions = self.seeds.iter_mut().filter_map(|(address, seed)| {
            let enrols = may_enrol && seed.cluster().is_some() && seed.cluster() == me.cluster_id;
            let purpose = if enrols { Purpose::Enrol } else { Purpose::Probe };
            seed.ask(purpose, now_ms).then(|| (address.clone(), Hello { purpose, to: seed.node, ..me.clone() }))
        });
        questions.collect()
    }

    /// `None` if nobody is there. An answer must be to a question of this very admission.
    pub fn answered(&mut self, address: &str, answer: Option<Answer>, now_ms: i64) {
        if let Some(Answer::Enrolled { cluster_id }) = answer {
            self.enrolled_in.get_or_insert(cluster_id);
        }
        if let Some(seed) = self.seeds.get_mut(address) {
            seed.hear(answer, now_ms);
        }
    }

    /// Answers another node's hello.
    pub fn greeted(&mut self, hello: &Hello, now_ms: i64) -> Answer {
        let me = self.hello(now_ms);
        let is_other_founder = me.is_blank() && hello.is_blank() && me.has_other_list_than(hello);
        let objection = me.objection_to(hello).or_else(|| {
            is_other_founder.then(|| Cause::OtherFounders { own: hello.peers.clone(), theirs: me.peers.clone() })
        });
        let prevails = me.uptime_ms >= hello.uptime_ms || me.boot == hello.boot || self.is_backed();
        match objection {
            Some(cause) if prevails && hello.purpose != Purpose::Link => return Answer::Refused(cause),
            Some(Cause::OtherFounders { .. }) => self.add_seed(hello, Origin::Rival),
            None if hello.purpose == Purpose::Link && me.directory != Directory::Intact => {
                self.add_seed(hello, Origin::Caller)
            }
            _ => {}
        }
        Answer::Starting(Box::new(me))
    }

    /// `None` until there is one.
    pub fn decision(&self, now_ms: i64) -> Option<Decision> {
        if let Some(cluster_id) = self.enrolled_in {
            return Some(Decision::Join(cluster_id));
        }
        if !self.has_probed(now_ms) {
            return None;
        }
        let waited_ms = now_ms - self.started_ms;
        if let Some(mut refusals) = self.standing_refusals() {
            return refusals.find_map(|(address, seed)| {
                Some(Decision::Stop { refused_at: address.clone(), cause: seed.firm_refusal(now_ms)?.clone() })
            });
        }
        let is_alone = self.peers().next().is_none();
        match self.me.directory {
            Directory::Intact => Some(Decision::Resume),
            Directory::Damaged => (is_alone && waited_ms >= DAMAGED_ALONE_MS).then_some(Decision::Stranded),
            Directory::Empty if is_alone => (waited_ms >= EMPTY_ALONE_MS).then_some(Decision::Found),
            Directory::Empty => self.may_found().then_some(Decision::Found),
        }
    }

    /// For the log, while there is no decision.
    pub fn progress(&self) -> String {
        let states = self.seeds.iter().map(|(address, seed)| {
            let state = match (&seed.answer, seed.starting().map(|hello| hello.directory)) {
                (None, _) => "does not answer",
                (Some(Answer::Refused(cause)), _) => return format!("{address} refuses this node ({cause})"),
                (_, Some(Directory::Empty)) => "is empty",
                (_, Some(Directory::Damaged)) => "is damaged",
                (_, Some(Directory::Intact)) => "is starting",
                (_, None) => "needs a majority of its cluster to enrol this node",
            };
            format!("{address} {state}")
        });
        states.collect::<Vec<_>>().join(", ")
    }

    fn hello(&self, now_ms: i64) -> Hello {
        let cluster_id = self.me.cluster_id.or_else(|| self.seeds.values().find_map(Seed::cluster));
        Hello { cluster_id, uptime_ms: now_ms - self.started_ms, ..self.me.clone() }
    }

    fn add_seed(&mut self, hello: &Hello, origin: Origin) {
        if self.seeds.len() < MAX_SEEDS {
            self.seeds.entry(hello.node.peer_address.clone()).or_insert(Seed::new(Some(hello.node_id()), origin));
        }
    }

    fn peers(&self) -> impl Iterator<Item = &Seed> {
        self.seeds.values().filter(|seed| seed.origin != Origin::Rival)
    }

    fn has_probed(&self, now_ms: i64) -> bool {
        let may_hurry = self.me.directory == Directory::Intact || now_ms - self.started_ms >= BRIEF_MS;
        (may_hurry && self.is_welcome()) || self.seeds.values().all(|seed| seed.is_probed)
    }

    /// Nodes of one cluster that start together welcome each other.
    fn is_welcome(&self) -> bool {
        let is_kin = |hello: &Hello| {
            [hello.directory, self.me.directory] == [Directory::Intact; 2] && self.me.objection_to(hello).is_none()
        };
        self.is_backed()
            || self.seeds.values().any(|seed| seed.cluster().is_some() || seed.starting().is_some_and(is_kin))
    }

    /// Whether most of its founders agree with it. Age alone says little among nodes that are started together.
    fn is_backed(&self) -> bool {
        let others = self.seeds.values().filter(|seed| self.is_fellow_founder(seed)).count();
        self.me.is_blank() && others > 0 && 2 * (others + 1) > self.me.peers.len()
    }

    fn is_fellow_founder(&self, seed: &Seed) -> bool {
        seed.starting()
            .is_some_and(|hello| hello.is_blank() && hello.peers == self.me.peers && Some(hello.node_id()) == seed.node)
    }

    /// The seeds whose refusal no welcome outweighs, if there are any.
    fn standing_refusals(&self) -> Option<impl Iterator<Item = (&String, &Seed)>> {
        let (is_intact, is_welcome) = (self.me.directory == Directory::Intact, self.is_welcome());
        let stands = move |cause: &Cause| match cause {
            // A node that welcomes may lag, or be cut off from the one that an enrolment would retire.
            Cause::Replaced { .. } | Cause::Removed { .. } | Cause::NotRegistered(_) => true,
            Cause::Doubled { .. } if !is_intact => true,
            _ => !is_welcome,
        };
        let mut refusals = self.seeds.iter().filter(move |(_, seed)| seed.refusal().is_some_and(stands)).peekable();
        refusals.peek().is_some().then_some(refusals)
    }

    fn may_enrol(&self, now_ms: i64) -> bool {
        self.me.directory != Directory::Intact && self.has_probed(now_ms) && self.standing_refusals().is_none()
    }

    fn may_found(&self) -> bool {
        self.me.peers.keys().next() == Some(&self.me.node_id()) && self.peers().all(|seed| self.is_fellow_founder(seed))
    }
}

impl Hello {
    /// Empty, and not on its way into a cluster.
    fn is_blank(&self) -> bool {
        self.directory == Directory::Empty && self.cluster_id.is_none()
    }

    fn has_other_list_than(&self, other: &Self) -> bool {
        !self.peers.is_empty() && !other.peers.is_empty() && self.peers != other.peers
    }
}
