//! Reads an export without holding its events in memory.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::wire::{self, Head};
use super::{Header, SCHEMA_VERSION};
use crate::error::{Error, Result};
use crate::event::Payload;
use crate::fs;

/// The most that is held at once: one event, or what stands before or after the events.
const LARGEST_EVENT: usize = 256 << 20;

pub struct Entry {
    pub head: Head,
    pub payload: Payload,
    pub body: String,
}

/// Hands each event to `visit`, and returns the rest of the export.
pub fn read(json: impl Read, mut visit: impl FnMut(Entry) -> Result<()>) -> Result<Header> {
    let held = Cell::new(0);
    let json = Metered { json, held: &held };
    let mut events = Events {
        visit: |entry| {
            held.set(0);
            visit(entry)
        },
        failure: None,
    };
    let mut parser =
        serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, fs::decoded(json)));
    let keys = parser
        .deserialize_map(Document(&mut events))
        .and_then(|keys| parser.end().map(|()| keys));
    let invalid = |reason: String| {
        Error::new(
            format!("this is no JSON export of a session: {reason}"),
            "make one with `cb export ID --format json`",
        )
    };
    let unreadable = |error: serde_json::Error| match error.is_io() {
        true => Error::io("read", "the export".as_ref(), &error.into()),
        false => invalid(error.to_string()),
    };
    let keys = events
        .failure
        .map_or_else(|| keys.map_err(unreadable), Err)?;
    match keys.get("schema_version").and_then(Value::as_u64) {
        Some(version) if version > SCHEMA_VERSION.into() => Err(Error::new(
            format!("a newer cb wrote this export, in format {version}"),
            "upgrade cb on this machine",
        )),
        _ => serde_path_to_error::deserialize(Value::Object(keys))
            .map_err(|error| invalid(error.to_string())),
    }
}

/// Fails once too much was read since `held` was last set to zero.
struct Metered<'a, R> {
    json: R,
    held: &'a Cell<usize>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.held.get() > LARGEST_EVENT {
            let reason = format!("an event is over the limit of {} MiB", LARGEST_EVENT >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
        }
        let count = self.json.read(buffer)?;
        self.held.update(|held| held + count);
        Ok(count)
    }
}

struct Events<F> {
    visit: F,
    /// Why `visit` stopped the reading, which is no fault of the JSON.
    failure: Option<Error>,
}

struct Document<'a, F>(&'a mut Events<F>);

impl<'de, F: FnMut(Entry) -> Result<()>> Visitor<'de> for Document<'_, F> {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut keys = Map::new();
        while let Some(key) = members.next_key::<String>()? {
            let value = if key == "events" {
                members.next_value_seed(&mut *self.0).map(|()| Value::Null)
            } else {
                members.next_value()
            };
            keys.insert(key, value?);
        }
        if keys.contains_key("events") {
            Ok(keys)
        } else {
            Err(de::Error::missing_field("events"))
        }
    }
}

impl<'de, F: FnMut(Entry) -> Result<()>> DeserializeSeed<'de> for &mut Events<F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, F: FnMut(Entry) -> Result<()>> Visitor<'de> for &mut Events<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(mut event) = events.next_element::<Map<String, Value>>()? {
            let payload = event.shift_remove("payload").unwrap_or_default();
            let head = Head::deserialize(event).map_err(de::Error::custom)?;
            let (payload, body) = wire::decode(&head.kind, payload)
                .map_err(|error| de::Error::custom(format!("event {}: {error}", head.sequence)))?;
            if let Err(failure) = (self.visit)(Entry {
                head,
                payload,
                body,
            }) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
