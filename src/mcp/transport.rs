//! One JSON message a line.
//!
//! rmcp's own stdio transport gives running calls only five seconds once input has ended, and takes
//! a thread hop for every write.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorCode, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};

use crate::agents::jsonl;

/// How much of the end of an oversized message is kept, to find its id in.
const TAIL: usize = 256;

enum Incoming {
    Message(Box<ClientJsonRpcMessage>),
    /// The error that answers a line which is no message.
    Refusal(Value),
}

pub struct Lines {
    input: mpsc::UnboundedReceiver<Incoming>,
    output: Box<dyn Write + Send>,
    unanswered: HashSet<RequestId>,
    /// Told when there is nothing more to answer, or nobody to answer to.
    finished: Arc<Notify>,
}

impl Lines {
    pub fn new(
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        limit: usize,
        finished: Arc<Notify>,
    ) -> Self {
        // Reading never waits for writing, or a client that sends all before it reads would hang.
        let (sender, receiver) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            let mut input = BufReader::with_capacity(64 * 1024, input);
            while let Ok(Some(incoming)) = next(&mut input, limit)
                && sender.send(incoming).is_ok()
            {}
        });
        Self {
            input: receiver,
            output: Box::new(output),
            unanswered: HashSet::new(),
            finished,
        }
    }

    fn write(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let written = self.output.write_all(&line);
        written
            .and_then(|()| self.output.flush())
            .inspect_err(|_| self.finished.notify_one())
    }

    fn track(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            // A subscription is answered only when it ends, so nothing waits for that.
            JsonRpcMessage::Request(asked)
                if !matches!(asked.request, ClientRequest::SubscriptionsListenRequest(_)) =>
            {
                self.unanswered.insert(asked.id.clone());
            }
            JsonRpcMessage::Notification(told) => {
                if let ClientNotification::CancelledNotification(cancelled) = &told.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            _ => {}
        }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answered {
            self.unanswered.remove(id);
        }
        std::future::ready(self.write(&message))
    }

    /// rmcp calls this afresh after every message that it sends.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(incoming) = self.input.recv().await {
            match incoming {
                Incoming::Message(message) => {
                    self.track(&message);
                    return Some(*message);
                }
                Incoming::Refusal(error) => self.write(&error).ok()?,
            }
        }
        if self.unanswered.is_empty() {
            self.finished.notify_one();
        }
        std::future::pending().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads up to the next line that calls for something, holding at most `limit` bytes of it.
fn next(input: &mut impl BufRead, limit: usize) -> io::Result<Option<Incoming>> {
    let mut line = Vec::new();
    loop {
        line.clear();
        let most = (limit as u64).saturating_add(1);
        if input.by_ref().take(most).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() > limit && !line.ends_with(b"\n") {
            let id = skip_oversized(input, &line)?;
            let message = format!("the message is longer than the limit of {limit} bytes");
            return Ok(Some(refusal(id, ErrorCode::PARSE_ERROR, &message)));
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if let Some(incoming) = parse(text.trim_ascii()) {
            return Ok(Some(incoming));
        }
    }
}

fn parse(line: &[u8]) -> Option<Incoming> {
    if line.is_empty() {
        return None;
    }
    if let Ok(message) = serde_json::from_slice(line) {
        return Some(Incoming::Message(message));
    }
    // JavaScript writes half an emoji where it cuts a string.
    if str::from_utf8(line).is_ok()
        && let Cow::Owned(repaired) = jsonl::repair(line)
    {
        return parse(repaired.as_bytes());
    }
    let value: Value = match serde_json::from_slice(line) {
        Ok(value) => value,
        Err(error) => {
            let message = format!("the message is not valid JSON: {error}");
            return Some(refusal(None, ErrorCode::PARSE_ERROR, &message));
        }
    };
    let id = id_of(&value);
    let (code, message) = if !value.is_object() {
        (
            ErrorCode::INVALID_REQUEST,
            "a message must be one JSON object",
        )
    } else if value["jsonrpc"] != "2.0" {
        (ErrorCode::INVALID_REQUEST, "`jsonrpc` must be \"2.0\"")
    } else if !value["method"].is_string() {
        (ErrorCode::INVALID_REQUEST, "`method` must be a string")
    } else if id.is_some() {
        (
            ErrorCode::INVALID_PARAMS,
            "`params` does not fit the method",
        )
    } else {
        // A notification is never answered, not even a malformed one.
        value.get("id")?;
        (
            ErrorCode::INVALID_REQUEST,
            "`id` must be a string or an integer",
        )
    };
    Some(refusal(id, code, message))
}

/// Passes over the rest of a line, and returns its id, without which the client would wait for ever.
fn skip_oversized(input: &mut impl BufRead, head: &[u8]) -> io::Result<Option<RequestId>> {
    let mut tail = head[head.len().saturating_sub(TAIL)..].to_vec();
    while input
        .by_ref()
        .take(64 * 1024)
        .read_until(b'\n', &mut tail)?
        > 0
    {
        tail.drain(..tail.len().saturating_sub(TAIL));
        if tail.ends_with(b"\n") {
            break;
        }
    }
    // The id stands before the bulk or after it. Only a top-level one closes into a whole object.
    let id_in = |parts: [&[u8]; 2]| id_of(&serde_json::from_slice(&parts.concat()).ok()?);
    let before = memchr::memmem::find(head, b"\"params\"");
    let after = memchr::memmem::rfind(&tail, b"\"id\"");
    Ok(before
        .and_then(|end| id_in([&head[..end], b"\"params\":0}"]))
        .or_else(|| id_in([b"{", &tail[after?..]])))
}

fn id_of(message: &Value) -> Option<RequestId> {
    serde_json::from_value(message.get("id")?.clone()).ok()
}

fn refusal(id: Option<RequestId>, code: ErrorCode, message: &str) -> Incoming {
    let error = json!({"code": code, "message": message});
    Incoming::Refusal(json!({"jsonrpc": "2.0", "id": id, "error": error}))
}
