use domain::{ClusterInputs, Kind, ObjectKey, Port, Rule, labels};
use serde_json::{Value, json};
use uuid::Uuid;

use super::Renderer;
use crate::resolve::namespace::Settled;

const DENY_ALL: &str = "tenantry-deny-all";
/// The namespace itself, DNS, and the rules that the cluster's configuration names.
const PLATFORM: &str = "tenantry-platform";
/// The rules that the request spells out.
pub const REQUESTED: &str = "tenantry-requested";

impl Renderer<'_> {
    pub(super) fn network_policies(&self, namespace: &Settled) -> Vec<(ObjectKey, Value)> {
        let cluster = self.cluster(namespace);
        let network = namespace.spec.network.clone().unwrap_or_default();
        let policy = |name, ingress: Vec<Value>, egress: Vec<Value>| {
            let listed = |rules: Vec<Value>| Some(rules).filter(|rules| !rules.is_empty());
            let spec = json!({
                "podSelector": {},
                "policyTypes": ["Ingress", "Egress"],
                "ingress": listed(ingress),
                "egress": listed(egress),
            });
            self.object(namespace.place.key_of(Kind::NetworkPolicy, name), json!({"spec": spec}))
        };
        let all =
            |end: &str, rules: &[Rule]| rules.iter().map(|rule| self.rule(end, rule, cluster)).collect::<Vec<_>>();

        let ports = cluster
            .dns
            .ports
            .iter()
            .flat_map(|port| ["UDP", "TCP"].map(|over| json!({"port": port, "protocol": over})));
        let servers = cluster.dns.to.iter().map(|rule| self.peer(rule, cluster));
        let dns = json!({"to": servers.collect::<Value>(), "ports": ports.collect::<Value>()});
        let mut ingress = vec![json!({"from": [{"podSelector": {}}]})];
        let mut egress = vec![json!({"to": [{"podSelector": {}}]}), dns];
        for (name, named) in &cluster.rules {
            if named.always || network.allow.as_ref().is_some_and(|allowed| allowed.contains(name)) {
                ingress.extend(all("from", &named.ingress));
                egress.extend(all("to", &named.egress));
            }
        }

        let mut policies = vec![policy(DENY_ALL, Vec::new(), Vec::new()), policy(PLATFORM, ingress, egress)];
        if network.rules().next().is_some() {
            let (ingress, egress) = (network.ingress.unwrap_or_default(), network.egress.unwrap_or_default());
            policies.push(policy(REQUESTED, all("from", &ingress), all("to", &egress)));
        }
        policies
    }

    fn rule(&self, end: &str, rule: &Rule, cluster: &ClusterInputs) -> Value {
        let mut rendered = json!({end: [self.peer(rule, cluster)]});
        if let Some(ports) = rule.ports.as_ref().filter(|ports| !ports.is_empty()) {
            let spelled =
                |port: &Port| json!(Port { protocol: Some(port.protocol.unwrap_or_default()), ..port.clone() });
            rendered["ports"] = ports.iter().map(spelled).collect();
        }
        rendered
    }

    /// The namespace's and the pods' selectors stand in one peer, where both must match.
    fn peer(&self, rule: &Rule, cluster: &ClusterInputs) -> Value {
        if let Some(cidr) = rule.cidr {
            return json!({"ipBlock": {"cidr": cidr}});
        }
        let tenant: Option<Uuid> = match (&rule.tenant, &rule.namespace) {
            (Some(name), _) => Some(self.inputs.tenants.get(name).copied().unwrap_or(self.owner.tenant)),
            (None, name) => name.as_ref().and_then(|name| *cluster.owners.get(name)?),
        };
        let pods = rule.pods.as_ref().filter(|pods| !pods.is_empty()).map(|pods| json!({"matchLabels": pods}));
        let namespaces = json!({labels::NAMESPACE_NAME: rule.namespace, labels::TENANT_ID: tenant});
        let mut peer = json!({});
        json_patch::merge(&mut peer, &json!({"namespaceSelector": {"matchLabels": namespaces}, "podSelector": pods}));
        peer
    }
}
