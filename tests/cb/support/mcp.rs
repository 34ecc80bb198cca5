//! Two clients of the real `cb mcp`: rmcp's own, and one that writes and reads bare lines.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{
    CallToolRequestParams, ClientConfig, ClientRequest, Implementation, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService, ServiceError};
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{Finished, Sandbox};

/// Long enough for a loaded machine. A hung server fails its test, and not the whole run.
const PATIENCE: Duration = Duration::from_secs(60);

/// rmcp's client, made blocking.
pub struct Mcp {
    service: RunningService<RoleClient, ClientConfig>,
    runtime: Runtime,
}

impl Mcp {
    /// Starts a server with these toolsets, such as `"search,exec"`.
    pub fn start(sandbox: &Sandbox, toolsets: &str) -> Self {
        Self::connect(sandbox.cb(&["mcp", "--tools", toolsets]), "test")
    }

    /// Starts a prepared `cb mcp`, and opens with `initialize` under the client's `name`.
    pub fn connect(command: Command, name: &str) -> Self {
        Self::open(command, name, ClientLifecycleMode::Initialize)
    }

    /// Like [`Mcp::connect`], but opens with `server/discover`, as Claude Code and Codex do.
    pub fn discover(command: Command, name: &str) -> Self {
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        Self::open(
            command,
            name,
            ClientLifecycleMode::Discover { preferred_versions },
        )
    }

    fn open(command: Command, name: &str, lifecycle: ClientLifecycleMode) -> Self {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().unwrap();
        let mut client = ClientConfig::default();
        client.client_info = Implementation::new(name, "1");
        let service = runtime.block_on(async {
            let server = TokioChildProcess::new(tokio::process::Command::from(command)).unwrap();
            client
                .serve_with_lifecycle(server, lifecycle)
                .await
                .unwrap()
        });
        Self { service, runtime }
    }

    /// Returns what the server said of itself: `instructions`, `capabilities` and so on.
    pub fn info(&self) -> Value {
        json!(*self.service.peer_info().unwrap())
    }

    /// Sends any request, and returns its result or the protocol's error.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, rmcp::ErrorData> {
        let request = json!({"method": method, "params": params});
        let request: ClientRequest = serde_json::from_value(request).unwrap();
        let sent =
            async { tokio::time::timeout(PATIENCE, self.service.send_request(request)).await };
        match self.runtime.block_on(sent).expect("no answer came") {
            Ok(result) => Ok(json!(result)),
            Err(ServiceError::McpError(error)) => Err(error),
            Err(other) => panic!("{method}: {other}"),
        }
    }

    pub fn tools(&self) -> Vec<Value> {
        let mut listed = self.request("tools/list", json!({})).unwrap();
        serde_json::from_value(listed["tools"].take()).unwrap()
    }

    /// Returns the tools as indented JSON, for a snapshot.
    pub fn schemas(&self) -> String {
        serde_json::to_string_pretty(&self.tools()).unwrap()
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Answer {
        let arguments = serde_json::from_value(arguments).unwrap();
        let params = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        Answer::of(&self.request("tools/call", json!(params)).unwrap())
    }

    /// Calls a tool, which must succeed, and returns its text.
    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> String {
        let answer = self.call(tool, arguments);
        assert!(!answer.is_error, "{}", answer.text());
        answer.text()
    }

    #[track_caller]
    pub fn json(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.ok(tool, arguments)).unwrap()
    }

    /// Calls a tool, which must fail, and returns its text.
    #[track_caller]
    pub fn error(&self, tool: &str, arguments: Value) -> String {
        let answer = self.call(tool, arguments);
        assert!(answer.is_error, "{}", answer.text());
        answer.text()
    }
}

impl Drop for Mcp {
    /// Ends the server's input, and waits for it to exit.
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.service.close());
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub blocks: Vec<String>,
    pub is_error: bool,
}

impl Answer {
    /// Reads the result of a `tools/call`.
    #[track_caller]
    pub fn of(result: &Value) -> Self {
        let blocks = result["content"].as_array().expect("a tool's result");
        let text = |block: &Value| block["text"].as_str().unwrap().to_owned();
        Self {
            blocks: blocks.iter().map(text).collect(),
            is_error: result["isError"] == true,
        }
    }

    pub fn text(&self) -> String {
        self.blocks.join("\n")
    }
}

/// A client for what rmcp's would never send, and for exact bytes, pipelining and stderr.
pub struct RawMcp {
    pub child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    stderr: std::fs::File,
    last_id: u64,
}

impl RawMcp {
    /// Starts a prepared `cb mcp`. It needs no handshake.
    pub fn start(mut command: Command) -> Self {
        let stderr = tempfile::tempfile().unwrap();
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Self {
            input: child.stdin.take(),
            child,
            lines,
            stderr,
            last_id: 0,
        }
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        let line = [line.as_ref(), b"\n"].concat();
        self.input.as_mut().unwrap().write_all(&line).unwrap();
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send_line(request.to_string());
        id
    }

    pub fn send_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).expect("no message came");
        serde_json::from_str(&line).unwrap()
    }

    /// Sends a request, and returns the whole message that answers it.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let message = self.receive();
            if message["id"] == id {
                return message;
            }
        }
    }

    /// Ends the input and waits for the exit. `stdout` holds the messages not yet received.
    pub fn finish(mut self) -> Finished {
        self.input = None;
        let code = context_bridge::platform::exit_code(self.child.wait().unwrap());
        let mut stderr = String::new();
        self.stderr.rewind().unwrap();
        self.stderr.read_to_string(&mut stderr).unwrap();
        Finished {
            code,
            stdout: self.lines.iter().map(|line| line + "\n").collect(),
            stderr,
        }
    }
}

impl Drop for RawMcp {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
