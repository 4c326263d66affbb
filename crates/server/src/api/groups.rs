//! Membership and administration of groups. Each request goes to its group's shard as it is.
//!
//! A shard that this node does not lead drops the reply, and the client is told to look for the coordinator again.

use node::{Client, Command, ShardCommand};
use rules::groups::{Deferred, GroupCoordinator, RequestContext, Ticket};
use store::GroupId;
use wire::ErrorCode;
use wire::messages::{
    consumer_group_describe::{self, ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse},
    consumer_group_heartbeat::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse},
    delete_groups::{DeletableGroupResult, DeleteGroupsRequest, DeleteGroupsResponse},
    describe_groups::{DescribeGroupsRequest, DescribeGroupsResponse, DescribedGroup},
    heartbeat::{HeartbeatRequest, HeartbeatResponse},
    join_group::{JoinGroupRequest, JoinGroupResponse},
    leave_group::{LeaveGroupRequest, LeaveGroupResponse},
    list_groups::{ListGroupsRequest, ListGroupsResponse},
    sync_group::{SyncGroupRequest, SyncGroupResponse},
};

use super::{Call, Close, Serve, distinct, operations};
use crate::engine::Pending;

const ELSEWHERE: ErrorCode = ErrorCode::NOT_COORDINATOR;

impl Call<'_> {
    pub(super) fn client(&self) -> Client {
        let id = self.header.client_id.clone().unwrap_or_default();
        Client { id, host: self.peer.host.clone(), request_version: self.version() }
    }

    pub(super) fn shard_of(&self, group_id: &str) -> GroupId {
        self.engine().view().coordinator_of(group_id)
    }

    pub(super) fn ask_shard<T: Send + 'static>(
        &self,
        shard: GroupId,
        decide: impl FnOnce(&mut GroupCoordinator, &RequestContext) -> T + Send + 'static,
    ) -> Pending<T> {
        self.engine().ask(shard, |reply| {
            Command::Shard(ShardCommand::Group(
                self.client(),
                Box::new(|groups, cx| {
                    let outcome = decide(groups, cx);
                    Box::new(|| reply(outcome))
                }),
            ))
        })
    }

    fn wait_in_shard(
        &self,
        shard: GroupId,
        enter: impl FnOnce(&mut GroupCoordinator, &RequestContext, Ticket) + Send + 'static,
    ) -> Pending<Deferred> {
        self.engine()
            .ask(shard, |reply| Command::Shard(ShardCommand::DeferredGroup(self.client(), Box::new(enter), reply)))
    }

    async fn for_each_group<T: Send + 'static>(
        &self,
        group_ids: Vec<String>,
        decide: fn(&mut GroupCoordinator, &RequestContext, &str) -> T,
        elsewhere: fn(String) -> T,
    ) -> Vec<T> {
        let ask =
            |id: String| (id.clone(), self.ask_shard(self.shard_of(&id), move |groups, cx| decide(groups, cx, &id)));
        gather(distinct(group_ids, String::clone).map(ask).collect(), elsewhere).await
    }
}

/// Each group's answer, or what `elsewhere` makes of its id.
pub async fn gather<T>(asked: Vec<(String, Pending<T>)>, elsewhere: fn(String) -> T) -> Vec<T> {
    let mut answers = Vec::with_capacity(asked.len());
    for (group_id, pending) in asked {
        answers.push(pending.await.unwrap_or_else(|_| elsewhere(group_id)));
    }
    answers
}

impl Serve for JoinGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<JoinGroupResponse, Close> {
        let member_id = self.member_id.clone();
        let refused = |error_code| Ok(JoinGroupResponse { error_code, member_id, ..Default::default() });
        if call.engine().is_on_reserve() {
            return refused(ErrorCode::COORDINATOR_NOT_AVAILABLE);
        }
        let shard = call.shard_of(&self.group_id);
        match call.wait_in_shard(shard, move |groups, cx, ticket| groups.join_group(cx, ticket, &self)).await {
            Ok(Deferred::Join(response)) => Ok(response),
            Ok(Deferred::Sync(_)) => unreachable!("a ticket is answered in kind"),
            Err(_) => refused(ELSEWHERE),
        }
    }
}

impl Serve for SyncGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<SyncGroupResponse, Close> {
        let shard = call.shard_of(&self.group_id);
        match call.wait_in_shard(shard, move |groups, cx, ticket| groups.sync_group(cx, ticket, &self)).await {
            Ok(Deferred::Sync(response)) => Ok(response),
            Ok(Deferred::Join(_)) => unreachable!("a ticket is answered in kind"),
            Err(_) => Ok(SyncGroupResponse { error_code: ELSEWHERE, ..Default::default() }),
        }
    }
}

impl Serve for HeartbeatRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<HeartbeatResponse, Close> {
        let asked = call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.heartbeat(cx, &self));
        Ok(asked.await.unwrap_or(HeartbeatResponse { error_code: ELSEWHERE, ..Default::default() }))
    }
}

impl Serve for LeaveGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<LeaveGroupResponse, Close> {
        let asked = call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.leave_group(cx, &self));
        Ok(asked.await.unwrap_or(LeaveGroupResponse { error_code: ELSEWHERE, ..Default::default() }))
    }
}

impl Serve for ConsumerGroupHeartbeatRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ConsumerGroupHeartbeatResponse, Close> {
        if self.member_epoch == 0 && call.engine().is_on_reserve() {
            let error_code = ErrorCode::COORDINATOR_NOT_AVAILABLE;
            return Ok(ConsumerGroupHeartbeatResponse { error_code, ..Default::default() });
        }
        let shard = call.shard_of(&self.group_id);
        let asked = call.ask_shard(shard, move |groups, cx| groups.consumer_group_heartbeat(cx, &self));
        Ok(asked.await.unwrap_or(ConsumerGroupHeartbeatResponse { error_code: ELSEWHERE, ..Default::default() }))
    }
}

impl Serve for ListGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ListGroupsResponse, Close> {
        let (view, request) = (call.engine().view(), std::sync::Arc::new(self));
        let shards = view.catalog.coordinator_shards().iter().map(|shard| GroupId(shard.group));
        let asked = shards.map(|shard| {
            let request = request.clone();
            (shard, call.ask_shard(shard, move |groups, _| groups.list_groups(&request)))
        });
        let mut groups = Vec::new();
        for (shard, pending) in asked.collect::<Vec<_>>() {
            match pending.await {
                Ok(listed) => groups.extend(listed),
                // A client asks every node, and no other would list this shard's groups.
                Err(_) if call.peer.leader_of(shard) == Some(call.broker().node_id) => {
                    let error_code = ErrorCode::COORDINATOR_LOAD_IN_PROGRESS;
                    return Ok(ListGroupsResponse { error_code, ..Default::default() });
                }
                Err(_) => {}
            }
        }
        Ok(ListGroupsResponse { groups, ..Default::default() })
    }
}

impl Serve for DescribeGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeGroupsResponse, Close> {
        let elsewhere = |group_id| DescribedGroup { group_id, error_code: ELSEWHERE, ..Default::default() };
        let mut groups =
            call.for_each_group(self.groups, |groups, cx, id| groups.describe_group(cx, id), elsewhere).await;
        let allowed = operations::if_asked(self.include_authorized_operations, operations::ON_GROUP);
        groups.iter_mut().for_each(|group| group.authorized_operations = allowed);
        Ok(DescribeGroupsResponse { groups, throttle_time_ms: 0 })
    }
}

impl Serve for ConsumerGroupDescribeRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ConsumerGroupDescribeResponse, Close> {
        let elsewhere = |group_id| consumer_group_describe::DescribedGroup {
            group_id,
            error_code: ELSEWHERE,
            ..Default::default()
        };
        let mut groups = call
            .for_each_group(self.group_ids, |groups, cx, id| groups.consumer_group_describe(cx, id), elsewhere)
            .await;
        let allowed = operations::if_asked(self.include_authorized_operations, operations::ON_GROUP);
        groups.iter_mut().for_each(|group| group.authorized_operations = allowed);
        Ok(ConsumerGroupDescribeResponse { groups, throttle_time_ms: 0 })
    }
}

impl Serve for DeleteGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DeleteGroupsResponse, Close> {
        let elsewhere = |group_id| DeletableGroupResult { group_id, error_code: ELSEWHERE, ..Default::default() };
        let results = call.for_each_group(self.groups_names, |groups, _, id| groups.delete_group(id), elsewhere).await;
        Ok(DeleteGroupsResponse { results, throttle_time_ms: 0 })
    }
}
