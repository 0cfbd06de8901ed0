//! A stand-in for a ticket system, on loopback. It is written from the vendors' documents, and can be made to misbehave.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, HttpResponse, HttpServer, web};
use base64::Engine;
use domain::Timestamp;
use serde_json::{Value, json};

use super::{jira_api, servicenow_api};
use crate::support::eventually;

pub const TOKEN: &str = "the-ticket-systems-token";

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    JiraCloud,
    JiraDataCenter,
    ServiceNow,
}

#[derive(Clone, Copy)]
pub enum Mishap {
    Throttled,
    Down,
    /// The call has its effect, and the connection breaks.
    AnswerLost,
    /// The call has its effect, and no answer comes.
    Hangs,
}

pub struct Edit {
    pub by: String,
    pub field: String,
    pub value: Value,
    pub time: Timestamp,
}

#[derive(Default)]
pub struct Record {
    pub reporter: String,
    /// With `status`.
    pub fields: Value,
    pub edits: Vec<Edit>,
    /// Each with its `body` as it was sent, and the `time`.
    pub comments: Vec<Value>,
    /// Service Management's and ServiceNow's own: `value` is whether it approves, and `field` who was asked.
    pub approvals: Vec<Edit>,
    pub updated: Timestamp,
}

impl Record {
    pub fn edit(&mut self, by: &str, field: &str, value: Value, time: Timestamp) {
        (self.fields[field], self.updated) = (value.clone(), time);
        self.edits.push(Edit { by: by.into(), field: field.into(), value, time });
    }
}

pub struct Call {
    pub system: System,
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub body: Value,
    pub time: Timestamp,
}

#[derive(Default)]
pub struct State {
    pub records: BTreeMap<u32, Record>,
    /// Each befalls the next call whose method and path have both of these in them.
    pub mishaps: Vec<(&'static str, &'static str, Mishap)>,
    /// ServiceNow drops the conditions on this field, as it does those on a field that it doesn't know.
    pub unknown_field: &'static str,
    pub calls_while_throttled: u32,
    throttled_until: Option<Instant>,
    /// Far from Tenantry's clock, and a second later for each thing that happens.
    clock: Timestamp,
}

impl State {
    fn tick(&mut self) -> Timestamp {
        self.clock += Duration::from_secs(1);
        self.clock
    }
}

pub struct Site {
    pub url: String,
    state: Arc<Mutex<State>>,
    prefix: String,
}

impl Site {
    pub fn start(system: System, prefix: &str) -> Self {
        let state = Arc::new(Mutex::new(State { clock: "2020-01-01T00:00:00Z".parse().unwrap(), ..State::default() }));
        let shared = web::Data::from(state.clone());
        let server = HttpServer::new(move || {
            actix_web::App::new()
                .app_data(shared.clone())
                .app_data(web::Data::new(system))
                .default_service(web::to(serve))
        });
        let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.addrs()[0]);
        tokio::spawn(server.run());
        Self { url, state, prefix: prefix.into() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn own(&self, value: Value) -> Value {
        serde_json::from_str(&value.to_string().replace('$', &self.prefix)).unwrap()
    }

    pub fn open(&self, number: u32, reporter: &str, fields: Value) {
        let mut state = self.state();
        let (fields, updated) = (self.own(fields), state.tick());
        state.records.insert(number, Record { reporter: reporter.into(), fields, updated, ..Record::default() });
    }

    pub fn edit(&self, number: u32, by: &str, field: &str, value: impl Into<Value>) {
        let mut state = self.state();
        let time = state.tick();
        state.records.get_mut(&number).unwrap().edit(by, field, self.own(value.into()), time);
    }

    /// Answers the approval that `asked` was asked for. The ticket itself doesn't change.
    pub fn answer(&self, number: u32, asked: &str, by: &str, approves: bool) {
        let mut state = self.state();
        let answer = Edit { by: by.into(), field: asked.into(), value: approves.into(), time: state.tick() };
        state.records.get_mut(&number).unwrap().approvals.push(answer);
    }

    pub fn touch_approval(&self, number: u32, index: usize) {
        let mut state = self.state();
        state.records.get_mut(&number).unwrap().approvals[index].time = state.tick();
    }

    pub fn comments(&self, number: u32) -> Vec<String> {
        let text = |comment: &Value| {
            let body = &comment["body"];
            body.as_str().or(body["content"][0]["content"][0]["text"].as_str()).unwrap().replace(&self.prefix, "$")
        };
        self.state().records[&number].comments.iter().map(text).collect()
    }

    /// Waits until the ticket has this status and exactly this many comments, and answers with the last.
    #[track_caller]
    pub fn reaches(&self, number: u32, status: &str, comments: usize) -> impl Future<Output = String> {
        let wait = eventually((json!(status), comments, None), async move || {
            let (said, now) = (self.comments(number), self.state().records[&number].fields["status"].clone());
            let unexpected = (now != status || said.len() != comments).then(|| said.clone());
            (now, said.len(), unexpected)
        });
        async move {
            wait.await;
            self.comments(number).pop().unwrap_or_default()
        }
    }
}

async fn serve(
    request: HttpRequest,
    query: web::Query<BTreeMap<String, String>>,
    body: web::Bytes,
    system: web::Data<System>,
    state: web::Data<Mutex<State>>,
) -> HttpResponse {
    let basic = |user| format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{user}:{TOKEN}")));
    let expected = match **system {
        System::JiraCloud => basic("tenantry@example.com"),
        System::JiraDataCenter => format!("Bearer {TOKEN}"),
        System::ServiceNow => basic("tenantry"),
    };
    if request.headers().get("authorization").is_none_or(|given| *given != *expected) {
        return HttpResponse::Unauthorized().finish();
    }
    let (mishap, (status, answer)) = {
        let mut state = state.lock().unwrap();
        let call = Call {
            system: **system,
            method: request.method().to_string(),
            path: request.path().into(),
            query: query.into_inner(),
            body: serde_json::from_slice(&body).unwrap_or_default(),
            time: state.tick(),
        };
        state.calls_while_throttled += u32::from(state.throttled_until.is_some_and(|end| Instant::now() < end));
        let due = state.mishaps.iter().position(|(method, part, _)| call.method == *method && call.path.contains(part));
        match due.map(|index| state.mishaps.remove(index).2) {
            Some(Mishap::Throttled) => {
                state.throttled_until = Some(Instant::now() + Duration::from_secs(3));
                return HttpResponse::TooManyRequests().insert_header(("Retry-After", 3)).finish();
            }
            Some(Mishap::Down) => return HttpResponse::BadGateway().body("<html>Bad gateway</html>"),
            mishap if call.system == System::ServiceNow => (mishap, servicenow_api::answer(&mut state, &call)),
            mishap => (mishap, jira_api::answer(&mut state, &call)),
        }
    };
    let mut response = HttpResponse::build(StatusCode::from_u16(status).unwrap());
    match mishap {
        Some(Mishap::Hangs) => std::future::pending().await,
        Some(_) => HttpResponse::Ok().streaming(futures::stream::iter([Err::<web::Bytes, _>(std::fmt::Error)])),
        None if answer.is_null() => response.finish(),
        None => response.json(answer),
    }
}
