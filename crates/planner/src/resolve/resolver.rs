//! Resolves a spec into a target, or into all of its validation errors.

use std::collections::{BTreeMap, BTreeSet};

use domain::config::{Blueprint, Config};
use domain::schema::Draft;
use domain::{
    AddonName, ClusterNamespace, Faults, Fences, Grant, Inputs, Member, Metadata, NamespaceSpec, Network, Owner,
    Placeholders, ProfileName, Recipe, Target, TenantSpec, ValuesSchema, labels, pointer, quoted,
};
use serde_json::json;

use crate::render::Renderer;
use crate::resolve::addons;
use crate::resolve::inputs::{Lookup, Platform};
use crate::resolve::namespace::ResolvedNamespace;
use crate::resolve::sizing::{self};

/// The tenant's state before this request.
#[derive(Default)]
pub struct Past<'a> {
    pub target: Option<&'a Target>,
    /// Whether to look everything up again, in place of reusing `target`'s inputs.
    pub refresh: bool,
    /// The namespaces that it has in the clusters.
    pub owned: BTreeSet<ClusterNamespace>,
}

pub fn resolve(draft: Draft<TenantSpec>, owner: Owner, past: &Past, platform: &Platform) -> Result<Target, Faults> {
    let Draft { value: spec, faults } = draft;
    let previous = match past.target {
        Some(target) if !past.refresh => &target.inputs,
        // Even a rollout doesn't move a tenant to another cluster, or point its rules at a new tenant that reuses a
        // name.
        other => &Inputs {
            default_cluster: other.and_then(|target| target.inputs.default_cluster.clone()),
            tenants: other.map(|target| target.inputs.tenants.clone()).unwrap_or_default(),
            ..Inputs::default()
        },
    };
    let mut resolver = Resolver { spec: &spec, owner, past, lookup: Lookup::new(platform, previous), faults };
    let namespaces = resolver.tenant();
    let Resolver { faults, lookup: Lookup { inputs, .. }, .. } = resolver;
    faults.into_result()?;

    let renderer = Renderer { owner, spec: &spec, inputs: &inputs };
    let ((objects, withheld), addons) = (renderer.render(&namespaces), renderer.addons(&namespaces));
    let grant = |resolved: ResolvedNamespace| Grant {
        amounts: resolved.sizing.grant(),
        place: resolved.place,
        pool: resolved.pool,
    };
    Ok(Target { grants: namespaces.into_iter().map(grant).collect(), spec, inputs, objects, withheld, addons })
}

struct Resolver<'a> {
    spec: &'a TenantSpec,
    owner: Owner,
    past: &'a Past<'a>,
    lookup: Lookup<'a>,
    faults: Faults,
}

impl Resolver<'_> {
    fn config(&self) -> &Config {
        self.lookup.platform.config
    }

    fn tenant(&mut self) -> Vec<ResolvedNamespace> {
        let spec = self.spec;
        self.labels();
        self.members(&spec.members, "/members");
        if spec.all_members().map(Member::identity).collect::<BTreeSet<_>>().len() > TenantSpec::MOST_MEMBERS {
            self.faults.add("/members", "with those of the namespaces, are past the limit of 500");
        }
        let blueprint = match &spec.blueprint {
            Some(name) => self.faults.note("/blueprint", self.lookup.blueprint(name)),
            None => Some(Blueprint::default()),
        };
        let profiles = spec.storage.as_ref().or(blueprint.as_ref().and_then(|blueprint| blueprint.storage.as_ref()));
        let mut classes = BTreeMap::new();
        for (index, name) in profiles.into_iter().flatten().enumerate() {
            let at = format!("/storage/{index}");
            let class =
                self.faults.note(&at, self.lookup.profile(name)).map(|found| found.class_name(&spec.name, name));
            if classes.insert(name.clone(), class.unwrap_or_default()).is_some() {
                self.faults.add(at, format!("`{name}` is listed twice"));
            }
        }
        if spec.namespaces.is_empty() {
            self.faults.add("/namespaces", "needs at least one namespace; to have none, delete the tenant");
        }
        let indexes = 0..spec.namespaces.len();
        let resolved: Vec<_> =
            indexes.filter_map(|index| self.namespace(index, blueprint.as_ref(), &classes)).collect();
        if let Some(name) = addons::shared_object(&resolved).filter(|_| self.faults.is_empty()) {
            self.faults.add("/namespaces", format!("two add-ons would both make the object {name}; rename one"));
        }
        resolved
    }

    fn labels(&mut self) {
        let kept = |key| {
            self.past.target.and_then(|target| target.spec.labels.as_ref()).is_some_and(|old| old.contains_key(key))
        };
        let keys: Vec<_> = self.spec.labels.iter().flat_map(BTreeMap::keys).collect();
        if keys.len() > TenantSpec::MOST_LABELS {
            self.faults.add("/labels", format!("has {} entries; the limit is {}", keys.len(), TenantSpec::MOST_LABELS));
        }
        let reserved: Vec<_> =
            keys.into_iter().filter(|key| self.config().reserves_label(key) && !kept(*key)).collect();
        for key in reserved {
            self.faults.add(pointer("/labels", key), "is a key that Kubernetes or the platform acts on; use another");
        }
    }

    fn members(&mut self, members: &[Member], at: &str) {
        let mut seen = BTreeSet::new();
        for (index, member) in members.iter().enumerate() {
            let at = format!("{at}/{index}");
            if !self.faults.touch(&at) && !seen.insert(member.identity()) {
                self.faults
                    .add(format!("{at}/name"), format!("{} is listed twice; give it one role", quoted(&member.name)));
            }
        }
    }

    /// `blueprint` is absent if the spec names one that doesn't exist; what that might have supplied isn't asked for.
    fn namespace(
        &mut self,
        index: usize,
        blueprint: Option<&Blueprint>,
        classes: &BTreeMap<ProfileName, String>,
    ) -> Option<ResolvedNamespace> {
        let (written, at) = (&self.spec.namespaces[index], format!("/namespaces/{index}"));
        self.members(&written.members, &format!("{at}/members"));
        for (field, is_empty) in
            written.ingress.iter().flat_map(|it| [("classes", it.classes.is_empty()), ("hosts", it.hosts.is_empty())])
        {
            if is_empty {
                self.faults.add(
                    format!("{at}/ingress/{field}"),
                    "needs at least one entry; for no Ingresses, leave `ingress` out",
                );
            }
        }
        let spec = over(written, blueprint.unwrap_or(&Blueprint::default()));
        let place = self.place(index, &at);
        let mut largest = None;
        if let Some(place) = &place {
            self.network(&spec, place, &at);
            for resource in spec.quota.iter().flat_map(|quota| quota.extended.iter().flat_map(BTreeMap::keys)) {
                let at = pointer(&format!("{at}/quota/extended"), resource);
                self.faults.note(&at, self.lookup.extended(&place.cluster, resource));
            }
            if let Some(pool) = &spec.pool {
                largest = self
                    .faults
                    .note(&format!("{at}/pool"), self.lookup.pool(&place.cluster, pool))
                    .map(|shape| shape.largest);
            }
        }
        blueprint?;
        if spec.pool.is_none() {
            self.faults.add(format!("{at}/pool"), "is required");
        }
        let sizing = sizing::size(written, &spec, &largest.unwrap_or_default(), classes, &at, &mut self.faults);
        let place = place?;
        let addons = self.addons(&spec, &place, &at);
        Some(ResolvedNamespace {
            pool: spec.pool.clone()?,
            fences: self.fences(&spec, &place),
            sizing,
            spec,
            place,
            addons,
        })
    }

    fn addons(&mut self, spec: &NamespaceSpec, place: &ClusterNamespace, at: &str) -> Vec<(AddonName, Recipe)> {
        let mut recipes = Vec::new();
        for (index, addon) in spec.addons.iter().enumerate() {
            let at = format!("{at}/addons/{index}");
            if !self.faults.touch(&at) && spec.addons[..index].iter().any(|other| other.name == addon.name) {
                self.faults.add(format!("{at}/name"), format!("`{}` is listed twice", addon.name));
            }
            let Some(entry) = self.faults.note(&format!("{at}/type"), self.lookup.addon(&addon.entry)) else {
                continue;
            };
            let Some(schema) = self.faults.note(&format!("{at}/type"), ValuesSchema::compile(&entry.schema)) else {
                continue;
            };
            let values = schema.read(addon.values.as_ref(), &format!("{at}/values"), &mut self.faults);
            let TenantSpec { name: tenant, cost_center, .. } = self.spec;
            let names = [&**tenant, cost_center, &place.cluster, &place.namespace, &spec.env, &addon.name];
            recipes.push((addon.name.clone(), addons::recipe(addon, &entry, &Placeholders { names, values: &values })));
        }
        recipes
    }

    fn place(&mut self, index: usize, at: &str) -> Option<ClusterNamespace> {
        let (spec, inputs) = (self.spec, &self.lookup.inputs);
        let written = &spec.namespaces[index];
        let place = inputs.place_of(spec, written);
        if spec.namespaces[..index]
            .iter()
            .any(|other| other.name == written.name && inputs.place_of(spec, other) == place)
        {
            self.faults.add(format!("{at}/name"), format!("`{}` is listed twice", written.name));
        }
        let named_at = if written.cluster.is_some() { format!("{at}/cluster") } else { "/cluster".into() };
        let place =
            self.faults.note(&named_at, place.ok_or("is required, because there is no default cluster".into()))?;
        if self.config().reserves_namespace(&place) && !self.past.owned.contains(&place) {
            self.faults.add(format!("{at}/name"), format!("`{}` is reserved; choose another name", place.namespace));
        }
        self.faults.note(&named_at, self.lookup.cluster(&place.cluster)).map(|()| place)
    }

    fn network(&mut self, spec: &NamespaceSpec, place: &ClusterNamespace, at: &str) {
        let Some(network) = &spec.network else { return };
        let at = format!("{at}/network");
        if network.rules().count() + network.allow.as_ref().map_or(0, Vec::len) > Network::MOST_RULES {
            self.faults.add(&at, format!("is past the limit of {} rules", Network::MOST_RULES));
        }
        for (index, name) in network.allow.iter().flatten().enumerate() {
            self.faults.note(&format!("{at}/allow/{index}"), self.lookup.rule(&place.cluster, name));
        }
        for (inside, rule) in network.rules() {
            let at = format!("{at}{inside}");
            rule.check(&at, &mut self.faults);
            if let Some(tenant) = rule.tenant.as_ref().filter(|name| **name != self.spec.name) {
                self.faults.note(&format!("{at}/tenant"), self.lookup.tenant(tenant));
            }
            if let Some(namespace) = rule.namespace.clone() {
                let peer = ClusterNamespace { cluster: place.cluster.clone(), namespace };
                let is_peer = |other| self.lookup.inputs.place_of(self.spec, other).as_ref() == Some(&peer);
                let own = self.spec.namespaces.iter().any(is_peer).then_some(self.owner.tenant);
                let known = self
                    .past
                    .target
                    .and_then(|target| target.inputs.clusters.get(&peer.cluster)?.owners.get(&peer.namespace));
                let owner = known.copied().unwrap_or(own.or(self.lookup.platform.owners.get(&peer).copied()));
                self.lookup.of(&peer.cluster).owners.insert(peer.namespace, owner);
            }
        }
    }

    /// An adopted namespace stays observed until `fences` says otherwise, even once `adopt` is dropped from the spec.
    /// One that is enforced stays so in the same way.
    fn fences(&mut self, spec: &NamespaceSpec, place: &ClusterNamespace) -> Fences {
        let before = self.past.target.and_then(|target| target.inputs.clusters.get(&place.cluster));
        let adopted = if self.past.owned.contains(place) {
            before.is_some_and(|inputs| inputs.adopted.contains(&place.namespace))
        } else {
            spec.adopt == Some(true)
        };
        if adopted {
            self.lookup.of(&place.cluster).adopted.insert(place.namespace.clone());
        }
        let was = self.past.target.and_then(|target| target.objects.get(&place.key())?.label(labels::FENCES));
        spec.fences.unwrap_or(if adopted && was != Some("enforce") { Fences::Observe } else { Fences::Enforce })
    }
}

/// A namespace's fields laid over a blueprint's. A list replaces the blueprint's list.
fn over(written: &NamespaceSpec, blueprint: &Blueprint) -> NamespaceSpec {
    let mut merged = json!(Blueprint { description: None, storage: None, ..blueprint.clone() });
    json_patch::merge(&mut merged, &json!(written));
    // Merging would drop the nulls inside an add-on's values.
    NamespaceSpec {
        addons: written.addons.clone(),
        ..serde_json::from_value(merged).unwrap_or_else(|_| written.clone())
    }
}
