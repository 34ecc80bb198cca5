//! The mock model: it plays a script, and keeps what it was sent.

mod request;
mod tools;
mod wire;

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub use self::request::Request;
use self::wire::Reply;
use super::agent::Agent;

/// The port is always free, because each check has a network of its own.
pub const ADDRESS: &str = "127.0.0.1:18080";

/// The model's answer to one request of an agent's main loop.
pub enum Step {
    Say(String),
    Shell(String),
    /// Calls one of cb's tools.
    Mcp(&'static str, Value),
    /// Calls one of the agent's own tools, by its name there.
    Tool(&'static str, Value),
}

#[derive(Default)]
struct State {
    steps: VecDeque<Step>,
    requests: Vec<Request>,
}

#[derive(Clone)]
pub struct Model {
    state: Arc<Mutex<State>>,
    log: PathBuf,
}

impl Model {
    /// Serves until the process ends, and appends each request to `log`.
    pub fn serve(log: PathBuf) -> Result<Self> {
        let server = Server::http(ADDRESS).map_err(|error| anyhow!(error))?;
        let model = Self {
            state: Arc::default(),
            log,
        };
        let serving = model.clone();
        std::thread::spawn(move || {
            for mut call in server.incoming_requests() {
                let (status, (kind, body)) = match serving.answer(&mut call) {
                    Ok(answer) => (200, answer),
                    Err(error) => (
                        404,
                        wire::document(&json!({"error": {"message": error.to_string()}})),
                    ),
                };
                let kind = Header::from_bytes("Content-Type", kind).expect("the header is ASCII");
                // An agent that exits drops the requests that it made on the side.
                let _ = call.respond(
                    Response::from_string(body)
                        .with_status_code(status)
                        .with_header(kind),
                );
            }
        });
        Ok(model)
    }

    /// Forgets earlier requests, and plays these steps. After them, the model says "ok".
    pub fn script(&self, steps: Vec<Step>) {
        *self.state() = State {
            steps: steps.into(),
            requests: Vec::new(),
        };
    }

    /// Returns the main loop's requests since the script began, which must have been played out.
    pub fn requests_of(&self, agent: Agent) -> Result<Vec<Request>> {
        let mut state = self.state();
        let mut requests = std::mem::take(&mut state.requests);
        requests.retain(|request| request.agent == agent);
        ensure!(!requests.is_empty(), "{agent} sent the model nothing");
        ensure!(
            state.steps.is_empty(),
            "{agent} stopped before the script's end"
        );
        Ok(requests)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("the server does not panic")
    }

    fn answer(&self, call: &mut tiny_http::Request) -> Result<wire::Answer> {
        let path = call.url().to_owned();
        let caller = Agent::ALL
            .into_iter()
            .find(|agent| path.starts_with(&format!("/{agent}/")));
        let request = Request::new(
            caller.context("not mocked")?,
            serde_json::from_reader(call.as_reader())?,
        );
        let mut log = File::options().create(true).append(true).open(&self.log)?;
        log.write_all(format!("{}\n", json!({"path": path, "body": request.body})).as_bytes())?;

        if path.contains("count_tokens") || path.contains("countTokens") {
            let tokens = request.tokens();
            return Ok(wire::document(
                &json!({"input_tokens": tokens, "totalTokens": tokens}),
            ));
        }
        if !request.is_main() {
            let title = if request.wants_json() {
                r#"{"title": "Discounts"}"#
            } else {
                "Discounts"
            };
            return Ok(wire::encode(&path, &request, Reply::Text(title.into())));
        }
        let mut state = self.state();
        let step = state.steps.pop_front().unwrap_or(Step::Say("ok".into()));
        let answer = wire::encode(&path, &request, tools::reply(&request, step));
        state.requests.push(request);
        Ok(answer)
    }
}
