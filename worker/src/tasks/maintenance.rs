use std::time::Duration;

use store::in_time;

use crate::runtime::TaskResult;
use crate::worker::Worker;

pub async fn run(worker: &Worker) -> TaskResult {
    in_time(worker.app.expire_approvals()).await?;
    in_time(worker.app.report_shortages()).await?;
    if let Some(tofu) = &worker.tofu {
        in_time(worker.store.report_opentofu(tofu.program.fault().await.as_deref())).await?;
    }
    Ok(Some(Duration::from_secs(2)))
}

pub async fn prune(worker: &Worker) -> TaskResult {
    in_time(worker.store.prune()).await?;
    Ok(Some(Duration::from_secs(30)))
}
