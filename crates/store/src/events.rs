//! The audit trail. Events are ordered by their transaction's id, and a reader gets only those of transactions older
//! than every open one. So no event can later appear behind a cursor.

use domain::*;
use serde::Serialize;
use serde_json::Value;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{OperationRecord, Result, Store, TenantState, Tx, values};

#[derive(Serialize)]
pub(crate) struct NewEvent {
    name: String,
    actor: String,
    tenant_id: Option<Uuid>,
    tenant: Option<TenantName>,
    operation_id: Option<Uuid>,
    data: Value,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct EventCursor(pub(crate) i64, pub(crate) i64);

impl std::str::FromStr for EventCursor {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parts =
            text.split_once('-').and_then(|(txid, number)| Some(Self(txid.parse().ok()?, number.parse().ok()?)));
        parts.ok_or_else(|| format!("{} is not an event's id", quoted(text)))
    }
}

#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    pub tenant: Option<TenantName>,
    pub after: EventCursor,
}

impl Tx {
    /// Like the other events, it is written when the transaction commits, and wakes those who wait for the operation.
    pub fn operation_event(
        &mut self,
        what: impl std::fmt::Display,
        actor: &str,
        record: &OperationRecord,
        data: Value,
    ) {
        self.events.push(NewEvent {
            name: format!("operation.{what}"),
            actor: actor.into(),
            tenant_id: Some(record.tenant_id),
            tenant: Some(record.operation.tenant.clone()),
            operation_id: Some(record.operation.id),
            data,
        });
    }

    pub fn event(&mut self, name: &str, actor: &str, tenant: Option<&TenantState>, data: Value) {
        let (tenant_id, tenant) = tenant.map(|tenant| (tenant.id, tenant.name.clone())).unzip();
        self.events.push(NewEvent {
            name: name.into(),
            actor: actor.into(),
            tenant_id,
            tenant,
            operation_id: None,
            data,
        });
    }

    pub(crate) async fn write_events(&mut self) -> Result<()> {
        if self.events.is_empty() {
            return Ok(());
        }
        sqlx::query!(
            "WITH written AS (
                INSERT INTO events (type, actor, tenant_id, tenant, operation_id, data)
                SELECT * FROM jsonb_to_recordset($1)
                    AS e (name text, actor text, tenant_id uuid, tenant text, operation_id uuid, data jsonb)
                RETURNING txid, number, type, operation_id
            ), subscribed AS (
                INSERT INTO deliveries (webhook_id, txid, number)
                SELECT w.id, txid, number FROM webhooks w
                JOIN written ON w.enabled AND w.events && ARRAY[type, split_part(type, '.', 1) || '.*', '*']
            )
            SELECT FROM written, pg_notify('operations', operation_id::text)
            WHERE operation_id IS NOT NULL AND type NOT IN ('operation.requested', 'operation.started')",
            Json(&self.events) as _
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}

impl Store {
    /// The oldest first.
    pub async fn events(&self, scope: Scope<'_>, filter: &EventFilter, limit: usize) -> Result<Vec<Event>> {
        let reach = self.reach(scope).await?;
        let events = sqlx::query_scalar!(
            r#"SELECT event_json(e) AS "event!: Json<Event>" FROM (
                SELECT * FROM events
                WHERE (txid, number) > ($1, $2) AND txid < (SELECT shifted(pg_snapshot_xmin(pg_current_snapshot())))
                    AND ($3::text IS NULL OR tenant = $3) AND ($4::text[] IS NULL OR tenant = ANY ($4) AND tenant_id = ANY ($5))
                ORDER BY txid, number LIMIT $6
            ) e ORDER BY txid, number"#,
            filter.after.0,
            filter.after.1,
            filter.tenant.as_deref(),
            reach.as_ref().map(|reach| &reach.names[..]),
            reach.as_ref().map(|reach| &reach.ids[..]),
            limit as i64
        );
        Ok(values(events.persistent(false).fetch_all(&self.pool).await?))
    }
}
