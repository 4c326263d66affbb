//! Membership and administration of groups. Each request goes to its group's shard as it is.

use node::{Client, Command, ShardCommand};
use rules::groups::{Deferred, GroupCoordinator, RequestContext, Ticket};
use store::GroupId;
use wire::ErrorCode;
use wire::messages::{
    consumer_group_describe::{ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse},
    consumer_group_heartbeat::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse},
    delete_groups::{DeleteGroupsRequest, DeleteGroupsResponse},
    describe_groups::{DescribeGroupsRequest, DescribeGroupsResponse},
    heartbeat::{HeartbeatRequest, HeartbeatResponse},
    join_group::{JoinGroupRequest, JoinGroupResponse},
    leave_group::{LeaveGroupRequest, LeaveGroupResponse},
    list_groups::{ListGroupsRequest, ListGroupsResponse},
    sync_group::{SyncGroupRequest, SyncGroupResponse},
};

use super::{Call, Close, Serve, distinct, operations};
use crate::engine::Pending;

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
    ) -> Result<Vec<T>, Close> {
        let ask = |id: String| self.ask_shard(self.shard_of(&id), move |groups, cx| decide(groups, cx, &id));
        gather(distinct(group_ids, String::clone).map(ask).collect()).await
    }
}

pub async fn gather<T>(asked: Vec<Pending<T>>) -> Result<Vec<T>, Close> {
    let mut answers = Vec::with_capacity(asked.len());
    for pending in asked {
        answers.push(pending.await?);
    }
    Ok(answers)
}

impl Serve for JoinGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<JoinGroupResponse, Close> {
        if call.engine().is_on_reserve() {
            let (error_code, member_id) = (ErrorCode::COORDINATOR_NOT_AVAILABLE, self.member_id);
            return Ok(JoinGroupResponse { error_code, member_id, ..Default::default() });
        }
        let shard = call.shard_of(&self.group_id);
        match call.wait_in_shard(shard, move |groups, cx, ticket| groups.join_group(cx, ticket, &self)).await? {
            Deferred::Join(response) => Ok(response),
            Deferred::Sync(_) => unreachable!("a ticket is answered in kind"),
        }
    }
}

impl Serve for SyncGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<SyncGroupResponse, Close> {
        let shard = call.shard_of(&self.group_id);
        match call.wait_in_shard(shard, move |groups, cx, ticket| groups.sync_group(cx, ticket, &self)).await? {
            Deferred::Sync(response) => Ok(response),
            Deferred::Join(_) => unreachable!("a ticket is answered in kind"),
        }
    }
}

impl Serve for HeartbeatRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<HeartbeatResponse, Close> {
        Ok(call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.heartbeat(cx, &self)).await?)
    }
}

impl Serve for LeaveGroupRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<LeaveGroupResponse, Close> {
        Ok(call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.leave_group(cx, &self)).await?)
    }
}

impl Serve for ConsumerGroupHeartbeatRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ConsumerGroupHeartbeatResponse, Close> {
        if self.member_epoch == 0 && call.engine().is_on_reserve() {
            let error_code = ErrorCode::COORDINATOR_NOT_AVAILABLE;
            return Ok(ConsumerGroupHeartbeatResponse { error_code, ..Default::default() });
        }
        let shard = call.shard_of(&self.group_id);
        Ok(call.ask_shard(shard, move |groups, cx| groups.consumer_group_heartbeat(cx, &self)).await?)
    }
}

impl Serve for ListGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ListGroupsResponse, Close> {
        let (view, request) = (call.engine().view(), std::sync::Arc::new(self));
        let asked = view.catalog.coordinator_shards().iter().map(|shard| {
            let request = request.clone();
            call.ask_shard(GroupId(shard.group), move |groups, _| groups.list_groups(&request))
        });
        let groups = gather(asked.collect()).await?.into_iter().flatten().collect();
        Ok(ListGroupsResponse { groups, ..Default::default() })
    }
}

impl Serve for DescribeGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeGroupsResponse, Close> {
        let mut groups = call.for_each_group(self.groups, |groups, cx, id| groups.describe_group(cx, id)).await?;
        let allowed = operations::if_asked(self.include_authorized_operations, operations::ON_GROUP);
        groups.iter_mut().for_each(|group| group.authorized_operations = allowed);
        Ok(DescribeGroupsResponse { groups, throttle_time_ms: 0 })
    }
}

impl Serve for ConsumerGroupDescribeRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ConsumerGroupDescribeResponse, Close> {
        let mut groups =
            call.for_each_group(self.group_ids, |groups, cx, id| groups.consumer_group_describe(cx, id)).await?;
        let allowed = operations::if_asked(self.include_authorized_operations, operations::ON_GROUP);
        groups.iter_mut().for_each(|group| group.authorized_operations = allowed);
        Ok(ConsumerGroupDescribeResponse { groups, throttle_time_ms: 0 })
    }
}

impl Serve for DeleteGroupsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DeleteGroupsResponse, Close> {
        let results = call.for_each_group(self.groups_names, |groups, _, id| groups.delete_group(id)).await?;
        Ok(DeleteGroupsResponse { results, throttle_time_ms: 0 })
    }
}
