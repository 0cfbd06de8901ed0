use std::collections::BTreeSet;

use domain::{Caller, ObjectKey, OperationKind, Problem, Role, TenantSpec};
use planner::Revocation;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::edit::Edit;

/// It is stored with its operation, so its serialized form is a released format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Intent {
    Create(Box<TenantSpec>),
    /// Some fields, members or namespaces.
    Edit(Vec<Edit>),
    /// A whole request, kept as its difference from what it replaced.
    Replace(Vec<Edit>),
    /// Changes that were made by hand, written back.
    Accept(Vec<Edit>),
    /// The difference that leads to an earlier revision, and the target whose inputs that had.
    RollBack {
        edits: Vec<Edit>,
        inputs_of: Uuid,
    },
    /// The same spec, with today's blueprint, profiles, cluster settings and pools.
    RollOut,
    /// `ticket` has the edit of that field, if the request came with one.
    Revoke {
        revocation: Revocation,
        ticket: Option<Edit>,
    },
    /// Tenantry's own repair is limited to some objects. A person's covers all.
    Repair {
        only: Option<BTreeSet<ObjectKey>>,
    },
    Delete,
    Release,
}

impl Intent {
    /// The revocation that makes `after` of `before`, if dropping members is all that changed.
    pub fn revocation_between(before: &TenantSpec, after: &TenantSpec) -> Option<Self> {
        let revocation = Revocation::between(before, after)?;
        Some(Self::Revoke { revocation, ticket: Edit::between(before, after).into_iter().find(Edit::is_ticket) })
    }

    pub fn kind(&self) -> OperationKind {
        match self {
            Self::Create(_) => OperationKind::Create,
            Self::Edit(_) | Self::Replace(_) | Self::Revoke { .. } => OperationKind::Update,
            Self::Accept(_) => OperationKind::Accept,
            Self::RollBack { .. } => OperationKind::Rollback,
            Self::RollOut => OperationKind::Rollout,
            Self::Repair { .. } => OperationKind::Repair,
            Self::Delete => OperationKind::Delete,
            Self::Release => OperationKind::Release,
        }
    }

    /// Checks the role that this needs, whether it is asked for the first time or retried.
    pub fn require_role(&self, caller: &Caller) -> Result<(), Problem> {
        caller.require(match self {
            Self::RollOut | Self::Repair { only: Some(_) } => Role::PlatformAdmin,
            Self::Create(_)
            | Self::Edit(_)
            | Self::Replace(_)
            | Self::Accept(_)
            | Self::RollBack { .. }
            | Self::Revoke { .. }
            | Self::Repair { only: None }
            | Self::Delete
            | Self::Release => Role::Requester,
        })
    }

    pub fn revocation(&self) -> Option<&Revocation> {
        if let Self::Revoke { revocation, .. } = self { Some(revocation) } else { None }
    }

    /// Whether Tenantry asked for it by itself.
    pub fn is_automatic(&self) -> bool {
        matches!(self, Self::Repair { only: Some(_) })
    }

    /// The spec that this makes of `before`, which is absent until the tenant's creation is queued. A repair, a deletion
    /// and a release make none. The error says why it can't be applied.
    pub fn apply(&self, before: Option<&TenantSpec>) -> Result<Option<TenantSpec>, String> {
        let mut spec = match (self, before) {
            (Self::Create(spec), None) => return Ok(Some((**spec).clone())),
            (_, None) => return Err("The tenant's creation didn't run.".into()),
            (Self::Repair { .. } | Self::Delete | Self::Release, _) => return Ok(None),
            (Self::Revoke { revocation, .. }, Some(before)) => revocation.applied_to(before),
            // A creation that finds a spec was written in part, so what it asked for is in that spec already.
            (_, Some(before)) => before.clone(),
        };
        Edit::apply_all(self.edits(), &mut spec)?;
        Ok(Some(spec))
    }

    fn edits(&self) -> &[Edit] {
        match self {
            Self::Edit(edits) | Self::Replace(edits) | Self::Accept(edits) | Self::RollBack { edits, .. } => edits,
            Self::Revoke { ticket, .. } => ticket.as_slice(),
            Self::Create(_) | Self::RollOut | Self::Repair { .. } | Self::Delete | Self::Release => &[],
        }
    }

    /// Drops what this would grant to those whom the revocation names.
    pub fn subtract(&mut self, revocation: &Revocation) {
        match self {
            Self::Create(spec) => **spec = revocation.applied_to(spec),
            Self::Edit(edits) | Self::Replace(edits) | Self::Accept(edits) | Self::RollBack { edits, .. } => {
                edits.retain_mut(|edit| match edit {
                    Edit::SetMember { namespace, member } => {
                        !revocation.removes(namespace.as_ref().map(|key| &key.name), member.kind, &member.name)
                    }
                    Edit::AddNamespace(added) => {
                        revocation.subtract_from(Some(&added.name), &mut added.members);
                        true
                    }
                    Edit::SetField { .. }
                    | Edit::RemoveMember { .. }
                    | Edit::MoveNamespace { .. }
                    | Edit::RemoveNamespace(_) => true,
                });
            }
            Self::RollOut | Self::Revoke { .. } | Self::Repair { .. } | Self::Delete | Self::Release => {}
        }
    }

    /// Whether this new request takes the place of one that awaits approval.
    pub fn supersedes(&self, waiting: &Self) -> bool {
        match self {
            Self::Create(_) | Self::Replace(_) | Self::RollBack { .. } => true,
            Self::Edit(edits) | Self::Accept(edits) => {
                edits.iter().any(|edit| waiting.edits().iter().any(|other| edit.overlaps(other)))
            }
            Self::RollOut | Self::Repair { only: None } => self.kind() == waiting.kind(),
            Self::Delete | Self::Release => waiting.kind().ends_tenant(),
            Self::Revoke { .. } | Self::Repair { only: Some(_) } => false,
        }
    }
}
