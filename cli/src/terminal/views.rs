//! Renders the API's responses as text.

use comfy_table::{Table, presets};
use console::style;
pub use domain::plan_text::plain;
use domain::{
    AddonSpec, CPU, Check, Drift, Event, Fault, Handover, MEMORY, NodesNeeded, Operation, Page, Problem, Resources,
    Revision, Shortfall, Tenant, Timestamp, TofuRun, plan_text,
};

use super::plan;

pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows.map(|row| row.map(|cell| plain(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 3)));
    table.trim_fmt()
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn time(time: &Timestamp) -> String {
    time.format("%F %T").to_string()
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

pub fn section(title: &str, body: &str) -> String {
    let lines: String = body.lines().map(|line| format!("\n  {line}")).collect();
    if body.is_empty() { String::new() } else { format!("\n\n{}{lines}", style(title).bold()) }
}

fn facts<const N: usize>(facts: [(&str, Option<String>); N]) -> String {
    let lines =
        facts.into_iter().filter_map(|(name, value)| Some(format!("{:<14}{}", format!("{name}:"), plain(&value?))));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn problem(problem: &Problem) -> String {
    let (code, mut lines) = (problem.code, Vec::new());
    for Shortfall { cluster, pool, resource, requested, available } in &problem.shortfalls {
        lines.push(format!("{cluster}/{pool}: {requested} {resource} requested, {available} available"));
    }
    if !lines.is_empty() && problem.fits_in.is_none() {
        lines.push(problem.detail.clone());
    }
    let more = |needed: &NodesNeeded| {
        format!("It would fit if {}/{} had {} more.", needed.cluster, needed.pool, count(needed.nodes as usize, "node"))
    };
    lines.extend(problem.nodes_needed.iter().map(more));
    let pools = problem.fits_in.iter().flatten().map(|key| format!("{}/{}", key.cluster, key.pool)).collect::<Vec<_>>();
    lines.extend((!pools.is_empty()).then(|| format!("It fits now in {}.", pools.join(", "))));
    lines.extend(problem.errors.iter().map(Fault::to_string));
    let heading =
        if lines.is_empty() { format!("{} ({code})", plain(&problem.detail)) } else { format!("refused ({code})") };
    lines.iter().fold(heading, |text, line| format!("{text}\n  {}", plain(line)))
}

pub fn tenants(tenants: &Page<Tenant>) -> String {
    let row = |tenant: &Tenant| {
        let granted: Resources = tenant.namespaces.iter().map(|namespace| &namespace.amounts).sum();
        let notes = [(tenant.drifted, "drifted"), (tenant.pending_operation.is_some(), "operation pending")];
        [
            tenant.name.to_string(),
            tenant.phase.to_string(),
            tenant.revision.to_string(),
            tenant.spec.cost_center.to_string(),
            tenant.namespaces.len().to_string(),
            granted.get(CPU).spell(CPU),
            granted.get(MEMORY).spell(MEMORY),
            notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| *note).collect::<Vec<_>>().join(", "),
        ]
    };
    table(
        ["NAME", "PHASE", "REVISION", "COST CENTRE", "NAMESPACES", "CPU", "MEMORY", ""],
        tenants.items.iter().map(row),
    )
}

pub fn operations(operations: &Page<Operation>) -> String {
    let row = |one: &Operation| {
        [
            one.id.to_string(),
            one.tenant.to_string(),
            one.kind.to_string(),
            one.state.to_string(),
            one.requested_by.clone(),
            time(&one.created_at),
        ]
    };
    table(["ID", "TENANT", "KIND", "STATE", "REQUESTED BY", "CREATED (UTC)"], operations.items.iter().map(row))
}

pub fn revisions(revisions: &Page<Revision>) -> String {
    let row = |one: &Revision| {
        [
            one.revision.to_string(),
            time(&one.created_at),
            one.requested_by.clone(),
            or_dash(one.spec.ticket.as_ref()),
            one.operation.to_string(),
        ]
    };
    table(["REVISION", "CREATED (UTC)", "REQUESTED BY", "TICKET", "OPERATION"], revisions.items.iter().map(row))
}

pub fn events(events: &Page<Event>) -> String {
    let row = |one: &Event| {
        [time(&one.time), one.name.clone(), or_dash(one.tenant.as_ref()), one.actor.clone(), or_dash(one.operation)]
    };
    table(["TIME (UTC)", "EVENT", "TENANT", "ACTOR", "OPERATION"], events.items.iter().map(row))
}

pub fn drift(drift: &Page<Drift>) -> String {
    let item = |one: &Drift| {
        let by = one.manager.as_ref().map(|manager| format!(", by {manager}")).unwrap_or_default();
        let fields = one.fields.iter().flat_map(|field| plan_text::field(&field.path, &field.before, &field.after));
        fields.fold(plain(&format!("{}: {} is {}{by}", one.tenant, one.key, one.form)), |text, line| {
            format!("{text}\n    {line}")
        })
    };
    if drift.items.is_empty() {
        "No drift.".into()
    } else {
        drift.items.iter().map(item).collect::<Vec<_>>().join("\n")
    }
}

pub fn runs(runs: &Page<TofuRun>) -> String {
    let run = |TofuRun { subject, applies, ending, log, started_at }: &TofuRun| {
        let (verb, ending) =
            (if *applies { "Apply" } else { "Plan" }, ending.map_or("not ended".into(), |it| it.to_string()));
        let title = plain(&format!("{verb} of {subject}, at {} UTC: {ending}", time(started_at)));
        log.lines().fold(style(title).bold().to_string(), |text, line| text + "\n  " + &plain(line))
    };
    match &runs.items[..] {
        [] => "OpenTofu hasn't run for this operation.".into(),
        all => all.iter().map(run).collect::<Vec<_>>().join("\n\n"),
    }
}

pub fn checks(operation: &Operation) -> String {
    let line = |check: &Check| {
        let mark = if check.passed { style("✓").green() } else { style("✗").red() };
        format!("{mark} {}: {}", check.name, plain(&check.detail))
    };
    let kept = operation
        .retained_volumes
        .iter()
        .map(|volume| format!("Retained: the volume {}, of the claim {}", volume.name, volume.claim));
    operation.checks.iter().map(line).chain(kept).collect::<Vec<_>>().join("\n")
}

pub fn operation(operation: &Operation) -> String {
    let head = facts([
        ("Operation", Some(operation.id.to_string())),
        ("Tenant", Some(operation.tenant.to_string())),
        ("Kind", Some(operation.kind.to_string())),
        ("State", Some(operation.state.to_string())),
        ("Waiting for", operation.waiting_for.clone()),
        ("Error", operation.error.as_ref().map(|error| format!("{} ({})", error.detail, error.code))),
        ("Requested by", Some(operation.requested_by.clone())),
        ("Via", operation.via.clone()),
        ("Approved by", operation.approved_by.clone()),
        ("Comment", operation.comment.clone()),
        ("Ticket", operation.ticket.clone()),
        ("Created", Some(time(&operation.created_at))),
        ("Expires", operation.expires_at.as_ref().map(time)),
        ("Digest", Some(operation.plan.digest.clone())),
    ]);
    head + &section("Plan", &plan::view(operation)) + &section("Checks", &checks(operation))
}

pub fn handover(tenant: &Tenant) -> String {
    let text = tenant.handover.iter().map(Handover::to_string).collect::<Vec<_>>().join("\n\n");
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

pub fn tenant(tenant: &Tenant, found: &Page<Drift>, recent: &Page<Operation>) -> String {
    let Tenant { spec, .. } = tenant;
    let head = facts([
        ("Tenant", Some(tenant.name.to_string())),
        ("Display name", spec.display_name.clone()),
        ("Phase", Some(tenant.phase.to_string())),
        ("Revision", Some(format!("{} (applied: {})", tenant.revision, or_dash(tenant.applied_revision)))),
        ("Pending", tenant.pending_operation.map(|id| id.to_string())),
        ("Cost centre", Some(spec.cost_center.to_string())),
        ("Blueprint", spec.blueprint.clone()),
        ("Protected", Some(if spec.is_protected() { "yes" } else { "no" }.into())),
        ("Requested by", Some(tenant.requested_by.clone())),
    ]);
    let namespaces = tenant.namespaces.iter().zip(&spec.namespaces).map(|(status, spec)| {
        [
            status.namespace.to_string(),
            status.cluster.to_string(),
            spec.env.to_string(),
            status.pool.to_string(),
            status.amounts.to_string(),
        ]
    });
    let within =
        spec.namespaces.iter().flat_map(|namespace| namespace.members.iter().map(|member| (member, &*namespace.name)));
    let members = spec.members.iter().map(|member| (member, "all")).chain(within);
    let members = members.map(|(member, scope)| {
        [member.kind.to_string(), member.name.to_string(), member.role.to_string(), scope.into()]
    });
    let addons = spec.namespaces.iter().flat_map(|namespace| {
        namespace.addons.iter().map(|AddonSpec { name, entry, values }| {
            let values = values.clone().map(serde_json::Value::Object);
            [name.to_string(), entry.to_string(), namespace.name.to_string(), or_dash(values)]
        })
    });
    let has_addons = spec.namespaces.iter().any(|namespace| !namespace.addons.is_empty());
    let addons = if has_addons { table(["NAME", "TYPE", "NAMESPACE", "VALUES"], addons) } else { String::new() };
    let findings: Vec<_> = tenant
        .would_refuse
        .iter()
        .map(|one| plain(&format!("{} ({}): {}", one.namespace, one.fence, one.detail)))
        .collect();
    head + &section("Namespaces", &table(["NAME", "CLUSTER", "ENV", "POOL", "QUOTA"], namespaces))
        + &section("Members", &table(["KIND", "NAME", "ROLE", "NAMESPACES"], members))
        + &section("Add-ons", &addons)
        + &section("Handover", &handover(tenant))
        + &section("Enforcing would refuse", &findings.join("\n"))
        + &section("Drift", &drift(found))
        + &section("Recent operations", &operations(recent))
}
