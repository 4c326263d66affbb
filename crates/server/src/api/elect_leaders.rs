//! ElectLeaders. Only a preferred election ever changes a leader, since an unclean one could lose records.

use node::{Command, Reply, TopicView};
use rules::{NodeId, Refusal};
use store::GroupId;
use tokio::time::Instant;
use wire::{ErrorCode, messages::elect_leaders::*};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::{LEADER_WAIT, code_and_message, until_all},
    partitions::unknown,
};
use crate::clock::millis;

const PREFERRED: i8 = 0;
const UNCLEAN: i8 = 1;

impl Serve for ElectLeadersRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ElectLeadersResponse, Close> {
        if let Err(denial) = call.peer.authorize(Operation::Alter, Resource::Cluster) {
            return Ok(all_refused(self, denial.code));
        }
        if !matches!(self.election_type, PREFERRED | UNCLEAN) {
            return Ok(ElectLeadersResponse { error_code: ErrorCode::INVALID_REQUEST, ..Default::default() });
        }
        let (view, is_for_all) = (call.engine().view(), self.topic_partitions.is_none());
        let whole = |topic: &TopicView| TopicPartitions {
            topic: topic.topic.name.clone(),
            partitions: (0..topic.topic.partitions.len() as i32).collect(),
        };
        let asked = self.topic_partitions.unwrap_or_else(|| view.topics().map(|topic| whole(topic)).collect());
        let mut elections = Vec::new();
        for TopicPartitions { topic, partitions } in &asked {
            let topic = view.topic_named(topic);
            elections.extend(partitions.iter().map(|index| {
                let placed = topic.and_then(|known| known.topic.partition(*index)).ok_or_else(unknown)?;
                let (group, preferred) = (GroupId(placed.group), placed.replicas[0].node());
                start(call, group, preferred, self.election_type).map(|()| (group, preferred))
            }));
        }
        let is_won = |&(group, preferred): &(GroupId, NodeId)| call.peer.leader_of(group) == Some(preferred);
        let deadline = Instant::now() + millis(self.timeout_ms).min(LEADER_WAIT);
        until_all(&elections, deadline, |election| election.as_ref().map_or(true, is_won)).await;
        let mut outcomes = elections.into_iter().map(|election| match is_won(&election?) {
            true => Ok(()),
            false => Err(Refusal::new(ErrorCode::REQUEST_TIMED_OUT, "the preferred leader has not taken over yet")),
        });
        let results = asked.into_iter().map(|TopicPartitions { topic, partitions }| {
            let results = partitions.into_iter().zip(&mut outcomes).map(|(partition_id, outcome)| {
                let (error_code, error_message) = code_and_message(outcome);
                PartitionResult { partition_id, error_code, error_message }
            });
            let told = results.filter(|result| !is_for_all || result.error_code != ErrorCode::ELECTION_NOT_NEEDED);
            ReplicaElectionResult { topic, partition_result: told.collect() }
        });
        Ok(ElectLeadersResponse { replica_election_results: results.collect(), ..Default::default() })
    }
}

/// Version 0 has no error for the whole request.
fn all_refused(request: ElectLeadersRequest, error_code: ErrorCode) -> ElectLeadersResponse {
    let results = request.topic_partitions.into_iter().flatten().map(|TopicPartitions { topic, partitions }| {
        let refused = |partition_id| PartitionResult { partition_id, error_code, error_message: None };
        ReplicaElectionResult { topic, partition_result: partitions.into_iter().map(refused).collect() }
    });
    ElectLeadersResponse { error_code, replica_election_results: results.collect(), throttle_time_ms: 0 }
}

fn start(call: &Call, group: GroupId, preferred: NodeId, election_type: i8) -> Result<(), Refusal> {
    let known = call.engine().cluster.leadership(group);
    let (code, message) = match known.and_then(|known| Some((known.leader?, known.in_sync))) {
        Some((leader, _)) if election_type == UNCLEAN || leader == preferred => {
            (ErrorCode::ELECTION_NOT_NEEDED, "the partition has such a leader already")
        }
        None if election_type == UNCLEAN => {
            (ErrorCode::ELIGIBLE_LEADERS_NOT_AVAILABLE, "only a majority of the replicas can elect a leader")
        }
        Some((_, in_sync)) if in_sync.contains(&preferred) && call.peer.is_up(preferred) => {
            drop(call.engine().ask(group, |_: Reply<()>| Command::elect_preferred()));
            return Ok(());
        }
        _ => (ErrorCode::PREFERRED_LEADER_NOT_AVAILABLE, "the preferred leader is down or behind"),
    };
    Err(Refusal::new(code, message))
}
