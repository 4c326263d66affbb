//! Which node to talk to: DescribeCluster and FindCoordinator.

use node::View;
use wire::{
    ErrorCode,
    messages::{describe_cluster::*, find_coordinator::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    nodes::Endpoint,
};

const BROKER_ENDPOINTS: i8 = 1;
const CONTROLLER_ENDPOINTS: i8 = 2;
const GROUP_KEY: i8 = 0;
const TRANSACTION_KEY: i8 = 1;
const FIRST_WITH_MANY_KEYS: i16 = 4;

impl Serve for DescribeClusterRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeClusterResponse, Close> {
        let error_code = match self.endpoint_type {
            BROKER_ENDPOINTS => ErrorCode::NONE,
            CONTROLLER_ENDPOINTS => ErrorCode::MISMATCHED_ENDPOINT_TYPE,
            _ => ErrorCode::UNSUPPORTED_ENDPOINT_TYPE,
        };
        if error_code != ErrorCode::NONE {
            let error_message = Some("there are only brokers' endpoints".into());
            return Ok(DescribeClusterResponse { error_code, error_message, ..Default::default() });
        }
        let view = call.engine().view();
        let brokers = call.peer.endpoints(&view).map(|Endpoint { node_id, host, port, rack }| DescribeClusterBroker {
            broker_id: node_id,
            host,
            port,
            rack,
            is_fenced: !call.peer.is_up(node_id),
        });
        Ok(DescribeClusterResponse {
            cluster_id: call.broker().cluster_id.clone(),
            controller_id: call.broker().node_id,
            brokers: brokers.filter(|broker| self.include_fenced_brokers || !broker.is_fenced).collect(),
            cluster_authorized_operations: call
                .peer
                .cluster_operations_if_asked(self.include_cluster_authorized_operations),
            ..Default::default()
        })
    }
}

impl Serve for FindCoordinatorRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<FindCoordinatorResponse, Close> {
        let view = call.engine().view();
        let find = |key| find_coordinator(call, &view, self.key_type, key);
        if call.version() >= FIRST_WITH_MANY_KEYS {
            let coordinators = self.coordinator_keys.into_iter().map(find).collect();
            return Ok(FindCoordinatorResponse { coordinators, ..Default::default() });
        }
        let Coordinator { node_id, host, port, error_code, error_message, .. } = find(self.key);
        Ok(FindCoordinatorResponse { error_code, error_message, node_id, host, port, ..Default::default() })
    }
}

fn find_coordinator(call: &Call, view: &View, key_type: i8, key: String) -> Coordinator {
    let refused = |error_code, message: &str, key| Coordinator {
        key,
        node_id: -1,
        host: String::new(),
        port: -1,
        error_code,
        error_message: Some(message.into()),
    };
    let resource = match key_type {
        GROUP_KEY => Resource::Group(&key),
        TRANSACTION_KEY => Resource::TransactionalId(&key),
        _ => return refused(ErrorCode::INVALID_REQUEST, "only groups and transactions have coordinators", key),
    };
    if let Err(refusal) = call.peer.authorize(Operation::Describe, resource) {
        return refused(refusal.code, &refusal.message, key);
    }
    let leader = match view.catalog.nodes() {
        // Its shards hold requests until they have elected themselves.
        [alone] => Some(alone.node()),
        _ => call.peer.leader_of(view.coordinator_of(&key)),
    };
    match leader.and_then(|leader| call.peer.endpoint(view, leader)) {
        Some(Endpoint { node_id, host, port, .. }) => {
            Coordinator { key, node_id, host, port, error_code: ErrorCode::NONE, error_message: None }
        }
        None => refused(ErrorCode::COORDINATOR_NOT_AVAILABLE, "the coordinator has no leader at the moment", key),
    }
}
