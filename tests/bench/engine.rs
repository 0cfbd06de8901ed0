//! The `opentofu` engine beside `tofu` run by hand on the same module, backend and encryption.

use std::time::Duration;

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::meter::{percentile, settle, show, time};
use crate::peers::{init, run};
use crate::support::Json;

pub async fn compare(bench: &Bench) {
    let tenant = || bench.tenant().with(json!({"engine": "opentofu"}));
    let first = tenant();
    bench.http(std::slice::from_ref(&first)).await;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        settle().await;
        ours.push(bench.http(&[tenant()]).await);
        settle().await;
        theirs.push(by_hand(bench, first["name"].as_str().unwrap().trim_start_matches("$-")).await);
    }
    let (ours, theirs) = (percentile(&ours, 50), percentile(&theirs, 50));
    let ratio = ours.div_duration_f64(theirs);
    println!("\nThe opentofu engine: {}; init, plan and apply by hand: {}; {ratio:.2} ×", show(ours), show(theirs));
}

async fn by_hand(bench: &Bench, original: &str) -> Duration {
    let name = bench.name();
    let folder = bench.app.dir.join(&name);
    std::fs::create_dir(&folder).unwrap();
    for file in std::fs::read_dir(bench.app.dir.join("first-run")).unwrap().flatten() {
        let mut text = std::fs::read_to_string(file.path()).unwrap().replace(original, &name);
        if file.file_name() == "backend.tf.json" {
            let own = json!({"terraform": {"backend": {"pg": {"schema_name": name, "skip_schema_creation": false}}}});
            text = text.parse::<Value>().unwrap().with(own).to_string();
        }
        std::fs::write(folder.join(file.file_name()), text).unwrap();
    }
    time(async {
        init(bench, &folder).await;
        run(bench, &bench.tofu, &folder, ["plan", "-out=plan"]).await;
        run(bench, &bench.tofu, &folder, ["apply", "plan"]).await;
    })
    .await
}
