//! Which leader wrote which offsets.

use semel_rules::partition::LeaderEpochs;

use crate::log::{Log, Pace, anonymous};

/// Epoch 2 wrote 0..3, epoch 4 wrote 3..5 and epoch 6 leads. Retention has taken all records.
fn history() -> LeaderEpochs {
    let mut log = Log::new(Pace::Commits);
    for records in [3, 2] {
        log.restart();
        log.write(anonymous(records));
        log.restart();
    }
    log.restart();
    log.delete_records(None).unwrap();
    log.committed.epochs().clone()
}

#[test]
fn an_epoch_ends_where_the_next_one_that_is_kept_begins() {
    let ends = [-1, 1, 2, 3, 4, 5, 6, 7].map(|epoch| history().end_of(epoch, 9));
    let expected = [None, Some((1, 0)), Some((2, 3)), Some((2, 3)), Some((4, 5)), Some((4, 5)), Some((6, 9)), None];
    assert_eq!(ends, expected);
}

#[test]
fn each_offset_has_the_epoch_of_its_writer() {
    let epochs = [-1, 0, 2, 3, 4, 5].map(|offset| history().epoch_at(offset));
    assert_eq!(epochs, [None, Some(2), Some(2), Some(4), Some(4), Some(6)]);
}
