//! Who is answered, and with what.

use wire::messages::create_acls::{AclCreation, CreateAclsRequest};

use crate::deduplication::LASTING;
use crate::support::*;

const ADMIN: &str = "semel.bootstrap.user=admin:pass:word";
const AUTHORIZER: &str = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer";
const GUARDED: [&str; 8] = [
    "/",
    "/console/main.js",
    "/metrics",
    "/api/session",
    "/api/topics",
    "/api/topics/t/duplicates",
    "/api/doctor",
    "/nowhere",
];
const OPEN: [&str; 2] = ["/health/live", "/health/ready"];

#[test]
fn a_foreign_host_name_gets_nothing_but_health() {
    let semel = Launcher::new().flag("--advertise", "kafka.test:1").set("semel.http.hosts=one.test, Two.test").start();
    let status = |path, host| semel.process.get_with(path, &format!("Host: {host}")).0;
    for host in ["localhost:1", "127.0.0.1", "[::1]:2", "192.0.2.1:3", "kafka.test", "one.test:4", "two.TEST"] {
        assert_eq!([status("/", host), status("/metrics", host)], [200; 2], "{host}");
    }
    for host in ["three.test", "localhost.three.test", "one.test.three.test", ""] {
        assert_eq!(GUARDED.map(|path| status(path, host)), [403; 8], "{host}");
        assert_eq!(OPEN.map(|path| status(path, host)), [200; 2], "{host}");
    }
    let (status, reason) = semel.process.get_with("/", "X-Forwarded-Host: localhost");
    assert!(status == 403 && reason.contains("semel.http.hosts"), "{status} {reason}");
    Launcher::new().set("semel.http.hosts=one.test:80").spawn().await_exit().assert(2, &["semel.http.hosts", "a port"]);
}

#[test]
fn only_reading_is_served_and_no_answer_may_be_framed_or_run_foreign_code() {
    let semel = Semel::start();
    let ask =
        |method, path| semel.process.http(format!("{method} {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes());
    for path in GUARDED {
        let reply = ask("GET", path);
        for part in ["default-src 'none'; script-src 'self';", "frame-ancestors 'none'", "nosniff", "no-store"] {
            assert!(reply.split("\r\n\r\n").next().unwrap().contains(part), "{path} lacks {part}");
        }
        for method in ["POST", "PUT", "DELETE", "OPTIONS"] {
            let expected = if path == "/nowhere" { "HTTP/1.1 404" } else { "HTTP/1.1 405" };
            assert!(ask(method, path).starts_with(expected), "{method} {path}");
        }
    }
}

#[test]
fn off_loopback_only_health_is_open_until_there_is_a_user() {
    let semel = Launcher::new().http(Some("0.0.0.0:0")).start();
    let http = &semel.process;
    semel.create(new_topic("t", 1, &[]));
    assert_eq!(OPEN.map(|path| http.get(path).0), [200; 2]);
    for (status, reason) in GUARDED.iter().flat_map(|path| [http.get(path), http.get_as("ada:secret", path)]) {
        assert!(status == 401 && reason.contains("semel.bootstrap.user"), "{status} {reason}");
    }
    assert!(http.log().contains("semel.http.tls.enable"));

    semel.add_user("ada", "secret");
    assert_eq!(GUARDED.map(|path| http.get_as("ada:secret", path).0), [200, 200, 200, 200, 200, 200, 200, 404]);
    assert_eq!(GUARDED.map(|path| http.get(path).0), [401; 8]);
    for wrong in ["ada:Secret", "ada:", "ada", "bob:secret", ":secret", "ANONYMOUS:"] {
        assert_eq!(http.get_as(wrong, "/metrics").0, 401, "{wrong}");
    }
    for garbled in ["Basic", "Basic !", "Bearer YWRhOnNlY3JldA=="] {
        assert_eq!(http.get_with("/", &format!("Host: localhost\r\nAuthorization: {garbled}")).0, 401, "{garbled}");
    }
    assert!(http.http(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").contains("www-authenticate: Basic realm="));

    semel.add_user("ada", "changed");
    assert_eq!(["ada:secret", "ada:changed"].map(|login| http.get_as(login, "/").0), [401, 200]);
    assert!(!http.log().contains("ecret"));
}

#[test]
fn loopback_is_no_way_around_listeners_that_all_need_a_login() {
    let launcher = Launcher::new().set("listeners=SASL_PLAINTEXT://127.0.0.1:0").set("sasl.enabled.mechanisms=PLAIN");
    let launcher = launcher.set(ADMIN);
    let mut http = launcher.spawn();
    http.await_address();
    assert_eq!(GUARDED.map(|path| http.get(path).0), [401; 8]);
    assert_eq!(http.get_as("admin:pass:word", "/api/topics").0, 200);
}

#[cfg(target_os = "linux")]
#[test]
fn every_node_shows_a_user_only_what_the_acls_allow() {
    let (topic, group, transactional_id, whole_cluster) = (2, 3, 5, 4);
    let (read, describe) = (3, 8);
    let mut cluster = Cluster::start_with(3, |_, launcher| launcher.set(AUTHORIZER).set("super.users=User:ANONYMOUS"));
    let (client, mut router) = (cluster[1].client(), cluster.router());
    let [readable, listed, secret] = [(); 3].map(|()| cluster.partitions::<1>(3, &[LASTING])[0].clone());
    let [(seen_producer, seen_group), (hidden_producer, hidden_group)] = [&readable, &secret].map(|partition| {
        let (transactor, member) = (router.transactor(Protocol::Second), Member::outsider_to_new_group());
        router.append(partition, &["#1", "#1"]);
        router.write(&transactor, partition, "open");
        let coordinator = cluster[router.coordinator_of(&member)].client();
        coordinator.commit_offset(&member, partition, 0).unwrap();
        (transactor.name, member.group)
    });
    let allow = |(user, resource_type, name, operation): (&str, _, &str, _)| AclCreation {
        resource_type,
        resource_name: name.into(),
        principal: format!("User:{user}"),
        host: "127.0.0.1".into(),
        operation,
        permission_type: 3,
        ..Default::default()
    };
    ["ada", "operator", "stranger"].iter().for_each(|user| client.add_user(user, "secret"));
    let of_user = |user| {
        [
            (user, topic, &*readable.topic, read),
            (user, topic, &listed.topic, describe),
            (user, group, &seen_group, describe),
            (user, transactional_id, &seen_producer, describe),
        ]
    };
    let acls = ["ada", "operator"].into_iter().flat_map(of_user);
    let acls = acls.chain([("operator", whole_cluster, "kafka-cluster", describe)]);
    let results = client.call(&CreateAclsRequest { creations: acls.map(allow).collect() }).results;
    assert!(results.iter().all(|result| result.error_code == ErrorCode::NONE));
    for id in 1..=3 {
        let http = cluster[id].process();
        eventually("the node knows the ACLs", || http.get_as("operator:secret", "/metrics").0 == 200);
    }

    for id in 1..=3 {
        let http = &*cluster[id].process();
        // The console soon gives up on a node that is slow.
        let status_of = |user: &str, path: &str| {
            let mut status = 0;
            eventually("the console has an answer", || {
                status = http.get_as(&format!("{user}:secret"), path).0;
                status != 503
            });
            status
        };
        let of_topic = |partition: &Partition| {
            let name = &partition.topic;
            let paths = [
                format!("topic?name={name}"),
                format!("records?name={name}&partition=0"),
                format!("duplicates?name={name}"),
                format!("topics/{name}/duplicates"),
                format!("producers?name={name}"),
            ];
            paths.map(|path| status_of("ada", &format!("/api/{path}")))
        };
        assert_eq!(of_topic(&readable), [200; 5]);
        assert_eq!(of_topic(&listed), [200, 403, 403, 403, 403]);
        assert_eq!(of_topic(&secret), [403; 5]);
        assert_eq!(of_topic(&Partition::of_missing_topic()), [403; 5]);
        assert_eq!(status_of("ada", &format!("/api/group?name={hidden_group}")), 403);

        let names = [&readable.topic, &seen_group, &seen_producer, &secret.topic, &hidden_group, &hidden_producer];
        let named_in = |text: String| {
            let words = Vec::from_iter(text.split(['"', '\\', ' ']));
            names.map(|name| words.contains(&name.as_str()))
        };
        let paths = ["topics?offsets=true", "producers", "transactions", "cluster", "activity", "doctor"];
        let paths = Vec::from_iter(paths.map(|path| format!("/api/{path}")).into_iter().chain(["/metrics".into()]));
        let seen_by = |user: &str, groups: &str| {
            let paths = paths.iter().map(String::as_str).chain([groups]);
            named_in(paths.map(|path| http.get_as(&format!("{user}:secret"), path).1).collect())
        };
        eventually("the super user is shown everything", || {
            named_in(paths.iter().map(|path| http.get(path).1).collect::<String>() + &http.get("/api/groups").1)
                == [true; 6]
        });
        assert_eq!(seen_by("stranger", "/api/groups"), [false; 6]);
        // As in Kafka, whoever may describe the cluster may list every group's name.
        let own_group = format!("/api/group?name={seen_group}");
        for (user, groups) in [("ada", "/api/groups"), ("operator", own_group.as_str())] {
            eventually("the user is shown what is allowed", || {
                let seen = seen_by(user, groups);
                assert_eq!(seen[3..], [false; 3], "{user}");
                seen[..3] == [true; 3]
            });
        }
        assert_eq!(["/metrics", "/api/activity"].map(|path| status_of("ada", path)), [403; 2]);
    }
}
