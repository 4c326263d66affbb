//! The bound on new producer ids, which never touches a live one.

use wire::messages::init_producer_id::InitProducerIdRequest;

use super::*;

const HELD_BACK: ErrorCode = ErrorCode::COORDINATOR_LOAD_IN_PROGRESS;
const TRY_AGAIN: Answer<i64> = Err(ErrorCode::NOT_ENOUGH_REPLICAS);

fn start(ids_per_hour: u32) -> Scene {
    let scene = Scene::launched_by(Launcher::new().set(&format!("semel.producer.ids.per.hour={ids_per_hour}")));
    scene.grant(&[scene.allow(All, Topic, "*"), scene.allow(All, TransactionalId, "*")]);
    scene
}

#[test]
fn a_principal_past_its_bound_keeps_its_producers_and_gets_no_more() {
    let mut scene = start(2);
    let [first, second] = scene.root.partitions();
    let (producer, transactor) = (scene.user.idempotent_producer(), scene.user.transactor(Protocol::Second));
    for transactional_id in [None, Some(unique_name())] {
        let request = InitProducerIdRequest { transactional_id, ..transactor.init_request() };
        let told = log_in(&scene.user.address, &scene.name).call(&request);
        assert_eq!((told.error_code, told.producer_id, told.throttle_time_ms), (HELD_BACK, -1, 1000));
    }
    assert_eq!([&first, &second].map(|to| scene.user.produce(to, producer.batch(0, &["a"]))), [Ok(0), Ok(0)]);
    assert!(scene.semel().process.log().contains("holding back new producers"));
    scene.root.idempotent_producer();

    // The node has forgotten whom it counted, and others use up the allowance first.
    scene.restart();
    (0..2).for_each(|_| _ = scene.user.idempotent_producer());
    assert_eq!(scene.user.produce(&first, producer.batch(0, &["a"])), Ok(0));
    assert_eq!(scene.user.produce(&first, producer.at_epoch(1).batch(0, &["b"])), Ok(1));
    let mut successor = scene.user.successor(&transactor);
    scene.user.write(&mut successor, &first, &["c"]);
    scene.user.end(&mut successor, Commit);
    assert_eq!(scene.root.read(&first, Committed), ["a", "b", "c"]);
}

#[test]
fn invented_ids_count_too_and_a_quota_overrides_the_setting() {
    let scene = start(1);
    let (partition, [one, two, three]) =
        (scene.root.partition(), [1, 2, 3].map(|id| Producer { id: id << 30, epoch: 0 }));
    assert_eq!(scene.user.produce(&partition, one.batch(0, &["a"])), Ok(0));
    assert_eq!(scene.user.produce(&partition, two.batch(0, &["b"])), TRY_AGAIN);
    assert_eq!(scene.user.produce(&partition, batch(&["plain"])), Ok(1));

    scene.root.set_quota(&[("user", Some(&scene.name))], "producer_ids_rate", Some(2.0)).unwrap();
    assert_eq!(scene.user.produce(&partition, two.batch(1, &["c"])), TRY_AGAIN, "it was sent behind a refused batch");
    assert_eq!(scene.user.produce(&partition, two.batch(0, &["b"])), Ok(2));
    assert_eq!(scene.user.produce(&partition, two.batch(1, &["c"])), Ok(3));
    assert_eq!(scene.user.produce(&partition, three.batch(0, &["d"])), TRY_AGAIN);
    assert_eq!(scene.root.producers(&partition).unwrap().len(), 2);
}
