//! A partition that gains a producer with each entry, and the bytes that a manifest would hold of it.

use bytes::Bytes;
use rules::{
    controller::ReplicaId,
    partition::{Append, Partition, PartitionFact, Role},
};
use store::{Payload, Place};
use wire::batch::{BatchBuilder, BatchHeader};

use super::{Checkpoint, Kept, Sequel, Trail, encode_state};
use crate::consensus::{DurableEntry, Standing};

#[derive(Default)]
struct Growing {
    state: Partition,
    standing: Standing,
    trail: Trail,
    stored: Vec<u8>,
    written_bytes: usize,
}

impl Growing {
    fn grow(&mut self, producers: usize) {
        for _ in 0..producers {
            let offset = self.state.high_watermark();
            let batch = BatchBuilder::new().producer(offset, 0, 0).push(0, None, None, &[]).finish();
            let header = BatchHeader { base_offset: offset, ..BatchHeader::parse(&batch).unwrap() };
            let append = Append { at_ms: 1 << 40, starts_segment: offset == 0, role: Role::Plain };
            let payload = Payload::new(&encode_state(&PartitionFact::Appended(append)), Some((&header, Bytes::new())));
            self.standing.applied_index += 1;
            self.state.replay(1, &payload);
            let place = Place { file: 1, position: 0, length: 1 };
            self.trail.applied(&DurableEntry { term: 1, index: self.standing.applied_index, place, payload });
        }
    }

    fn hand_over(&mut self) -> Sequel {
        self.trail.hand_over(ReplicaId(1), &self.standing, &self.state)
    }

    fn store(&mut self, Sequel { kept_bytes, added }: Sequel) {
        assert!(kept_bytes <= self.stored.len());
        self.stored.splice(kept_bytes.., added.iter().copied());
        self.written_bytes += added.len();
    }

    fn restore(&self) -> (Standing, Partition, Trail) {
        Checkpoint::open(&self.stored).unwrap().restore().unwrap()
    }
}

#[test]
fn the_bytes_written_follow_the_work_and_those_read_follow_the_state() {
    let mut group = Growing::default();
    for _ in 0..1000 {
        group.grow(10);
        let sequel = group.hand_over();
        group.store(sequel);
        group.trail.moved();
    }
    // Whole states would come to 500 times the last.
    let state_bytes = encode_state(&group.state).len();
    assert!(group.written_bytes < 12 * state_bytes, "{} bytes for a state of {state_bytes}", group.written_bytes);
    assert!(group.stored.len() <= 2 * state_bytes);
    assert!(group.restore().1 == group.state);
}

#[test]
fn a_handover_that_fails_may_have_been_stored_or_not() {
    let (mut random, mut continued) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..20 {
        let mut group = Growing::default();
        for _ in 0..60 {
            let (sequel, handed) = (group.hand_over(), (group.standing.applied_index, group.state.clone()));
            continued += usize::from(sequel.kept_bytes > 0);
            group.grow(random.usize(..4));
            if random.u8(..4) == 0 {
                continue;
            }
            group.store(sequel);
            let (standing, state, trail) = group.restore();
            assert!((standing.applied_index, &state) == (handed.0, &handed.1));
            match random.u8(..4) {
                0 => {}
                1 => (group.standing, group.state, group.trail) = (standing, state, trail),
                _ => group.trail.moved(),
            }
        }
    }
    assert!(continued > 300, "only {continued} checkpoints continued the one before");
}
