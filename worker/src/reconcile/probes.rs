//! Tries what was delivered, with dry runs and access reviews.

use std::collections::BTreeSet;

use domain::config::Pinning;
use domain::{Check, ClusterNamespace, Kind, LIMITS_NAME, Metadata, ObjectKey, Objects, QUOTA_NAME, labels};
use futures::future::try_join_all;
use planner::verify::probes;
use serde_json::Value;
use store::in_time;
use tokio::time::{Instant, sleep};

use super::calls::Calls;
use super::error::ReconcileError;
use super::verification::{PATIENCE, pause};

type Trial = Result<&'static str, String>;

/// Admission and authorization work from caches, which see a write a moment late.
async fn patiently<F: Future<Output = Result<Trial, ReconcileError>>>(
    trial: impl Fn() -> F,
) -> Result<Trial, ReconcileError> {
    let started = Instant::now();
    loop {
        match trial().await? {
            Err(_) if started.elapsed() < PATIENCE => sleep(pause(started)).await,
            result => return Ok(result),
        }
    }
}

fn check(name: &str, trials: Vec<Trial>) -> Option<Check> {
    let count = trials.len();
    let (passed, detail) = match trials.into_iter().collect::<Result<BTreeSet<_>, _>>() {
        Ok(outcomes) => (true, format!("{count} of {count} {}", Vec::from_iter(outcomes).join(", or "))),
        Err(fault) => (false, fault),
    };
    (count > 0).then(|| Check { name: name.into(), passed, detail })
}

impl Calls<'_> {
    /// Tries a plain pod in each enforced namespace where one of `keys` bears on pods.
    pub async fn try_pods(
        &self,
        wanted: &Objects,
        keys: &BTreeSet<ObjectKey>,
    ) -> Result<Option<Check>, ReconcileError> {
        let bearing =
            keys.iter().filter(|key| matches!(key.kind, Kind::Namespace | Kind::ResourceQuota | Kind::LimitRange));
        let places: BTreeSet<_> = bearing.filter_map(ObjectKey::place).collect();
        let mut trials = Vec::new();
        for place in &places {
            if let Some(namespace) =
                wanted.get(&place.key()).filter(|body| body.label(labels::FENCES) == Some("enforce"))
            {
                let fences = [
                    place.key(),
                    place.key_of(Kind::ResourceQuota, QUOTA_NAME),
                    place.key_of(Kind::LimitRange, LIMITS_NAME),
                ];
                let wrote_all = fences.iter().all(|key| keys.contains(key));
                trials.push(patiently(move || self.try_pod(place, namespace, wrote_all)));
            }
        }
        Ok(check("pod-admitted-and-pinned", try_join_all(trials).await?))
    }

    async fn try_pod(
        &self,
        place: &ClusterNamespace,
        namespace: &Value,
        wrote_all: bool,
    ) -> Result<Trial, ReconcileError> {
        let settings = self.settings(&place.cluster)?;
        let (label, pinning) = (settings.pool_label(), settings.pinning);
        let pod = probes::pod(namespace, label, pinning == Some(Pinning::Refuse));
        let answer = match self.call(&place.cluster, |cluster| cluster.try_pod(&place.namespace, &pod)).await {
            Err(ReconcileError::Cluster(_, cluster::Error::Refused(refusal))) => Err(refusal),
            admitted => Ok(admitted?),
        };
        let trial = probes::check_pod(namespace, label, pinning.or(Some(Pinning::Mutate)), wrote_all, answer.clone());
        if trial.is_ok() || pinning.is_some() {
            return Ok(trial);
        }
        let pools =
            in_time(self.worker.store.overview()).await?.pools.into_keys().filter(|key| key.cluster == place.cluster);
        Ok(if pools.count() > 1 { trial } else { probes::check_pod(namespace, label, None, wrote_all, answer) })
    }

    /// Asks the API server whether each of these bindings gives its role's rights.
    pub async fn try_access(
        &self,
        wanted: &Objects,
        keys: &BTreeSet<ObjectKey>,
    ) -> Result<Option<Check>, ReconcileError> {
        let reviews: Vec<_> =
            keys.iter().filter_map(|key| Some((key, probes::access_review(wanted.get(key)?)?))).collect();
        let mut trials = Vec::new();
        for (key, review) in &reviews {
            trials.push(patiently(move || async move {
                let allowed = self.call(&key.cluster, |cluster| cluster.allows(review)).await?;
                Ok(allowed
                    .then_some("roles give their rights")
                    .ok_or_else(|| format!("{key} doesn't give its role's rights; run `tenantry cluster check`")))
            }));
        }
        Ok(check("members-have-their-rights", try_join_all(trials).await?))
    }
}
