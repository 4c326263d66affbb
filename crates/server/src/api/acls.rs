//! DescribeAcls, CreateAcls and DeleteAcls.

use std::collections::BTreeMap;

use rules::{
    Refusal,
    access::{AccessChange, Acl, AclFilter, Acls, ChangeSize, PatternType, Permission, ResourceType},
    controller::Request,
};
use wire::{
    ErrorCode,
    messages::{create_acls::*, delete_acls::*, describe_acls::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::{Asked, code_and_message, room_for_cure},
    partitions::off_thread,
};

/// Each may have to look at every ACL.
const MAX_FILTERS: usize = 1000;

impl Call<'_> {
    fn authorize_for_acls(&self, operation: Operation) -> Result<(), Refusal> {
        if !self.peer.has_authorizer() {
            let message = "no authorizer is configured. Start every node with \
                           authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer";
            return Err(Refusal::new(ErrorCode::SECURITY_DISABLED, message));
        }
        self.peer.authorize(operation, Resource::Cluster)
    }

    /// Works on a full disk while it can, since shutting a client out may be the cure.
    pub(super) async fn change_access(&self, change: AccessChange, validate_only: bool) -> Result<(), Refusal> {
        let engine = self.engine();
        let room = room_for_cure(engine).await;
        Asked::new(engine, room.map(|()| Request::ChangeAccess { change, validate_only })).outcome().await.map(drop)
    }

    async fn search_acls<T: Send + 'static>(&self, search: impl FnOnce(&Acls) -> T + Send + 'static) -> T {
        let view = self.engine().view();
        off_thread(move || search(&view.catalog.access().acls)).await
    }

    fn log_acls(&self, done: &str, acls: &[Acl]) {
        for Acl { resource_type, name, pattern_type, principal, host, operation, permission } in acls {
            let (by, host) = (self.peer.principal.as_str(), host.as_str());
            tracing::info!(
                ?by,
                "{done} an ACL: {permission:?} {principal:?} from {host:?} to {operation:?} \
                 {pattern_type:?} {resource_type:?} {name:?}"
            );
        }
    }
}

fn known<T>(what: &str, code: i8, from_code: fn(i8) -> Option<T>) -> Result<T, Refusal> {
    from_code(code).ok_or_else(|| Refusal::new(ErrorCode::INVALID_REQUEST, format!("an ACL cannot have {what} {code}")))
}

fn acl_of(asked: AclCreation) -> Result<Acl, Refusal> {
    let acl = Acl {
        resource_type: known("resource type", asked.resource_type, ResourceType::from_code)?,
        name: asked.resource_name,
        pattern_type: known("pattern type", asked.resource_pattern_type, PatternType::from_code)?,
        principal: asked.principal,
        host: asked.host.into(),
        operation: known("operation", asked.operation, Operation::from_code)?,
        permission: known("permission type", asked.permission_type, Permission::from_code)?,
    };
    acl.check().map(|()| acl)
}

fn filter_of(asked: DescribeAclsRequest) -> Result<AclFilter, Refusal> {
    fn or_any<T>(what: &str, code: i8, from_code: fn(i8) -> Option<T>) -> Result<Option<T>, Refusal> {
        (code != ANY).then(|| known(what, code, from_code)).transpose()
    }
    let is_covering = asked.pattern_type_filter == MATCH;
    let pattern_type = if is_covering { ANY } else { asked.pattern_type_filter };
    Ok(AclFilter {
        resource_type: or_any("resource type", asked.resource_type_filter, ResourceType::from_code)?,
        name: asked.resource_name_filter,
        pattern_type: or_any("pattern type", pattern_type, PatternType::from_code)?,
        is_covering,
        principal: asked.principal_filter,
        host: asked.host_filter,
        operation: or_any("operation", asked.operation, Operation::from_code)?,
        permission: or_any("permission type", asked.permission_type, Permission::from_code)?,
    })
}

impl Serve for DescribeAclsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeAclsResponse, Close> {
        Ok(match call.authorize_for_acls(Operation::Describe).and_then(|()| filter_of(self)) {
            Ok(filter) => {
                let resources = call.search_acls(move |acls| by_resource(acls.matching(&filter))).await;
                DescribeAclsResponse { resources, ..Default::default() }
            }
            Err(Refusal { code, message }) => {
                DescribeAclsResponse { error_code: code, error_message: Some(message.into()), ..Default::default() }
            }
        })
    }
}

fn by_resource(acls: Vec<Acl>) -> Vec<DescribeAclsResource> {
    let mut resources = BTreeMap::<_, Vec<_>>::new();
    for Acl { resource_type, name, pattern_type, principal, host, operation, permission } in acls {
        resources.entry((resource_type as i8, name, pattern_type as i8)).or_default().push(AclDescription {
            principal,
            host: host.into(),
            operation: operation as i8,
            permission_type: permission as i8,
        });
    }
    let describe = |((resource_type, resource_name, pattern_type), acls)| DescribeAclsResource {
        resource_type,
        resource_name,
        pattern_type,
        acls,
    };
    resources.into_iter().map(describe).collect()
}

impl Serve for CreateAclsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<CreateAclsResponse, Close> {
        let (allowed, mut size) = (call.authorize_for_acls(Operation::Alter), ChangeSize::default());
        let asked =
            Vec::from_iter(self.creations.into_iter().map(|asked| allowed.clone().and_then(|()| acl_of(asked))));
        let mut created = asked.iter().flatten().try_for_each(|acl| size.add(acl.text_bytes()));
        if created.is_ok() && asked.iter().any(Result::is_ok) {
            let acls = Vec::from_iter(asked.iter().flatten().cloned());
            created = call.change_access(AccessChange::CreateAcls(acls.clone()), false).await;
            if created.is_ok() {
                call.log_acls("created", &acls);
                warn_of_host_names(&acls);
            }
        }
        let results = asked.into_iter().map(|acl| {
            let (error_code, error_message) = code_and_message(acl.and_then(|_| created.clone()));
            AclCreationResult { error_code, error_message }
        });
        Ok(CreateAclsResponse { results: results.collect(), throttle_time_ms: 0 })
    }
}

fn warn_of_host_names(acls: &[Acl]) {
    if let Some(Acl { host, .. }) = acls.iter().find(|acl| acl.host.matches_nobody()) {
        let host = host.as_str();
        tracing::warn!("an ACL for the host {host:?} applies to nobody. Give *, an IP address or a network");
    }
}

impl Serve for DeleteAclsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DeleteAclsResponse, Close> {
        let count = self.filters.len();
        let outcomes = delete(call, self.filters).await.unwrap_or_else(|refusal| vec![Err(refusal); count]);
        let results = outcomes.into_iter().map(|outcome| match outcome {
            Ok(acls) => {
                DeleteAclsFilterResult { matching_acls: acls.into_iter().map(deleted).collect(), ..Default::default() }
            }
            Err(Refusal { code, message }) => {
                DeleteAclsFilterResult { error_code: code, error_message: Some(message.into()), ..Default::default() }
            }
        });
        Ok(DeleteAclsResponse { filter_results: results.collect(), throttle_time_ms: 0 })
    }
}

/// Searches here, away from the workers, and gives the controller only what was found.
async fn delete(call: &Call<'_>, filters: Vec<DeleteAclsFilter>) -> Result<Vec<Result<Vec<Acl>, Refusal>>, Refusal> {
    call.authorize_for_acls(Operation::Alter)?;
    if filters.len() > MAX_FILTERS {
        let message = format!("one request may have up to {MAX_FILTERS} filters. Split it");
        return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
    }
    call.engine().catch_up().await?;
    let search = |acls: &Acls| {
        let (mut found, mut size) = (Vec::new(), ChangeSize::default());
        for filter in filters {
            let matching = filter_of(filter).map(|filter| acls.matching(&filter));
            matching.iter().flatten().try_for_each(|acl| size.add(acl.text_bytes()))?;
            found.push(matching);
        }
        Ok::<_, Refusal>(found)
    };
    let found = call.search_acls(search).await?;
    let acls = Vec::from_iter(found.iter().flatten().flatten().cloned());
    if !acls.is_empty() {
        call.change_access(AccessChange::DeleteAcls(acls.clone()), false).await?;
        call.log_acls("deleted", &acls);
    }
    Ok(found)
}

fn deleted(acl: Acl) -> DeleteAclsMatchingAcl {
    DeleteAclsMatchingAcl {
        resource_type: acl.resource_type as i8,
        resource_name: acl.name,
        pattern_type: acl.pattern_type as i8,
        principal: acl.principal,
        host: acl.host.into(),
        operation: acl.operation as i8,
        permission_type: acl.permission as i8,
        ..Default::default()
    }
}
