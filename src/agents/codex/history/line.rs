//! The envelope of a rollout's line, read from its first bytes so that most lines are never parsed.

use jiff::Timestamp;
use memchr::{memchr, memmem};
use serde::Deserialize;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::agents::{Record, Sink, parse_time};
use crate::event::Payload;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub timestamp: &'a str,
    pub ordinal: Option<u64>,
    pub kind: &'a str,
    /// Starts with the payload, and may run on past its end.
    pub payload: &'a str,
    /// How many of the user's messages came before it with the same time. The oldest rollouts
    /// have no times, and an older fork copies its parent within a millisecond.
    pub number: u64,
}

impl<'a> Line<'a> {
    pub fn of(text: &'a str) -> serde_json::Result<Self> {
        Self::as_codex_writes_it(text).map_or_else(|| Self::in_any_layout(text), Ok)
    }

    fn as_codex_writes_it(text: &'a str) -> Option<Self> {
        let (timestamp, mut rest) = string_after(text, r#"{"timestamp":""#)?;
        let mut ordinal = None;
        if let Some(digits) = rest.strip_prefix(r#","ordinal":"#) {
            let (digits, after) = digits.split_at(memchr(b',', digits.as_bytes())?);
            (ordinal, rest) = (Some(digits.parse().ok()?), after);
        }
        let (kind, rest) = string_after(rest, r#","type":""#)?;
        let payload = rest.strip_prefix(r#","payload":"#)?;
        payload.ends_with('}').then_some(Self {
            timestamp,
            ordinal,
            kind,
            payload,
            number: 0,
        })
    }

    fn in_any_layout(text: &'a str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            timestamp: Option<&'a str>,
            ordinal: Option<u64>,
            #[serde(rename = "type")]
            kind: Option<&'a str>,
            #[serde(borrow)]
            payload: Option<&'a RawValue>,
            record_type: Option<&'a str>,
            id: Option<&'a RawValue>,
        }
        let envelope: Envelope = serde_json::from_str(text)?;
        // The oldest rollouts have no envelope: a header, then bare response items.
        let kind = match (envelope.kind, envelope.payload) {
            (Some(kind), Some(_)) => kind,
            (Some(_), None) => "response_item",
            (None, _) if envelope.id.is_some() => "session_meta",
            (None, _) => envelope.record_type.unwrap_or("untyped"),
        };
        Ok(Self {
            timestamp: envelope.timestamp.unwrap_or_default(),
            ordinal: envelope.ordinal,
            kind,
            payload: envelope.payload.map_or(text, RawValue::get),
            number: 0,
        })
    }

    pub fn time(&self) -> Option<Timestamp> {
        parse_time(self.timestamp)
    }

    pub fn record<'i>(&self, id: &'i str) -> Record<'i> {
        let time = self.time();
        Record { id, time }
    }

    /// Makes an id from the time and the text, which stay when Codex moves or converts a rollout.
    pub fn id_for(&self, text: &str) -> String {
        let seed = xxh3_64(self.timestamp.as_bytes()) ^ self.number;
        format!("{:x}", xxh3_64_with_seed(text.as_bytes(), seed))
    }

    pub fn emit(&self, payload: Payload, sink: &mut dyn Sink) {
        let id = self.id_for(payload.texts().first().unwrap_or(&""));
        sink.event(self.record(&id), payload);
    }
}

fn string_after<'a>(text: &'a str, prefix: &str) -> Option<(&'a str, &'a str)> {
    let text = text.strip_prefix(prefix)?;
    let end = memchr(b'"', text.as_bytes())?;
    Some((&text[..end], &text[end + 1..]))
}

/// Parses the value that a text starts with.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    T::deserialize(&mut serde_json::Deserializer::from_str(json))
}

/// Returns an object's `type`.
pub fn kind_of(json: &str) -> serde_json::Result<&str> {
    #[derive(Deserialize)]
    struct Tagged<'a> {
        r#type: &'a str,
    }
    match string_after(json, r#"{"type":""#) {
        Some((kind, _)) => Ok(kind),
        None => Ok(parse::<Tagged>(json)?.r#type),
    }
}

/// Returns a short string that Codex writes among an object's first keys, if it is there.
pub fn early_string<'a>(json: &'a str, key_and_quote: &str) -> Option<&'a str> {
    let start = find_early(json, key_and_quote)?;
    Some(string_after(&json[start..], key_and_quote)?.0)
}

/// Returns the text that starts with a payload's `item`.
pub fn item_of(payload: &str) -> serde_json::Result<&str> {
    #[derive(Deserialize)]
    struct Completed<'a> {
        #[serde(borrow)]
        item: &'a RawValue,
    }
    match find_early(payload, r#""item":{"#) {
        Some(start) => Ok(&payload[start + r#""item":"#.len()..]),
        None => Ok(parse::<Completed>(payload)?.item.get()),
    }
}

/// Quotes inside a JSON string are escaped, so a quoted key is never found in one.
fn find_early(json: &str, key: &str) -> Option<usize> {
    memmem::find(&json.as_bytes()[..json.len().min(200)], key.as_bytes())
}
