//! The commands that change nothing.

use anyhow::{Context, Result, bail};
use domain::{ClusterName, Page, Phase, State, Tenant, TenantName, TenantSpec};
use reqwest::Method;
use serde::Serialize;
use serde_json::Value;
use strum::VariantNames;
use uuid::Uuid;

use super::client::send;
use super::context::Terminal;
use super::output::{Format, say, yaml_stream};
use super::views;

/// Which tenants.
#[derive(clap::Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    /// Tenants with a namespace in this cluster
    #[arg(long)]
    pub cluster: Option<String>,
    /// Tenants with a namespace in this pool
    #[arg(long)]
    pool: Option<String>,
    /// Tenants of this cost centre
    #[arg(long)]
    cost_center: Option<String>,
    /// Tenants in this phase
    #[arg(long, value_parser = Phase::VARIANTS.to_vec())]
    phase: Option<String>,
    /// Tenants with this user or group as a member
    #[arg(long)]
    member: Option<String>,
    /// Tenants with these labels, as key or key=value
    #[arg(short, long)]
    label: Option<String>,
}

impl Selection {
    /// Returns the named tenants that match the selection, or all that match if none is named.
    pub async fn among(&self, terminal: &Terminal, named: &[TenantName]) -> Result<Vec<Tenant>> {
        let mut tenants = terminal.client.list::<Tenant>(&["tenants"], self).await?.items;
        if let Some(missing) = named.iter().find(|name| !tenants.iter().any(|tenant| tenant.name == **name)) {
            bail!("there is no tenant {missing}");
        }
        tenants.retain(|tenant| named.is_empty() || named.contains(&tenant.name));
        Ok(tenants)
    }
}

#[derive(clap::Args)]
pub struct Get {
    /// tenants, operations, events, revisions, resources, clusters, blueprints, storage-profiles, addons, or a tenant's name
    #[arg(default_value = "tenants")]
    what: String,
    /// The tenant; for `operation`, the id
    name: Option<String>,
    /// Operations in this state
    #[arg(long, value_parser = State::VARIANTS.to_vec())]
    state: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

impl Get {
    pub async fn run(&self, terminal: &Terminal) -> Result<()> {
        let (client, name) = (&terminal.client, self.name.as_deref());
        let tenant = || name.with_context(|| format!("name the tenant: tenantry get {} TENANT", self.what));
        match (self.what.as_str(), name) {
            ("tenants" | "tenant", None) => {
                terminal.show(&client.list(&["tenants"], &self.selection).await?, views::tenants)
            }
            ("operations" | "operation", Some(id)) if id.parse::<Uuid>().is_ok() => {
                terminal.show(&client.get(&["operations", id]).await?, views::operation)
            }
            ("operations" | "operation", _) => {
                let filter = [("tenant", name), ("state", self.state.as_deref())];
                terminal.show(&client.list(&["operations"], &filter).await?, views::operations)
            }
            ("pools", None) => terminal.pools(None).await,
            ("drift", None) => terminal.show(&client.list(&["drift"], &()).await?, views::drift),
            ("events", _) => terminal.show(&client.list(&["events"], &[("tenant", name)]).await?, views::events),
            ("revisions", _) => {
                terminal.show(&client.list(&["tenants", tenant()?, "revisions"], &()).await?, views::revisions)
            }
            ("resources", _) => documents::<Value>(terminal, &client.get(&["tenants", tenant()?, "resources"]).await?),
            (list @ ("clusters" | "blueprints" | "storage-profiles" | "addons"), None) => {
                documents::<Value>(terminal, &client.list(&[list], &()).await?)
            }
            ("tenants" | "tenant", Some(name)) | (name, None) => {
                let tenant: Tenant = client.get(&["tenants", name]).await?;
                terminal.show(&tenant, |tenant| views::tenants(&vec![tenant.clone()].into()))
            }
            (other, Some(_)) => bail!("there are no `{other}` to get; see tenantry get --help"),
        }
    }
}

/// Prints a list as a stream of YAML documents, unless `-o` asks for a format.
fn documents<T: Serialize>(terminal: &Terminal, list: &Page<T>) -> Result<()> {
    let text = yaml_stream(&list.items)?;
    terminal.show(list, |_| text)
}

#[derive(clap::Args)]
pub struct Describe {
    /// A tenant's name or an operation's id, with or without `tenant` or `operation` before it
    #[arg(required = true, num_args = 1..=2, value_name = "NAME")]
    words: Vec<String>,
}

impl Describe {
    pub async fn run(&self, terminal: &Terminal) -> Result<()> {
        let (client, name) = (&terminal.client, self.words.last().map_or("", String::as_str));
        if name.parse::<Uuid>().is_ok() {
            return terminal.show(&client.get(&["operations", name]).await?, views::operation);
        }
        let tenant = client.get(&["tenants", name]).await?;
        let drift = client.get(&["tenants", name, "drift"]).await?;
        let recent =
            send(client.request(Method::GET, &["operations"]).query(&[("tenant", name), ("limit", "5")])).await?;
        terminal.show(&tenant, |tenant| views::tenant(tenant, &drift, &recent))
    }
}

#[derive(clap::Args)]
pub struct Logs {
    /// The operation
    id: Uuid,
}

impl Logs {
    pub async fn run(&self, terminal: &Terminal) -> Result<()> {
        terminal.show(&terminal.client.get(&["operations", &self.id.to_string(), "runs"]).await?, views::runs)
    }
}

#[derive(clap::Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Import {
    /// Which namespaces, as a label selector [default: all that are neither reserved nor a tenant's]
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// The label whose value names the tenant [default: a tenant for each namespace]
    #[arg(long, value_name = "LABEL")]
    group_by: Option<String>,
    /// For tenants whose namespaces have no cost-center label [default: unassigned]
    #[arg(long)]
    cost_center: Option<String>,
    /// For namespaces with no pods [default: the untainted pool with the most room]
    #[arg(long)]
    pool: Option<String>,
    /// The cluster [default: the default cluster]
    #[arg(long)]
    #[serde(skip)]
    cluster: Option<ClusterName>,
}

impl Import {
    /// Prints what `apply` reads, in either format.
    pub async fn run(&self, terminal: &Terminal) -> Result<()> {
        let client = &terminal.client;
        let cluster = client.cluster_or_default(self.cluster.as_ref()).await?;
        let drafts: Page<TenantSpec> =
            send(client.request(Method::GET, &["clusters", &cluster, "drafts"]).query(self)).await?;
        let namespaces: usize = drafts.items.iter().map(|draft| draft.namespaces.len()).sum();
        match terminal.output {
            Some(Format::Json) => terminal.emit(&drafts.items)?,
            _ => say!("{}", yaml_stream(&drafts.items)?),
        }
        eprintln!(
            "Drafted {} from {}. Nothing has changed; review them, then apply them.",
            views::count(drafts.items.len(), "tenant"),
            views::count(namespaces, "namespace")
        );
        Ok(())
    }
}
