//! The work that no request starts.

use std::sync::Arc;
use std::time::Duration;

use store::{Review, in_time};
use tokio::time::sleep;

use crate::calls::Calls;
use crate::{Worker, rehearsal};

const PAUSE: Duration = Duration::from_millis(500);

/// Enqueues what has no job, expires what nobody approved, and prunes what is finished.
pub async fn keep_house(worker: Arc<Worker>) {
    let Worker { intake, .. } = &*worker;
    for round in 0_u64.. {
        let chores = async {
            intake.store.sweep().await?;
            if round % 4 == 0 {
                intake.store.notice_restore().await?;
                intake.expire().await?;
                intake.report_shortages().await?;
            }
            if round % 60 == 0 {
                intake.store.prune().await?;
            }
            Ok::<_, intake::Error>(())
        };
        if let Err(error) = in_time(chores).await {
            tracing::warn!(%error, "the sweep failed");
        }
        sleep(PAUSE).await;
    }
}

/// Looks over the tenants whose objects have changed.
pub async fn review(worker: Arc<Worker>) {
    loop {
        let due = in_time(worker.intake.store.take_reviews()).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "the reviews can't be read");
            Vec::new()
        });
        if due.is_empty() {
            sleep(PAUSE).await;
        }
        for review in due {
            if let Err(error) = in_time(review_one(&worker, &review)).await {
                tracing::warn!(tenant = %review.tenant, %error, "a review failed, and will be tried again");
            }
        }
    }
}

async fn review_one(worker: &Arc<Worker>, review: &Review) -> intake::Result<()> {
    let reviewed = worker.intake.review(&review.tenant).await?;
    if let Some((tenant, target)) = reviewed.observed {
        // This one needs the cluster, and a slow cluster mustn't hold up the other tenants' drift.
        let worker = worker.clone();
        tokio::spawn(async move { rehearsal::refresh(&Calls::new(&worker, None), tenant, &target).await });
    }
    Ok(worker.intake.store.close_review(review, reviewed.again).await?)
}
