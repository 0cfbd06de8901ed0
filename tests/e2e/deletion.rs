use serde_json::{Value, json};

use crate::support::*;

fn unprotected(name: &str, cpu: u32) -> Value {
    spec(name, cpu).with(json!({"deletionProtection": false, "storage": ["ssd"]}))
}

#[tokio::test]
async fn protection_is_on_by_default_and_has_to_be_lifted_by_a_change_of_its_own() {
    let app = App::start().await;
    app.onboard(spec("a", 1).with(json!({"storage": ["ssd"], "namespaces": [namespace("a", 1), namespace("b", 1)]})))
        .await;
    for path in ["/v1/tenants/$-a", "/v1/tenants/$-a?release=true", "/v1/tenants/$-a/namespaces/$-b"] {
        app.admin.delete(path).await.refused(409, "deletion-protected");
    }
    app.admin
        .patch("/v1/tenants/$-a", &json!({"deletionProtection": false, "storage": []}))
        .await
        .refused(409, "deletion-protected");
    app.admin.patch("/v1/tenants/$-a", &json!({"deletionProtection": false})).await.succeeded();
    app.approve(app.admin.delete("/v1/tenants/$-a/namespaces/$-b").await).await;
    assert!(!app.cluster.has("namespaces/$-b").await && app.cluster.has("namespaces/$-a").await);
    assert_eq!(app.cpu("reserved").await, "1");
}

#[tokio::test]
async fn a_deletion_lists_what_goes_covers_only_that_and_tells_which_volumes_stayed() {
    let app = App::start().await;
    app.onboard(unprotected("a", 4)).await;
    app.cluster.create("$-a:pods", &pod_of("web", "1")).await;
    let data = app.cluster.create("$-a:persistentvolumeclaims", &claim("data", "$-a-ssd")).await;
    let bound = json!({"namespace": "$-a", "name": "data", "uid": data["metadata"]["uid"]});
    let volume = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": "$-a-ssd", "claimRef": bound, "csi": {"driver": "example.com", "volumeHandle": "$"}});
    app.cluster.create("persistentvolumes", &json!({"metadata": {"name": "$-disk"}, "spec": volume})).await;
    let going = |operation: &Value| {
        json!([operation["plan"]["changes"][0]["volumeClaims"].each("/name"), operation["plan"]["changes"][0]["pods"]])
    };
    eventually(json!([["data"], ["web"]]), async || {
        going(&app.lead.delete("/v1/tenants/$-a?dryRun=true").await.is(200))
    })
    .await;

    let asked = app.lead.delete("/v1/tenants/$-a").await.awaits();
    app.cluster.create("$-a:persistentvolumeclaims", &claim("newer", "$-a-ssd")).await;
    let returned = app.approver.decide(&asked, "approve").await.awaits();
    assert_eq!(going(&returned), json!([["data", "newer"], ["web"]]));
    assert!(app.cluster.can("lead", "get pods", "$-a").await);

    let done = app.approver.decide(&returned, "approve").await.succeeded();
    assert_eq!(done["retainedVolumes"], json!([{"cluster": "local", "name": "$-disk", "claim": "$-a/data"}]));
    app.admin.get("/v1/tenants/$-a").await.refused(404, "not-found");
    assert!(!app.cluster.has("namespaces/$-a").await && !app.cluster.has("storageclasses/$-a-ssd").await);
    assert_eq!(app.cpu("available").await, "40");
    app.onboard(unprotected("a", 40)).await;
}

#[tokio::test]
async fn a_namespace_that_hangs_is_reported_with_what_holds_it_and_keeps_its_name_and_capacity() {
    let app = App::start().await;
    app.onboard(unprotected("a", 4)).await;
    app.cluster
        .create("$-a:configmaps", &json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}}))
        .await;
    let operation =
        app.approver.decide(&app.lead.delete("/v1/tenants/$-a").await.awaits(), "approve?wait=0").await.is(202);
    eventually(true, async || app.lead.look(&operation).await["waitingFor"].mentions("example.com/hold")).await;
    assert_eq!([app.tenant("$-a").await["phase"].take(), app.cpu("reserved").await], ["deleting", "4"]);
    assert!(app.cluster.has("storageclasses/$-a-ssd").await);
    app.admin.put("/v1/tenants/$-a", &unprotected("a", 4)).await.refused(409, "conflict");
    let same_namespace = spec("b", 1).with_namespace(json!({"name": "$-a"}));
    assert!(app.admin.create(&same_namespace).await.refused(409, "already-exists").mentions("terminating"));

    app.cluster.patch("$-a:configmaps/held", json!({"metadata": {"finalizers": null}})).await;
    app.lead.outcome(&operation).await.succeeded();
    assert_eq!(app.cpu("reserved").await, "0");
}

#[tokio::test]
async fn a_namesake_that_someone_else_made_is_never_deleted() {
    let app = App::start().await;
    app.onboard(unprotected("a", 1)).await;
    let mut copy = app.cluster.get("storageclasses/$-a-ssd").await;
    app.cluster.delete("storageclasses/$-a-ssd").await;
    app.cluster.delete("namespaces/$-a").await;
    eventually(false, async || app.cluster.has("namespaces/$-a").await).await;
    copy["metadata"] = json!({"name": "$-a-ssd", "labels": copy["metadata"]["labels"]});
    app.cluster.create("storageclasses", &copy).await;
    app.cluster.make_namespace("$-a", json!({})).await;

    app.approve(app.admin.delete("/v1/tenants/$-a").await).await;
    assert!(app.cluster.has("storageclasses/$-a-ssd").await);
    assert_eq!(app.cluster.get("namespaces/$-a").await["status"]["phase"], "Active");
}

#[tokio::test]
async fn a_release_leaves_everything_but_tenantrys_labels_and_can_be_adopted_again() {
    let app = App::start().await;
    app.onboard(unprotected("a", 4)).await;
    app.cluster.create("$-a:pods", &pod_of("web", "1")).await;
    app.cluster.edit_quota("$-a", json!({"pods": "11"})).await;
    app.approve(app.lead.delete("/v1/tenants/$-a?release=true").await).await;

    app.admin.get("/v1/tenants/$-a").await.refused(404, "not-found");
    for path in
        ["namespaces/$-a", "storageclasses/$-a-ssd", "$-a:resourcequotas/tenantry", "$-a:rolebindings/tenantry-admin"]
    {
        assert!(!app.cluster.get(path).await["metadata"]["labels"].mentions("tenantry.dev"), "{path}");
    }
    assert!(app.cluster.quota("$-a").await["pods"] == "11" && app.cluster.can("lead", "get pods", "$-a").await);
    eventually(["0", "1"], async || [app.cpu("reserved").await, app.cpu("unmanaged").await]).await;

    let back = unprotected("a", 4).with_namespace(json!({"adopt": true, "fences": "enforce"}));
    // A plan made before the mirror has seen each object lose its labels would rightly go back for approval.
    let marked = "SELECT count(*) FROM mirror_objects WHERE body #>> '{metadata,labels,tenantry.dev/tenant}' = $1";
    let still_marked = async || {
        let count = sqlx::query_scalar::<_, i64>(marked).bind(format!("{}-a", app.prefix));
        count.fetch_one(&mut app.database().await).await.unwrap()
    };
    eventually(0, still_marked).await;
    app.approve(app.admin.create(&back).await).await;
    assert_eq!([app.cpu("reserved").await, app.cpu("unmanaged").await], ["4", "0"]);
}

#[tokio::test]
async fn a_release_works_when_the_cluster_is_gone_for_good() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    app.onboard(spec("a", 4)).await;
    proxy.decide(|_| Fate::Status(502));
    let lifting = app.admin.patch("/v1/tenants/$-a?wait=0", &json!({"deletionProtection": false})).await.is(202);
    eventually(true, async || app.admin.look(&lifting).await["waitingFor"].is_string()).await;
    let done = app.approve(app.admin.delete("/v1/tenants/$-a?release=true").await).await;
    assert!(done["plan"]["warnings"].mentions("couldn't be reached"));
    app.admin.get("/v1/tenants/$-a").await.refused(404, "not-found");
}

#[tokio::test]
async fn a_tenant_that_was_never_delivered_whole_can_be_deleted_despite_its_protection() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    proxy.decide(
        |call| if call.is_write() && call.path.contains("/limitranges") { Fate::Status(403) } else { Fate::Pass },
    );
    app.lead.create(&spec("a", 1)).await.state("failed");
    app.approve(app.lead.delete("/v1/tenants/$-a").await).await;
    assert!(!app.cluster.has("namespaces/$-a").await);
}
