//! A sheet can't express every field of a tenant, so its rows are merged into the existing tenant.

use std::collections::BTreeSet;

use domain::{MemberRole, Tenant, etag, items};
use serde_json::{Value, json};

use super::columns::{CLUSTER, NAMESPACE, Target};
use super::entry::Entry;
use super::faults::FileFault;
use super::positions::Position;
use super::row::{Cell, Row};

/// This equals the number of namespaces that a tenant can have.
const MAX_ROWS: usize = 100;

/// Turns an entry's rows, if it has any, into its whole request.
pub fn merge_rows(entry: &mut Entry, live: Option<&Tenant>, faults: &mut Vec<FileFault>) {
    let rows = std::mem::take(&mut entry.rows);
    let Some(first) = rows.first() else { return };
    (entry.document, entry.condition) = match live {
        Some(tenant) => {
            (json!(tenant.spec), Some(("If-Match", etag(tenant.id, tenant.revision, tenant.pending_operation))))
        }
        None => (json!({"members": [], "namespaces": []}), Some(("If-None-Match", "*".into()))),
    };
    let mut overlay = Overlay { entry, live, faults, listed: BTreeSet::new() };
    for index in 0..first.cells.len() {
        overlay.tenant_field(rows.iter().map(|row| &row.cells[index]));
    }
    overlay.members(&rows);
    // One row past the limit is enough to be refused.
    rows.iter().take(MAX_ROWS + 1).for_each(|row| overlay.namespace(row));
    overlay.warn_of_unlisted_namespaces();
}

struct Overlay<'a> {
    entry: &'a mut Entry,
    live: Option<&'a Tenant>,
    faults: &'a mut Vec<FileFault>,
    /// The indexes of the namespaces that have a row.
    listed: BTreeSet<usize>,
}

impl Overlay<'_> {
    fn fault(&mut self, position: Position, detail: impl ToString) {
        self.faults.push(FileFault::at(&self.entry.file, position, detail));
    }

    fn differs(&mut self, cell: &Cell, first: &Cell, advice: &str) {
        let (name, line) = (cell.column.name, first.position.line);
        self.fault(cell.position, format!("`{name}` differs from line {line}, and it is the whole tenant's{advice}"));
    }

    /// Sets a tenant's field from a column's cells. Empty cells are ignored.
    fn tenant_field<'a>(&mut self, mut cells: impl Iterator<Item = &'a Cell> + Clone) {
        let Some(first) = cells.clone().find(|cell| !cell.value.is_null()).or(cells.next()) else { return };
        let Target::Tenant(path) = first.column.target else { return };
        self.entry.positions.note(path, first.position);
        set(&mut self.entry.document, path, &first.value);
        for other in cells.filter(|other| !other.value.is_null() && other.value != first.value) {
            self.differs(other, first, "");
        }
    }

    /// A member column lists all the groups with its role. Users, and the other roles' groups, stay.
    fn members(&mut self, rows: &[Row]) {
        let first: Vec<_> = group_cells(&rows[0]).collect();
        let names = |cell: &Cell| items(&cell.value).iter().map(Value::to_string).collect::<BTreeSet<_>>();
        for row in rows.iter().filter(|row| group_cells(row).any(|(_, cell)| !cell.value.is_null())) {
            for ((_, cell), (_, first)) in group_cells(row).zip(&first).filter(|(a, b)| names(a.1) != names(b.1)) {
                self.differs(cell, first, "; members of only one namespace need YAML");
            }
        }
        for (role, cell) in first.iter().filter(|(_, cell)| cell.position.column > rows[0].width) {
            let is_held = |member: &Value| member["kind"] == "Group" && member["role"] == json!(role);
            if items(&self.entry.document["members"]).iter().any(is_held) {
                let name = cell.column.name;
                self.fault(
                    cell.position,
                    format!("the line ends before `{name}`; to remove those groups, give it an empty cell"),
                );
            }
        }
        let wanted = first.iter().flat_map(|(role, cell)| {
            let member = move |name| (json!({"kind": "Group", "name": name, "role": role}), cell.position);
            items(&cell.value).iter().map(member)
        });
        let wanted: Vec<_> = wanted.collect();
        let is_covered = |member: &Value| {
            member["kind"] == "Group"
                && (first.iter().any(|(role, _)| member["role"] == json!(role))
                    || wanted.iter().any(|(other, _)| other["name"] == member["name"]))
        };
        // The members who stay keep their order, or the same members would make a new revision.
        let mut members = items(&self.entry.document["members"]).to_vec();
        members.retain(|member| !is_covered(member) || wanted.iter().any(|(other, _)| other == member));
        for (member, position) in wanted.iter().take(domain::TenantSpec::MOST_MEMBERS + 1) {
            let index = members.iter().position(|other| other == member).unwrap_or_else(|| {
                members.push(member.clone());
                members.len() - 1
            });
            self.entry.positions.note(&["members", &index.to_string()], *position);
        }
        self.entry.document["members"] = members.into();
    }

    fn namespace(&mut self, row: &Row) {
        let (name, cluster, start) = (row.text(NAMESPACE), row.text(CLUSTER), Position { line: row.line, column: 1 });
        let had = self.live.map_or(&[][..], |tenant| &tenant.namespaces);
        let is_meant = |index: &usize| {
            name == Some(&had[*index].namespace) && cluster.is_none_or(|cluster| *cluster == *had[*index].cluster)
        };
        let index = match (0..had.len()).filter(is_meant).collect::<Vec<_>>()[..] {
            [] => {
                let Some(namespaces) = self.entry.document["namespaces"].as_array_mut() else { return };
                namespaces.push(json!({}));
                namespaces.len() - 1
            }
            [index] => index,
            _ => return self.fault(start, "the tenant has this namespace in several clusters; say which in `cluster`"),
        };
        if !self.listed.insert(index) {
            return self.fault(start, "this namespace is listed twice");
        }
        let at = ["namespaces", &index.to_string()];
        self.entry.positions.note(&at, start);
        let namespace = &mut self.entry.document["namespaces"][index];
        for Cell { column, position, value } in &row.cells {
            let Target::Namespace(path) = column.target else { continue };
            self.entry.positions.note(&[&at, path].concat(), *position);
            if value.is_null() || (column.name == CLUSTER && index < had.len()) {
                continue;
            }
            set(namespace, path, value);
            if namespace.get_mut("peak").and_then(|peak| peak.as_object_mut()?.remove(column.name)).is_some() {
                let (field, name) = (column.name, name.unwrap_or_default());
                self.entry.warnings.push(format!("In {name}, the sheet's {field} takes the place of `peak.{field}`."));
            }
        }
    }

    fn warn_of_unlisted_namespaces(&mut self) {
        let Some(Tenant { name, namespaces, .. }) = self.live else { return };
        for (_, kept) in namespaces.iter().enumerate().filter(|(index, _)| !self.listed.contains(index)) {
            let (kept, cluster) = (&kept.namespace, &kept.cluster);
            self.entry.warnings.push(format!(
                "The namespace {kept} has no row, and is kept. To delete it: tenantry delete {name} -n {kept} --cluster {cluster}"
            ));
        }
    }
}

fn group_cells(row: &Row) -> impl Iterator<Item = (MemberRole, &Cell)> {
    row.cells
        .iter()
        .filter_map(|cell| if let Target::Groups(role) = cell.column.target { Some((role, cell)) } else { None })
}

fn set(document: &mut Value, path: &[&str], value: &Value) {
    if !value.is_null() {
        *path.iter().fold(document, |inner, key| &mut inner[*key]) = value.clone();
    }
}
