//! Exports, in the hands of the tools that they are for.

use std::path::Path;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;

/// Text that HCL would evaluate or choke on, in a tenant that has every kind of object.
async fn two_tenants() -> App {
    let awkward = r#"%{ if true }"\ é %%{x} %${path.root} $${y} ${1 + 1}"#;
    let app = App::start().await;
    let network = json!({
        "allow": ["kube-api"],
        "ingress": [{"namespace": "edge", "pods": {"app.kubernetes.io/name": "edge"}, "ports": [{"port": 80, "endPort": 90}]}],
        "egress": [{"cidr": "192.0.2.0/24", "ports": [{"port": 53, "protocol": "UDP"}]}, {"tenant": "$-a"}],
    });
    let first = json!({"network": network, "ingress": {"classes": ["nginx"], "hosts": ["*.$.example.com"]}});
    let full = spec("a", "1.5").with(json!({
        "labels": {"on": "no", "build": "0123", "size": "1e3", "octal": "0o7", "time": "1_000"},
        "storage": ["ssd"],
        "members": [{"kind": "User", "name": "lead", "role": "admin"}, {"kind": "Group", "name": awkward, "role": "viewer"}],
        "namespaces": [namespace("a", "1.5").with(first), namespace("a2", 1)],
    }));
    // The test's own client would take each dollar sign for its prefix, unless JSON spells it out.
    let text = full.to_string().replace("$$", "\\u0024\\u0024").replace("${", "\\u0024{").replace('$', &app.prefix);
    app.admin.send(reqwest::Method::POST, "/v1/tenants?wait=60", Some(text.into())).await.succeeded();
    app.onboard(spec("b", 1)).await;
    app
}

/// Runs a tool in the app's folder as the cluster's administrator, and answers with its exit code and all that it said.
async fn run(app: &App, program: &Path, line: &str) -> (i32, String) {
    let (mut command, kubeconfig) = (Command::new(program), app.shared.sandbox.kubeconfig());
    command.args(line.split(' ')).current_dir(&app.dir).env_clear().env("HOME", &app.dir).env("PATH", "/usr/bin:/bin");
    let output = command.env("KUBECONFIG", &kubeconfig).env("KUBE_CONFIG_PATH", &kubeconfig).output().await.unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[tokio::test]
async fn kubectl_finds_no_difference_from_the_yaml_or_from_what_kustomize_builds() {
    let Some(kustomize) = tool("kustomize") else { return };
    let app = two_tenants().await;
    let export = async |line: &str| app.terminal(&app.lead, &format!("export {line}"), "").await;
    export("--format kustomize").await.ends(1, &["--dir"]);
    export("--format kustomize --dir base").await.ends(0, &["Wrote 7 files"]);
    export("--dir plain").await.ends(0, &["Wrote 2 files"]);
    let (code, built) = run(&app, &kustomize, "build base").await;
    assert_eq!((code, domain::document::yaml(built.as_bytes(), 1 << 20).unwrap().len()), (0, 28), "{built}");
    std::fs::write(app.dir.join("built.yaml"), built).unwrap();
    let kubectl = app.shared.sandbox.kubectl();
    for files in ["built.yaml", "plain"] {
        assert_eq!(run(&app, kubectl, &format!("diff -f {files}")).await, (0, String::new()));
    }
    app.cluster.edit_quota("$-b", json!({"pods": "11"})).await;
    assert_eq!(run(&app, kubectl, "diff -f built.yaml").await.0, 1);

    let printed = export("$-b").await.ends(0, &[]);
    assert_eq!(app.lead.read("/v1/tenants/$-b/export?format=yaml").await, printed);
    let objects = domain::document::yaml(printed.as_bytes(), 1 << 20).unwrap();
    assert_eq!(json!(objects), app.lead.read("/v1/tenants/$-b/resources").await["items"]);

    std::fs::write(app.dir.join("base/kustomization.yaml"), "# Edited").unwrap();
    export("--format kustomize --dir base").await.ends(1, &["kustomization.yaml differs", "nothing was written"]);
    export("--format kustomize --dir base --overwrite").await.ends(0, &[]);
    app.caller("stranger", "requester", &[]).get("/v1/tenants/$-a/export").await.refused(404, "not-found");
    app.lead.get("/v1/tenants/$-a/export?format=helm").await.refused(400, "malformed");
    app.lead.post("/v1/tenants?review=true", &spec("waits", 1)).await.awaits();
    app.lead.get("/v1/tenants/$-waits/export").await.refused(409, "conflict");
    export("--all").await.ends(0, &["$-waits is left out"]);
}

#[tokio::test]
async fn tofu_plans_imports_and_nothing_else() {
    let Some(tofu) = tool("tofu") else { return };
    let app = two_tenants().await;
    app.terminal(&app.lead, "export --format opentofu --dir tf", "").await.ends(0, &["Wrote 3 files"]);
    let plugins = tofu.parent().unwrap().join("../plugins");
    for (line, says) in [
        ("fmt -check -diff", ""),
        (&format!("init -plugin-dir={}", plugins.display()), "initialized"),
        ("plan -no-color", "Plan: 28 to import, 0 to add, 0 to change, 0 to destroy."),
    ] {
        let (code, said) = run(&app, &tofu, &format!("-chdir=tf {line}")).await;
        assert!(code == 0 && said.contains(says), "{said}");
    }
}

#[tokio::test]
async fn the_api_server_accepts_argo_cds_objects_and_the_project_allows_no_more_than_an_admin_has() {
    let app = App::start().await;
    for name in ["argocd-appprojects", "argocd-applications"] {
        let Some(()) = crate::pools::install(&app, name).await else { return };
    }
    app.onboard(spec("a", 1).with(json!({"namespaces": [namespace("a", 1), namespace("a2", 1)]}))).await;
    app.cluster.make_namespace("$-argo", json!({})).await;
    let path = "/apis/argoproj.io/v1alpha1/namespaces/$-argo";
    let project_of = async |options: &str| {
        let line =
            format!("export $-a --format argocd --argocd-namespace $-argo --repo https://example.com/a.git{options}");
        let printed = app.terminal(&app.lead, &line, "").await.ends(0, &[]);
        let objects = domain::document::yaml(printed.as_bytes(), 1 << 20).unwrap();
        assert_eq!(json!(objects).each("/kind"), json!(["AppProject", "Application", "Application"]));
        for (object, plural) in objects.iter().zip(["appprojects", "applications", "applications"]) {
            let stored = app.cluster.create(&format!("{path}/{plural}?fieldValidation=Strict"), object).await;
            assert_eq!(stored["spec"], object["spec"]);
        }
        assert_eq!(objects[2]["spec"]["project"], objects[0]["metadata"]["name"]);
        objects[0]["spec"].clone()
    };
    let (plain, wide) = (project_of("").await, project_of(" --impersonation --server https://a.example.com").await);
    assert_eq!(plain["destinations"].each("/namespace"), json!(["$-a", "$-a2"]));
    assert_eq!(
        wide["destinationServiceAccounts"].each("/defaultServiceAccount"),
        json!(["$-a:deployer", "$-a2:deployer"])
    );

    let resources = |project: &Value| -> Vec<(String, String)> {
        let resource = |one: &Value| {
            let singular = one["kind"].as_str().unwrap().to_lowercase();
            let ending = if singular.ends_with('s') { "es" } else { "s" };
            (singular + ending, one["group"].as_str().unwrap().into())
        };
        domain::items(&project["namespaceResourceWhitelist"]).iter().map(resource).collect()
    };
    assert!(resources(&wide).len() > resources(&plain).len() && !resources(&plain).is_empty());
    for (resource, group) in resources(&wide) {
        assert!(app.cluster.can("lead", &format!("create {resource} {group}"), "$-a").await, "{resource}");
    }
    // Argo CD's own account passes the admission policies, so without impersonation it gets nothing that they judge.
    let policies = app.cluster.get("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies").await;
    let for_all = domain::items(&policies["items"]).iter().filter(|it| !it["metadata"]["name"].mentions("-worker"));
    let judged = json!(for_all.collect::<Vec<_>>()).each("/spec/matchConstraints/resourceRules");
    assert!(judged.mentions("\"services\""));
    assert_eq!(resources(&plain).iter().find(|(resource, _)| judged.mentions(&format!("\"{resource}\""))), None);
    app.lead.get("/v1/tenants/$-a/export?format=argocd&repo=*").await.refused(400, "malformed");
}

#[tokio::test]
async fn a_tenant_in_two_clusters_is_exported_for_each_by_itself() {
    let mut app = App::start().await;
    app.reconfigure(json!({"defaultCluster": "local", "clusters": {"twin": app.config["clusters"]["local"]}})).await;
    let far = namespace("far", 1).with(json!({"cluster": "twin"}));
    app.onboard(spec("a", 1).with(json!({"namespaces": [namespace("near", 1), far]}))).await;
    assert!(app.lead.get("/v1/tenants/$-a/export").await.refused(400, "malformed").mentions("local, twin"));
    let export = async |line: &str| app.terminal(&app.lead, &format!("export $-a{line}"), "").await;
    export("").await.ends(1, &["--cluster"]);
    assert!(!export(" --cluster twin").await.ends(0, &["$-far"]).contains("$-near"));
    export(" --format opentofu --dir out").await.ends(0, &["Wrote 4 files"]);
    let local = std::fs::read_to_string(app.dir.join(format!("out/local/{}-a.tf", app.prefix))).unwrap();
    assert!(local.contains("-near") && !local.contains("-far"));
}
