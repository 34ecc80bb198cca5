//! Replies in the Anthropic Messages, OpenAI Responses and Gemini formats.

use serde_json::{Value, json};

use super::Request;

const OUTPUT_TOKENS: usize = 20;

pub enum Reply {
    Text(String),
    Call { name: String, arguments: Value },
}

/// A content type and a body.
pub type Answer = (&'static str, String);

pub fn encode(path: &str, request: &Request, reply: Reply) -> Answer {
    if path.contains(":streamGenerateContent") {
        stream(&[gemini(request, reply)])
    } else if path.contains(":generateContent") {
        document(&gemini(request, reply))
    } else if path.contains("/responses") {
        stream(&responses(request, reply))
    } else if request.body["stream"] == true {
        stream(&anthropic_events(anthropic(request, reply)))
    } else {
        document(&anthropic(request, reply))
    }
}

pub fn document(value: &Value) -> Answer {
    ("application/json", value.to_string())
}

fn stream(events: &[Value]) -> Answer {
    let frame = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    ("text/event-stream", events.iter().map(frame).collect())
}

fn id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", fastrand::u64(..))
}

fn anthropic(request: &Request, reply: Reply) -> Value {
    let (block, stop_reason) = match reply {
        Reply::Text(text) => (json!({"type": "text", "text": text}), "end_turn"),
        Reply::Call { name, arguments } => (
            json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": arguments}),
            "tool_use",
        ),
    };
    json!({
        "type": "message", "id": id("msg"), "role": "assistant", "model": request.body["model"],
        "content": [block], "stop_reason": stop_reason,
        "usage": {"input_tokens": request.tokens(), "output_tokens": OUTPUT_TOKENS},
    })
}

/// Takes a whole message apart into its stream.
fn anthropic_events(mut message: Value) -> [Value; 6] {
    let mut block = std::mem::replace(&mut message["content"], json!([]))[0].take();
    let stop_reason = message["stop_reason"].take();
    let delta = if block["type"] == "text" {
        json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
    } else {
        let input = std::mem::replace(&mut block["input"], json!({}));
        json!({"type": "input_json_delta", "partial_json": input.to_string()})
    };
    [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": message["usage"]}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(request: &Request, reply: Reply) -> [Value; 3] {
    let item = match reply {
        Reply::Text(text) => json!({
            "type": "message", "id": id("msg"), "role": "assistant", "phase": "final_answer",
            "content": [{"type": "output_text", "text": text}],
        }),
        Reply::Call { name, arguments } => json!({
            "type": "custom_tool_call", "id": id("ctc"), "call_id": id("call"), "name": name, "input": arguments,
        }),
    };
    let (response, tokens) = (id("resp"), request.tokens());
    let usage = json!({"input_tokens": tokens, "output_tokens": OUTPUT_TOKENS, "total_tokens": tokens + OUTPUT_TOKENS});
    [
        json!({"type": "response.created", "response": {"id": response}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": response, "usage": usage}}),
    ]
}

fn gemini(request: &Request, reply: Reply) -> Value {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call { name, arguments } => {
            json!({"functionCall": {"name": name, "args": arguments}})
        }
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": request.tokens(), "candidatesTokenCount": OUTPUT_TOKENS},
    })
}
