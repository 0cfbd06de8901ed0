use std::collections::BTreeMap;
use std::sync::Arc;

use domain::{Caller, Code, Drift, Finding, Inventory, ObjectKey, Owner, Problem, Role, Target, TenantName};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::record::OperationRecord;
use super::rights::Rights;

/// One tenant's records. They are read and changed under its lock.
#[derive(Clone, Debug)]
pub struct TenantState {
    pub owner: Owner,
    pub name: TenantName,
    pub requested_by: String,
    /// The version that the cluster was last seen to hold.
    pub delivered_id: Option<Uuid>,
    /// `delivered`, with what the operations that ended part-way asked for, and less whom failed revocations named.
    pub base_id: Option<Uuid>,
    /// The version that the API shows as `spec`. It is absent only until the first operation is accepted.
    pub spec_id: Option<Uuid>,
    pub applied_revision: Option<i32>,
    /// The highest number that a revision has had.
    pub last_revision: i32,
    pub condition: Condition,
    /// Open revocations aren't subtracted from these yet; [`Self::rights`] does that.
    pub delivered_rights: Rights,
    /// The queued and running operations in the order of their turns, with revocations first.
    pub queue: Vec<OperationRecord>,
    /// The operations that await approval, the oldest first. Each is derived from the end of the queue.
    pub awaiting: Vec<OperationRecord>,
    /// The operation that a worker holds the tenant's lease for.
    pub active: Option<Uuid>,
    /// All those that the other fields name.
    pub versions: BTreeMap<Uuid, Version>,
    /// New versions count their ids up from this one, which the caller makes afresh for each transaction.
    pub next_version_id: Uuid,
    pub inventory: Inventory,
    /// The inventory's entries that the mirror hasn't caught up with.
    pub ahead_of_mirror: Vec<ObjectKey>,
    pub drift: Vec<Drift>,
    pub would_refuse: Vec<Finding>,
}

/// A stored target, and its place in the tenant's history.
#[derive(Clone, Debug)]
pub struct Version {
    pub id: Uuid,
    pub target: Arc<Target>,
    /// It gets a number when it comes to be part of `spec`.
    pub revision: Option<i32>,
    /// The operation that its revision is credited to.
    pub author: Option<Uuid>,
    /// Whether it has been the base. Until then, its revision is withdrawn if no queued operation leads to it.
    pub is_written: bool,
}

/// Why the cluster isn't known to hold the base, even if that is the delivered version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Condition {
    /// An operation ended part-way. Only a delivery of the whole `spec` clears this.
    pub partly_written: bool,
    /// A repair or a revocation failed. Any run that succeeds clears this.
    pub run_failed: bool,
    /// An operation ended after a write that may or may not have landed. The inventory tells once no write is in doubt.
    pub unconfirmed: bool,
}

impl TenantState {
    /// A tenant that isn't stored yet.
    pub fn new(owner: Owner, name: TenantName, requested_by: String, next_version_id: Uuid) -> Self {
        Self {
            owner,
            name,
            requested_by,
            delivered_id: None,
            base_id: None,
            spec_id: None,
            applied_revision: None,
            last_revision: 0,
            condition: Condition::default(),
            delivered_rights: Rights::default(),
            queue: Vec::new(),
            awaiting: Vec::new(),
            active: None,
            versions: BTreeMap::new(),
            next_version_id,
            inventory: Inventory::new(),
            ahead_of_mirror: Vec::new(),
            drift: Vec::new(),
            would_refuse: Vec::new(),
        }
    }

    pub fn id(&self) -> Uuid {
        self.owner.tenant
    }

    pub fn version(&self, id: Option<Uuid>) -> Option<&Version> {
        self.versions.get(&id?)
    }

    pub fn target(&self, id: Option<Uuid>) -> Option<&Arc<Target>> {
        self.version(id).map(|version| &version.target)
    }

    pub fn delivered(&self) -> Option<&Arc<Target>> {
        self.target(self.delivered_id)
    }

    /// The target whose spec the API shows.
    pub fn current(&self) -> Option<&Arc<Target>> {
        self.target(self.spec_id)
    }

    /// The number of `spec`, or 0 while the creation awaits approval.
    pub fn revision(&self) -> i32 {
        self.version(self.spec_id).and_then(|version| version.revision).unwrap_or(0)
    }

    pub fn open_operations(&self) -> impl Iterator<Item = &OperationRecord> {
        self.queue.iter().chain(&self.awaiting)
    }

    pub fn operation(&self, id: Uuid) -> Option<&OperationRecord> {
        self.open_operations().find(|record| record.id() == id)
    }

    pub fn operation_mut(&mut self, id: Uuid) -> Option<&mut OperationRecord> {
        self.queue.iter_mut().chain(&mut self.awaiting).find(|record| record.id() == id)
    }

    /// Whether the inventory has a write that may or may not have landed, or a namespace that is terminating.
    pub fn has_interrupted_writes(&self) -> bool {
        self.inventory.values().any(|entry| entry.intent.is_some())
    }

    /// A revocation takes rights away from the moment that it is accepted.
    pub fn rights(&self) -> Rights {
        let mut rights = self.delivered_rights.clone();
        for revocation in self.queue.iter().filter_map(|record| record.intent.revocation()) {
            rights.revoke(revocation, &self.requested_by);
        }
        rights
    }

    pub fn may_read(&self, caller: &Caller) -> bool {
        let rights = self.rights();
        caller.sees_everything()
            || (caller.subject == self.requested_by && !rights.requester_revoked)
            || rights.all_members().any(|member| caller.is(member.kind, &member.name))
    }

    pub fn require_change(&self, caller: &Caller) -> Result<(), Problem> {
        if self.may_change(caller) {
            return Ok(());
        }
        Err(Problem::new(Code::Forbidden, format!("Only an admin of the tenant `{}` can change it.", self.name)))
    }

    pub fn may_change(&self, caller: &Caller) -> bool {
        let rights = self.rights();
        let is_requester = caller.subject == self.requested_by && !rights.requester_revoked;
        caller.administers(&rights.members)
            || (self.delivered_id.is_none() && is_requester && caller.has(Role::Requester))
    }
}
