//! The next action of a ticket's sync, for each state of the ticket and of its operation.
#![allow(clippy::unwrap_used)]

use serde_json::json;
use tenantry_domain::config::Integration;
use tenantry_domain::tickets::{FieldValue, Person, Posted, SyncAction, SyncProgress, Ticket, TicketId, Verdict};
use tenantry_domain::{Operation, Plan, State, Timestamp};
use uuid::Uuid;

/// By default a new ticket that matches the one mapping.
struct Scenario {
    settings: Integration,
    progress: SyncProgress,
    ticket: Ticket,
    verdicts: Vec<Verdict>,
    operation: Option<Operation>,
}

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_timestamp(seconds, 0).unwrap()
}

impl Scenario {
    fn new() -> Self {
        let request =
            json!({"when": {"type": "Deletion", "status": "Ready"}, "change": "delete", "tenant": "{{tenant}}"});
        let settings = json!({"system": "jira-cloud", "url": "", "tokenFile": "", "people": {}, "requests": [request]});
        let ticket = Ticket {
            id: TicketId::new("1".into()).unwrap(),
            key: "PLAT-1".into(),
            is_closed: false,
            reporter: Person { account: "ana".into(), email: None },
            fields: Default::default(),
            creator: "ana".into(),
            editors: Default::default(),
            moves: Vec::new(),
        };
        let settings = serde_json::from_value(settings).unwrap();
        let empty = Self { settings, progress: SyncProgress::default(), ticket, verdicts: Vec::new(), operation: None };
        empty.with("type", "deletion").with("status", "Ready").with("tenant", "shop")
    }

    fn with(mut self, field: &str, text: &str) -> Self {
        self.ticket.fields.insert(field.into(), vec![FieldValue::Text(text.into())]);
        self
    }

    fn closed(mut self) -> Self {
        self.ticket.is_closed = true;
        self
    }

    fn refused() -> Self {
        let mut this = Self::new();
        this.progress.asked = Some(this.settings.requests[0].fingerprint(&this.ticket));
        this
    }

    /// The operation's plan was posted on the ticket at second 100.
    fn submitted(state: State) -> Self {
        let operation = json!({
            "id": Uuid::from_u128(1),
            "tenant": "shop",
            "kind": "delete",
            "state": state,
            "requestedBy": "ana",
            "plan": Plan { digest: "posted".into(), ..Plan::default() },
            "checks": [],
            "retainedVolumes": [],
            "createdAt": at(0),
        });
        let mut this = Self { operation: Some(serde_json::from_value(operation).unwrap()), ..Self::refused() };
        this.progress.posted = Some(Posted { digest: "posted".into(), time: at(100) });
        this
    }

    fn waiting() -> Self {
        Self::submitted(State::AwaitingApproval)
    }

    fn verdict(mut self, id: &str, seconds: i64) -> Self {
        self.verdicts.push(Verdict { id: id.into(), approves: true, by: Person::default(), time: at(seconds) });
        self
    }

    fn next(&self) -> String {
        match self.progress.next(&self.settings, &self.ticket, &self.verdicts, self.operation.as_ref()) {
            SyncAction::Rest(reason) => format!("rest: {reason}"),
            SyncAction::Submit(mapping) => format!("submit {}", mapping.change),
            SyncAction::Replace(_) => "replace".into(),
            SyncAction::TooLate(_, operation) => format!("too late: {}", operation.state),
            SyncAction::Decide(_, verdict) => format!("decide by {}", verdict.id),
            SyncAction::Withdraw(_) => "withdraw".into(),
            SyncAction::Forget => "forget".into(),
        }
    }
}

const WAITS: &str = "rest: its plan awaits an approval";

#[test]
fn a_ticket_is_submitted_if_it_is_open_and_matches() {
    assert_eq!(Scenario::new().next(), "submit delete");
    assert_eq!(Scenario::new().closed().next(), "rest: it is closed");
    assert_eq!(Scenario::new().with("status", "Draft").next(), "rest: it matches none of the integration's requests");
}

#[test]
fn a_refused_ticket_is_submitted_again_only_after_an_edit_and_is_forgotten_when_closed() {
    assert_eq!(
        Scenario::refused().with("status", "Waiting").next(),
        "rest: it was refused, and hasn't been edited since"
    );
    assert_eq!(Scenario::refused().with("tenant", "other").next(), "submit delete");
    assert_eq!(Scenario::refused().closed().next(), "forget");
}

#[test]
fn an_edit_replaces_a_waiting_operation_even_if_the_old_plan_was_approved() {
    assert_eq!(Scenario::waiting().with("tenant", "other").verdict("yes", 101).next(), "replace");
    assert_eq!(Scenario::waiting().with("tenant", "other").verdict("yes", 101).closed().next(), "withdraw");
}

#[test]
fn an_edit_is_too_late_once_the_operation_no_longer_waits() {
    for state in [State::Queued, State::Running, State::Succeeded, State::Failed, State::Rejected, State::Cancelled] {
        assert_eq!(Scenario::submitted(state).next(), "rest: it has had its change");
        assert_eq!(Scenario::submitted(state).with("tenant", "other").next(), format!("too late: {state}"));
    }
}

#[test]
fn the_latest_verdict_after_the_posted_plan_decides_even_on_a_closed_ticket() {
    assert_eq!(Scenario::waiting().verdict("late", 102).verdict("early", 101).next(), "decide by late");
    assert_eq!(Scenario::waiting().verdict("yes", 101).closed().next(), "decide by yes");
}

#[test]
fn a_verdict_that_is_old_spent_or_for_another_plan_does_not_count() {
    assert_eq!(Scenario::waiting().verdict("yes", 100).next(), WAITS);

    let mut spent = Scenario::waiting().verdict("yes", 101);
    spent.progress.spent.insert("yes".into());
    assert_eq!(spent.next(), WAITS);

    let mut replanned = Scenario::waiting().verdict("yes", 101);
    replanned.operation.as_mut().unwrap().plan.digest = "newer".into();
    assert_eq!(replanned.next(), WAITS);
}

#[test]
fn a_waiting_operation_is_withdrawn_when_its_ticket_closes_or_stops_matching() {
    assert_eq!(Scenario::waiting().closed().next(), "withdraw");
    assert_eq!(Scenario::waiting().with("type", "Question").verdict("yes", 101).next(), "withdraw");
    assert_eq!(Scenario::waiting().with("status", "Awaiting approval").next(), WAITS);
}

#[test]
fn an_operation_stops_being_current_only_once_it_is_cancelled_for_an_edit() {
    let is_current = |state, replaced| {
        SyncProgress { replaced, ..SyncProgress::default() }.current(Scenario::submitted(state).operation).is_some()
    };
    assert!(!is_current(State::Cancelled, Some(Uuid::from_u128(1))));
    assert!(is_current(State::Running, Some(Uuid::from_u128(1))));
    assert!(is_current(State::Cancelled, None));
}
