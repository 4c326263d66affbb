//! How ACLs are read, and the requests that manage them and quotas.

use wire::messages::describe_acls::MATCH;
use wire::messages::describe_client_quotas::*;

use crate::access::*;

const INVALID: Answer = Err(ErrorCode::INVALID_REQUEST);

#[test]
fn a_denial_wins_and_hosts_and_prefixes_narrow() {
    let scene = Scene::start();
    let partition = scene.root.partition();
    let (topic, prefix) = (&partition.topic, &partition.topic[..partition.topic.len() - 1]);
    let write = scene.allow(Write, Topic, topic);
    let prefixed = |name: &str| AclCreation { resource_pattern_type: PREFIXED, ..scene.allow(Write, Topic, name) };
    let from = |host: &str| AclCreation { host: host.into(), ..write.clone() };
    let denied = |acl| AclCreation { permission_type: DENY, ..acl };
    for (acls, may_write) in [
        (vec![scene.allow(All, Topic, "*")], true),
        (vec![scene.allow(Write, Group, topic)], false),
        (vec![scene.allow(Write, Topic, prefix)], false),
        (vec![prefixed(prefix)], true),
        (vec![prefixed(topic)], true),
        (vec![prefixed(&format!("{topic}x")), prefixed("*")], false),
        (vec![write.clone(), denied(prefixed("t"))], false),
        (vec![write.clone(), denied(scene.allow(All, Topic, "*"))], false),
        (vec![write.clone(), denied(scene.allow(Describe, Topic, topic))], true),
        (vec![write.clone(), denied(from("127.0.0.2"))], true),
        (vec![from("127.0.0.1")], true),
        (vec![from("127.0.0.2"), from("localhost")], false),
        (vec![from("127.0.0.0/30")], true),
        (vec![from("127.0.0.2/31"), from("::/0")], false),
    ] {
        scene.grant(&acls);
        assert_eq!(
            scene.user.produce(&partition, batch(&["a"])).err(),
            (!may_write).then_some(TOPIC_DENIED),
            "{acls:?}"
        );
    }
    scene.root.create_acls(&[allow("*", Write, Topic, topic), denied(allow("ANONYMOUS", All, Topic, topic))]).unwrap();
    eventually("everybody may write", || scene.user.produce(&partition, batch(&["a"])).is_ok());
    scene.root.append(&partition, &["a super user is never denied"]);
    scene.root.delete_acls(&DescribeAclsRequest { resource_name_filter: Some(topic.clone()), ..any_acl() }).unwrap();
}

#[test]
fn a_producer_id_takes_a_topic_that_is_not_denied_again() {
    let scene = Scene::start();
    let prefixed = |name: &str| AclCreation { resource_pattern_type: PREFIXED, ..scene.allow(Write, Topic, name) };
    let denied = |acl| AclCreation { permission_type: DENY, ..acl };
    for (acls, gets_id) in [
        (vec![prefixed("pay"), denied(scene.allow(Write, Topic, "pay"))], true),
        (vec![prefixed("pay"), denied(prefixed("pa"))], false),
        (vec![scene.allow(Write, Topic, "pay"), denied(scene.allow(All, Topic, "*"))], false),
    ] {
        scene.grant(&acls);
        assert_eq!(scene.user.init_producer(None, -1, Producer::NONE).is_ok(), gets_id, "{acls:?}");
    }
}

#[test]
fn filters_pick_acls_by_name_or_by_what_they_cover() {
    let scene = Scene::start();
    let prefixed = |name: &str| AclCreation { resource_pattern_type: PREFIXED, ..scene.allow(Read, Topic, name) };
    let denial = AclCreation { permission_type: DENY, host: "10.0.0.1".into(), ..scene.allow(Write, Topic, "pay") };
    let others =
        [scene.allow(All, Topic, "*"), scene.allow(Read, Group, "payments"), scene.allow(Read, Topic, "payments")];
    scene.grant(&[&[prefixed("pay"), prefixed("paz"), denial][..], &others].concat());
    scene.root.create_acls(&others).unwrap();

    let own = DescribeAclsRequest { principal_filter: Some(format!("User:{}", scene.name)), ..any_acl() };
    let named = |name: &str, pattern_type_filter| DescribeAclsRequest {
        resource_type_filter: Topic as i8,
        resource_name_filter: Some(name.into()),
        pattern_type_filter,
        ..own.clone()
    };
    let found = |filter: DescribeAclsRequest| scene.root.acls(&filter).unwrap();
    assert_eq!(found(own.clone()), ["*", "pay", "pay", "payments", "payments", "paz"]);
    assert_eq!(found(named("pay", ANY)), ["pay", "pay"]);
    assert_eq!(found(named("pay", PREFIXED)), ["pay"]);
    assert_eq!(found(named("payments", MATCH)), ["*", "pay", "payments"]);
    assert_eq!(found(DescribeAclsRequest { operation: All as i8, ..own.clone() }), ["*"]);
    assert_eq!(found(DescribeAclsRequest { permission_type: DENY, ..own.clone() }), ["pay"]);
    assert_eq!(found(DescribeAclsRequest { host_filter: Some("*".into()), ..named("pay", ANY) }), ["pay"]);

    assert_eq!(scene.root.delete_acls(&named("payments", MATCH)).unwrap(), ["*", "pay", "payments"]);
    scene.root.let_kafka_catch_up("they are gone", || found(own.clone()).len() == 3);
    assert_eq!(found(own.clone()), ["pay", "payments", "paz"]);
    assert_eq!(scene.root.delete_acls(&named("payments", MATCH)).unwrap(), NOTHING);
}

#[test]
fn an_unfit_acl_is_refused_alone() {
    let scene = Scene::start();
    let fit = scene.allow(Read, Topic, "a");
    let creations = vec![
        AclCreation { resource_name: String::new(), ..fit.clone() },
        AclCreation { resource_type: Cluster as i8, ..fit.clone() },
        AclCreation { principal: "alice".into(), ..fit.clone() },
        AclCreation { host: "10.0.0.0/33".into(), ..fit.clone() },
        fit,
    ];
    let results = scene.root.call(&CreateAclsRequest { creations }).results;
    let answers = Vec::from_iter(results.iter().map(|result| answer(result.error_code, ())));
    assert_eq!(answers, [INVALID, INVALID, INVALID, INVALID, Ok(())]);
}

#[test]
fn quotas_are_set_found_and_removed() {
    let Scene { root, name, .. } = Scene::start();
    let (user, key) = ((USER, Some(&*name)), "producer_byte_rate");
    let rates = |components: &[(&str, i8, Option<&str>)], strict| {
        let component = |&(kind, match_type, name): &(&str, i8, Option<&str>)| ComponentData {
            entity_type: kind.into(),
            match_type,
            match_name: name.map(Into::into),
        };
        let told =
            root.call(&DescribeClientQuotasRequest { components: components.iter().map(component).collect(), strict });
        let mut rates = Vec::from_iter(told.entries.iter().flatten().map(|entry| entry.values[0].value.get() as u64));
        rates.sort();
        answer(told.error_code, rates)
    };
    let of_user = (USER, MATCH_NAME, user.1);
    root.call(&AlterClientQuotasRequest {
        validate_only: true,
        ..quota_request(&[user, (CLIENT_ID, Some("x"))], key, Some(9.0))
    });
    root.set_quota(&[user], key, Some(1.0)).unwrap();
    root.set_quota(&[user, (CLIENT_ID, None)], key, Some(2.0)).unwrap();
    root.set_quota(&[(CLIENT_ID, Some("app")), user], key, Some(3.0)).unwrap();
    root.let_kafka_catch_up("they are set", || rates(&[of_user], false).unwrap().len() == 3);
    assert_eq!(rates(&[of_user], false), Ok(vec![1, 2, 3]));
    assert_eq!(rates(&[of_user], true), Ok(vec![1]));
    assert_eq!(rates(&[of_user, (CLIENT_ID, MATCH_DEFAULT, None)], false), Ok(vec![2]));
    assert_eq!(rates(&[of_user, (CLIENT_ID, MATCH_ANY, None)], true), Ok(vec![2, 3]));
    assert_eq!(rates(&[(IP, MATCH_ANY, None)], false), Ok(Vec::new()));
    assert!(rates(&[of_user, of_user], false).is_err());

    root.set_quota(&[user], key, None).unwrap();
    root.let_kafka_catch_up("it is gone", || rates(&[of_user], false).unwrap().len() == 2);
    assert_eq!(rates(&[of_user], false), Ok(vec![2, 3]));

    for rate in [0.0, -1.0, 1.5, 1e30] {
        assert_eq!(root.set_quota(&[user], key, Some(rate)), INVALID, "{rate}");
    }
    for entity in [&[][..], &[("group", Some("g"))], &[(USER, Some(""))], &[user, (IP, None)]] {
        assert_eq!(root.set_quota(entity, key, Some(1.0)), INVALID, "{entity:?}");
    }
    assert_eq!(root.set_quota(&[user], "no_such_rate", Some(1.0)), INVALID);
}
