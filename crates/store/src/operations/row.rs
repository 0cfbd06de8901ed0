use std::collections::BTreeMap;

use domain::{
    Caller, Check, Failure, Operation, OperationKind, Plan, RetainedVolume, Stage, State, TenantName, Timestamp,
};
use lifecycle::{Intent, OperationRecord};
use planner::Revocation;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// A row of `operations`, with a field for each column.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct OperationRow {
    id: Uuid,
    tenant_id: Uuid,
    tenant: TenantName,
    kind: OperationKind,
    state: State,
    intent: Option<Intent>,
    revocations: BTreeMap<Uuid, Revocation>,
    target_id: Option<Uuid>,
    revision: Option<i32>,
    plan: Plan,
    caller: Option<Caller>,
    requested_by: String,
    via: Option<String>,
    ticket: Option<String>,
    automatic: bool,
    review: bool,
    overbook: Option<String>,
    traceparent: Option<String>,
    approved_by: Option<String>,
    comment: Option<String>,
    not_before: Option<Timestamp>,
    attempts: i32,
    stage: Option<Stage>,
    has_written: bool,
    waiting_for: Option<String>,
    checks: Vec<Check>,
    retained_volumes: Vec<RetainedVolume>,
    error: Option<Failure>,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

impl OperationRow {
    pub fn new(tenant_id: Uuid, record: OperationRecord) -> Self {
        let operation = record.operation;
        Self {
            id: operation.id,
            tenant_id,
            tenant: operation.tenant,
            kind: operation.kind,
            state: operation.state,
            automatic: record.intent.is_automatic(),
            intent: Some(record.intent),
            revocations: record.revocations,
            target_id: record.target_id,
            revision: operation.revision,
            plan: operation.plan,
            caller: Some(record.caller),
            requested_by: operation.requested_by,
            via: operation.via,
            ticket: operation.ticket,
            review: record.review,
            overbook: record.overbook,
            traceparent: record.traceparent,
            approved_by: operation.approved_by,
            comment: operation.comment,
            not_before: record.not_before,
            attempts: record.attempts,
            stage: operation.stage,
            has_written: record.has_written,
            waiting_for: operation.waiting_for,
            checks: operation.checks,
            retained_volumes: operation.retained_volumes,
            error: operation.error,
            created_at: operation.created_at,
            expires_at: operation.expires_at,
            finished_at: operation.finished_at,
        }
    }

    /// There is none for an operation of release 0.2.0 that can no longer run or be retried.
    pub fn into_record(mut self) -> Option<OperationRecord> {
        Some(OperationRecord {
            intent: self.intent.take()?,
            revocations: std::mem::take(&mut self.revocations),
            target_id: self.target_id,
            caller: self.caller.take()?,
            review: self.review,
            overbook: self.overbook.take(),
            traceparent: self.traceparent.take(),
            has_written: self.has_written,
            attempts: self.attempts,
            not_before: self.not_before,
            needs_plan: None,
            operation: self.into(),
        })
    }
}

impl From<OperationRow> for Operation {
    fn from(row: OperationRow) -> Self {
        Self {
            id: row.id,
            tenant: row.tenant,
            kind: row.kind,
            state: row.state,
            requested_by: row.requested_by,
            via: row.via,
            approved_by: row.approved_by,
            comment: row.comment,
            ticket: row.ticket,
            revision: row.revision,
            plan: row.plan,
            stage: row.stage,
            waiting_for: row.waiting_for,
            checks: row.checks,
            retained_volumes: row.retained_volumes,
            error: row.error,
            created_at: row.created_at,
            expires_at: row.expires_at,
            finished_at: row.finished_at,
        }
    }
}
