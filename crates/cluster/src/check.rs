//! Checks whether a cluster is ready for tenants, using the worker's credentials.

use std::collections::{BTreeMap, BTreeSet};

use domain::config::{self, Config};
use domain::{ClusterName, Kind, Metadata, Rule, items};
use futures::future::try_join_all;
use serde_json::{Value, json};

use crate::bootstrap::path_of;
use crate::manifests::{self, ADMISSION, Pins};
use crate::{Cluster, Collection, Error};

/// ValidatingAdmissionPolicy is stable from this minor version.
const MIN_MINOR_VERSION: u32 = 30;
/// How the pods or containers of the network plugins that enforce policies are named.
const PLUGINS: [&str; 12] = [
    "anetd",
    "antrea-agent",
    "aws-eks-nodeagent",
    "azure-npm",
    "calico-node",
    "canal",
    "cilium",
    "kube-network-policies",
    "kube-router",
    "ovnkube-node",
    "terway",
    "weave-npc",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    Good,
    /// It can't be seen from here, and may be fine.
    Doubtful,
    Bad,
}

#[derive(Debug)]
pub struct Remark {
    pub topic: &'static str,
    pub grade: Grade,
    pub detail: String,
}

type CheckResult = Result<(Grade, String), Error>;

/// Returns `grade` with the names if there are any, and otherwise `Grade::Good`.
fn unless_any(names: Vec<String>, grade: Grade, fault: &str, fine: &str) -> CheckResult {
    Ok(if names.is_empty() { (Grade::Good, fine.into()) } else { (grade, format!("{fault}: {}", names.join(", "))) })
}

impl Cluster {
    pub async fn check(&self, config: &Config, name: &ClusterName) -> Vec<Remark> {
        let settings = &config.clusters[name];
        let remark = |topic, result: CheckResult| {
            let (grade, detail) = result.unwrap_or_else(|error| (Grade::Bad, error.to_string()));
            Remark { topic, grade, detail }
        };
        let version = self.version().await;
        if version.is_err() {
            return vec![remark("version", version)];
        }
        let pods = self.list(&Collection::Pods, None).await.unwrap_or_default();
        vec![
            remark("version", version),
            remark("pool label", self.pool_label(settings.pool_label()).await),
            remark("rights", self.rights(config, settings).await),
            remark("policies", self.policies(config, name).await),
            remark("autoscalers", self.autoscalers(settings).await),
            remark("storage", self.storage(config).await),
            remark("dns", dns(&settings.dns.to, &pods)),
            remark("network plugin", Ok(plugin(&pods))),
        ]
    }

    async fn version(&self) -> CheckResult {
        let version = self.find("/version").await?.unwrap_or_default();
        let minor = version["minor"].as_str().and_then(|minor| minor.trim_end_matches('+').parse().ok()).unwrap_or(0);
        let detail = format!("Kubernetes 1.{minor}");
        Ok(if minor >= MIN_MINOR_VERSION {
            (Grade::Good, detail)
        } else {
            (Grade::Bad, format!("{detail}; Tenantry needs 1.{MIN_MINOR_VERSION} or later"))
        })
    }

    async fn pool_label(&self, label: &str) -> CheckResult {
        let (nodes, mut pools) = (self.list(&Collection::Nodes, None).await?, BTreeMap::<_, u32>::new());
        nodes.iter().for_each(|node| *pools.entry(node.label(label)).or_default() += 1);
        let counts: Vec<_> =
            pools.iter().map(|(pool, count)| format!("{} ({count})", pool.unwrap_or("default"))).collect();
        Ok(match pools.keys().flatten().next() {
            Some(_) => (Grade::Good, format!("{label} gives {}", counts.join(", "))),
            None => (Grade::Doubtful, format!("no node has {label}, so all {} form the pool default", nodes.len())),
        })
    }

    async fn rights(&self, config: &Config, settings: &config::Cluster) -> CheckResult {
        let mut objects = manifests::worker().map_err(|problem| Error::Refused(problem.detail))?;
        objects.extend(crate::grants::objects(config, settings));
        let mut needed = Vec::new();
        for (role, rule) in objects.iter().flat_map(|role| items(&role["rules"]).iter().map(move |rule| (role, rule))) {
            for (resource, verb) in items(&rule["resources"])
                .iter()
                .flat_map(|resource| items(&rule["verbs"]).iter().map(move |verb| (resource, verb)))
            {
                needed.push(json!({
                    "group": rule["apiGroups"][0],
                    "resource": resource,
                    "verb": verb,
                    "name": rule["resourceNames"][0],
                    "namespace": role["metadata"]["namespace"],
                }));
            }
        }
        let allowed =
            try_join_all(needed.iter().map(async |right| self.allows(&json!({"resourceAttributes": right})).await))
                .await?;
        let missing = needed.iter().zip(allowed).filter(|(_, allowed)| !allowed);
        let missing =
            missing.map(|(right, _)| format!("{} {}", right["verb"], right["resource"]).replace('"', "")).collect();
        unless_any(
            missing,
            Grade::Bad,
            "run `tenantry cluster bootstrap`; the worker can't",
            "the worker has all that it needs",
        )
    }

    async fn policies(&self, config: &Config, name: &ClusterName) -> CheckResult {
        let pins = self.pins(&config.clusters[name]).await?;
        let expected = manifests::objects(config, name, pins).map_err(|problem| Error::Refused(problem.detail))?;
        let mut missing = BTreeSet::new();
        for policy in expected
            .iter()
            .filter(|object| object["apiVersion"].as_str().is_some_and(|version| version.starts_with(ADMISSION)))
        {
            let stored = self.find(&path_of(policy)).await?.unwrap_or_default();
            // The rest of a spec comes back with defaults filled in.
            let parts = ["policyName", "validationActions", "matchConditions", "variables", "validations", "mutations"];
            if parts.iter().any(|part| stored["spec"][part] != policy["spec"][part]) {
                let is_mutating = policy["kind"].as_str().is_some_and(|kind| kind.starts_with("Mutating"));
                missing.insert(format!("{}{}", policy.name(), if is_mutating { " (mutating)" } else { "" }));
            }
        }
        for path in self.mutation_paths().await?.iter().filter(|_| !matches!(pins, Pins::Mutated(_))) {
            missing
                .extend(self.find(path).await?.map(|left| format!("{} (mutating, and no longer wanted)", left.name())));
        }
        let fine = match pins {
            Pins::Mutated(_) => "installed; pods are pinned to their pool",
            Pins::Refused => "installed; a pod that doesn't select its pool is refused",
            Pins::Warned => "installed; a pod that doesn't select its pool only gets a warning",
            Pins::Unneeded => "installed; there is one pool, so pods aren't pinned",
        };
        unless_any(
            missing.into_iter().collect(),
            Grade::Bad,
            "run `tenantry cluster bootstrap`; these are missing or out of date",
            fine,
        )
    }

    async fn autoscalers(&self, settings: &config::Cluster) -> CheckResult {
        let is_elsewhere = settings.cluster_api.as_ref().is_some_and(|found| found.kubeconfig.is_some());
        let (mut unreadable, mut fine) = (Vec::new(), "none is configured in this cluster");
        for collection in Collection::autoscalers(settings)
            .filter(|it| !(is_elsewhere && matches!(it, Collection::MachineDeployments { .. })))
        {
            unreadable
                .extend(self.list(&collection, None).await.err().map(|error| format!("{collection:?} ({error})")));
            fine = "their objects can be read";
        }
        unless_any(unreadable, Grade::Bad, "these can't be read", fine)
    }

    async fn storage(&self, config: &Config) -> CheckResult {
        let (drivers, classes) =
            (self.list(&Collection::Drivers, None).await?, self.list(&Collection::Of(Kind::StorageClass), None).await?);
        let unseen = config.storage_profiles.iter().filter_map(|(name, profile)| {
            let (wanted, among) = profile
                .existing_class
                .as_deref()
                .map(|class| (class, &classes))
                .or(profile.provisioner.as_deref().map(|it| (it, &drivers)))?;
            (!among.iter().any(|found| found.name() == wanted)).then(|| format!("{name} ({wanted})"))
        });
        unless_any(
            unseen.collect(),
            Grade::Doubtful,
            "there is no CSI driver or shared class for",
            "each profile has its driver or class",
        )
    }
}

fn dns(servers: &[Rule], pods: &[Value]) -> CheckResult {
    let serves = |rule: &Rule, pod: &Value| {
        pod["metadata"]["namespace"].as_str() == rule.namespace.as_deref()
            && rule.pods.iter().flatten().all(|(key, value)| pod.label(key) == Some(value))
    };
    let unseen = servers.iter().filter(|rule| rule.cidr.is_none() && !pods.iter().any(|pod| serves(rule, pod)));
    unless_any(
        unseen.map(|rule| json!(rule).to_string()).collect(),
        Grade::Doubtful,
        "tenants may have no DNS, since no pod matches",
        "the rule's servers are there",
    )
}

fn plugin(pods: &[Value]) -> (Grade, String) {
    let daemons = pods.iter().filter(|pod| pod["metadata"]["ownerReferences"][0]["kind"] == "DaemonSet");
    let mut names = daemons.flat_map(|pod| {
        items(&pod["spec"]["containers"]).iter().filter_map(|it| it["name"].as_str()).chain([pod.name()])
    });
    match names.find_map(|name| PLUGINS.into_iter().find(|plugin| name.starts_with(plugin))) {
        Some(plugin) => (Grade::Good, format!("{plugin} runs here")),
        None => (
            Grade::Doubtful,
            "none that is known to enforce NetworkPolicies can be seen; without one they do nothing".into(),
        ),
    }
}
