//! Rights that change under a client, limits, settings and the log.

use wire::messages::fetch::FetchRequest;

use super::*;

#[test]
fn a_batch_behind_a_denied_one_is_not_stored_ahead_of_it() {
    let scene = Scene::launched_by(Launcher::new());
    let (partition, producer) = (scene.root.partition(), scene.root.idempotent_producer());
    scene.root.append(&partition, &["earlier"]);
    assert_eq!(scene.user.produce(&partition, producer.batch(0, &["a"])), Err(TOPIC_DENIED));
    scene.grant(&[scene.allow(Write, Topic, &partition.topic)]);
    assert_eq!(scene.user.produce(&partition, producer.batch(1, &["b"])), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
    assert_eq!(scene.user.produce(&partition, producer.batch(0, &["a"])), Ok(1));
    assert_eq!(scene.user.produce(&partition, producer.batch(1, &["b"])), Ok(2));

    // A resend that is denied leaves the next resend a duplicate.
    scene.grant(&[]);
    assert_eq!(scene.user.produce(&partition, producer.batch(0, &["a"])), Err(TOPIC_DENIED));
    scene.grant(&[scene.allow(Write, Topic, &partition.topic)]);
    assert_eq!(scene.user.produce(&partition, producer.batch(1, &["b"])), Ok(2));
    assert_eq!(scene.root.read(&partition, Committed), ["earlier", "a", "b"]);
}

#[test]
fn a_reader_loses_its_right_within_a_session_and_while_it_waits() {
    let scene = Scene::launched_by(Launcher::new());
    let partition = scene.root.partition();
    let (reading, request) =
        ([scene.allow(Read, Topic, &partition.topic)], fetch_request(&[(&partition, 0)], Committed));
    scene.grant(&reading);
    let session_id = scene.user.call(&FetchRequest { session_epoch: 0, ..request.clone() }).session_id;
    scene.grant(&[]);
    let quiet = FetchRequest { session_id, session_epoch: 1, topics: Vec::new(), ..request.clone() };
    assert_eq!(first_partition(scene.user.call(&quiet)).err(), Some(TOPIC_DENIED));

    scene.grant(&reading);
    let waiting = scene.user.send(&FetchRequest { max_wait_ms: 60_000, ..request });
    assert!(scene.user.is_silent());
    scene.grant(&[]);
    scene.root.append(&partition, &["secret"]);
    assert_eq!(first_partition(scene.user.receive(waiting)).err(), Some(TOPIC_DENIED));
}

#[test]
fn a_resource_without_acls_can_be_open_to_everybody() {
    let scene = Scene::launched_by(Launcher::new().set("allow.everyone.if.no.acl.found=true"));
    let (open, closed) = (scene.root.partition(), scene.root.partition());
    scene.root.create_acls(&[allow("another", Describe, Topic, &closed.topic)]).unwrap();
    assert_eq!([&open, &closed].map(|to| scene.user.produce(to, batch(&["a"]))), [Ok(0), Err(TOPIC_DENIED)]);
    scene.root.delete_acls(&any_acl()).unwrap();
    assert_eq!(scene.user.produce(&closed, batch(&["a"])), Ok(0));
}

#[test]
fn unfit_settings_stop_the_start() {
    for (setting, cure) in [
        ("authorizer.class.name=com.example.Authorizer", "StandardAuthorizer"),
        ("super.users=alice", "User:alice;User:bob"),
        ("super.users=User:alice, User:bob", "semicolons"),
        ("semel.producer.ids.per.hour=0", "-1, or at least 1"),
    ] {
        let exit = Launcher::new().set(setting).spawn().await_exit();
        assert!(exit.status != Some(0) && exit.log.contains(cure), "{}", exit.log);
    }
    let former = Launcher::new().set("authorizer.class.name=kafka.security.authorizer.AclAuthorizer").start();
    assert_eq!(former.acls(&any_acl()), Err(ErrorCode::CLUSTER_AUTHORIZATION_FAILED));
    assert_eq!(Semel::start().create_acls(&[allow("a", Read, Topic, "a")]), Err(ErrorCode::SECURITY_DISABLED));
}

#[test]
fn requests_past_a_limit_change_nothing() {
    let Scene { root, .. } = Scene::launched_by(Launcher::new());
    let (invalid, too_much) = (Err(ErrorCode::INVALID_REQUEST), Err(ErrorCode::POLICY_VIOLATION));
    let (fit, long) = (allow("a", Read, Topic, "a"), "n".repeat(1024));
    assert_eq!(root.create_acls(&[allow("a", Read, Topic, &format!("{long}n"))]), invalid);
    assert_eq!(root.create_acls(&[AclCreation { operation: ANY, ..fit.clone() }]), invalid);
    assert_eq!(root.create_acls(&vec![fit.clone(); 10_001]), too_much);
    assert_eq!(root.create_acls(&vec![allow("a", Read, Topic, &long); 1024]), too_much);
    assert_eq!(root.acls(&any_acl()).unwrap(), NOTHING);

    // As large as a change may be, and as the whole journal.
    let largest = Vec::from_iter((0..1000).map(|number| allow(&number.to_string(), Read, Topic, &long)));
    assert_eq!(root.create_acls(&largest), Ok(()));
    let filters = vec![any_acl(); 2];
    assert_eq!(answer(root.call(&DeleteAclsRequest { filters }).filter_results[0].error_code, ()), too_much);
    assert_eq!(root.delete_acls(&any_acl()).unwrap().len(), 1000);

    for (entity, key) in
        [("user", "request_percentage"), ("ip", "connection_creation_rate"), ("client-id", "producer_ids_rate")]
    {
        assert_eq!(root.set_quota(&[(entity, None)], key, Some(1.0)), invalid, "{key}");
    }
}

#[test]
fn denials_are_logged_as_text_and_cannot_flood_the_log() {
    let mut scene = Scene::launched_by(Launcher::new());
    assert_eq!(scene.user.describe_group("a\nforged").err(), Some(ErrorCode::GROUP_AUTHORIZATION_FAILED));
    let topics = (0..5000).map(|number| wire::messages::metadata::MetadataRequestTopic {
        name: Some(format!("topic-{number}")),
        ..Default::default()
    });
    scene
        .user
        .call(&wire::messages::metadata::MetadataRequest { topics: Some(topics.collect()), ..Default::default() });
    let log = scene.semel().process.log();
    let first = log.lines().find(|line| line.contains("denied")).unwrap();
    assert!(first.contains(r#"denied Describe on Group "a\nforged""#) && first.contains(&scene.name), "{first}");
    assert!((100..1000).contains(&log.matches("denied").count()));
}
