//! `tenantry config check`, which reports each error in a configuration under its key.

use std::path::Path;

use anyhow::{Context, Result};
use cluster::Credentials;
use domain::config::{self, Config};
use domain::{Faults, pointer};

use super::file::{ConfigFile, in_file, read};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    file: ConfigFile,
    /// Don't open the files that it names, which may exist only where Tenantry runs
    #[arg(long)]
    skip_files: bool,
}

impl Check {
    pub async fn run(self) -> Result<()> {
        let file = &self.file.config;
        let mut draft = read(file, |name| std::env::var(name).ok())?;
        addresses(&draft.value, &mut draft.faults);
        if !self.skip_files {
            files(&draft.value, &mut draft.faults).await;
        }
        draft.into_result().with_context(|| in_file(file))?;
        say!("{} has no faults.", file.display());
        Ok(())
    }
}

fn addresses(config: &Config, faults: &mut Faults) {
    for (at, address) in [("/listen", Some(&config.listen)), ("/metrics/listen", config.metrics.listen.as_ref())] {
        let has_port = |address: &String| address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        if !address.is_none_or(has_port) {
            faults.add(at, "must be an address and a port, such as 0.0.0.0:8080");
        }
    }
    let states = config.opentofu.as_ref().and_then(|settings| settings.database.as_ref());
    for (at, database) in [("/database/url", Some(&config.database)), ("/opentofu/database/url", states)] {
        database.and_then(|database| url_fault(&database.url)).into_iter().for_each(|fault| faults.add(at, fault));
    }
}

/// The driver ignores a parameter that it doesn't know, which would leave the server unverified.
fn url_fault(url: &str) -> Option<&'static str> {
    const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
    const OTHERS: [&str; 7] = ["sslrootcert", "ssl-root-cert", "ssl-ca", "sslcert", "ssl-cert", "sslkey", "ssl-key"];
    let Some(url) = reqwest::Url::parse(url).ok().filter(|url| ["postgres", "postgresql"].contains(&url.scheme()))
    else {
        return Some("must be a URL such as postgres://tenantry@db.example.com/tenantry");
    };
    url.query_pairs().find_map(|(name, value)| match &*name {
        "sslmode" | "ssl-mode" => (!MODES.contains(&&*value.to_lowercase()))
            .then_some("its sslmode must be disable, allow, prefer, require, verify-ca or verify-full"),
        name => (name.to_lowercase().contains("ssl") && !OTHERS.contains(&name))
            .then_some("its parameters for TLS can be only sslmode, sslrootcert, sslcert and sslkey"),
    })
}

async fn files(config: &Config, faults: &mut Faults) {
    let mut note = |at: String, error: Option<String>| error.into_iter().for_each(|error| faults.add(&at, error));
    for (index, issuer) in config.auth.issuers.iter().enumerate() {
        note(format!("/auth/issuers/{index}/jwksFile"), failure(api::check_keys(issuer).await));
    }
    if let Some(Err(error)) = config.api.tls.as_ref().map(api::certificate) {
        let key = if matches!(error, api::TlsError::Certificate(_)) { "certificateFile" } else { "keyFile" };
        note(pointer("/api/tls", key), Some(error.to_string()));
    }
    for (index, policy) in config.policies.iter().enumerate() {
        note(format!("/policies/{index}"), failure(app::check_policy(policy)));
    }
    if !config.webhooks.key_files.is_empty() {
        note("/webhooks/keyFiles".into(), failure(integrations::webhooks::Keys::read(&config.webhooks)));
    }
    if let Some(settings) = &config.opentofu {
        note("/opentofu".into(), opentofu::OpenTofu::new(settings, &config.database).fault().await);
    }
    for (name, addon) in &config.addons {
        let config::Credentials { variables, env, files } = &addon.credentials;
        for (group, all) in [("variables", variables), ("env", env), ("files", files)] {
            let at = format!("{}/credentials/{group}", pointer("/addons", name));
            for (name, credential) in all {
                note(pointer(&at, name) + "/file", credential.file.as_deref().and_then(unreadable));
            }
        }
    }
    for (name, integration) in &config.integrations {
        let at = pointer("/integrations", name);
        note(format!("{at}/tokenFile"), unreadable(&integration.token_file));
        note(format!("{at}/webhookSecretFile"), integration.webhook_secret_file.as_deref().and_then(unreadable));
    }
    for (name, cluster) in &config.clusters {
        let management = cluster.cluster_api.iter().map(|found| ("/clusterApi", &found.kubeconfig, &found.context));
        for (part, kubeconfig, context) in management.chain([("", &cluster.kubeconfig, &cluster.context)]) {
            let Some(file) = kubeconfig else { continue };
            let at = format!("{}{part}/kubeconfig", pointer("/clusters", name));
            note(at, failure(Credentials::load(Some(file), context.as_deref()).await));
        }
    }
}

fn unreadable(file: &Path) -> Option<String> {
    std::fs::read(file).err().map(|error| format!("{} can't be read: {error}", file.display()))
}

fn failure<T>(result: Result<T, impl ToString>) -> Option<String> {
    result.err().map(|error| error.to_string())
}
