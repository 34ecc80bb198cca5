//! What `opencode export` prints: `{info, messages: [{info, parts}]}`.

use std::io::Read;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::conversation::{Conversation, Row, Session};
use crate::agents::jsonl::{self, Format};
use crate::agents::{Fact, Sink, document};
use crate::error::{Error, Result};

/// Tells `sink` what an export holds, under the same record ids as the database gives.
/// What `--sanitize` emptied is left out.
pub fn read_export(json: impl Read, sink: &mut dyn Sink) -> Result<()> {
    let mut export = Export::default();
    let reason = match jsonl::read_stream(document::as_lines(json), &mut export, sink) {
        Ok(()) if export.conversation.is_some() => return Ok(()),
        Ok(()) => "it has no list of messages".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::new(
        format!("cannot read OpenCode's export: {reason}"),
        "run `opencode export ID > FILE` to see what it gives",
    ))
}

#[derive(Default, Serialize, Deserialize)]
struct Export {
    #[serde(skip)]
    conversation: Option<Conversation>,
}

impl Format for Export {
    fn record(&mut self, line: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        #[derive(Deserialize)]
        struct Entry<'a> {
            #[serde(borrow)]
            info: Option<&'a RawValue>,
            #[serde(borrow, default)]
            parts: Vec<&'a RawValue>,
            messages: Option<[(); 0]>,
        }
        let entry: Entry = serde_json::from_str(line)?;
        let info = entry.info.map_or("{}", RawValue::get);
        if entry.messages.is_some() {
            let session: Session = serde_json::from_str(info)?;
            if let Some(id) = &session.id {
                sink.fact(Fact::Id(id));
            }
            let conversation = Conversation::of(session, sink);
            self.conversation.get_or_insert(conversation);
        } else if let Some(conversation) = &mut self.conversation {
            let message = row(info, || {
                format!("{:x}", xxhash_rust::xxh3::xxh3_64(line.as_bytes()))
            })?;
            let part = |(index, part): (usize, &&RawValue)| {
                row(part.get(), || format!("{}.{index}", message.0))
            };
            let parts: serde_json::Result<Vec<_>> =
                entry.parts.iter().enumerate().map(part).collect();
            conversation.message(&message, &parts?, sink);
        }
        Ok(())
    }
}

fn row(json: &str, made_up_id: impl FnOnce() -> String) -> serde_json::Result<Row> {
    #[derive(Deserialize)]
    struct Named {
        id: Option<String>,
    }
    let Named { id } = serde_json::from_str(json)?;
    Ok((id.unwrap_or_else(made_up_id), json.to_owned()))
}
