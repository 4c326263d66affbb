//! Membership and administration of groups. Each request goes to its group's shard as it is.
//!
//! A shard that this node does not lead drops the reply, and the client is told to look for the coordinator again.

use node::{Client, Command, ShardCommand};
use rules::{
    Refusal,
    groups::{Deferred, GroupCoordinator, RequestContext, Ticket},
};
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

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    distinct,
};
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

    pub(super) fn authorize_group(&self, operation: Operation, group_id: &str) -> Result<(), ErrorCode> {
        self.peer.authorize(operation, Resource::Group(group_id)).map_err(|refusal| refusal.code)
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
        operation: Operation,
        group_ids: Vec<String>,
        decide: fn(&mut GroupCoordinator, &RequestContext, &str) -> T,
        refused: fn(String, ErrorCode) -> T,
    ) -> Vec<T> {
        let ask = |id: String| {
            let allowed = self.authorize_group(operation, &id);
            let shard = self.shard_of(&id);
            (id.clone(), allowed.map(|()| self.ask_shard(shard, move |groups, cx| decide(groups, cx, &id))))
        };
        gather_allowed(distinct(group_ids, String::clone).map(ask).collect(), refused).await
    }
}

/// Each id's answer, or what `refused` makes of it if it was denied or is coordinated elsewhere.
pub async fn gather_allowed<T>(
    asked: Vec<(String, Result<Pending<T>, ErrorCode>)>,
    refused: fn(String, ErrorCode) -> T,
) -> Vec<T> {
    let mut answers = Vec::with_capacity(asked.len());
    for (id, pending) in asked {
        let answer = async { pending?.await.map_err(|_| ELSEWHERE) };
        answers.push(answer.await.unwrap_or_else(|code| refused(id, code)));
    }
    answers
}

impl Serve for JoinGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<JoinGroupResponse, Close> {
        let member_id = self.member_id.clone();
        let refused = |error_code| Ok(JoinGroupResponse { error_code, member_id, ..Default::default() });
        if let Err(code) = call.authorize_group(Operation::Read, &self.group_id) {
            return refused(code);
        }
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
        if let Err(error_code) = call.authorize_group(Operation::Read, &self.group_id) {
            return Ok(SyncGroupResponse { error_code, ..Default::default() });
        }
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
        if let Err(error_code) = call.authorize_group(Operation::Read, &self.group_id) {
            return Ok(HeartbeatResponse { error_code, ..Default::default() });
        }
        let asked = call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.heartbeat(cx, &self));
        Ok(asked.await.unwrap_or(HeartbeatResponse { error_code: ELSEWHERE, ..Default::default() }))
    }
}

impl Serve for LeaveGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<LeaveGroupResponse, Close> {
        if let Err(error_code) = call.authorize_group(Operation::Read, &self.group_id) {
            return Ok(LeaveGroupResponse { error_code, ..Default::default() });
        }
        let asked = call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.leave_group(cx, &self));
        Ok(asked.await.unwrap_or(LeaveGroupResponse { error_code: ELSEWHERE, ..Default::default() }))
    }
}

impl Serve for ConsumerGroupHeartbeatRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ConsumerGroupHeartbeatResponse, Close> {
        let mut topics = self.subscribed_topic_names.iter().flatten().map(|name| Resource::Topic(name));
        let allowed = call.peer.authorize(Operation::Read, Resource::Group(&self.group_id));
        if let Err(Refusal { code, message }) =
            allowed.and_then(|()| topics.try_for_each(|topic| call.peer.authorize(Operation::Describe, topic)))
        {
            let error_message = Some(message.into());
            return Ok(ConsumerGroupHeartbeatResponse { error_code: code, error_message, ..Default::default() });
        }
        if self.member_epoch == 0 && call.engine().is_on_reserve() {
            let error_code = ErrorCode::COORDINATOR_NOT_AVAILABLE;
            return Ok(ConsumerGroupHeartbeatResponse { error_code, ..Default::default() });
        }
        let (shard, rights) = (call.shard_of(&self.group_id), call.peer.rights());
        let asked = call.ask_shard(shard, move |groups, cx| match rights {
            Some(rights) => {
                groups.consumer_group_heartbeat(&RequestContext { topics: &rights.visible(cx.topics), ..*cx }, &self)
            }
            None => groups.consumer_group_heartbeat(cx, &self),
        });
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
        if !call.peer.may(Operation::Describe, Resource::Cluster) {
            groups.retain(|group| call.peer.may(Operation::Describe, Resource::Group(&group.group_id)));
        }
        Ok(ListGroupsResponse { groups, ..Default::default() })
    }
}

impl Serve for DescribeGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeGroupsResponse, Close> {
        let refused = |group_id, error_code| DescribedGroup { group_id, error_code, ..Default::default() };
        let mut groups = call
            .for_each_group(Operation::Describe, self.groups, |groups, cx, id| groups.describe_group(cx, id), refused)
            .await;
        for DescribedGroup { group_id, authorized_operations, error_code, .. } in &mut groups {
            let is_asked = self.include_authorized_operations && *error_code == ErrorCode::NONE;
            *authorized_operations = call.peer.operations_if_asked(is_asked, Resource::Group(group_id));
        }
        Ok(DescribeGroupsResponse { groups, throttle_time_ms: 0 })
    }
}

impl Serve for ConsumerGroupDescribeRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ConsumerGroupDescribeResponse, Close> {
        use consumer_group_describe::DescribedGroup;
        let refused = |group_id, error_code| DescribedGroup { group_id, error_code, ..Default::default() };
        let describe =
            |groups: &mut GroupCoordinator, cx: &RequestContext, id: &str| groups.consumer_group_describe(cx, id);
        let mut groups = call.for_each_group(Operation::Describe, self.group_ids, describe, refused).await;
        for group in groups.iter_mut().filter(|group| group.error_code == ErrorCode::NONE) {
            let assignments = group.members.iter().flat_map(|member| [&member.assignment, &member.target_assignment]);
            let allowed = assignments.flat_map(|assignment| &assignment.topic_partitions).try_for_each(|assigned| {
                call.peer.authorize(Operation::Describe, Resource::Topic(&assigned.topic_name))
            });
            group.authorized_operations =
                call.peer.operations_if_asked(self.include_authorized_operations, Resource::Group(&group.group_id));
            if let Err(Refusal { code, .. }) = allowed {
                let error_message = Some("the group reads a topic that the caller may not describe".into());
                *group = DescribedGroup { error_message, ..refused(group.group_id.clone(), code) };
            }
        }
        Ok(ConsumerGroupDescribeResponse { groups, throttle_time_ms: 0 })
    }
}

impl Serve for DeleteGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DeleteGroupsResponse, Close> {
        let refused = |group_id, error_code| DeletableGroupResult { group_id, error_code, ..Default::default() };
        let results =
            call.for_each_group(Operation::Delete, self.groups_names, |groups, _, id| groups.delete_group(id), refused);
        Ok(DeleteGroupsResponse { results: results.await, throttle_time_ms: 0 })
    }
}
