//! The platform's own rules, in Rego. Each package may define the sets `deny` and `approval`, of messages.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use domain::{
    Balance, CPU, CapacityLedger, Code, Fault, Grant, MEMORY, NamespaceSpec, PODS, Plan, PoolKey, Problem, Resources,
    Target,
};
use lifecycle::OperationRecord;
use planner::capacity::Growth;
use regorus::Engine;
use regorus::utils::limits::ExecutionTimerConfig;
use serde_json::{Value, json};

use crate::error::Result;

/// Pools stay locked while policies run.
const TIME_LIMIT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
#[error("the policy {} can't be loaded: {cause}", file.display())]
pub struct PolicyError {
    file: PathBuf,
    cause: String,
}

pub fn check_policy(file: &PathBuf) -> std::result::Result<(), PolicyError> {
    Policies::load(std::slice::from_ref(file)).map(drop)
}

/// What the policies judge.
pub(crate) struct PolicyInput<'a> {
    pub record: &'a OperationRecord,
    /// For a repair, a deletion or a release, this is the tenant's current one.
    pub target: &'a Target,
    pub previous: Option<&'a Target>,
    pub plan: &'a Plan,
    pub ledger: &'a CapacityLedger,
    pub growth: &'a Growth,
    /// What the cost centre holds with this request.
    pub granted: Resources,
}

pub(crate) struct Policies {
    engine: Engine,
    packages: BTreeSet<String>,
}

impl Policies {
    pub fn load(files: &[PathBuf]) -> std::result::Result<Option<Self>, PolicyError> {
        let mut engine = Engine::new();
        engine.set_execution_timer_config(ExecutionTimerConfig {
            limit: TIME_LIMIT,
            check_interval: NonZeroU32::MIN.saturating_add(99),
        });
        let add = |file: &PathBuf| {
            engine
                .add_policy_from_file(file)
                .map_err(|cause| PolicyError { file: file.clone(), cause: cause.to_string() })
        };
        let packages = files.iter().map(add).collect::<std::result::Result<_, _>>()?;
        Ok((!files.is_empty()).then_some(Self { engine, packages }))
    }

    /// Returns further reasons for an approval, or refuses.
    pub fn judge(&self, input: &PolicyInput) -> Result<Vec<String>> {
        let mut engine = self.engine.clone();
        engine.set_input(document(input).into());
        let mut messages = |rule| -> std::result::Result<Vec<String>, String> {
            let each = self.packages.iter().map(|package| evaluate(&mut engine, package, rule));
            Ok(each.collect::<std::result::Result<Vec<_>, _>>()?.concat())
        };
        let (denials, reasons) = messages("deny")
            .and_then(|denials| Ok((denials, messages("approval")?)))
            .unwrap_or_else(|failure| (vec![failure], Vec::new()));
        if denials.is_empty() {
            return Ok(reasons);
        }
        let refusal =
            Problem::new(Code::PolicyDenied, format!("The platform's policies refuse this: {}", denials.join("; ")));
        Err(refusal
            .with_errors(denials.into_iter().map(|detail| Fault { pointer: String::new(), detail }).collect())
            .into())
    }
}

fn evaluate(engine: &mut Engine, package: &str, rule: &str) -> std::result::Result<Vec<String>, String> {
    let failed = |cause: String| {
        tracing::error!(package, rule, cause, "a policy failed");
        format!(
            "the policy {} failed to evaluate; the platform's log has the cause",
            package.trim_start_matches("data.")
        )
    };
    let results = engine.eval_query(format!("{package}.{rule}"), false).map_err(|cause| failed(cause.to_string()))?;
    match results.result.first().and_then(|result| result.expressions.first()) {
        None => Ok(Vec::new()),
        Some(found) => {
            serde_json::from_value(json!(found.value)).map_err(|_| failed("it must be a set of strings".into()))
        }
    }
}

/// Whole numbers: `milliCpu`, bytes of `memory`, and counts of the rest.
fn numbers(amounts: &Resources) -> Value {
    let whole = |name: &str| amounts.get(name).ceil().millis() / 1000;
    let mut numbers: BTreeMap<_, _> =
        amounts.iter().map(|(name, _)| name).chain([MEMORY, PODS]).map(|name| (name, whole(name))).collect();
    numbers.remove(CPU);
    numbers.insert("milliCpu", amounts.get(CPU).millis());
    numbers.into_iter().map(|(name, number)| (name, i64::try_from(number).unwrap_or(i64::MAX))).collect()
}

fn document(PolicyInput { record, target, previous, plan, ledger, growth, granted }: &PolicyInput) -> Value {
    let namespace = |(spec, grant): (&NamespaceSpec, &Grant)| {
        json!({
            "name": spec.name,
            "env": spec.env,
            "cluster": grant.place.cluster,
            "pool": grant.pool,
            "quota": numbers(&grant.amounts),
        })
    };
    let pool = |(key, balance): (&PoolKey, &Balance)| {
        json!({
            "cluster": key.cluster,
            "name": key.pool,
            "nodes": balance.supply.nodes(),
            "allocatable": numbers(&balance.supply.allocatable),
            "available": numbers(&balance.available()),
            "growth": numbers(&growth.get(key).cloned().unwrap_or_default()),
        })
    };
    json!({
        "kind": record.operation.kind,
        "now": chrono::Utc::now(),
        "caller": record.caller,
        "request": target.spec,
        "previous": previous.map(|target| &target.spec),
        "plan": plan,
        "namespaces": target.spec.namespaces.iter().zip(&target.grants).map(namespace).collect::<Value>(),
        "pools": ledger.balances.iter().map(pool).collect::<Value>(),
        "growth": numbers(&growth.values().sum()),
        "costCenter": {"name": target.spec.cost_center, "granted": numbers(granted)},
    })
}
