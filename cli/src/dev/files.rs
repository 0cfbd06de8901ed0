//! What `tenantry dev` writes into its folder for people and scripts.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use domain::Role;
use domain::config::Config;
use sandbox::{Issuer, Sandbox, write_private};

use crate::settings;

const TEMPLATE: &str = concat!(include_str!("tenantry.yaml"), include_str!("opentofu.yaml"));
const EXAMPLE: &str = include_str!("../../../examples/search.yaml");

pub struct Files<'a> {
    pub sandbox: &'a Sandbox,
    pub issuer: Issuer,
    pub database: String,
}

impl Files<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.sandbox.dir().join(name)
    }

    /// Returns the configuration, if an earlier start wrote it.
    pub fn config(&self) -> Result<Option<Config>> {
        let file = self.path("tenantry.yaml");
        // A variable that is meant for a real installation must not lead the sandbox to that one's database.
        let variable = |name: &str| std::env::var(name).ok().filter(|_| name != "TENANTRY_DATABASE_URL");
        file.exists().then(|| settings::load(&file, variable)).transpose()
    }

    /// Writes the configuration once. Afterwards only the database's URL is kept up, should its port have changed.
    pub fn ensure_config(&self, address: SocketAddr) -> Result<Config> {
        let file = self.path("tenantry.yaml");
        let credentials = |url: &str| url.split_once('@').map(|(credentials, _)| credentials.to_owned());
        match self.config()?.map(|config| config.database.url) {
            None => {
                write_private(
                    &file,
                    &TEMPLATE.replace("{listen}", &address.to_string()).replace("{database}", &self.database),
                )?;
                fs::write(self.path("search.yaml"), EXAMPLE)?;
            }
            Some(url)
                if url.contains("/tenantry?")
                    && url != self.database
                    && credentials(&url) == credentials(&self.database) =>
            {
                write_private(&file, &fs::read_to_string(&file)?.replace(&url, &self.database))?;
            }
            Some(_) => {}
        }
        self.config()?.context("the configuration is gone")
    }

    /// Writes the credentials that the configuration names. The keys are written once.
    pub async fn write_credentials(&self) -> Result<()> {
        for file in ["secrets.key", "states.key"].map(|name| self.path(name)).iter().filter(|file| !file.exists()) {
            write_private(file, &sandbox::secret())?;
        }
        write_private(&self.path("provisioner.url"), &sandbox::provisioner(&self.database).await?)
    }

    /// Returns the API's URL and the administrator's token.
    pub fn write_env(&self, address: &str) -> Result<(String, String)> {
        let url = format!("http://{}", address.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]"));
        let token = self.issuer.token("admin", &[Role::PlatformAdmin.to_string()], &[])?;
        let variables = [
            ("TENANTRY_URL", url.clone()),
            ("TENANTRY_TOKEN", token.clone()),
            ("TENANTRY_APPROVER_TOKEN", self.issuer.token("approver", &[Role::Approver.to_string()], &[])?),
            ("KUBECONFIG", self.sandbox.kubeconfig().display().to_string()),
            ("DATABASE_URL", self.database.clone()),
        ];
        let mut lines: String =
            variables.iter().map(|(name, value)| format!("export {name}={}\n", quote(value))).collect();
        lines += &format!("export PATH={}:\"$PATH\"\n", quote(&self.link_programs()?.display().to_string()));
        write_private(&self.path("env"), &lines)?;
        Ok((url, token))
    }

    fn link_programs(&self) -> Result<PathBuf> {
        let folder = self.path("bin");
        fs::create_dir_all(&folder)?;
        for (name, program) in [("kubectl", self.sandbox.kubectl()), ("tenantry", &std::env::current_exe()?)] {
            // The program may have been found through the very link that is being replaced.
            link(&fs::canonicalize(program)?, &folder.join(name))?;
        }
        let installer = folder.join("install-opentofu");
        let (program, dir) = (quote_path(&folder, "tenantry"), quote(&self.sandbox.dir().display().to_string()));
        fs::write(&installer, format!("#!/bin/sh\nexec {program} dev --dir {dir} opentofu\n"))?;
        fs::set_permissions(installer, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        Ok(folder)
    }
}

pub fn link(original: &Path, link: &Path) -> Result<()> {
    let draft = link.with_extension(std::process::id().to_string());
    std::os::unix::fs::symlink(original, &draft)?;
    Ok(fs::rename(draft, link)?)
}

/// Quotes the text as a single shell word.
pub fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into()
}

pub fn quote_path(dir: &Path, name: &str) -> String {
    quote(&dir.join(name).display().to_string())
}
