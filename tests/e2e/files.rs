//! `apply`, with files as people keep them.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::*;

const SHEET: &str = "tenant,displayName,costCenter,namespace,env,pool,cpu,memory,admins,viewers
$-a,Café,0012,$-a-live,prod,$,1.5,3Gi,leads,audit;support
$-a,Café,0012,$-a-test,test,$,0.25,512Mi,leads,audit;support
$-b,,cc-2,$-b,prod,$,2,1.5Gi,crew,
";

fn write(app: &App, name: &str, text: &str) {
    let path = app.dir.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text.replace('$', &app.prefix)).unwrap();
}

async fn apply(app: &App, arguments: &str, input: &str) -> Output {
    app.terminal(&app.admin, &format!("apply -f {arguments}"), input).await
}

fn data(printed: String) -> Value {
    serde_json::from_str(&printed).unwrap()
}

#[tokio::test]
async fn a_sheet_means_the_same_however_it_was_saved() {
    let app = App::start().await;
    apply(&app, "- --dry-run", SHEET).await.ends(2, &["+3750m", "36250m", "Plan for 2 tenants: 2 to create."]);
    apply(&app, "-", SHEET).await.ends(0, &["[2/2]", "Handover of $-b", "Summary of 2 tenants: 2 succeeded."]);
    let spec = &app.tenant("$-a").await["spec"];
    assert_eq!((&spec["displayName"], &spec["costCenter"]), (&json!("Café"), &json!("0012")));
    assert_eq!(app.cluster.quota("$-a-live").await["requests.cpu"], "1500m");
    assert_eq!(app.cluster.bound("$-a-test", "viewer").await, json!(["audit", "support"]));

    let german = "\u{feff}sep=;\r\nTenants, by pool;;;\r\n\r\n\
        TENANT; Display Name ;Cost Centre;Namespace;Env;Pool;CPU;Memory;Admins;Viewers;# Owner;\r\n\
        $-a ;Café;0012;$-a-live;prod;$;1,5;3 Gi;leads;\"support\naudit\";Ops\r\n;;;;;;;;;;;\r\n\
        # Moved in March\r\n\
        $-b;;cc-2;\u{a0}$-b;prod;$;2,0;1,5 GiB;crew\r\n\
        $-a;;;$-a-test;test;$;0,250;512Mi;;;;\r\n";
    write(&app, "german.CSV", german);
    let text = SHEET.replace('$', &app.prefix);
    let unicode = format!("\u{feff}{}", text.replace(',', "\t"));
    std::fs::write(app.dir.join("unicode.txt"), Vec::from_iter(unicode.encode_utf16().flat_map(u16::to_le_bytes)))
        .unwrap();
    std::fs::write(app.dir.join("ansi.csv"), Vec::from_iter(text.chars().map(|c| c as u8))).unwrap();
    for file in ["german.CSV", "unicode.txt", "ansi.csv --encoding windows-1252"] {
        apply(&app, &format!("{file} --dry-run"), "").await.ends(0, &["2 tenants: 2 unchanged."]);
    }
    apply(&app, "ansi.csv", "").await.ends(1, &["ansi.csv: line 2 isn't UTF-8 text", "--encoding"]);

    let example = std::fs::read_to_string(format!("{ROOT}/examples/tenants.csv")).unwrap();
    apply(&app, "- --dry-run", &example).await.ends(2, &["local/general", "local/memory", "2 to create."]);
}

#[tokio::test]
async fn a_sheet_keeps_what_it_cannot_say() {
    let app = App::start().await;
    let group = |name, role| json!({"kind": "Group", "name": name, "role": role});
    let lead = json!({"kind": "User", "name": "lead", "role": "admin"});
    let peaked = json!({"peak": {"cpu": 1, "memory": "1Gi"}, "quota": {"cpu": null, "memory": null}, "network": {"allow": ["kube-api"]}});
    let before = spec("a", 1).with(json!({
        "displayName": "Kept", "labels": {"team": "a"}, "storage": ["ssd"], "deletionProtection": false,
        "members": [lead, group("old", "admin"), group("devs", "editor"), group("audit", "viewer")],
        "namespaces": [namespace("a", 1).with(peaked), namespace("other", 1)],
    }));
    app.onboard(before.clone()).await;

    let sheet = "tenant,displayName,namespace,cpu,memory,admins,viewers\n$-a,,$-a,3,,new,\n";
    apply(&app, "-", &sheet.replace("new,", "new"))
        .await
        .ends(1, &["line 2, column 7: the line ends before `viewers`"]);
    for error in ["#REF!", "#N/A", "#NAME?", "#BEZUG!"] {
        apply(&app, "-", &format!("{sheet}{error},,$-b\n")).await.ends(1, &["line 3, column 1", "a formula's error"]);
    }
    apply(&app, "-", sheet).await.ends(0, &["$-other has no row, and is kept", "takes the place of `peak.cpu`"]);
    let after = before
        .with(json!({"members": [lead, group("devs", "editor"), group("new", "admin")]}))
        .with_namespace(json!({"peak": {"cpu": null}, "quota": {"cpu": "3"}}));
    assert_eq!(app.tenant("$-a").await["spec"], after);
    apply(&app, "- --dry-run", sheet).await.ends(0, &["no changes"]);
}

#[tokio::test]
async fn every_fault_of_a_folder_is_placed_and_nothing_is_applied() {
    let app = App::start().await;
    let yaml = "# Two tenants\n---\n---\nname: $-a\ncostCentre: cc-1\nmembers: []\nnamespaces:\n  - name: $-a\n    env: dev\n    \
        pool: nowhere\n    quota: {cpu: 1, memory: 4}\n---\n";
    write(&app, "all/a.yaml", &format!("{yaml}{}", spec("good", 1)));
    write(
        &app,
        "all/deep/b.json",
        &format!("[\n{},\n{}\n]", spec("good", 1), spec("c", 1).with_namespace(json!({"name": "$-good"}))),
    );
    write(&app, "all/broken.yml", "name: [\n");
    write(&app, "all/commented.json", "{\n// A remark\n\"name\": [\n");
    write(&app, "all/heads.csv", "tenant,namespace,memroy\n");
    write(&app, "all/.hidden.yaml", "[");
    write(&app, "all/README.md", "[");
    write(&app, "all/book.xlsx", "[");
    let rows = [
        "tenant,costCenter,namespace,env,pool,cpu,memory,admins\r\n",
        "$-d,cc-1,$-d,dev,$,\"1,500\",1Gi,leads",
        "$-d,cc-2,$-d2,dev,$,1,8GB,others",
        ",cc-1,$-e,dev,$,1,1Gi,leads",
        "$-f,cc-1,$-f,dev,$,1,5,1Gi,",
        "$-g,cc-1,$-g,dev,$,1,1Gi,system:masters",
        "$-j,cc-1,$-j,dev,$,1,1Gi,N/A",
        "$-h,cc-1,$-h,dev,$,1,1Gi,\"leads",
        "$-i,cc-1,$-i,dev,$,1,1Gi,leads",
    ];
    write(&app, "all/rows.csv", &rows.join("\r\n"));
    let expected = [
        "all/a.yaml, line 4, column 1: /costCenter: is required",
        "all/a.yaml, line 5, column 1: /costCentre: `costCentre` is not a known field",
        "all/a.yaml, line 10, column 5: /namespaces/0/pool: `nowhere`",
        "all/a.yaml, line 11, column 21: /namespaces/0/quota/memory: `4` counts bytes",
        "all/broken.yml: The YAML can't be read",
        "all/commented.json: The JSON can't be read: key must be a string at line 2",
        "the tenant $-good is there twice; the first is in all/a.yaml, line 13",
        "/namespaces/0/name: Namespace $-good is also asked for in all/a.yaml, line 13",
        "all/heads.csv, line 1, column 3: `memroy` is not a known column; did you mean `memory`?",
        "all/rows.csv, line 3, column 6: `1,500` is ambiguous; write 1500 or 1.5",
        "all/rows.csv, line 4, column 2: `costCenter` differs from line 3",
        "all/rows.csv, line 4, column 7: /namespaces/1/quota/memory: `8GB`",
        "all/rows.csv, line 4, column 8: `admins` differs from line 3",
        "all/rows.csv, line 5, column 1: each row needs its tenant",
        "all/rows.csv, line 6, column 9: this cell has no heading",
        "all/rows.csv, line 7, column 8: /members/0/name: `system:masters`",
        "all/rows.csv, line 8, column 8: `N/A` would be taken for a name",
        "all/rows.csv, line 9, column 8: a quote opens here and is never closed",
    ];
    let said = [&expected[..], &["book.xlsx\" is skipped"]].concat();
    let faults = data(apply(&app, "all -o json", "").await.ends(1, &said))["faults"].take();
    assert_eq!(domain::items(&faults).len(), expected.len(), "{faults:#}");
    assert_eq!(
        faults[0],
        json!({"file": "all/a.yaml", "line": 4, "column": 1, "pointer": "/costCenter", "detail": "is required"})
    );
    assert_eq!(app.admin.read("/v1/tenants").await["items"], json!([]));

    let many: String = (0..10_001).map(|index| format!("t{index},n{index}\n")).collect();
    apply(&app, "-", &format!("tenant,namespace\n{many}")).await.ends(1, &["line 10002 goes past the limit of 10000"]);
}

#[tokio::test]
async fn tenants_that_fit_only_one_by_one_are_granted_in_order_and_the_rest_on_a_later_run() {
    let app = App::start().await;
    let small = (0..19).map(|index| spec(&format!("s{index}"), "100m").with_namespace(json!({"quota": {"pods": 1}})));
    let all: Value = [spec("a", 25), spec("b", 25), spec("c", 10)].into_iter().chain(small).collect();
    let run = async |options: &str| apply(&app, &format!("- -o json{options}"), &all.to_string()).await;

    let planned = data(run(" --dry-run").await.ends(1, &["21900m short", "21 to create, 1 refused"]));
    assert_eq!(
        (&planned["pools"][0]["growth"]["cpu"], &planned["pools"][0]["available"]["cpu"]),
        (&json!("61900m"), &json!("40"))
    );
    let first = data(run("").await.ends(1, &["25 cpu requested, 15 available", "21 succeeded, 1 refused"]));
    for report in [planned, first] {
        assert_eq!(report["refused"].each("/tenant"), json!(["$-b"]));
        assert_eq!(report["refused"][0]["problem"]["code"], "capacity-exceeded");
        assert_eq!((&report["items"][0]["tenant"], &report["items"][1]["tenant"]), (&json!("$-a"), &json!("$-c")));
    }

    app.cluster.add_pool("$", 4, json!({"cpu": "20", "memory": "40Gi", "pods": "110"})).await;
    eventually("80", async || app.cpu("allocatable").await).await;
    let second = data(run("").await.ends(0, &["21 unchanged, 1 to create", "22 succeeded"]));
    assert_eq!(second["items"].each("/revision"), json!(vec![1; 22]));
}

#[tokio::test]
async fn tenants_can_name_later_ones_and_each_other_and_an_approval_outlasts_another_run() {
    let app = App::start().await;
    let with = |name, network: Value| spec(name, 1).with_namespace(json!({"network": network}));
    let file = json!([
        with("web", json!({"egress": [{"tenant": "$-db"}, {"namespace": "$-cache"}]})),
        with("db", json!({"ingress": [{"tenant": "$-web"}]})),
        spec("cache", 1),
    ]);
    apply(&app, "- --dry-run", &file.to_string()).await.ends(2, &["3 to create"]);
    apply(&app, "-", &file.to_string()).await.ends(0, &["3 succeeded"]);
    for (own, peer) in [("web", "db"), ("web", "cache"), ("db", "web")] {
        let policy = app.cluster.get(&format!("$-{own}:networkpolicies/tenantry-requested")).await;
        assert!(policy["spec"].mentions(app.tenant(&format!("$-{peer}")).await["id"].as_str().unwrap()));
    }
    apply(&app, "- --dry-run", &file.to_string()).await.ends(0, &["3 unchanged"]);

    // What is held for a request that waits isn't counted a second time.
    let file = json!([spec("big", 30), spec("cache", 1)]).to_string();
    let ask =
        async || data(app.terminal(&app.lead, "apply -f - -o json", &file).await.ends(3, &["1 awaiting approval"]));
    assert_eq!(ask().await["items"][0]["id"], ask().await["items"][0]["id"]);
}

#[tokio::test]
async fn a_call_that_is_rate_limited_is_made_again() {
    use actix_web::{HttpResponse, HttpServer, web};
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let answer = async || match CALLS.fetch_add(1, Ordering::SeqCst) {
        0 => HttpResponse::TooManyRequests().insert_header(("Retry-After", "1")).finish(),
        _ => HttpResponse::Ok().json(json!({"items": []})),
    };
    let server = HttpServer::new(move || actix_web::App::new().default_service(web::to(answer)));
    let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.addrs()[0]);
    tokio::spawn(server.run());
    let mut command = tokio::process::Command::new(BINARY);
    let output = command.args(["get", "--url", &url]).env_clear().env("TENANTRY_TOKEN", "any").output().await.unwrap();
    assert_eq!((output.status.code(), CALLS.load(Ordering::SeqCst)), (Some(0), 2));
}
