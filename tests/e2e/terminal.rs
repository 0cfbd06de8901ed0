use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn apply_shows_the_plan_and_its_exit_code_says_how_it_went() {
    let app = App::start().await;
    let apply =
        async |options: &str, file: String| app.terminal(&app.lead, &format!("apply -f -{options}"), &file).await;
    let yaml = |spec: Value| serde_saphyr::to_string(&spec).unwrap();
    apply(" --dry-run", yaml(spec("a", 2))).await.ends(2, &["  + Namespace $-a", "8 to create"]);
    apply("", yaml(spec("a", 2))).await.ends(0, &["✓ quota-enforced", "create succeeded", "Namespaces: $-a"]);
    let from_windows = format!("\u{feff}{}", yaml(spec("a", "2000m")).replace('\n', "\r\n"));
    apply(" --dry-run", from_windows).await.ends(0, &["no changes"]);
    let printed =
        apply(" -o json", format!("{:#}", spec("a", 3))).await.ends(0, &["  ~ ResourceQuota", "requests.cpu: 2 → 3"]);
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["state"], "succeeded");
    apply("", yaml(spec("a", 1))).await.ends(3, &["Needs approval: shrinks", "tenantry approve"]);
    apply("", yaml(spec("b", 50))).await.ends(1, &["50 cpu requested, 37 available"]);
    apply(" --no-such-option", String::new()).await.ends(1, &["Usage"]);

    let faulty = spec("c", "2 cores").with_namespace(json!({"pool": "nowhere"}));
    apply("", format!("{}---\n{}", yaml(spec("b", 1)), yaml(faulty)))
        .await
        .ends(1, &["/quota/cpu", "/namespaces/0/pool", "nothing was applied"]);
    assert!(!app.cluster.has("namespaces/$-b").await);
}

#[tokio::test]
async fn tenants_and_pools_can_be_read_and_users_text_stays_text() {
    let app = App::start().await;
    app.onboard(spec("a", 20).with(json!({"displayName": "red \u{1b}[31m", "labels": {"on": "no", "build": "0123"}})))
        .await;
    let run = async |line| app.terminal(&app.lead, line, "").await;
    run("get").await.ends(0, &["$-a", "ready"]);
    assert!(
        !run("describe $-a")
            .await
            .ends(0, &["Members", "20 cpu, 1Gi memory", "--namespace=$-a", "succeeded"])
            .contains('\u{1b}')
    );
    run("pools").await.ends(0, &["███████████████░░░░░░░░░░░░░░░  20 of 40 granted, 20 available"]);
    run("get addons -o json").await.ends(0, &["items"]);
    let logs = format!("logs {}", app.admin.read("/v1/operations").await["items"][0]["id"].as_str().unwrap());
    app.terminal(&app.lead, &logs, "").await.ends(0, &["OpenTofu hasn't run"]);
    run("get nothing").await.ends(1, &["not-found"]);
    let printed = run("get tenant $-a -o yaml").await.ends(0, &[]);
    assert_eq!(domain::document::one_yaml(printed.as_bytes()).unwrap(), app.tenant("$-a").await);
}

#[tokio::test]
async fn what_is_destructive_shows_its_plan_and_asks_first() {
    let app = App::start().await;
    app.onboard(spec("a", 1).with(json!({"deletionProtection": false}))).await;
    app.cluster.edit_quota("$-a", json!({"pods": "11"})).await;
    eventually(1, async || app.drift("$-a").await.len()).await;
    app.terminal(&app.lead, "drift", "").await.ends(0, &["is changed, by by-hand", "pods: 10 → 11"]);
    app.terminal(&app.admin, "drift repair $-a", "").await.ends(1, &["undoes a change by hand", "nothing was done"]);
    app.terminal(&app.admin, "drift repair $-a", "y\n").await.ends(0, &["repair succeeded"]);

    app.terminal(&app.lead, "delete $-a", "\n").await.ends(1, &["  - Namespace $-a", "nothing was done"]);
    let pending = async || app.tenant("$-a").await["pendingOperation"].as_str().map(String::from);
    assert_eq!(pending().await, None);
    app.terminal(&app.lead, "delete $-a --yes", "").await.ends(3, &[]);
    let first = pending().await.unwrap();
    app.terminal(&app.approver, &format!("reject {first} -m later"), "").await.ends(0, &["delete rejected"]);
    app.terminal(&app.lead, &format!("retry {first} --yes"), "").await.ends(3, &[]);
    let approve = format!("approve {}", pending().await.unwrap());
    app.terminal(&app.approver, &approve, "").await.ends(1, &["lead asks", "nothing was done"]);
    app.terminal(&app.approver, &approve, "yes\n").await.ends(0, &["$-a is deleted"]);
}

#[tokio::test]
async fn a_faulty_configuration_is_refused_with_each_key_and_bootstrap_can_be_printed() {
    let app = App::with(json!({"clusters": {"local": {"operationsGroup": "platform-team"}}})).await;
    let printed = app
        .terminal(&app.admin, "cluster bootstrap --config tenantry.yaml --print", "")
        .await
        .ends(0, &["platform-team"]);
    assert!(
        domain::document::yaml(printed.as_bytes(), 1 << 20)
            .unwrap()
            .iter()
            .any(|object| object["metadata"]["name"] == "tenantry-worker")
    );

    let faults = json!({"auth": {"issuers": []}, "capacity": {"maxage": "1m"}, "approvals": {"expireAfter": "soon"}, "blueprints": {"small": {"storage": ["tape"]}}});
    std::fs::write(app.dir.join("faulty.yaml"), app.config.clone().with(faults).to_string()).unwrap();
    let keys = ["/auth/issuers", "did you mean `maxAge`", "/approvals/expireAfter", "/blueprints/small/storage/0"];
    app.terminal(&app.admin, "api --config faulty.yaml", "").await.ends(1, &keys);
}

#[test]
fn bash_completes_commands_options_and_their_values() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(tenantry "$@"); COMP_CWORD=$#
        _tenantry tenantry "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    for (typed, offered) in [("app", "apply approve"), ("apply --dr", "--dry-run"), ("export --format k", "kustomize")]
    {
        let output = std::process::Command::new("bash").args(["-c", script, BINARY]).args(typed.split(' ')).output();
        assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap().trim(), offered);
    }
}
