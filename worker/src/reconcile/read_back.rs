//! Reading a tenant's objects from the live cluster.

use std::collections::{BTreeMap, BTreeSet};

use cluster::Collection;
use domain::{Change, ClusterNamespace, Kind, Metadata, ObjectKey, Objects, Plan, RetainedVolume};
use futures::future::try_join_all;
use planner::{ObservedState, PlanMode};
use serde_json::Value;

use super::calls::Calls;
use super::error::ReconcileError;

impl Calls<'_> {
    /// Makes `live` show these objects as they are now. Several of a kind in one namespace take one call.
    pub async fn read(&self, live: &mut Objects, keys: &BTreeSet<ObjectKey>) -> Result<(), ReconcileError> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for key in keys.iter().filter(|key| !key.kind.is_addon()) {
            groups
                .entry((key.kind, &key.cluster, key.namespace.as_deref().unwrap_or(&key.name)))
                .or_default()
                .push(key);
        }
        let found = try_join_all(groups.values().map(|group| self.read_group(group))).await?;
        live.retain(|key, _| !keys.contains(key) || key.kind.is_addon());
        live.extend(found.into_iter().flatten().filter(|(key, _)| keys.contains(key)));
        Ok(())
    }

    async fn read_group(&self, group: &[&ObjectKey]) -> Result<Vec<(ObjectKey, Value)>, ReconcileError> {
        let key = group[0];
        match key.place().filter(|_| group.len() > 1) {
            Some(place) => self.list(&place, key.kind).await,
            None => {
                let found = self.call(&key.cluster, |cluster| cluster.get(key)).await?;
                Ok(found.map(|object| (key.clone(), object)).into_iter().collect())
            }
        }
    }

    pub async fn list_in(
        &self,
        place: &ClusterNamespace,
        collection: Collection,
    ) -> Result<Vec<Value>, ReconcileError> {
        self.call(&place.cluster, |cluster| cluster.list(&collection, Some(&place.namespace))).await
    }

    pub async fn list(&self, place: &ClusterNamespace, kind: Kind) -> Result<Vec<(ObjectKey, Value)>, ReconcileError> {
        let found = self.list_in(place, Collection::Of(kind)).await?;
        Ok(found.into_iter().map(|object| (place.key_of(kind, object.name()), object)).collect())
    }

    /// Reads what planning for `mode` needs: namespaces and classes first, then the insides of those that exist.
    pub async fn refresh(&self, observed: &mut ObservedState, mode: PlanMode<'_>) -> Result<(), ReconcileError> {
        let wanted = observed.wanted(mode);
        let mut keys = observed.concerned(mode, &wanted);
        keys.extend(observed.inventory.iter().filter(|(_, entry)| entry.intent.is_some()).map(|(key, _)| key.clone()));
        let outer = keys.iter().map(|key| key.place().map_or_else(|| key.clone(), |place| place.key())).collect();
        observed.live.clear();
        self.read(&mut observed.live, &outer).await?;

        let places: Vec<_> = observed.live.keys().filter_map(ObjectKey::place).collect();
        let is_foreign = |place: &ClusterNamespace| observed.ours(&place.key()).is_none();
        keys.extend(
            wanted.keys().filter(|key| places.iter().any(|place| key.is_in(place) && is_foreign(place))).cloned(),
        );
        keys.retain(|key| places.iter().any(|place| key.is_in(place)));
        let changing_hands = places.iter().filter(|place| is_foreign(place) || !wanted.contains_key(&place.key()));
        let claims = try_join_all(changing_hands.map(|place| self.list(place, Kind::PersistentVolumeClaim))).await?;
        self.read(&mut observed.live, &keys).await?;
        observed.live.extend(claims.into_iter().flatten());
        for place in places.iter().filter(|place| !wanted.contains_key(&place.key())) {
            if matches!(mode, PlanMode::Deliver(_) | PlanMode::Delete) && !observed.live[&place.key()].is_terminating()
            {
                let pods = self.list_in(place, Collection::Pods).await?;
                observed
                    .pods
                    .insert(place.clone(), pods.iter().take(Change::MOST_PODS).map(|pod| pod.name().into()).collect());
            }
        }
        observed.recover();
        Ok(())
    }

    /// The volumes that were bound to the claims that a plan deleted, and that their reclaim policy keeps.
    pub async fn retained_volumes(&self, plan: &Plan) -> Result<Vec<RetainedVolume>, ReconcileError> {
        let deleted: Vec<_> =
            plan.changes.iter().filter(|change| change.destroys() && !change.volume_claims.is_empty()).collect();
        let mut retained = Vec::new();
        for name in deleted.iter().map(|change| &change.key.cluster).collect::<BTreeSet<_>>() {
            for volume in self.call(name, |cluster| cluster.list(&Collection::Volumes, None)).await? {
                let bound = |change: &&Change| {
                    let claim =
                        change.volume_claims.iter().find(|claim| volume["spec"]["claimRef"]["uid"] == claim.uid)?;
                    Some(format!("{}/{}", change.key.name, claim.name))
                };
                let claim = deleted
                    .iter()
                    .find_map(bound)
                    .filter(|_| volume["spec"]["persistentVolumeReclaimPolicy"] == "Retain");
                retained.extend(claim.map(|claim| RetainedVolume {
                    cluster: name.clone(),
                    name: volume.name().into(),
                    claim,
                }));
            }
        }
        Ok(retained)
    }
}
