//! What must hold at every moment. A watch tells when to look, and the cluster is then read as it was at that version.

use std::collections::BTreeSet;
use std::time::Duration;

use cluster::{Collection, Credentials, Seen};
use domain::{Kind, Metadata, Quantity, items};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};

use super::CPUS;
use crate::support::*;

const FENCES: [(Kind, &str, &str, &str); 3] = [
    (Kind::ResourceQuota, "api/v1", "resourcequotas", "tenantry"),
    (Kind::LimitRange, "api/v1", "limitranges", "tenantry"),
    (Kind::NetworkPolicy, "apis/networking.k8s.io/v1", "networkpolicies", "tenantry-deny-all"),
];

const PEAKS: &str = "CREATE TABLE peaks (cpu text);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN INSERT INTO peaks VALUES (NEW.reserved ->> 'cpu'); RETURN NULL; END $$;
    CREATE TRIGGER note AFTER UPDATE ON pools FOR EACH ROW WHEN (NEW.reserved ? 'cpu') EXECUTE FUNCTION note()";

pub struct Witness {
    watches: JoinSet<()>,
    judge: JoinHandle<usize>,
}

impl Witness {
    pub async fn start(app: &App) -> Self {
        sqlx::raw_sql(PEAKS).execute(&mut app.database().await).await.unwrap();
        let cluster = Credentials::load(Some(&app.shared.sandbox.kubeconfig()), None).await.unwrap().connect();
        let ((sender, mut reports), mut watches) = (mpsc::channel(100_000), JoinSet::new());
        for kind in FENCES.map(|(kind, ..)| kind).into_iter().chain([Kind::RoleBinding]) {
            watches.spawn(cluster.clone().follow(Collection::Of(kind), Duration::from_mins(1), |_| (), sender.clone()));
        }
        let history = History(app.shared.sandbox.client().await.unwrap());
        let judge = tokio::spawn(async move {
            let (mut known, mut moments) = (BTreeSet::new(), 0);
            while let Some((collection, seen)) = reports.recv().await {
                let is_deleted = matches!(seen, Seen::Deleted(_));
                let (Seen::Item(object) | Seen::Changed(object) | Seen::Deleted(object)) = seen else { continue };
                let is_telling = match collection {
                    Collection::Of(Kind::RoleBinding) => !is_deleted,
                    Collection::Of(Kind::ResourceQuota) => true,
                    _ => is_deleted,
                };
                let essence = format!("{:?} {} {is_deleted}", object.uid(), object["spec"]["hard"]);
                if is_telling && object.label(domain::labels::TENANT_ID).is_some() && known.insert(essence) {
                    moments += usize::from(history.judge(&object).await.is_some());
                }
            }
            moments
        });
        Self { watches, judge }
    }

    /// Answers with how many moments it has looked at.
    pub async fn testify(mut self, app: &App) -> usize {
        let peaks = sqlx::query_scalar::<_, String>("SELECT DISTINCT cpu FROM peaks");
        let peaks = peaks.fetch_all(&mut app.database().await).await.unwrap();
        let peak = peaks.iter().map(|cpu| cpu.parse::<Quantity>().unwrap()).max().unwrap();
        assert!(peak <= Quantity::whole(CPUS.into()), "the books once had {peak:?} reserved");
        self.watches.shutdown().await;
        let moments = tokio::time::timeout(Duration::from_mins(4), self.judge).await.unwrap().unwrap();
        assert!(moments > 0);
        moments
    }
}

struct History(kube::Client);

impl History {
    /// Answers with nothing if the version is no longer kept.
    async fn judge(&self, object: &Value) -> Option<()> {
        let (version, namespace) = (object.version()?, object["metadata"]["namespace"].as_str()?);
        let quotas = self.list("api/v1", "resourcequotas", version).await?;
        let cpus = items(&quotas).iter().map(|quota| domain::Resources::from_quota(quota).get("cpu"));
        assert!(cpus.sum::<Quantity>() <= Quantity::whole(CPUS.into()), "overbooked at {version}: {quotas:#}");
        let inside = async |root, plural| self.list(root, &format!("namespaces/{namespace}/{plural}"), version).await;
        if !items(&inside("apis/rbac.authorization.k8s.io/v1", "rolebindings").await?).is_empty() {
            for (_, root, plural, name) in FENCES {
                let fences = inside(root, plural).await?;
                assert!(items(&fences).iter().any(|it| it.name() == name), "{namespace} lacked {plural} at {version}");
            }
        }
        Some(())
    }

    /// Waits out an API server that is down.
    async fn list(&self, root: &str, what: &str, version: &str) -> Option<Value> {
        let path = format!("/{root}/{what}?resourceVersionMatch=Exact&resourceVersion={version}");
        loop {
            match self.0.request::<Value>(http::Request::get(&path).body(Vec::new()).unwrap()).await {
                Ok(mut list) => return Some(list["items"].take()),
                Err(kube::Error::Api(refusal)) if refusal.code == 410 => return None,
                Err(_) => tokio::time::sleep(Duration::from_millis(200)).await,
            }
        }
    }
}
