//! Which node to talk to: DescribeCluster and FindCoordinator.

use wire::{
    ErrorCode,
    messages::{describe_cluster::*, find_coordinator::*},
};

use super::{Call, Close, Serve, operations};

const BROKER_ENDPOINTS: i8 = 1;
const CONTROLLER_ENDPOINTS: i8 = 2;
const GROUP_KEY: i8 = 0;
const TRANSACTION_KEY: i8 = 1;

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
        let (broker_id, address) = (call.broker().node_id, &call.peer.advertised);
        let (host, port) = (address.host.clone(), address.port.into());
        Ok(DescribeClusterResponse {
            cluster_id: call.broker().cluster_id.clone(),
            controller_id: broker_id,
            brokers: vec![DescribeClusterBroker { broker_id, host, port, ..Default::default() }],
            cluster_authorized_operations: operations::if_asked(
                self.include_cluster_authorized_operations,
                operations::ON_CLUSTER,
            ),
            ..Default::default()
        })
    }
}

impl Serve for FindCoordinatorRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<FindCoordinatorResponse, Close> {
        let address = &call.peer.advertised;
        let found = if matches!(self.key_type, GROUP_KEY | TRANSACTION_KEY) {
            let (node_id, host, port) = (call.broker().node_id, address.host.clone(), address.port.into());
            Coordinator { node_id, host, port, error_message: None, ..Default::default() }
        } else {
            let error_message = Some("only groups and transactions have coordinators".into());
            Coordinator {
                node_id: -1,
                port: -1,
                error_code: ErrorCode::INVALID_REQUEST,
                error_message,
                ..Default::default()
            }
        };
        let coordinators = self.coordinator_keys.into_iter().map(|key| Coordinator { key, ..found.clone() }).collect();
        let Coordinator { node_id, host, port, error_code, error_message, .. } = found;
        Ok(FindCoordinatorResponse {
            error_code,
            error_message,
            node_id,
            host,
            port,
            coordinators,
            throttle_time_ms: 0,
        })
    }
}
