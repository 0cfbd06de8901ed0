use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// There is at most one task for each kind and key, however often it is asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub kind: TaskKind,
    pub key: String,
}

/// The names are stored.
#[derive(Clone, Copy, Debug, Display, IntoStaticStr, PartialEq, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TaskKind {
    // The key of these is a tenant's name.
    /// Runs the operation whose turn it is.
    Operations,
    DriftCheck,
    /// Finds out which writes of an ended operation landed.
    WriteRecovery,
    /// Finds what enforcing would refuse in the namespaces that are only observed.
    EnforcementPreview,
    /// Adds what `tofu` plans to a plan that an approver waits for.
    PlanCompletion,
    AddonCheck,
    /// The key is a cluster's name. It runs for as long as its worker does.
    Observer,
    /// The key is a subscription's id.
    Webhook,
    /// The key is `integration/id`.
    TicketSync,
    /// The key is an integration's name.
    TicketPoll,
    // These have an empty key.
    /// Expires approvals, reports pools that are short, and checks that `tofu` can run.
    Maintenance,
    Pruning,
    /// Moves the webhooks' secrets to the first key.
    Rekeying,
}

/// Operations have a queue of their own, so that nothing else takes their places.
#[derive(Clone, Copy, Debug, IntoStaticStr, PartialEq, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Queue {
    Operations,
    Background,
}

impl TaskKind {
    pub fn of(self, key: impl ToString) -> Task {
        Task { kind: self, key: key.to_string() }
    }

    pub fn queue(self) -> Queue {
        if self == Self::Operations { Queue::Operations } else { Queue::Background }
    }

    /// How long a lease lasts after each renewal. It outlasts any one call that the task makes to change something.
    pub const fn lease_duration(self) -> Duration {
        Duration::from_secs(match self {
            Self::Observer => 6,
            Self::TicketSync => 20,
            _ => 12,
        })
    }
}
