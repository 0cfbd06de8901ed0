use domain::{ClusterName, Failure, FailureCode};
use planner::Obstacle;

/// Why a run can't go on just now.
#[derive(Debug, thiserror::Error)]
pub enum ReconcileError {
    #[error("cluster {0}: {1}")]
    Cluster(ClusterName, cluster::Error),
    #[error("the cluster {0} isn't in this worker's configuration")]
    Unknown(ClusterName),
    /// The cluster has yet to do this.
    #[error("{0}")]
    Waiting(String),
    /// `tofu` went wrong, and gets another try.
    #[error("{0}")]
    Retrying(String),
    #[error("{}", .0.detail)]
    Failed(Failure),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl ReconcileError {
    /// A namespace that is terminating is waited for. Any other obstacle fails the operation.
    pub fn obstructed(obstacles: &[Obstacle]) -> Self {
        let causes = obstacles.iter().map(Obstacle::to_string).collect::<Vec<_>>().join(". ");
        if obstacles.iter().all(|obstacle| matches!(obstacle, Obstacle::Terminating(_))) {
            return Self::Waiting(causes);
        }
        Self::Failed(Failure::new(FailureCode::AlreadyExists, causes))
    }

    /// The failure that it amounts to, if trying again won't help.
    pub fn failure(&self) -> Option<Failure> {
        match self {
            Self::Cluster(cluster, cluster::Error::Refused(cause)) => {
                Some(Failure::new(FailureCode::RefusedByCluster, format!("The cluster {cluster} refused: {cause}")))
            }
            Self::Failed(failure) => Some(failure.clone()),
            _ => None,
        }
    }
}
