//! A Tenantry with the settings of `tenantry dev`, a pool that never fills, and tenants to ask for.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};

use crate::meter::time;
use crate::support::{App, Json, namespace, shared, spec, tool};

pub struct Bench {
    pub app: App,
    pub tofu: PathBuf,
    count: Cell<u32>,
}

impl Bench {
    /// `more` gives a merge patch over the configuration.
    pub async fn start(more: impl FnOnce(&App) -> Value) -> Self {
        let tofu = tool("tofu").expect("run .ci/peers first, which installs OpenTofu and Helm");
        let own = json!({"installer": null, "program": "tofu", "pluginDir": plugins(&tofu)});
        let settings = domain::document::one_yaml(include_bytes!("../../cli/src/dev/opentofu.yaml")).unwrap();
        let settings = settings.with(json!({"opentofu": own}));
        shared().await.bootstrap(settings.clone()).await;

        let mut app = App::prepare(shared().await).await;
        // The first run's folder is kept, to be run by hand.
        let keep = format!("[ $1 != init ] || [ -d '{0}' ] || cp -R . '{0}'", app.dir.join("first-run").display());
        app.equip_with(&tofu, &keep).await;
        app.cluster.add_pool("$", 2, json!({"cpu": "100k", "memory": "100Ti", "pods": "1M"})).await;
        let config = settings.with(more(&app));
        Self { app: app.launch(config).await, tofu, count: Cell::new(100_000) }
    }

    /// One that hasn't been used. All have the same length.
    pub fn name(&self) -> String {
        format!("n{}", self.count.replace(self.count.get() + 1))
    }

    /// Each has three roles, a StorageClass and a network rule: 12 objects with one namespace, and 11 for each more.
    pub fn tenants(&self, count: usize, namespaces: usize) -> Vec<Value> {
        let member = |role| json!({"kind": "Group", "name": format!("{role}s"), "role": role});
        let network = json!({"network": {"ingress": [{"namespace": "ingress-nginx", "ports": [{"port": 8080}]}]}});
        let tenant = |name: String| {
            let all = (0..namespaces).map(|index| namespace(&format!("{name}-{index}"), 1).with(network.clone()));
            let members = ["admin", "editor", "viewer"].map(member);
            spec(&name, 1).with(json!({"members": members, "storage": ["ssd"], "namespaces": all.collect::<Value>()}))
        };
        (0..count).map(|_| tenant(self.name())).collect()
    }

    pub fn tenant(&self) -> Value {
        self.tenants(1, 1).remove(0)
    }

    /// Asks for all at once, and waits until all have succeeded.
    pub async fn http(&self, tenants: &[Value]) -> Duration {
        time(join_all(tenants.iter().map(async |spec| self.app.admin.create(spec).await.succeeded()))).await
    }

    pub async fn apply(&self, tenants: &[Value]) -> Duration {
        self.terminal("apply -f -", &json!(tenants).to_string(), 0).await
    }

    pub async fn terminal(&self, line: &str, input: &str, code: i32) -> Duration {
        time(async { self.app.terminal(&self.app.admin, line, input).await.ends(code, &[]) }).await
    }

    pub async fn count(&self, query: &'static str) -> i64 {
        sqlx::query_scalar(query).fetch_one(&mut self.app.database().await).await.unwrap()
    }
}

pub fn plugins(tofu: &std::path::Path) -> PathBuf {
    tofu.parent().unwrap().with_file_name("plugins")
}
