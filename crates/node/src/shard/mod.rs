//! Hosts one coordinator shard.

mod groups;
mod transactions;

use std::{collections::BTreeMap, sync::Arc};

pub use groups::{Client, StageOffsets};
use rules::{
    groups::{Deferred, GroupCoordinator, RequestContext, Ticket},
    settings::Settings,
    shard::{Shard, ShardFact, ShardLeader},
    transactions::{Participant, TransactionCoordinator, TransactionalId},
};
use transactions::{Asked, Holds};
pub use transactions::{HOLD_MS, TransactionRequest};

use crate::{
    Answer, Connection, Question, Reply, checkpoint::decode_state, consensus::DurableEntry, context::Context,
    note::Note, replica::fact_of, vouching::Vouching,
};

/// The longest that a fact which can wait does, for an entry to ride with.
const LINGER_MS: i64 = 1000;

type GroupCall = Box<dyn FnOnce(&mut GroupCoordinator, &RequestContext) -> Answer + Send>;
type TransactionsLook = Box<dyn FnOnce(&TransactionCoordinator, i64) -> Answer + Send>;
type DeferredGroupCall = Box<dyn FnOnce(&mut GroupCoordinator, &RequestContext, Ticket) + Send>;

pub enum ShardCommand {
    Transaction {
        id: TransactionalId,
        connection: Arc<Connection>,
        request: TransactionRequest,
    },
    /// It is also told the time. The answer is given once what it saw has committed.
    LookAtTransactions(TransactionsLook),
    /// Calls the group coordinator. The answer is given once what it decided has committed.
    Group(Client, GroupCall),
    /// JoinGroup or SyncGroup, which wait for other members.
    DeferredGroup(Client, DeferredGroupCall, Reply<Deferred>),
    StageOffsets(Box<StageOffsets>),
}

pub struct ShardHost {
    number: u16,
    committed: Shard,
    leading: Option<Leading>,
}

/// What lives for one term.
struct Leading {
    rules: ShardLeader,
    unproposed: Vec<ShardFact>,
    propose_by_ms: Option<i64>,
    holds: Holds,
    vouching: Vouching<Box<StageOffsets>>,
    tickets: BTreeMap<Ticket, Reply<Deferred>>,
    last_ticket: u64,
}

impl ShardHost {
    pub fn new(number: u16, committed: Shard) -> Self {
        Self { number, committed, leading: None }
    }

    pub fn committed(&self) -> &Shard {
        &self.committed
    }

    pub fn apply(&mut self, cx: &Context, entry: &DurableEntry) {
        // Only the leader that proposed it counts it, so no follower does, and no replay.
        let is_own = cx.replica.consensus.is_leader() && entry.term == cx.replica.consensus.term();
        for fact in fact_of::<Vec<ShardFact>>(entry).iter().flatten() {
            if is_own && let ShardFact::Transaction(fact) = fact {
                cx.node.cluster.counters.count_outcome(self.committed.transactions(), fact);
            }
            self.committed.apply(fact);
        }
    }

    pub fn install(&mut self, state: &[u8]) -> postcard::Result<()> {
        decode_state(state).map(|shard| self.committed = shard)
    }

    pub fn lead(&mut self, cx: &mut Context) {
        let (epoch, seed) = (cx.leader_epoch(), cx.node.random.u64(..));
        // The limits are shared among as many shards as the cluster was founded with, whatever the setting is now.
        let coordinator_shards = cx.node.view.catalog.coordinator_shards().len() as i32;
        let settings = Arc::new(Settings { coordinator_shards, ..Settings::clone(&cx.node.settings) });
        let mut rules = ShardLeader::new(&self.committed, &settings, self.number, epoch, cx.node.now_ms, seed);
        if cx.has_other_voters() {
            rules.distrust_connections_before(cx.node.cluster.next_connection_id());
        }
        self.leading = Some(Leading {
            rules,
            unproposed: Vec::new(),
            propose_by_ms: None,
            holds: Holds::default(),
            vouching: Vouching::new(Participant::Offsets { shard: self.number }),
            tickets: BTreeMap::new(),
            last_ticket: 0,
        });
        self.topics_changed(cx);
    }

    /// What is not answered here is dropped, which sends its client to look for the coordinator.
    pub fn follow(&mut self, cx: &mut Context) {
        self.leading.take().into_iter().for_each(|leading| leading.holds.end(cx));
    }

    pub fn topics_changed(&mut self, cx: &mut Context) {
        if let Some(leading) = &mut self.leading {
            leading.rules.groups.set_timings(cx.node.now_ms, cx.node.view.catalog.group_timings());
            leading.rules.groups.topics_changed(cx.node.now_ms, &cx.node.view.catalog);
            leading.propose(cx);
        }
    }

    pub fn handle(&mut self, cx: &mut Context, command: ShardCommand) {
        let leading = self.leading.as_mut().expect("commands wait for a leader");
        match command {
            ShardCommand::Transaction { id, connection, request } => {
                leading.transaction(cx, id, Asked::ByClient(connection, request))
            }
            ShardCommand::LookAtTransactions(look) => {
                let answer = look(&leading.rules.transactions, cx.node.now_ms);
                cx.answer(answer);
            }
            // It would say that a group has no offset for a topic that this node has yet to hear of.
            ShardCommand::Group(..) if leading.rules.groups.is_ahead_of(&cx.node.view.catalog) => {}
            ShardCommand::Group(client, call) => {
                let answer = call(&mut leading.rules.groups, &client.context(cx));
                leading.propose(cx);
                cx.answer(answer);
            }
            ShardCommand::DeferredGroup(client, call, reply) => {
                leading.last_ticket += 1;
                let ticket = Ticket(leading.last_ticket);
                leading.tickets.insert(ticket, reply);
                call(&mut leading.rules.groups, &client.context(cx), ticket);
                leading.propose(cx);
            }
            ShardCommand::StageOffsets(stage) => leading.stage_offsets(cx, stage),
        }
    }

    pub fn note(&mut self, cx: &mut Context, note: Note) {
        let leading = self.leading.as_mut().expect("notes wait for a leader");
        match note {
            Note::Vouch(vouch) => leading.transaction(cx, vouch.id.clone(), Asked::ByParticipant(vouch)),
            Note::Vouched(vouched) => leading.vouched(cx, vouched),
            Note::Marker(marker, receipt) => {
                leading.vouching.marked(&marker);
                leading.rules.mark(&marker);
                leading.propose(cx);
                receipt.send_after_commit(cx);
            }
            Note::Question(Question::Abort(request), asker) => leading.abort(cx, request, asker),
            Note::Landed(receipt) => leading.landed(cx, receipt),
            _ => {}
        }
    }

    pub fn next_deadline(&self) -> Option<i64> {
        let Leading { rules, propose_by_ms, holds, vouching, .. } = self.leading.as_ref()?;
        let (transactions, groups) = (rules.transactions.next_deadline(), rules.groups.next_deadline());
        [transactions, groups, *propose_by_ms, holds.next_deadline(), vouching.next_deadline()]
            .into_iter()
            .flatten()
            .min()
    }

    pub fn meet_deadlines(&mut self, cx: &mut Context) {
        let Some(leading) = &mut self.leading else { return };
        let now_ms = cx.node.now_ms;
        leading.rules.transactions.tick(now_ms);
        leading.rules.groups.tick(now_ms, &cx.node.view.catalog);
        leading.propose(cx);
        leading.end_overdue_holds(cx);
        for vouched in leading.vouching.timed_out(now_ms) {
            leading.vouched(cx, vouched);
        }
    }
}

impl Leading {
    /// Proposes what the rules have decided, then sends what they have to say. Call it before replying.
    fn propose(&mut self, cx: &mut Context) {
        let now_ms = cx.node.now_ms;
        let mut is_due = self.propose_by_ms.is_some_and(|due_ms| due_ms <= now_ms);
        for fact in self.rules.take_facts_under(cx.node.view.catalog.topic_changes()) {
            is_due |= !fact.can_wait();
            self.propose_by_ms.get_or_insert(now_ms + LINGER_MS);
            self.unproposed.push(fact);
        }
        if is_due {
            cx.propose(&self.unproposed, None);
            self.unproposed.clear();
            self.propose_by_ms = None;
        }
        if let Some(refusal) = self.rules.groups.take_past_limit() {
            cx.node.warnings.past_limit(format_args!("new groups"), &refusal, cx.node.steady_ms);
        }
        for (ticket, deferred) in self.rules.groups.take_replies() {
            cx.reply(self.tickets.remove(&ticket).expect("a ticket is answered once"), deferred);
        }
        for delivery in self.rules.transactions.take_deliveries() {
            transactions::deliver(cx, delivery, self.rules.topics_seen());
        }
    }
}
