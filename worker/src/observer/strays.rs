//! Namespaces that Tenantry made and has no record of, as after an older backup was restored.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use domain::{ChargeKey, ClusterName, EventType, Kind, ObjectKey, TENANTRY};
use serde_json::json;
use store::Tx;
use tokio::time::Instant;
use uuid::Uuid;

const PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Strays {
    looked: Option<Instant>,
    /// The namespaces that have changed since then.
    changed: BTreeSet<String>,
}

impl Strays {
    pub fn note(&mut self, changed: &[ObjectKey]) {
        self.changed.extend(changed.iter().filter(|key| key.kind == Kind::Namespace).map(|key| key.name.clone()));
    }

    /// Reports the new ones, and returns each charge that has become a stray's or ceased to be. The first call
    /// looks at once, at all namespaces, and needs a complete mirror.
    pub async fn news(
        &mut self,
        tx: &mut Tx,
        installation: Uuid,
        cluster: &ClusterName,
    ) -> Result<Vec<(ChargeKey, bool)>, store::Error> {
        if self.looked.is_some_and(|then| then.elapsed() < PAUSE) {
            return Ok(Vec::new());
        }
        let changed = Vec::from_iter(std::mem::take(&mut self.changed));
        let suspects = self.looked.replace(Instant::now()).map(|_| &changed[..]);
        let changes = tx.stray_changes(installation, cluster, suspects).await?;
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (tenant, key) in changes.iter().filter_map(|change| Some((change.tenant.as_ref()?, &change.key))) {
            found.entry(tenant).or_default().push(&*key.namespace);
        }
        for (tenant, namespaces) in found {
            tracing::warn!(%cluster, tenant, ?namespaces, "the database has no record of these; adopt them again");
            let data = json!({"cluster": cluster, "tenant": tenant, "namespaces": namespaces});
            tx.event(EventType::TenantStray, TENANTRY, None, data);
        }
        Ok(changes.into_iter().map(|change| (change.key, change.tenant.is_some())).collect())
    }
}
