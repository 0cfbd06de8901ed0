use serde_json::{Value, json};

use crate::support::*;

fn adopting(name: &str, cpu: u32) -> Value {
    spec(name, cpu).with_namespace(json!({"adopt": true}))
}

#[tokio::test]
async fn adoption_charges_and_binds_but_enforces_nothing_until_it_is_asked_to() {
    let app = App::start().await;
    app.cluster.make_namespace("$-old", json!({"env": "production"})).await;
    let helm = json!({"name": "theirs", "annotations": {"meta.helm.sh/release-name": "shop"}});
    app.cluster.create("$-old:networkpolicies", &json!({"metadata": helm, "spec": {"podSelector": {}}})).await;
    let daemon = pod_of("daemon", "3").with(json!({"spec": {"hostNetwork": true}}));
    app.cluster.create("$-old:pods", &daemon).await;
    eventually("3", async || app.cpu("unmanaged").await).await;
    app.lead.create(&spec("old", 2)).await.refused(409, "already-exists");

    let asked = app.lead.create(&adopting("old", 2)).await.awaits();
    let listed = app.lead.read("/v1/operations").await;
    assert!(asked["plan"]["changes"] == json!([]) && !asked.mentions("shop") && !listed.mentions("shop"));
    let plan = app.approver.look(&asked).await["plan"].take();
    assert_eq!(plan["changes"].each("/kind"), json!(["Namespace", "ServiceAccount", "RoleBinding", "RoleBinding"]));
    assert!(plan["warnings"].mentions("theirs stays beside Tenantry's objects. It belongs to the Helm release shop"));
    assert!(
        plan["warnings"].mentions("check that nothing selects the old value")
            && !app.cluster.can("lead", "get pods", "$-old").await
    );

    app.approver.decide(&asked, "approve").await.succeeded();
    assert!(app.cluster.can("lead", "get pods", "$-old").await);
    assert_eq!([app.cpu("reserved").await, app.cpu("unmanaged").await], ["3", "0"]);
    let findings = app.tenant("$-old").await["wouldRefuse"].take();
    for (fence, detail) in [
        ("quota", "requests.cpu would be 3"),
        ("limits", "the most is 2"),
        ("pod-security", "host namespaces"),
        ("network", "denied"),
    ] {
        assert!(
            domain::items(&findings).iter().any(|one| one["fence"] == fence && one.mentions(detail)),
            "{fence}: {findings:#}"
        );
    }
    // Dropping `adopt` from the spec changes nothing, and the pod still restarts.
    assert_eq!(app.lead.put("/v1/tenants/$-old", &spec("old", 2)).await.succeeded()["plan"]["changes"], json!([]));
    app.cluster.delete("$-old:pods/daemon").await;
    eventually(json!([]), async || app.tenant("$-old").await["wouldRefuse"].take()).await;
    app.cluster.create("$-old:pods", &daemon).await;

    eventually(true, async || app.tenant("$-old").await["wouldRefuse"].mentions("host namespaces")).await;
    let enforced =
        app.lead.patch("/v1/tenants/$-old/namespaces/$-old", &json!({"fences": "enforce"})).await.succeeded();
    assert!(enforced["plan"]["warnings"].mentions("host namespaces"));
    let second = pod("second").with(json!({"spec": {"hostNetwork": true}}));
    assert!(app.cluster.try_create("$-old:pods", &second).await.is(403).mentions("PodSecurity"));
    assert!(app.cluster.has("$-old:pods/daemon").await && app.cluster.has("$-old:networkpolicies/theirs").await);
    eventually(json!([]), async || app.tenant("$-old").await["wouldRefuse"].take()).await;
    // The team's own request says nothing of fences, and leaves them up.
    assert_eq!(app.lead.put("/v1/tenants/$-old", &spec("old", 2)).await.succeeded()["plan"]["changes"], json!([]));
}

#[tokio::test]
async fn only_the_very_namespace_that_was_approved_and_is_free_can_be_adopted() {
    let (app, neighbour) = (App::start().await, App::start().await);
    app.onboard(spec("taken", 1)).await;
    neighbour.onboard(spec("theirs", 1)).await;
    let adopt = async |name: &str| app.admin.create(&adopting("a", 1).with_namespace(json!({"name": name}))).await;
    assert!(adopt("kube-system").await.refused(422, "invalid").mentions("reserved"));
    assert!(adopt("$-absent").await.refused(422, "invalid").mentions("no namespace"));
    eventually(409, async || adopt("$-taken").await.status).await;
    eventually(409, async || adopt(&format!("{}-theirs", neighbour.prefix)).await.status).await;

    app.cluster.make_namespace("$-old", json!({})).await;
    eventually(202, async || adopt("$-old").await.status).await;
    let asked = app.admin.look(&json!({"id": app.tenant("$-a").await["pendingOperation"]})).await;
    app.cluster.delete("namespaces/$-old").await;
    eventually(false, async || app.cluster.has("namespaces/$-old").await).await;
    app.cluster.make_namespace("$-old", json!({})).await;
    app.approver.decide(&asked, "approve").await.awaits();
    assert!(!app.cluster.get("namespaces/$-old").await.mentions("tenantry.dev"));
}

#[tokio::test]
async fn import_drafts_requests_from_what_is_there_and_they_are_approved_together() {
    let app = App::start().await;
    for (name, team) in [("$-shop-dev", "$_Shop"), ("$-shop-prod", "$_Shop"), ("$-blog", "$-blog")] {
        app.cluster.make_namespace(name, json!({"batch": "$", "team": team})).await;
    }
    app.cluster.make_namespace("$-skipped", json!({"batch": "$", "team": "infra"})).await;
    app.cluster
        .create(
            "$-shop-dev:resourcequotas",
            &json!({"metadata": {"name": "old"}, "spec": {"hard": {"cpu": "3", "memory": "2Gi"}}}),
        )
        .await;
    app.cluster
        .create("$-shop-dev:rolebindings", &binding("devs", "edit", json!({"kind": "Group", "name": "shop-devs"})))
        .await;
    app.cluster.create("$-shop-prod:pods", &pod_of("web", "2")).await;
    eventually("2", async || app.cpu("unmanaged").await).await;

    let line = "import -l batch=$,team!=infra --group-by team --cost-center cc-9 --pool $";
    let drafts = app.terminal(&app.admin, line, "").await.ends(0, &["Drafted 2 tenants from 3 namespaces"]);
    app.terminal(&app.admin, "apply -f -", &drafts).await.ends(3, &["awaits an approval"]);
    app.terminal(&app.approver, "approve --adoptions", "")
        .await
        .ends(0, &["$-shop: create succeeded", "$-blog: create succeeded"]);
    let namespaces = app.tenant("$-shop").await["spec"]["namespaces"].take();
    assert_eq!(namespaces.each("/quota/cpu"), json!(["3", "2600m"]));
    assert_eq!(namespaces.each("/members"), json!([[{"kind": "Group", "name": "shop-devs", "role": "editor"}], null]));
    assert_eq!([app.cpu("reserved").await, app.cpu("unmanaged").await], ["5700m", "0"]);
}
