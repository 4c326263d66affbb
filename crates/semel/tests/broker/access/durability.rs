//! ACLs and quotas through crashes, and on every node.

use wire::messages::describe_client_quotas::DescribeClientQuotasRequest;

use super::*;

fn quota_count(client: &Client) -> usize {
    client.call(&DescribeClientQuotasRequest::default()).entries.unwrap().len()
}

#[test]
fn acls_and_quotas_survive_crashes_from_the_journal_and_from_a_checkpoint() {
    let mut scene = Scene::launched_by(Launcher::new());
    let (open, revoked) = (scene.root.partition(), scene.root.partition());
    scene.grant(&[scene.allow(Write, Topic, &revoked.topic)]);
    scene.grant(&[AclCreation { host: "127.0.0.0/8".into(), ..scene.allow(Write, Topic, &open.topic) }]);
    scene.root.set_quota(&[("user", Some("another"))], "consumer_byte_rate", Some(1.0)).unwrap();
    for offset in 0..2 {
        scene.restart();
        assert_eq!([&open, &revoked].map(|to| scene.user.produce(to, batch(&["a"]))), [Ok(offset), Err(TOPIC_DENIED)]);
        assert_eq!(quota_count(&scene.root), 1);
        scene.semel().flush_journal();
    }

    let semel = scene.semel();
    semel.kill();
    let mut unguarded = semel.launcher.spawn_with("127.0.0.1:0", &["--set".into(), "authorizer.class.name=".into()]);
    unguarded.await_address();
    assert!(unguarded.log().contains("the stored ACLs have no effect"));
}

#[cfg(target_os = "linux")]
#[test]
fn every_node_applies_the_acls_and_none_serves_by_those_it_stopped_with() {
    let open_until_closed = |_, launcher: Launcher| launcher.set(AUTHORIZER).set("allow.everyone.if.no.acl.found=true");
    let mut cluster = crate::support::Cluster::start_with(3, open_until_closed);
    let denial = |name| AclCreation { permission_type: DENY, ..allow("ANONYMOUS", All, Topic, name) };
    let is_denied = |client: Client, name| client.describe_topic(name).err() == Some(TOPIC_DENIED);
    eventually("the ACL is stored", || cluster[1].client().create_acls(&[denial("first")]).is_ok());
    for node in cluster.nodes.values() {
        eventually("every node denies", || is_denied(node.client(), "first"));
    }

    cluster[3].kill();
    eventually("the ACL is stored", || cluster[2].client().create_acls(&[denial("second")]).is_ok());
    eventually("the quota is stored", || {
        cluster[2].client().set_quota(&[("user", None)], "consumer_byte_rate", Some(1.0)).is_ok()
    });
    cluster.cut_off(3);
    cluster[3].spawn();
    cluster[3].await_log("not serving clients until");
    assert!(!cluster[3].process().log().contains("listening on"));
    cluster.heal();
    cluster[3].process().await_address();
    assert!(is_denied(cluster[3].client(), "second"));
    assert_eq!(quota_count(&cluster[3].client()), 1);

    cluster[1].kill();
    cluster[1].wipe();
    cluster[1].resume();
    assert!(is_denied(cluster[1].client(), "second"));
}
