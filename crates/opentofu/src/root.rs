//! The root module of a run. All that a requester wrote goes in as the value of a variable, and never as code.

use std::collections::BTreeMap;
use std::path::Path;

use domain::config::{self, Module};
use domain::{Kind, ObjectKey, Stage};
use serde_json::{Map, Value, json};

use crate::runner::absolute;
use crate::{OpenTofu, Result, StateName, secrets};

const KUBERNETES: (&str, &str) = ("hashicorp/kubernetes", "3.1.0");
const POSTGRESQL: (&str, &str) = ("cyrilgdn/postgresql", "1.26.0");
const RANDOM: (&str, &str) = ("hashicorp/random", "3.9.0");

/// The resolved credentials of an add-on's run.
#[derive(Default)]
pub struct Granted {
    pub variables: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
    /// Those of the above that are secret.
    pub secrets: Vec<String>,
}

/// One of a tenant's objects.
pub struct Object<'a> {
    pub key: &'a ObjectKey,
    pub stage: Stage,
    pub manifest: &'a Value,
    pub exists: bool,
    pub contested: bool,
}

impl Object<'_> {
    pub fn address(&self) -> String {
        format!("kubernetes_manifest.{}[\"{}\"]", self.stage, self.key)
    }

    fn variable(&self) -> (String, Value) {
        let ObjectKey { kind, namespace, name, .. } = self.key;
        let namespace = namespace.as_ref().map(|name| format!("namespace={name},")).unwrap_or_default();
        let hard = self.manifest["spec"]["hard"].as_object().filter(|_| *kind == Kind::ResourceQuota);
        let enforced = |(resource, amount): (&String, &Value)| {
            (format!("status.hard[\"{resource}\"]"), json!(format!("^{}$", amount.as_str().unwrap_or_default())))
        };
        let value = json!({
            "stage": self.stage,
            "manifest": self.manifest.to_string(),
            "import_id": self.exists.then(|| format!("apiVersion={},kind={kind},{namespace}name={name}", kind.api_version())),
            "contested": self.contested,
            "wait_for": hard.into_iter().flatten().map(enforced).collect::<Map<_, _>>(),
        });
        (self.key.to_string(), value)
    }
}

/// A root module. Without a state, it plans as if there were nothing yet, and mustn't be applied.
#[derive(Default)]
pub struct Root {
    pub(crate) state: Option<StateName>,
    pub(crate) files: Vec<(String, String)>,
    pub(crate) granted: Granted,
}

impl Root {
    /// Returns an empty root module, which serves only to open a state.
    pub fn bare(state: StateName) -> Self {
        Self { state: Some(state), ..Self::default() }
    }

    fn with(mut self, name: &str, content: impl ToString) -> Self {
        self.files.push((name.into(), content.to_string()));
        self
    }
}

/// In a JSON configuration, a string is a template.
fn literal(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

impl OpenTofu {
    pub fn objects(&self, state: StateName, cluster: &config::Cluster, objects: &[Object]) -> Root {
        let in_cluster = ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"].map(String::from);
        let names = self.settings.cluster_env.iter().chain(in_cluster.iter().filter(|_| cluster.kubeconfig.is_none()));
        let env = names.filter_map(|name| Some((name.clone(), std::env::var(name).ok()?))).collect();
        let variables = json!({
            "kubeconfig": cluster.kubeconfig.as_deref().map(absolute),
            "context": cluster.context,
            "objects": objects.iter().map(Object::variable).collect::<Map<_, _>>(),
        });
        Root { granted: Granted { env, ..Granted::default() }, ..Root::bare(state) }
            .with("main.tf", include_str!("../modules/tenant/main.tf"))
            .with("providers.tf.json", self.pins([KUBERNETES]))
            .with("terraform.tfvars.json", variables)
    }

    /// `folder` is where a module's relative path starts.
    pub fn addon(&self, state: Option<StateName>, module: &Module, folder: &Path, granted: Granted) -> Root {
        let source = match &*module.source {
            Module::DATABASE => "./database".into(),
            path if module.is_folder() => absolute(&folder.join(path)).display().to_string(),
            address => address.into(),
        };
        let mut call = Map::from_iter([("source".into(), json!(literal(&source)))]);
        call.extend(module.version.as_ref().map(|version| ("version".into(), json!(version))));
        for (variable, name) in module
            .variables
            .keys()
            .map(|name| ("values", name))
            .chain(granted.variables.keys().map(|name| ("credentials", name)))
        {
            call.insert(name.clone(), json!(format!("${{var.{variable}[\"{name}\"]}}")));
        }
        let main = json!({
            "variable": {"values": {"type": "any"}, "credentials": {"type": "map(string)", "sensitive": true}},
            "module": {"addon": call},
            "output": {"addon": {"value": "${module.addon}", "sensitive": true}},
        });
        let variables = json!({"values": module.variables, "credentials": granted.variables});
        let root = Root { state, granted, files: Vec::new() }
            .with("main.tf.json", main)
            .with(
                "providers.tf.json",
                self.pins(module.providers.iter().map(|(source, version)| (&**source, &**version))),
            )
            .with("terraform.tfvars.json", variables);
        if module.source != Module::DATABASE {
            return root;
        }
        root.with("database/main.tf", include_str!("../modules/database/main.tf"))
            .with("database/providers.tf.json", self.pins([POSTGRESQL, RANDOM]))
    }

    fn pins<'a>(&self, providers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
        let pin = |(source, version): (&str, &str)| {
            let name = source.rsplit('/').next().unwrap_or(source);
            let mirrored = Some(name).filter(|_| [KUBERNETES, POSTGRESQL, RANDOM].contains(&(source, version)));
            let source = mirrored.and_then(|name| self.mirrored(name)).unwrap_or(source.into());
            (name.to_owned(), json!({"source": source, "version": version}))
        };
        json!({"terraform": {"required_providers": providers.into_iter().map(pin).collect::<Map<_, _>>()}})
    }

    /// A provider's source must be its path in the mirror, and mirrors differ in where they keep Tenantry's own.
    fn mirrored(&self, name: &str) -> Option<String> {
        let mirror = self.settings.plugin_dir.as_ref()?;
        let inside = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
        let found =
            inside(mirror).flat_map(|host| inside(&host)).map(|owner| owner.join(name)).filter(|it| it.exists());
        Some(found.min()?.strip_prefix(mirror).ok()?.display().to_string())
    }

    /// Returns the backend and encryption settings as files, so that no provider finds them in its environment.
    pub(crate) fn storage(&self, state: Option<&StateName>) -> Result<[(String, String); 2]> {
        let (mut methods, mut chain) = (String::new(), String::new());
        for key in secrets::keys(&self.settings)?.iter().rev() {
            let name = secrets::key_name(key);
            if methods.contains(&name) {
                continue;
            }
            let passphrase = secrets::passphrase(key, state.unwrap_or(&StateName(String::new())));
            // The passphrase is no guessable word, so it needs no more stretching than OpenTofu insists on.
            methods += &format!(
                "key_provider \"pbkdf2\" \"{name}\" {{\n passphrase = \"{passphrase}\"\n iterations = 200000\n hash_function = \"sha256\"\n}}\n\
                 method \"aes_gcm\" \"{name}\" {{\n keys = key_provider.pbkdf2.{name}\n}}\n"
            );
            let fallback = if chain.is_empty() { chain } else { format!("fallback {{\n{chain}}}\n") };
            chain = format!("method = method.aes_gcm.{name}\n{fallback}");
        }
        let targets = ["state", "plan"].map(|target| format!("{target} {{\nenforced = true\n{chain}}}\n")).concat();
        let backend = state.map(|state| {
            let settings =
                json!({"conn_str": literal(&self.url), "schema_name": state.0, "skip_schema_creation": true});
            json!({"terraform": {"backend": {"pg": settings}}})
        });
        Ok([
            ("encryption.tf".into(), format!("terraform {{\nencryption {{\n{methods}{targets}}}\n}}\n")),
            ("backend.tf.json".into(), backend.unwrap_or(json!({})).to_string()),
        ])
    }
}
