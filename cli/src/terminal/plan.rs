//! Renders a plan in colour.

use console::{Color, style};
use domain::{Action, Change, Operation, plan_text};

pub fn is_destructive(operation: &Operation) -> bool {
    let harms = |change: &Change| {
        change.destroys()
            || change.overwrites
            || change.action == Action::Replace
            || change.destroyed_resources().next().is_some()
    };
    operation.kind.ends_tenant() || operation.plan.changes.iter().any(harms)
}

const COLOURS: [(&str, Color); 6] = [
    ("  +", Color::Green),
    ("  ~", Color::Yellow),
    ("-/+", Color::Magenta),
    ("  -", Color::Red),
    ("Warning:", Color::Yellow),
    ("Needs approval:", Color::Yellow),
];

pub fn view(operation: &Operation) -> String {
    let paint = |line: String| {
        let painted =
            |(sign, colour): &(&str, _)| Some(format!("{}{}", style(sign).fg(*colour), line.strip_prefix(sign)?));
        COLOURS.iter().find_map(painted).unwrap_or(line)
    };
    plan_text::lines(operation).into_iter().map(paint).collect::<Vec<_>>().join("\n")
}
