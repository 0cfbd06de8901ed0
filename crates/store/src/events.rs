//! The audit trail. Events are ordered by their transaction's id, and a reader gets only those of transactions older
//! than every open one. So no event can later appear behind a cursor.

use domain::{Event, EventType, Scope, TenantName, Timestamp, quoted};
use futures::{Stream, StreamExt};
use lifecycle::TenantState;
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::postgres::PgListener;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Store, Tx};

/// A row of `events`.
#[derive(Debug, Deserialize)]
pub(crate) struct EventRow {
    txid: i64,
    number: i64,
    #[serde(rename = "type")]
    name: String,
    time: Timestamp,
    actor: String,
    tenant: Option<TenantName>,
    operation_id: Option<Uuid>,
    data: Value,
}

impl From<EventRow> for Event {
    fn from(EventRow { txid, number, name, time, actor, tenant, operation_id, data }: EventRow) -> Self {
        Self { id: format!("{txid}-{number}"), name, time, actor, tenant, operation: operation_id, data }
    }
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
    /// The event is written when the transaction commits.
    pub fn event(&mut self, event: EventType, actor: &str, tenant: Option<&TenantState>, data: Value) {
        self.add_event(event, actor, tenant, None, data);
    }

    pub fn operation_event(&mut self, event: EventType, actor: &str, tenant: &TenantState, id: Uuid, data: Value) {
        self.add_event(event, actor, Some(tenant), Some(id), data);
    }

    fn add_event(
        &mut self,
        event: EventType,
        actor: &str,
        tenant: Option<&TenantState>,
        id: Option<Uuid>,
        data: Value,
    ) {
        self.events.push(json!({
            "type": <&str>::from(event),
            "actor": actor,
            "tenant_id": tenant.map(TenantState::id),
            "tenant": tenant.map(|tenant| &tenant.name),
            "operation_id": id,
            "data": data,
        }));
    }
}

impl Store {
    /// The oldest first.
    pub async fn events(&self, scope: Scope<'_>, filter: &EventFilter, limit: usize) -> Result<Vec<Event>> {
        let visible = self.visible_tenants(scope).await?;
        let events = sqlx::query_scalar!(
            r#"SELECT to_json(e) AS "event!: Json<EventRow>" FROM (
                SELECT * FROM events
                WHERE (txid, number) > ($1, $2) AND txid < (SELECT shifted(pg_snapshot_xmin(pg_current_snapshot())))
                    AND ($3::text IS NULL OR tenant = $3) AND ($4::text[] IS NULL OR tenant = ANY ($4) AND tenant_id = ANY ($5))
                ORDER BY txid, number LIMIT $6
            ) e ORDER BY txid, number"#,
            filter.after.0,
            filter.after.1,
            filter.tenant.as_deref(),
            visible.as_ref().map(|visible| &visible.names[..]),
            visible.as_ref().map(|visible| &visible.ids[..]),
            limit as i64
        );
        Ok(events.persistent(false).fetch_all(&self.pool).await?.into_iter().map(|row| row.0.into()).collect())
    }

    /// The id of each operation that has an event. Some can be missed while the connection is down.
    pub async fn announcements(&self) -> Result<impl Stream<Item = Result<Uuid>> + use<>> {
        let mut listener = PgListener::connect_with(&self.pool).await?;
        listener.listen("operations").await?;
        Ok(listener.into_stream().map(|message| Ok(message?.payload().parse().unwrap_or_default())))
    }
}
