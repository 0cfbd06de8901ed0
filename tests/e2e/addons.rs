//! Add-ons: real modules under real `tofu`, and objects under their published CRDs with the test as their controller.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use crate::pools::install;
use crate::support::*;
use crate::tofu::{self, approve, outcome};

fn with_addon(name: &str, entry: &str, values: Value) -> Value {
    spec(name, 1).with_namespace(json!({"addons": [{"name": "extra", "type": entry, "values": values}]}))
}

fn unprotected(spec: Value) -> Value {
    spec.with(json!({"deletionProtection": false}))
}

async fn output(app: &App, namespace: &str, key: &str) -> String {
    let secret =
        app.shared.cluster("$").await.get(&format!("{}:secrets/extra", namespace.replace('$', &app.prefix))).await;
    String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()).unwrap()
}

/// What the plan's add-on does, as `action address`.
fn resources(operation: &Value) -> Vec<String> {
    let addon = domain::items(&operation["plan"]["changes"]).iter().find(|change| change["kind"] == "Addon").unwrap();
    domain::items(&addon["resources"])
        .iter()
        .map(|it| format!("{} {}", it["action"], it["address"]).replace('"', ""))
        .collect()
}

#[tokio::test]
async fn a_database_is_made_fenced_kept_true_and_deleted_and_its_password_is_told_to_nobody() {
    let Some(app) = tofu::app(json!({"addons": {"database": {"checkEvery": "3s"}}})).await else { return };
    let catalogue = app.lead.read("/v1/addons").await;
    assert!(catalogue["items"].each("/name").mentions("database") && !catalogue.mentions("provisioner"));
    let faulty = with_addon("a", "database", json!({"size": "huge", "storageGb": 5}));
    let pointers = app.lead.create(&faulty).await.refused(422, "invalid")["errors"].each("/pointer");
    assert_eq!(pointers, json!(["/namespaces/0/addons/0/values/storageGb", "/namespaces/0/addons/0/values/size"]));

    let asked = with_addon("a", "database", json!({"size": "small", "engine": "postgres", "storageGB": 50}));
    assert_eq!(app.lead.post("/v1/tenants?dryRun=true", &asked).await.is(200)["plan"]["complete"], false);
    let other = app.admin.post("/v1/tenants?wait=0", &unprotected(with_addon("b", "database", json!({})))).await;
    let created = outcome(&app, app.lead.create(&asked).await).await.succeeded();
    assert!(
        created["plan"]["complete"] == true && resources(&created).contains(&"create postgresql_database.this".into())
    );
    outcome(&app, other).await.succeeded();

    let (uri, others) = (output(&app, "$-a", "uri").await, output(&app, "$-b", "uri").await);
    let mut connection = PgConnection::connect(&uri).await.unwrap();
    sqlx::raw_sql("CREATE TABLE orders (id int)").execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
    let (ours, own) = (reqwest::Url::parse(&uri).unwrap(), format!("/{}", app.prefix));
    for database in [reqwest::Url::parse(&others).unwrap().path(), &own] {
        let refusal = PgConnection::connect(&uri.replace(&format!("{}?", ours.path()), &format!("{database}?")))
            .await
            .unwrap_err();
        assert!(refusal.to_string().contains("permission denied for database"), "{refusal}");
    }

    // It is seen on a schedule, and put back only with an approval.
    let by_hand = format!(r#"ALTER ROLE "{}" CONNECTION LIMIT 7"#, ours.username());
    sqlx::raw_sql(sqlx::AssertSqlSafe(by_hand)).execute(&mut app.database().await).await.unwrap();
    app.cluster.delete("$-a:secrets/extra").await;
    let drifted = async || app.admin.read("/v1/tenants/$-a/drift").await["items"][0]["fields"].each("/path");
    eventually(json!(["/drift/Secret", "/drift/postgresql_role.owner"]), drifted).await;
    let repaired = approve(&app, app.lead.post("/v1/tenants/$-a/drift/repair", &Value::Null).await).await;
    assert_eq!(resources(&repaired), ["update postgresql_role.owner"]);
    assert_eq!(output(&app, "$-a", "uri").await, uri);
    eventually(0, async || app.drift("$-a").await.len()).await;

    let events = app.admin.read("/v1/events?limit=500").await;
    let progress = json!({"action": "create", "address": "postgresql_database.this", "status": "done"});
    assert!(events["items"].each("/data/resource").mentions(&progress.to_string()));
    let answers = json!([events, tofu::runs(&app, &created).await.1, tofu::runs(&app, &repaired).await.1]);
    assert!(answers.mentions("Creation complete"));
    let told = format!("{answers}{}{}", json!([app.log("api"), app.log("worker")]), tofu::stored(&app).await);
    let provisioner = reqwest::Url::parse(&std::fs::read_to_string(app.dir.join("provisioner.url")).unwrap()).unwrap();
    assert!(told.contains("cc-1") && [&ours, &provisioner].iter().all(|url| !told.contains(url.password().unwrap())));

    app.lead.put("/v1/tenants/$-a", &spec("a", 1)).await.refused(409, "deletion-protected");
    let deleted = approve(&app, app.admin.delete("/v1/tenants/$-b").await).await;
    assert!(resources(&deleted).contains(&"delete postgresql_database.this".into()));
    PgConnection::connect(&others).await.unwrap_err();
    assert_eq!(tofu::state_count(&app).await, 1);
}

#[tokio::test]
async fn what_a_change_of_values_destroys_needs_an_approval_of_the_complete_plan() {
    let Some(mut app) = tofu::app(json!({})).await else { return };
    std::fs::write(app.dir.join("open"), "").unwrap();
    let note = "%{ if true }${file(\"/etc/passwd\")} {{tenant}} \" \\";
    let sent = |values: Value| with_addon("a", "gated", values);
    let body = sent(json!({"note": note}))
        .to_string()
        .replace("$-", &format!("{}-", app.prefix))
        .replace("\"$\"", &format!("\"{}\"", app.prefix));
    let created =
        outcome(&app, app.lead.send(reqwest::Method::POST, "/v1/tenants", Some(body.into())).await).await.succeeded();
    assert_eq!(output(&app, "$-a", "note").await, note);
    let (log, environment) =
        (tofu::runs(&app, &created).await.1, std::fs::read_to_string(app.dir.join("environment")).unwrap());
    assert!(log.mentions("signing in with (secret)") && !log.mentions(tofu::TOKEN), "{log:#}");
    assert!(
        environment.contains(tofu::TOKEN)
            && !environment.contains("WORKERS_OWN")
            && !environment.contains("postgres://")
    );

    let updated =
        outcome(&app, app.lead.put("/v1/tenants/$-a", &sent(json!({"note": "plain"}))).await).await.succeeded();
    assert_eq!(resources(&updated), ["update terraform_data.data"]);
    // A repair doesn't wait for the scheduled look.
    app.cluster.delete("$-a:secrets/extra").await;
    outcome(&app, app.admin.post("/v1/tenants/$-a/drift/repair", &Value::Null).await).await.succeeded();
    assert_eq!(output(&app, "$-a", "note").await, "plain");

    let second = sent(json!({"note": "plain", "edition": "second"}));
    let refused = outcome(&app, app.lead.put("/v1/tenants/$-a", &second).await).await.state("failed");
    assert_eq!(
        (&refused["error"]["code"], tofu::runs(&app, &refused).await.0),
        (&json!("deletion-protected"), vec!["plan succeeded".into()])
    );
    outcome(&app, app.lead.put("/v1/tenants/$-a", &unprotected(sent(json!({"note": "plain"})))).await)
        .await
        .succeeded();
    let replaced = approve(&app, app.lead.put("/v1/tenants/$-a", &unprotected(second)).await).await;
    assert_eq!(replaced["plan"]["approvalReasons"], json!(["replaces terraform_data.data in Addon $-a/extra"]));

    let retyped = app.lead.put("/v1/tenants/$-a", &unprotected(with_addon("a", "database", json!({})))).await;
    assert_eq!(retyped.refused(422, "invalid")["errors"][0]["pointer"], "/namespaces/0/addons/0/type");
    app.stop_worker().await;
    let removal = app.lead.put("/v1/tenants/$-a?wait=0", &unprotected(spec("a", 1))).await;
    assert_eq!(removal.body["plan"]["complete"], false);
    app.approver.decide(&removal.body, "approve").await.refused(409, "stale-plan");
    app.start_worker();
    assert_eq!(resources(&approve(&app, removal).await), ["delete terraform_data.data", "delete terraform_data.gate"]);
    assert!(!app.cluster.has("$-a:secrets/extra").await && tofu::state_count(&app).await == 0);

    // A Secret is never written over if it is the team's own, or from before the namespace was adopted again.
    app.cluster.create("$-a:secrets", &json!({"metadata": {"name": "extra"}, "stringData": {"note": "theirs"}})).await;
    for labels in [json!({}), json!({domain::labels::TENANT_ID: uuid::Uuid::new_v4()})] {
        app.cluster.patch("$-a:secrets/extra", json!({"metadata": {"labels": labels}})).await;
        let blocked =
            outcome(&app, app.lead.put("/v1/tenants/$-a", &unprotected(sent(json!({})))).await).await.state("failed");
        assert!(
            blocked["error"].mentions("isn't Tenantry's") && output(&app, "$-a", "note").await == "theirs",
            "{blocked:#}"
        );
    }
    assert!(tofu::is_empty(&app.dir.join("runs")));
}

#[tokio::test]
async fn an_apply_that_is_killed_or_times_out_is_taken_up_again_and_says_what_it_may_have_left() {
    let Some(mut app) = tofu::app(json!({"opentofu": {"concurrency": 1}})).await else { return };
    let (entered, open) = (app.dir.join("entered"), app.dir.join("open"));
    for (name, ending) in [("tofu", "apply killed"), ("worker", "apply open"), ("timeout", "apply timed-out")] {
        if name == "timeout" {
            app.reconfigure(json!({"opentofu": {"timeout": "15s"}})).await;
        }
        let asked = app.lead.post("/v1/tenants?wait=0", &with_addon(name, "gated", json!({}))).await;
        eventually(true, async || entered.exists()).await;
        let started = json!({"action": "create", "address": "terraform_data.gate", "status": "started"}).to_string();
        eventually(true, async || app.admin.read(&format!("/v1/events?tenant=$-{name}")).await.mentions(&started))
            .await;
        match name {
            "tofu" => {
                // Every turn is taken, and native work doesn't wait for one.
                app.onboard(spec("native", 1)).await;
                tofu::kill_apply(&app);
            }
            "worker" => {
                app.kill_worker().await;
                app.start_worker();
            }
            _ => eventually(true, async || tofu::runs(&app, &asked.body).await.0.contains(&ending.into())).await,
        }
        std::fs::write(&open, "").unwrap();
        let done = outcome(&app, asked).await.succeeded();
        assert!(done["plan"]["warnings"].mentions("may have made something that its state doesn't record"), "{done:#}");
        let (runs, logs) = tofu::runs(&app, &done).await;
        assert_eq!([&runs[1], &runs[runs.len() - 1]], [ending, "apply succeeded"]);
        // An interrupted `tofu` has saved what it had made.
        assert_eq!(logs[runs.len() - 1].mentions("terraform_data.data: Creating"), name == "tofu", "{logs:#}");
        [&entered, &open].iter().for_each(|file| std::fs::remove_file(file).unwrap());
    }
}

#[tokio::test]
async fn a_state_that_the_database_doesn_t_take_is_offered_again_until_it_does() {
    let Some(app) = tofu::app(json!({})).await else { return };
    let asked = app.lead.post("/v1/tenants?wait=0", &with_addon("a", "gated", json!({}))).await;
    eventually(true, async || app.dir.join("entered").exists()).await;
    let alter = async |how: &str| {
        let schema = "(SELECT nspname FROM pg_namespace WHERE starts_with(nspname, 'tofu_'))";
        let statement = format!("DO $$ BEGIN EXECUTE format('ALTER TABLE %I.states {how}', {schema}); END $$");
        sqlx::raw_sql(sqlx::AssertSqlSafe(statement)).execute(&mut app.database().await).await.unwrap();
    };
    alter("ADD CONSTRAINT away CHECK (false) NOT VALID").await;
    std::fs::write(app.dir.join("open"), "").unwrap();
    eventually(true, async || tofu::commands(&app).iter().filter(|(_, it)| it.starts_with("state push")).count() > 1)
        .await;
    alter("DROP CONSTRAINT away").await;
    let done = outcome(&app, asked).await.succeeded();
    let (runs, logs) = tofu::runs(&app, &done).await;
    assert_eq!(runs, ["plan succeeded", "apply failed", "plan succeeded", "apply succeeded"]);
    assert!(logs[3].mentions("0 added, 0 changed, 0 destroyed"), "{logs:#}");
}

#[tokio::test]
async fn an_add_on_that_keeps_failing_fails_its_operation_and_can_be_taken_out_again() {
    let Some(app) = tofu::app(json!({})).await else { return };
    std::fs::write(app.dir.join("open"), "").unwrap();
    app.onboard(spec("a", 1)).await;
    let failed = outcome(&app, app.lead.put("/v1/tenants/$-a", &with_addon("a", "gated", json!({"fail": true}))).await)
        .await
        .state("failed");
    assert_eq!([&failed["error"]["code"], &failed["stage"]], ["opentofu-failed", "addons"]);
    assert!(failed["error"].mentions("signing in with (secret)") && !failed.mentions(tofu::TOKEN), "{failed:#}");
    approve(&app, app.lead.put("/v1/tenants/$-a", &spec("a", 1)).await).await;
    assert_eq!((app.tenant("$-a").await["phase"].take(), tofu::state_count(&app).await), (json!("ready"), 0));
}

#[tokio::test]
async fn the_example_module_installs_a_helm_chart_and_a_release_leaves_it() {
    let Some(app) = tofu::app(json!({})).await else { return };
    let greeting = "Hi,replicas=9 {{ .Release.Name }}";
    outcome(&app, app.lead.create(&unprotected(with_addon("a", "greeter", json!({"greeting": greeting})))).await)
        .await
        .succeeded();
    let id = app.tenant("$-a").await["id"].take();
    approve(&app, app.lead.delete("/v1/tenants/$-a?release=true").await).await;
    assert_eq!(app.cluster.get("$-a:configmaps/extra").await["data"], json!({"greeting": greeting}));
    assert!(!app.cluster.get("$-a:secrets/extra").await["metadata"]["labels"].mentions("tenantry"));
    assert!(tofu::state(&app, &["pull", id.as_str().unwrap(), "$-a/extra"]).await.unwrap().contains("helm_release"));
}

#[tokio::test]
async fn an_object_is_applied_followed_until_it_is_ready_and_removed_before_its_namespace() {
    let Some(app) = tofu::app(json!({"worker": {"concurrency": 1}, "addons": {"bucket": {"checkEvery": "1s"}}})).await
    else {
        return;
    };
    let Some(()) = install(&app, "provider-terraform-workspaces").await else { return };
    let path = "/apis/tf.m.upbound.io/v1beta1/namespaces/$-a/workspaces/extra";
    let report = async |synced: &str, ready: &str| {
        let condition = |name, status| json!({"type": name, "status": status, "reason": "Said", "message": "no such region", "lastTransitionTime": "2030-01-01T00:00:00Z"});
        app.cluster
            .patch(
                &format!("{path}/status"),
                json!({"status": {"conditions": [condition("Synced", synced), condition("Ready", ready)]}}),
            )
            .await;
    };
    let asked = app
        .lead
        .post("/v1/tenants?wait=0", &unprotected(with_addon("a", "bucket", json!({"region": "eu-west-1"}))))
        .await
        .is(202);
    assert_eq!(asked["plan"]["complete"], true);
    eventually(true, async || app.cluster.has(path).await).await;
    assert_eq!(
        app.cluster.get(path).await["spec"]["forProvider"]["vars"].each("/value"),
        json!(["$-a-extra", "eu-west-1"])
    );
    report("False", "True").await;
    let stuck = "Workspace extra to be ready: Synced is False: Said: no such region";
    eventually(stuck, async || app.lead.look(&asked).await["waitingFor"].take()).await;
    app.onboard(spec("b", 1)).await;
    report("True", "True").await;
    app.lead.outcome(&asked).await.succeeded();

    app.cluster
        .patch(
            path,
            json!({"metadata": {"finalizers": ["example.com/busy"]}, "spec": {"forProvider": {"module": "other"}}}),
        )
        .await;
    eventually(["changed Addon/extra"], async || app.drift("$-a").await).await;
    app.approve(app.lead.post("/v1/tenants/$-a/drift/repair", &Value::Null).await).await;
    assert!(app.cluster.get(path).await["spec"]["forProvider"]["module"].mentions("v1.4.2"));

    let deletion = app.lead.delete("/v1/tenants/$-a").await.awaits();
    app.approver.decide(&deletion, "approve?wait=0").await.is(202);
    eventually("Workspace extra to go", async || app.lead.look(&deletion).await["waitingFor"].take()).await;
    assert!(app.cluster.get("namespaces/$-a").await["metadata"]["deletionTimestamp"].is_null());
    app.cluster.patch(path, json!({"metadata": {"finalizers": null}})).await;
    app.admin.outcome(&deletion).await.succeeded();

    let spec = json!({"forProvider": {"source": "Inline", "module": ""}});
    let strangers = json!({"apiVersion": "tf.m.upbound.io/v1beta1", "kind": "Workspace", "metadata": {"name": "extra"}, "spec": spec});
    let theirs = app.cluster.create("/apis/tf.m.upbound.io/v1beta1/namespaces/$-b/workspaces", &strangers).await;
    let refused = app.lead.put("/v1/tenants/$-b", &with_addon("b", "bucket", json!({"region": "eu-west-1"}))).await;
    assert_eq!(refused.state("failed")["error"]["code"], "already-exists");
    assert_eq!(app.cluster.get(&path.replace("$-a", "$-b")).await, theirs);
}

#[tokio::test]
async fn an_argo_cd_project_comes_with_the_tenant_and_follows_its_namespaces() {
    let argo = json!({"namespace": "argocd", "repositories": ["https://git.example.com/{{tenant}}/*"]});
    let Some(app) = tofu::app(json!({"clusters": {"local": {"argoCd": argo}}})).await else { return };
    let Some(()) = install(&app, "argocd-appprojects").await else { return };
    let path = "/apis/argoproj.io/v1alpha1/namespaces/argocd/appprojects/tenantry-$-a";
    app.onboard(unprotected(spec("a", 1))).await;
    app.lead.post("/v1/tenants/$-a/namespaces", &namespace("b", 1)).await.succeeded();
    let project = app.cluster.get(path).await["spec"].take();
    assert_eq!(
        (project["destinations"].each("/namespace"), &project["sourceRepos"]),
        (json!(["$-a", "$-b"]), &json!(["https://git.example.com/$-a/*"]))
    );
    app.approve(app.lead.delete("/v1/tenants/$-a").await).await;
    assert!(!app.cluster.has(path).await);
}

#[test]
fn a_catalogue_that_isn_t_pinned_or_puts_a_value_into_code_is_refused() {
    let addons = json!({
        "loose": {"module": {"source": "example/bucket/aws"}},
        "spliced": {
            "schema": {"properties": {"size": {}}},
            "object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "{{values.size}}"}, "data": {"code": "size = {{values.size}}", "typo": "{{values.sise}}"}},
        },
    });
    let file = domain::document::one_yaml(include_bytes!("../../cli/src/dev/tenantry.yaml")).unwrap();
    let file = file.with(json!({"addons": addons, "opentofu": {"keyFiles": ["states.key"]}}));
    let mut draft = domain::schema::Reader::<domain::config::Config>::default().read(file).unwrap();
    draft.value.check(&mut draft.faults);
    let expected =
        ["loose/module/source", "spliced/object/metadata/name", "spliced/object/data/code", "spliced/object/data/typo"];
    assert_eq!(json!(draft.faults.into_vec()).each("/pointer"), json!(expected.map(|it| format!("/addons/{it}"))));
}
