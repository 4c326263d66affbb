//! DescribeClientQuotas and AlterClientQuotas.

use rules::{
    Refusal,
    access::{AccessChange, ChangeSize, Party, QuotaChange, QuotaEntity},
};
use wire::{
    ErrorCode, Float64,
    messages::{alter_client_quotas::*, describe_client_quotas::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::code_and_message,
    repeated,
};

fn invalid(message: &'static str) -> Refusal {
    Refusal::new(ErrorCode::INVALID_REQUEST, message)
}

impl Serve for DescribeClientQuotasRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeClientQuotasResponse, Close> {
        let allowed = call.peer.authorize(Operation::DescribeConfigs, Resource::Cluster);
        if let Err(Refusal { code, message }) = allowed.and_then(|()| check_filter(&self.components)) {
            let error_message = Some(message.into());
            return Ok(DescribeClientQuotasResponse { error_code: code, error_message, ..Default::default() });
        }
        let view = call.engine().view();
        let entries = view.catalog.access().quotas.iter().filter_map(|(entity, rates)| {
            let entity = parts_of(entity);
            let is_wanted = (!self.strict || entity.len() == self.components.len())
                && self.components.iter().all(|component| entity.iter().any(|part| matches(component, part)));
            let values =
                rates.iter().map(|(key, rate)| ValueData { key: key.name().into(), value: Float64::new(*rate as f64) });
            is_wanted.then(|| EntryData { entity, values: values.collect() })
        });
        Ok(DescribeClientQuotasResponse { entries: Some(entries.collect()), ..Default::default() })
    }
}

fn check_filter(components: &[ComponentData]) -> Result<(), Refusal> {
    for (position, ComponentData { entity_type, match_type, match_name }) in components.iter().enumerate() {
        if ![USER, CLIENT_ID, IP].contains(&entity_type.as_str()) {
            let code = if entity_type.is_empty() { ErrorCode::INVALID_REQUEST } else { ErrorCode::UNSUPPORTED_VERSION };
            return Err(Refusal::new(code, "the types of entity are user, client-id and ip"));
        }
        if components[..position].iter().any(|earlier| earlier.entity_type == *entity_type) {
            return Err(invalid("the filter names a type of entity twice"));
        }
        if entity_type == IP && components.len() > 1 {
            return Err(invalid("a filter by ip cannot also be by user or client-id"));
        }
        if !matches!((*match_type, match_name), (MATCH_NAME, Some(_)) | (MATCH_DEFAULT | MATCH_ANY, None)) {
            return Err(invalid("a filter takes one name, the default, or any"));
        }
    }
    Ok(())
}

fn matches(component: &ComponentData, part: &EntityData) -> bool {
    part.entity_type == component.entity_type
        && (component.match_type == MATCH_ANY || part.entity_name == component.match_name)
}

fn parts_of(QuotaEntity { user, client_id }: &QuotaEntity) -> Vec<EntityData> {
    let part = |(entity_type, party): (&str, &Party)| {
        let entity_name = match party {
            Party::Unspecified => return None,
            Party::Default => None,
            Party::Named(name) => Some(name.to_string()),
        };
        Some(EntityData { entity_type: entity_type.into(), entity_name })
    };
    [(USER, user), (CLIENT_ID, client_id)].into_iter().filter_map(part).collect()
}

fn change_of(Alteration { entity: parts, ops }: &Alteration) -> Result<QuotaChange, Refusal> {
    let mut entity = QuotaEntity::default();
    for EntityData { entity_type, entity_name } in parts {
        let party = match entity_type.as_str() {
            USER => &mut entity.user,
            CLIENT_ID => &mut entity.client_id,
            IP => return Err(invalid("quotas by ip are not enforced here. Set max.connections.per.ip instead")),
            _ => return Err(invalid("the types of entity are user and client-id")),
        };
        if *party != Party::Unspecified {
            return Err(invalid("the entity names a type twice"));
        }
        *party = entity_name.as_deref().map_or(Party::Default, |name| Party::Named(name.into()));
    }
    QuotaChange::new(entity, ops.iter().map(|op| (op.key.as_str(), (!op.remove).then(|| op.value.get()))))
}

impl Serve for AlterClientQuotasRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<AlterClientQuotasResponse, Close> {
        let allowed = call.peer.authorize(Operation::AlterConfigs, Resource::Cluster);
        let mut asked =
            Vec::from_iter(self.entries.iter().map(|entry| allowed.clone().and_then(|()| change_of(entry))));
        let repeated = repeated(asked.iter().flatten().map(|change| change.entity.clone()));
        for change in &mut asked {
            if change.as_ref().is_ok_and(|change| repeated.contains(&change.entity)) {
                *change = Err(invalid("the request names this entity twice"));
            }
        }
        let mut size = ChangeSize::default();
        let mut altered = asked.iter().flatten().try_for_each(|change| size.add(change.entity.text_bytes()));
        if altered.is_ok() && asked.iter().any(Result::is_ok) {
            let changes = asked.iter().flatten().cloned().collect();
            altered = call.change_access(AccessChange::AlterQuotas(changes), self.validate_only).await;
        }
        if altered.is_ok() && !self.validate_only {
            for QuotaChange { entity, rates } in asked.iter().flatten() {
                let (by, QuotaEntity { user, client_id }) = (call.peer.principal.as_str(), entity);
                tracing::info!(?by, ?user, ?client_id, ?rates, "changed quotas");
            }
        }
        let entries = self.entries.into_iter().zip(asked).map(|(Alteration { entity, .. }, change)| {
            let (error_code, error_message) = code_and_message(change.and_then(|_| altered.clone()));
            AlterationResult { error_code, error_message, entity }
        });
        Ok(AlterClientQuotasResponse { entries: entries.collect(), throttle_time_ms: 0 })
    }
}
