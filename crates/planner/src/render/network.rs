//! Renders a namespace's NetworkPolicies.

use std::collections::BTreeMap;

use domain::{ClusterInputs, Kind, ObjectKey, Port, Protocol, Rule, labels};
use k8s_openapi::api::networking::v1::{
    IPBlock, NetworkPolicy, NetworkPolicyEgressRule, NetworkPolicyIngressRule, NetworkPolicyPeer, NetworkPolicyPort,
    NetworkPolicySpec,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::Value;

use super::renderer::{Renderer, non_empty, string_map};
use crate::resolve::namespace::ResolvedNamespace;

const DENY_ALL: &str = "tenantry-deny-all";
/// The policy that allows the namespace's own traffic, DNS, and the rules that the cluster's configuration names.
const PLATFORM: &str = "tenantry-platform";
/// The policy with the rules that the request spells out.
pub const REQUESTED: &str = "tenantry-requested";

impl Renderer<'_> {
    pub(super) fn network_policies(&self, namespace: &ResolvedNamespace) -> Vec<(ObjectKey, Value)> {
        let cluster = self.cluster(namespace);
        let network = namespace.spec.network.clone().unwrap_or_default();
        let policy = |name, ingress, egress| {
            let spec = Some(NetworkPolicySpec {
                pod_selector: Some(LabelSelector::default()),
                policy_types: Some(vec!["Ingress".into(), "Egress".into()]),
                ingress: non_empty(ingress),
                egress: non_empty(egress),
            });
            self.object(namespace.place.key_of(Kind::NetworkPolicy, name), |metadata| NetworkPolicy { metadata, spec })
        };
        let peers = |rule: &Rule| Some(vec![self.peer(rule, cluster)]);
        let ingress_rule = |rule: &Rule| NetworkPolicyIngressRule { from: peers(rule), ports: ports(rule) };
        let egress_rule = |rule: &Rule| NetworkPolicyEgressRule { to: peers(rule), ports: ports(rule) };

        let own_pods = NetworkPolicyPeer { pod_selector: Some(LabelSelector::default()), ..Default::default() };
        let mut ingress = vec![NetworkPolicyIngressRule { from: Some(vec![own_pods.clone()]), ports: None }];
        let mut egress = vec![NetworkPolicyEgressRule { to: Some(vec![own_pods]), ports: None }, self.dns(cluster)];
        for (name, named) in &cluster.rules {
            if named.always || network.allow.as_ref().is_some_and(|allowed| allowed.contains(name)) {
                ingress.extend(named.ingress.iter().map(ingress_rule));
                egress.extend(named.egress.iter().map(egress_rule));
            }
        }

        let mut policies = vec![policy(DENY_ALL, Vec::new(), Vec::new()), policy(PLATFORM, ingress, egress)];
        if network.rules().next().is_some() {
            let ingress = network.ingress.iter().flatten().map(ingress_rule).collect();
            let egress = network.egress.iter().flatten().map(egress_rule).collect();
            policies.push(policy(REQUESTED, ingress, egress));
        }
        policies
    }

    fn dns(&self, cluster: &ClusterInputs) -> NetworkPolicyEgressRule {
        let over_both = |number: &u16| {
            [Protocol::Udp, Protocol::Tcp]
                .map(|over| port(&Port { port: *number, end_port: None, protocol: Some(over) }))
        };
        NetworkPolicyEgressRule {
            to: Some(cluster.dns.to.iter().map(|rule| self.peer(rule, cluster)).collect()),
            ports: Some(cluster.dns.ports.iter().flat_map(over_both).collect()),
        }
    }

    /// The namespace selector and the pod selector go in one peer, so that both must match.
    fn peer(&self, rule: &Rule, cluster: &ClusterInputs) -> NetworkPolicyPeer {
        if let Some(cidr) = rule.cidr {
            let ip_block = Some(IPBlock { cidr: cidr.0.to_string(), except: None });
            return NetworkPolicyPeer { ip_block, ..Default::default() };
        }
        let tenant = match (&rule.tenant, &rule.namespace) {
            (Some(name), _) => Some(self.inputs.tenants.get(name).copied().unwrap_or(self.owner.tenant)),
            (None, name) => name.as_ref().and_then(|name| *cluster.owners.get(name)?),
        };
        let mut namespaces = BTreeMap::new();
        if let Some(name) = &rule.namespace {
            namespaces.insert(labels::NAMESPACE_NAME.into(), name.to_string());
        }
        if let Some(id) = tenant {
            namespaces.insert(labels::TENANT_ID.into(), id.to_string());
        }
        let pods = rule.pods.as_ref().filter(|pods| !pods.is_empty()).map(string_map);
        NetworkPolicyPeer {
            ip_block: None,
            namespace_selector: Some(selector(namespaces)),
            pod_selector: pods.map(selector),
        }
    }
}

fn selector(labels: BTreeMap<String, String>) -> LabelSelector {
    LabelSelector { match_labels: Some(labels), match_expressions: None }
}

fn ports(rule: &Rule) -> Option<Vec<NetworkPolicyPort>> {
    non_empty(rule.ports.iter().flatten().map(port).collect())
}

fn port(port: &Port) -> NetworkPolicyPort {
    NetworkPolicyPort {
        port: Some(IntOrString::Int(port.port.into())),
        end_port: port.end_port.map(Into::into),
        protocol: Some(port.protocol.unwrap_or_default().to_string()),
    }
}
