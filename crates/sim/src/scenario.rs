//! The shape of one run. Each seed leaves some hazards out, so that the others get to act alone.

use fastrand::Rng;
use rules::{NodeId, dedup::Partitioner, settings::Settings};

pub(crate) const TRANSACTION_TIMEOUT_MS: i32 = 1500;
/// The longest that a request is late, or that a thread stalls. Longer than a client or a hold waits.
pub(crate) const LONGEST_DELAY_MS: i64 = 1200;
/// How far a node's clock can be from the clients'. It changes with each start and each jump.
pub(crate) const CLOCK_SKEW_MS: i64 = 500;

/// Longer than any run.
pub(crate) const LASTING_WINDOW_MS: i64 = 86_400_000;

/// How many nodes found a cluster, and how many it may grow to.
const SHAPES: [(NodeId, NodeId); 8] = [(3, 3), (3, 3), (3, 3), (3, 4), (3, 5), (5, 5), (1, 3), (1, 4)];

/// Each is a chance, or else off.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hazards {
    /// For a request, for a reply, and for a message between workers.
    pub loss: f32,
    pub lateness: f32,
    pub repetition: f32,
    /// For a packet between nodes.
    pub packet_loss: f32,
    pub packet_lateness: f32,
    pub packet_repetition: f32,
    /// For each turn of a worker, the journal or the mover.
    pub stall: f32,
    /// This and the rest are for each tenth of a second.
    pub crash: f32,
    pub full_disk: f32,
    /// A power cut on all nodes at once.
    pub blackout: f32,
    pub graceful_stop: f32,
    pub pause: f32,
    pub clock_jump: f32,
    /// Packets stop between some nodes, maybe in one direction only.
    pub cut: f32,
    pub closed_link: f32,
    /// A disk is wiped, or a bit on it flips. No group is then ever asked to have fewer than three replicas.
    pub damage: f32,
    /// A node is added or removed, or a partition reassigned.
    pub reshaping: f32,
    /// No promise holds on such a disk. It shows that the checks can fail.
    pub disk_lies: bool,
}

#[derive(Debug, Clone)]
pub struct Scenario {
    pub seed: u64,
    /// Those that are switched on at first. A single one starts without a peer address.
    pub founders: NodeId,
    pub machines: NodeId,
    pub encodes_packets: bool,
    /// For this long clients start new work and faults are dealt.
    pub duration_ms: i64,
    pub idempotent_producers: usize,
    pub transactional_ids: usize,
    pub readers: usize,
    pub largest_value_bytes: usize,
    pub hazards: Hazards,
    pub settings: Settings,
}

impl Scenario {
    /// Nine in ten are clusters.
    pub fn of_seed(seed: u64) -> Self {
        if seed % 10 == 9 { Self::lone(seed) } else { Self::cluster(seed) }
    }

    pub fn cluster(seed: u64) -> Self {
        let (lone, random) = (Self::lone(seed), &mut Rng::with_seed(!seed));
        let (founders, machines) = *random.choice(&SHAPES).expect("there are shapes");
        let mut chance = |highest: f32| if random.bool() { 0.0 } else { highest * random.f32() };
        let hazards = Hazards {
            packet_loss: chance(0.05),
            packet_lateness: chance(0.1),
            packet_repetition: chance(0.1),
            blackout: chance(0.03),
            graceful_stop: chance(0.05),
            pause: chance(0.08),
            clock_jump: chance(0.05),
            cut: chance(0.12),
            closed_link: chance(0.1),
            damage: chance(0.2),
            reshaping: chance(0.2) + if founders < machines { 0.05 } else { 0.0 },
            ..lone.hazards
        };
        let settings = Settings {
            workers: random.i32(1..=3),
            coordinator_shards: random.i32(1..=4),
            journal_bytes: 256 << random.u8(10..12),
            leader_rebalance_seconds: random.i64(1..=5),
            min_in_sync_replicas: if founders >= 3 && hazards.damage > 0.0 { random.i32(1..=2) } else { 1 },
            ..lone.settings
        };
        Self {
            founders,
            machines,
            encodes_packets: random.u8(..4) == 0,
            duration_ms: random.i64(2000..5000) * if random.u8(..20) == 0 { 4 } else { 1 },
            idempotent_producers: random.usize(..2),
            transactional_ids: random.usize(1..3),
            readers: random.usize(1..3),
            hazards,
            settings,
            ..lone
        }
    }

    pub fn lone(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let mut chance = |highest: f32| if random.u8(..3) == 0 { 0.0 } else { highest * random.f32() };
        let hazards = Hazards {
            loss: chance(0.04),
            lateness: chance(0.1),
            repetition: chance(0.1),
            stall: chance(0.004),
            crash: chance(0.15),
            full_disk: chance(0.02),
            ..Hazards::default()
        };
        // Smaller than an operator may set them, so that a short run fills many files.
        let settings = Settings {
            workers: random.i32(1..=4),
            journal_bytes: 256 << random.u8(10..14),
            segment_bytes: 1 << random.u8(11..19),
            retention_check_interval_ms: random.i64(100..1000),
            transactional_id_expiration_ms: if random.u8(..4) == 0 { random.i32(500..3000) } else { i32::MAX },
            cleaner_backoff_ms: random.i64(100..1500),
            min_dirty_ratio: random.f64() / 2.0,
            // Room for a few of the keys in use, or for all of them.
            cleaner_key_bytes: 100 << (seed % 4),
            delete_retention_ms: 1500,
            write_once_bytes: [i32::MAX, 2000, 300][(seed % 3) as usize],
            dedup_window_ms: [0, 0, random.i64(200..2500), LASTING_WINDOW_MS][random.usize(..4)],
            dedup_partitioner: Partitioner::Any,
            ..Settings::default()
        };
        Self {
            seed,
            founders: 1,
            machines: 1,
            encodes_packets: false,
            duration_ms: random.i64(2000..8000),
            idempotent_producers: random.usize(..3),
            transactional_ids: random.usize(1..4),
            readers: random.usize(1..3),
            largest_value_bytes: 16 << random.u8(..10),
            hazards,
            settings,
        }
    }

    /// A short run with no faults of its own, in which the journal goes round more than once.
    pub fn calm(seed: u64) -> Self {
        let drawn = Self::lone(seed);
        Self {
            duration_ms: 300,
            idempotent_producers: 1,
            transactional_ids: 2,
            readers: 1,
            largest_value_bytes: 500,
            hazards: Hazards::default(),
            settings: Settings {
                workers: 2,
                journal_bytes: 256 << 10,
                segment_bytes: 2 << 10,
                retention_check_interval_ms: 100,
                cleaner_backoff_ms: 100,
                dedup_window_ms: LASTING_WINDOW_MS,
                transactional_id_expiration_ms: i32::MAX,
                ..drawn.settings
            },
            ..drawn
        }
    }
}
