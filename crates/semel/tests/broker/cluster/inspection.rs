//! Operators' requests, where a transaction's coordinator and its partitions are on different nodes.

use wire::messages::list_transactions::ListTransactionsRequest;

use crate::support::*;

fn steady_cluster() -> Cluster {
    Cluster::start_with(3, |_, launcher| launcher.set("auto.leader.rebalance.enable=false"))
}

/// One whose coordinator is not `avoided`, and that coordinator.
fn transactor_away_from(router: &mut Router, avoided: i32) -> (Transactor, i32) {
    let mut found = None;
    eventually("another node coordinates", || {
        let transactor = router.transactor(Protocol::Second);
        let coordinator = router.route(&Target::Transaction(transactor.name.clone()));
        found = Some((transactor, coordinator));
        coordinator != avoided
    });
    found.unwrap()
}

fn abort(cluster: &Cluster, transactor: &Transactor, partition: &Partition) -> Answer {
    const TRY_AGAIN: Answer = Err(ErrorCode::NOT_LEADER_OR_FOLLOWER);
    let mut outcome = TRY_AGAIN;
    eventually("the abort is decided", || {
        outcome = cluster[cluster.leader_of(partition)].client().write_marker(transactor.producer, partition, Abort);
        outcome != TRY_AGAIN
    });
    outcome
}

#[test]
fn an_abort_reaches_a_coordinator_on_another_node_and_its_successor() {
    let mut cluster = steady_cluster();
    let ([debits, credits], mut router) = (cluster.partitions(3, &[]), cluster.router());
    for kills_coordinator in [false, true] {
        let (transactor, coordinator) = transactor_away_from(&mut router, cluster.leader_of(&debits));
        router.write(&transactor, &debits, "debit");
        router.write(&transactor, &credits, "credit");
        if kills_coordinator {
            cluster[coordinator].kill();
        }

        assert_eq!(abort(&cluster, &transactor, &debits), Ok(()));

        eventually("readers are free", || {
            router.find_offset(&credits, LATEST, Committed) == router.find_offset(&credits, LATEST, Uncommitted)
        });
        assert_eq!([&debits, &credits].map(|partition| router.read(partition, Committed).len()), [0, 0]);
        router.insist(&Target::Transaction(transactor.name.clone()), "the commit is refused", |client| {
            let code = client.try_call(&transactor.end_request(Commit))?.error_code;
            assert_ne!(code, ErrorCode::NONE);
            Some((if code == ErrorCode::PRODUCER_FENCED { ErrorCode::NONE } else { code }, ()))
        });
    }
}

#[test]
fn a_commit_whose_marker_cannot_land_yet_is_not_aborted() {
    let mut cluster = steady_cluster();
    let ([lonely], mut router) = (cluster.partitions(1, &[]), cluster.router());
    let holder = cluster.leader_of(&lonely);
    let ([other], (mut transactor, _)) = (cluster.partitions(3, &[]), transactor_away_from(&mut router, holder));
    router.write(&transactor, &lonely, "debit");
    router.write(&transactor, &other, "credit");
    let writer = transactor.clone();
    cluster[holder].kill();
    // Answered after the hold, which outlasts the router's patience.
    let coordinator = cluster[router.route(&Target::Transaction(transactor.name.clone()))].client();
    coordinator.end(&mut transactor, Commit);

    assert_eq!(abort(&cluster, &writer, &other), Err(ErrorCode::INVALID_TXN_STATE));

    eventually("only the dead node's partition lacks its marker", || {
        let ending = coordinator.describe_transaction(&writer.name).unwrap();
        assert_eq!(ending.transaction_state, "PrepareCommit");
        Vec::from_iter(ending.topics.iter().map(|each| &each.topic)) == [&lonely.topic]
    });
    cluster[holder].resume();
    eventually("the commit is readable", || router.read(&lonely, Committed) == ["debit"]);
}

#[test]
fn followers_tell_what_the_leader_knows_and_a_node_that_is_cut_off_tells_nothing() {
    let cluster = steady_cluster();
    let ([partition], mut router) = (cluster.partitions(3, &[]), cluster.router());
    let (transactor, coordinator) = transactor_away_from(&mut router, 0);
    router.write(&transactor, &partition, "open");
    let everything = ListTransactionsRequest::default();
    for (id, node) in &cluster.nodes {
        let client = node.client();
        eventually("it knows the producer", || client.producers(&partition).is_ok_and(|all| all.len() == 1));
        eventually("it has the batch", || client.size_of(&partition) > Some(0));
        let listed = Ok((*id == coordinator).then(|| "Ongoing".into()));
        eventually("the coordinator alone lists it", || {
            client.listed_transaction(&transactor.name, &everything) == listed
        });
    }

    cluster.cut_off(coordinator);

    let client = cluster[coordinator].client();
    assert_eq!(client.describe_transaction(&transactor.name), Err(ErrorCode::NOT_COORDINATOR));
    assert_eq!(client.listed_transaction(&transactor.name, &everything), Err(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS));
    assert_eq!(client.producers(&partition), Err(ErrorCode::NOT_LEADER_OR_FOLLOWER));
}
