//! Files of message ids are merged beside the mover, and a failure there does not stop the node.

use fastrand::Rng;
use semel_sim::disk::{Fault, SimDisk};

use crate::owner::{History, Owner};

#[test]
fn a_merge_leaves_no_file_whichever_of_its_syncs_fails() {
    let (disk, mut history, mut random) = (SimDisk::new(0), History::default(), Rng::with_seed(0));
    let mut owner = Owner::open(&disk, &mut history).unwrap();
    while !owner.groups[0].log.ids.wants_merge() {
        owner.groups[0].log.ids.insert((0..200).map(|offset| (random.u128(..), offset)), None);
        owner.work(1, &mut random, &mut history).unwrap();
    }
    let before = disk.files();
    for operations in 0.. {
        disk.schedule(Fault::FailedSync, operations);
        if owner.store.reader.rewriter().merge(owner.groups[0].log.ids.plan_merge().unwrap()).is_ok() {
            assert!(operations >= 2, "it syncs the file and its folder");
            break;
        }
        assert_eq!(disk.files(), before, "after {operations} operations");
    }
}
