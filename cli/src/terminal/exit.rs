//! The exit status of a command.

use std::process::ExitCode;

/// How a command ended. When a command has several results, the greatest is its exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExitStatus {
    #[default]
    Done,
    FoundChanges,
    AwaitsApproval,
    Failed,
}

impl From<ExitStatus> for ExitCode {
    fn from(exit_status: ExitStatus) -> Self {
        Self::from(match exit_status {
            ExitStatus::Done => 0,
            ExitStatus::Failed => 1,
            ExitStatus::FoundChanges => 2,
            ExitStatus::AwaitsApproval => 3,
        })
    }
}
