use rules::controller::{Catalog, ControllerFact, ReplicaId};

use super::{Directory::*, *};

const CLUSTER: Uuid = Uuid::from_u128(7);

fn hello(node: NodeId, directory: Directory, listed: &[NodeId]) -> Hello {
    let id = ReplicaId::new(node, Uuid::from_u128(1 + directory as u128));
    let info = NodeInfo {
        id,
        peer_address: format!("n{node}"),
        client_host: "host".into(),
        client_port: 1,
        rack: None,
        listeners: Vec::new(),
    };
    let peers = listed.iter().map(|node| (*node, format!("n{node}"))).collect();
    Hello::new(info, directory, (directory != Empty).then_some(CLUSTER), id.0, peers)
}

/// Nodes 1 to 3, and a fourth that was removed.
fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    (1..=4).for_each(|node| catalog.apply(&ControllerFact::NodeRegistered(hello(node, Intact, &[]).node)));
    catalog.apply(&ControllerFact::NodeRemoved(4));
    catalog
}

/// As node 1, which was started with `--join`.
fn judged(hello: &Hello, heard: Option<(ReplicaId, u64)>) -> Answer {
    match Doorkeeper::new(self::hello(1, Intact, &[]), CLUSTER).judge(hello, &catalog(), heard) {
        Verdict::Answer(answer) => answer,
        Verdict::Enrol(_) => Answer::Enrolled { cluster_id: CLUSTER },
    }
}

/// Runs for up to ten seconds. Returns the decision, and when it came.
fn admit(me: Hello, mut peer: impl FnMut(&str, &Hello, i64) -> Option<Answer>) -> Option<(Decision, i64)> {
    let join = me.peers.is_empty().then(|| "n1".into());
    let mut admission = Admission::new(me, join, 0);
    (0..10_000).step_by(ROUND_MS as usize).find_map(|now_ms| {
        for (address, hello) in admission.questions(now_ms) {
            admission.answered(&address, peer(&address, &hello, now_ms), now_ms);
        }
        Some((admission.decision(now_ms)?, now_ms))
    })
}

#[test]
fn only_the_lowest_id_founds_and_only_among_empty_nodes() {
    let all = [1, 2, 3];
    let starting = |node, directory| Some(Answer::Starting(Box::new(hello(node, directory, &all))));
    let with_third = |me: Hello, third: Option<Answer>| {
        let empty = |address: &str| starting(address[1..].parse().unwrap(), Empty);
        admit(me, |address, _, _| if address == "n3" { third.clone() } else { empty(address) })
    };
    assert_eq!(with_third(hello(1, Empty, &all), starting(3, Empty)), Some((Decision::Found, 0)));
    assert_eq!(with_third(hello(2, Empty, &all), starting(3, Empty)), None);
    assert_eq!(with_third(hello(1, Damaged, &all), starting(3, Empty)), None);
    let unreadable = Answer::Starting(Box::new(Hello { cluster_id: None, ..hello(3, Damaged, &all) }));
    for third in [None, Some(Answer::Later), Some(unreadable), starting(3, Intact), starting(2, Empty)] {
        assert_eq!(with_third(hello(1, Empty, &all), third.clone()), None, "{third:?}");
    }
    assert_eq!(admit(hello(2, Empty, &[]), |_, _, _| starting(1, Empty)), None);
}

#[test]
fn a_node_that_lists_nobody_waits_to_be_dialled() {
    assert_eq!(admit(hello(2, Empty, &[2]), |_, _, _| None), Some((Decision::Found, 1000)));
    assert_eq!(admit(hello(2, Damaged, &[2]), |_, _, _| None), Some((Decision::Stranded, 2000)));
    for (to, decision) in [(2, None), (5, Some(Decision::Found))] {
        let mut admission = Admission::new(hello(2, Empty, &[2]), None, 0);
        admission.greeted(&Doorkeeper::new(hello(1, Intact, &[]), CLUSTER).hello(to, 0), 500);
        admission.answered("n1", None, 600);
        assert_eq!(admission.decision(60_000), decision);
    }
}

#[test]
fn an_id_that_any_peer_still_hears_is_not_taken_over() {
    let heard_until = |until_ms| {
        admit(hello(2, Empty, &[1, 2, 3]), move |address, hello, now_ms| {
            let is_heard = address == "n3" && now_ms < until_ms;
            Some(judged(&Hello { to: None, ..hello.clone() }, is_heard.then_some((ReplicaId::new(2, CLUSTER), 0))))
        })
    };
    assert!(matches!(heard_until(1000), Some((Decision::Join(CLUSTER), 1000..))));
    assert!(matches!(heard_until(9000), Some((Decision::Stop { cause: Cause::Doubled { .. }, .. }, 3000))));
}

#[test]
fn an_intact_node_goes_on_unless_it_is_refused_and_not_welcome() {
    let welcome = judged(&hello(2, Intact, &[]), None);
    let foreign = Answer::Refused(Cause::WrongCluster { own: CLUSTER, theirs: Uuid::nil() });
    let retired = Answer::Refused(Cause::Replaced { node: 2 });
    let cases = [([None, None], true), ([Some(&foreign), None], false), ([Some(&foreign), Some(&welcome)], true)];
    for (answers, resumes) in cases.into_iter().chain([([Some(&retired), Some(&welcome)], false)]) {
        let decided =
            admit(hello(2, Intact, &[1, 2, 3]), |address, _, _| answers[usize::from(address == "n3")].cloned());
        assert_eq!(decided.unwrap().0 == Decision::Resume, resumes, "{answers:?}");
    }
}

#[test]
fn which_lists_a_running_cluster_accepts() {
    let cases: [(NodeId, Directory, &[NodeId], bool); 9] = [
        (2, Empty, &[1, 2, 3], true),
        (2, Empty, &[2], true),
        (2, Empty, &[1, 2], false),
        (5, Empty, &[], true),
        (5, Empty, &[5], false),
        (5, Empty, &[1, 2, 3, 5], false),
        (2, Damaged, &[1, 2, 4], true),
        (2, Intact, &[1, 2, 5], false),
        (6, Intact, &[5, 6], true),
    ];
    for (node, directory, listed, is_accepted) in cases {
        let answer = judged(&hello(node, directory, listed), None);
        assert_eq!(matches!(answer, Answer::Welcome { .. }), is_accepted, "{node} {directory:?} {listed:?}");
    }
    let mut moved = hello(2, Empty, &[1, 2, 3]);
    for (node, is_accepted) in [(2, true), (3, false)] {
        moved.peers.insert(node, "elsewhere".into());
        assert_eq!(matches!(judged(&moved, None), Answer::Welcome { .. }), is_accepted);
    }
}

#[test]
fn a_damaged_node_enrols_only_in_its_own_cluster() {
    let enrolled =
        |cluster_id| admit(Hello { cluster_id, ..hello(2, Damaged, &[]) }, |_, hello, _| Some(judged(hello, None)));
    assert_eq!(enrolled(Some(CLUSTER)).unwrap().0, Decision::Join(CLUSTER));
    assert_eq!(enrolled(None).unwrap().0, Decision::Join(CLUSTER));
    assert!(matches!(enrolled(Some(Uuid::max())), Some((Decision::Stop { cause: Cause::WrongCluster { .. }, .. }, _))));
}

/// Each node starts at its time, with its list. Returns those that stop.
fn stopped_founders(starts: &[(i64, &[NodeId])]) -> Vec<NodeId> {
    let mut running = std::collections::BTreeMap::new();
    let mut stopped = Vec::new();
    for now_ms in (0..5000).step_by(10) {
        for (node, (start_ms, list)) in (1..).zip(starts) {
            let address = format!("n{node}");
            let fresh = || (*start_ms == now_ms).then(|| Admission::new(hello(node, Empty, list), None, now_ms));
            let Some(mut admission) = running.remove(&address).or_else(fresh) else { continue };
            for (to, hello) in admission.questions(now_ms) {
                let answer = running.get_mut(&to).map(|peer: &mut Admission| peer.greeted(&hello, now_ms));
                admission.answered(&to, answer, now_ms);
            }
            match admission.decision(now_ms) {
                Some(Decision::Stop { cause: Cause::OtherFounders { .. }, .. }) => stopped.push(node),
                _ => drop(running.insert(address, admission)),
            }
        }
    }
    stopped
}

#[test]
fn of_founders_with_different_lists_the_outnumbered_or_else_the_younger_stops() {
    assert_eq!(stopped_founders(&[(0, &[1, 2, 3]), (100, &[1, 2])]), [2]);
    assert_eq!(stopped_founders(&[(100, &[1, 3]), (0, &[1, 2])]), [1]);
    assert_eq!(stopped_founders(&[(10, &[1, 2, 3]), (200, &[1, 2, 3]), (0, &[1, 2, 3, 4])]), [3]);
}
