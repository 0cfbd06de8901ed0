use std::error::Error;
use std::time::Duration;

use store::tasks::TaskKind;

/// When to run the task again, if at all. After an error it runs again with [`backoff`].
pub type TaskResult = Result<Option<Duration>, Box<dyn Error + Send + Sync>>;

/// The pause after this many failures in a row. It begins at a second, and doubles up to a limit.
pub fn backoff(kind: TaskKind, failures: u32) -> Duration {
    let limit = match kind {
        TaskKind::Observer => 1,
        TaskKind::Operations
        | TaskKind::DriftCheck
        | TaskKind::WriteRecovery
        | TaskKind::PlanCompletion
        | TaskKind::Webhook
        | TaskKind::Maintenance => 20,
        TaskKind::EnforcementPreview
        | TaskKind::AddonCheck
        | TaskKind::TicketSync
        | TaskKind::TicketPoll
        | TaskKind::Pruning
        | TaskKind::Rekeying => 300,
    };
    Duration::from_secs(2_u64.saturating_pow(failures.saturating_sub(1)).min(limit))
}
