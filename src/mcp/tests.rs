//! The server with a toolset that misbehaves on request, which no real one does.

use std::io::{BufRead, BufReader, Lines as Replies, PipeReader, PipeWriter, Write, pipe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::JoinHandle;

use serde_json::{Value, json};

use super::*;
use crate::env::Env;

#[derive(Default)]
struct Probe {
    is_released: AtomicBool,
    has_warned: AtomicBool,
    writes: AtomicUsize,
}

impl Toolset for Probe {
    const INSTRUCTIONS: &str = "";

    fn tools() -> Vec<Tool<Self>> {
        let tool = |name, effect, run| Tool::new::<NoArguments>(name, effect, "", run);
        vec![
            tool("panic", Effect::Adds, |_, _, _| panic!("on purpose")),
            tool("slow", Effect::Reads, |probe: &Self, call, _| {
                while !probe.is_released.load(SeqCst) && !call.is_cancelled() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Ok(Reply::text("slow".into()))
            }),
            tool("release", Effect::Runs, |probe, _, _| {
                probe.is_released.store(true, SeqCst);
                Ok(Reply::text("release".into()))
            }),
            tool("warn", Effect::Reads, |probe, call, _| {
                call.context.warn("mine");
                probe.has_warned.store(true, SeqCst);
                while !probe.is_released.load(SeqCst) {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Ok(Reply::raw(call.context.take_warnings().concat()))
            }),
            tool("overhear", Effect::Reads, |probe, call, _| {
                while !probe.has_warned.load(SeqCst) {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Ok(Reply::raw(call.context.take_warnings().concat()))
            }),
            tool("write", Effect::Adds, |probe, _, _| {
                Ok(Reply::raw(probe.writes.fetch_add(1, SeqCst).to_string()))
            }),
            tool("caller", Effect::Reads, |_, call, _| {
                Ok(Reply::raw(
                    call.caller.session_id.clone().unwrap_or_default(),
                ))
            })
            .alias("who.am.i"),
        ]
    }
}

struct Client {
    requests: PipeWriter,
    replies: Replies<BufReader<PipeReader>>,
    /// Gives whether the toolset's state was dropped.
    server: JoinHandle<bool>,
}

impl Client {
    fn start() -> Self {
        let ((input, requests), (replies, output)) = (pipe().unwrap(), pipe().unwrap());
        let server = std::thread::spawn(move || {
            let folder = tempfile::tempdir().unwrap();
            let env = Env::new(
                [("CLAUDE_CODE_SESSION_ID", "inherited")],
                folder.path().into(),
            );
            let context = Context::new(env, &Default::default(), &[]).unwrap();
            let offer = Offer::of([("probe", offer::start::<Probe> as _)]);
            let state = Arc::downgrade(&offer.toolsets[0].toolset);
            let stop = Arc::new(Notify::new());
            let server = Server::new(context.into(), offer, Arc::new(|_: &str| {}));
            run(
                server,
                Lines::new(input, output, 1 << 20, stop.clone()),
                &stop,
            )
            .unwrap();
            state.upgrade().is_none()
        });
        let replies = BufReader::new(replies).lines();
        Self {
            requests,
            replies,
            server,
        }
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.requests, "{message}").unwrap();
    }

    fn call(&mut self, id: u8, tool: &str) {
        self.send(json!({"id": id, "method": "tools/call", "params": {"name": tool}}));
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap()
    }

    fn text(&mut self) -> Value {
        self.receive()["result"]["content"][0]["text"].take()
    }
}

#[test]
fn a_panic_fails_its_call_and_no_other() {
    let mut client = Client::start();
    client.call(1, "panic");
    assert_eq!(client.receive()["result"]["isError"], true);
    client.call(2, "write");
    assert_eq!(
        client.receive()["result"],
        json!({"content": [{"type": "text", "text": "0"}]})
    );
}

#[test]
fn a_slow_read_holds_up_only_the_writes_behind_it() {
    let mut client = Client::start();
    client.call(1, "slow");
    client.call(2, "caller");
    assert_eq!(client.receive()["id"], 2);
    client.call(3, "write");
    client.send(json!({"id": 4, "method": "ping"}));
    assert_eq!(client.receive()["id"], 4);
    client.call(5, "release");
    drop(client.requests);
    assert_eq!(client.replies.count(), 3);
    assert!(client.server.join().unwrap());
}

#[test]
fn a_warning_stays_with_its_own_call() {
    let mut client = Client::start();
    client.call(1, "warn");
    client.call(2, "overhear");
    assert_eq!(client.text(), "");
    client.call(3, "release");
    assert!([client.text(), client.text()].contains(&"mine".into()));
}

#[test]
fn a_cancelled_call_stops_or_never_starts() {
    let mut client = Client::start();
    client.call(1, "slow");
    client.call(2, "write");
    for id in [2, 1] {
        client.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
    }
    client.call(3, "write");
    assert_eq!(client.text(), "0");
    drop(client.requests);
    assert!(client.server.join().unwrap());
}

#[test]
fn the_callers_session_comes_from_its_own_agent_only() {
    for (name, meta, expected) in [
        ("claude-code", json!({}), "inherited"),
        ("codex-mcp-client", json!({"threadId": "thread"}), "thread"),
        ("opencode", json!({}), ""),
    ] {
        let mut client = Client::start();
        let info = json!({"name": name, "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        client.send(json!({"id": 1, "method": "initialize", "params": params}));
        client.receive();
        let params = json!({"name": "who.am.i", "_meta": meta});
        client.send(json!({"id": 2, "method": "tools/call", "params": params}));
        assert_eq!(client.text(), expected);
    }
}
