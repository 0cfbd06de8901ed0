//! The order in which tenants are sent: the file's, except that each follows those that its network rules wait for.

use std::collections::BTreeMap;

use domain::{Tenant, TenantName, items};
use serde_json::{Value, json};

use super::entry::Entry;

/// A network rule that names a tenant or a namespace which another entry has yet to make.
pub struct Link {
    /// The list that holds it, as a JSON Pointer.
    list: String,
    index: usize,
    pub peer: usize,
}

/// One request.
pub struct Step {
    pub entry: usize,
    /// The entries that it can't name yet, because they name it in turn. A later step then sends all of it.
    pub without: Vec<usize>,
}

/// Returns each entry's links.
pub fn links(entries: &[Entry], live: &BTreeMap<TenantName, Tenant>) -> Vec<Vec<Link>> {
    let existing = |entry: &Entry| live.get(&entry.name()?);
    let mut creators = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let had = existing(entry);
        creators
            .extend(entry.document["name"].as_str().filter(|_| had.is_none()).map(|name| (("tenant", name), index)));
        let is_new = |name: &&str| had.is_none_or(|had| had.namespaces.iter().all(|old| *old.namespace != **name));
        let names = items(&entry.document["namespaces"]).iter().filter_map(|namespace| namespace["name"].as_str());
        creators.extend(names.filter(is_new).map(|name| (("namespace", name), index)));
    }
    let of_entry = |(own, entry): (usize, &Entry)| {
        let had = existing(entry).map(|tenant| json!(tenant.spec)).unwrap_or_default();
        let link = |(list, index, rule): (String, usize, &Value)| {
            let peer = ["tenant", "namespace"].into_iter().find_map(|end| {
                // A name that the tenant's rules have already keeps its meaning.
                creators.get(&(end, rule[end].as_str()?)).filter(|_| rules(&had).all(|(.., old)| old[end] != rule[end]))
            });
            Some(Link { list, index, peer: *peer.filter(|peer| **peer != own)? })
        };
        rules(&entry.document).filter_map(link).collect()
    };
    entries.iter().enumerate().map(of_entry).collect()
}

fn rules(document: &Value) -> impl Iterator<Item = (String, usize, &Value)> {
    let namespaces = 0..items(&document["namespaces"]).len();
    let lists = namespaces.flat_map(|at| ["ingress", "egress"].map(|way| format!("/namespaces/{at}/network/{way}")));
    lists.flat_map(|list| {
        let rules = document.pointer(&list).map_or(&[][..], items);
        rules.iter().enumerate().map(move |(index, rule)| (list.clone(), index, rule))
    })
}

/// Orders the requests by a depth-first search, with a stack of its own, since a chain may be as long as the file.
pub fn steps(links: &[Vec<Link>]) -> Vec<Step> {
    let (mut steps, mut again) = (Vec::new(), Vec::new());
    let (mut seen, mut sent) = (vec![false; links.len()], vec![false; links.len()]);
    for start in 0..links.len() {
        let mut open = Vec::from_iter((!seen[start]).then(|| (start, links[start].iter())));
        while let Some((entry, rest)) = open.last_mut() {
            let entry = *entry;
            seen[entry] = true;
            if let Some(Link { peer, .. }) = rest.find(|link| !seen[link.peer]) {
                open.push((*peer, links[*peer].iter()));
                continue;
            }
            let without: Vec<_> = links[entry].iter().map(|link| link.peer).filter(|peer| !sent[*peer]).collect();
            again.extend((!without.is_empty()).then_some(Step { entry, without: Vec::new() }));
            steps.push(Step { entry, without });
            sent[entry] = true;
            open.pop();
        }
    }
    steps.extend(again);
    steps
}

impl Step {
    pub fn document(&self, entry: &Entry, links: &[Link]) -> Value {
        let mut document = entry.document.clone();
        for Link { list, index, .. } in links.iter().rev().filter(|link| self.without.contains(&link.peer)) {
            document.pointer_mut(list).and_then(Value::as_array_mut).map(|rules| rules.remove(*index));
        }
        document
    }
}

/// Returns the document for a dry run, with the tenant's own name in place of tenants that don't exist yet.
pub fn with_placeholders(entry: &Entry, links: &[Link]) -> Value {
    let mut document = entry.document.clone();
    for Link { list, index, .. } in links {
        if let Some(tenant) = document.pointer_mut(&format!("{list}/{index}/tenant")).filter(|name| name.is_string()) {
            *tenant = entry.document["name"].clone();
        }
    }
    document
}
