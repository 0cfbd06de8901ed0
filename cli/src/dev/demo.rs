use std::path::Path;

use anyhow::Result;
use console::style;
use domain::document;

use super::files::quote_path;
use crate::terminal::{Terminal, say};

const PAYMENT: &str = include_str!("../../../examples/payment.yaml");

/// Asks for three tenants of 20 CPU and 40Gi, through the API, from a pool that holds 39 CPU and 78Gi.
pub async fn run(url: &str, token: &str) -> Result<()> {
    let terminal = Terminal::to(url, token)?;
    for name in ["payment", "checkout", "ledger"] {
        say!("\n{}", style(format!("Onboarding {name}: 20 CPU and 40Gi from the pool general")).bold());
        terminal.onboard(name, &document::one_yaml(PAYMENT.replace("payment", name).as_bytes())?).await;
    }
    say!("\n{}", style("The pools").bold());
    terminal.pools(None).await
}

pub fn next_steps(dir: &Path, url: &str) -> String {
    format!(
        "\nIn another terminal, try:\n\n  source {}\n  tenantry apply -f {}\n  tenantry describe search\n  tenantry pools\n  \
         kubectl -n search-dev get resourcequota,limitrange,networkpolicy,rolebinding\n\n\
         The API's reference is at {url}/docs. Ctrl-C stops the sandbox.",
        quote_path(dir, "env"),
        quote_path(dir, "search.yaml")
    )
}

pub fn by_hand(dir: &Path) -> String {
    let (env, config) = (quote_path(dir, "env"), quote_path(dir, "tenantry.yaml"));
    format!(
        "\nIn other terminals:\n\n  source {env}\n  tenantry api --config {config}\n  tenantry worker --config {config}"
    )
}
