//! How large things may be.

use std::num::NonZeroUsize;

use crate::env::Env;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The largest MCP message, for any toolset.
    pub message_bytes: usize,
    pub file_bytes: u64,
    pub note_characters: usize,
    pub summary_characters: usize,
    pub list_items: usize,
    pub item_characters: usize,
}

impl Limits {
    pub fn of(env: &Env) -> Self {
        let limit = |name: &str, default: usize| {
            let value = env.var(&format!("MCP_SHARED_CONTEXT_MAX_{name}"));
            let value = value.and_then(|value| value.trim().parse().ok());
            value.map_or(default, NonZeroUsize::get)
        };
        Self {
            // A message is one line, and no more than one is ever held unparsed.
            message_bytes: limit("INBOUND_FRAME_BYTES", 2 << 20)
                .min(limit("INBOUND_LINE_BYTES", 2 << 20))
                .min(limit("INPUT_BUFFER_BYTES", 4 << 20)),
            file_bytes: limit("CONTEXT_FILE_BYTES", 50 << 20) as u64,
            note_characters: limit("NOTE_TEXT_CHARS", 20_000),
            summary_characters: limit("HANDOFF_SUMMARY_CHARS", 20_000),
            list_items: limit("ARRAY_ITEMS", 200),
            item_characters: limit("ARRAY_ITEM_CHARS", 1_000),
        }
    }
}
