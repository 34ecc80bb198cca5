//! The stored form of the log: runs of events, compressed together.
//!
//! Bodies are kept apart from the events, so that a handoff reads a small part of a large session.

use std::cell::RefCell;
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

use crate::error::Result;
use crate::event::{Event, Origin, Payload, Sensitivity};
use crate::history::session::from_millis;
use crate::redact::{self, Fingerprint};
use crate::store::damaged;

/// Large enough to compress well, and small enough to unpack for one search hit.
const FULL: usize = 256 * 1024;
/// No batch is this large, so a header that says otherwise is damaged.
const UNPACKED_LIMIT: u64 = 1 << 30;

#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    pub id: String,
    pub time: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub supersedes: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sensitivity: Sensitivity,
    /// The length of the body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: usize,
    pub payload: Payload,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Haste {
    #[default]
    Unhurried,
    /// Half as fast again, and a fifth larger.
    Hurried,
    /// Three times as fast, and up to three quarters larger.
    Rushed,
}

/// A batch that is being filled.
#[derive(Debug)]
pub struct Open {
    pub first: u64,
    pub origin: Arc<Origin>,
    pub events: Vec<Stored>,
    pub bodies: String,
    pub ledger: Vec<u8>,
    pub voided: Vec<RangeInclusive<u64>>,
    pub secrets: Vec<Fingerprint>,
    /// The bytes that its events take as JSON.
    pub events_size: usize,
    pub haste: Haste,
}

/// A batch that is ready to be written.
#[derive(Debug)]
pub struct Sealed {
    pub first: u64,
    pub count: u64,
    pub origin: Arc<Origin>,
    pub events: Vec<u8>,
    pub bodies: Vec<u8>,
    pub ledger: Vec<u8>,
    pub voided: Vec<RangeInclusive<u64>>,
    pub secrets: Vec<Fingerprint>,
}

impl Open {
    pub fn new(first: u64, origin: Arc<Origin>) -> Self {
        Self {
            first,
            origin,
            events: Vec::new(),
            bodies: String::with_capacity(FULL + FULL / 4),
            ledger: Vec::new(),
            voided: Vec::new(),
            secrets: Vec::new(),
            events_size: 0,
            haste: Haste::default(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.bodies.len() + self.events_size >= FULL
    }

    /// Looks for secrets and compresses. This is most of the cost of reading a history.
    pub fn seal(mut self) -> io::Result<Sealed> {
        let mut rest = self.bodies.as_str();
        for event in &mut self.events {
            let body;
            (body, rest) = rest.split_at(event.body);
            let known = self.secrets.len();
            let mut has_secret = false;
            for text in event.payload.texts().into_iter().chain([body]) {
                has_secret |= redact::learn(text, &mut self.secrets);
            }
            if has_secret && event.sensitivity == Sensitivity::Normal {
                let is_distinctive = self.secrets.len() > known;
                event.sensitivity = if is_distinctive {
                    Sensitivity::Secret
                } else {
                    Sensitivity::PotentialSecret
                };
            }
        }
        Ok(Sealed {
            first: self.first,
            count: self.events.len() as u64,
            origin: self.origin,
            events: pack_with(&serde_json::to_vec(&self.events)?, self.haste)?,
            bodies: pack_with(self.bodies.as_bytes(), self.haste)?,
            ledger: self.ledger,
            voided: self.voided,
            secrets: self.secrets,
        })
    }
}

pub fn pack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    pack_with(bytes, Haste::default())
}

fn pack_with(bytes: &[u8], haste: Haste) -> io::Result<Vec<u8>> {
    thread_local!(static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default());
    COMPRESSOR.with_borrow_mut(|compressor| {
        // 0 is the level's own choice.
        let (level, table_bits, shortest_match) = match haste {
            Haste::Unhurried => (3, 0, 0),
            Haste::Hurried => (1, 11, 7),
            Haste::Rushed => (-20, 11, 7),
        };
        compressor.set_compression_level(level)?;
        compressor.include_checksum(true)?;
        compressor.set_parameter(CParameter::HashLog(table_bits))?;
        compressor.set_parameter(CParameter::MinMatch(shortest_match))?;
        // Levels below zero would otherwise leave what they do not match as it is.
        compressor.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
        let mut packed = compressor.compress(bytes)?;
        packed.shrink_to_fit();
        Ok(packed)
    })
}

pub fn unpack(packed: &[u8]) -> Result<Vec<u8>> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
    let size = zstd::zstd_safe::get_frame_content_size(packed)
        .ok()
        .flatten()
        .filter(|size| *size < UNPACKED_LIMIT);
    let size = size.ok_or_else(|| damaged("a part of the log has no valid header"))?;
    DECOMPRESSOR
        .with_borrow_mut(|decompressor| decompressor.decompress(packed, size as usize))
        .map_err(damaged)
}

pub fn unpack_json<T: DeserializeOwned>(packed: &[u8]) -> Result<T> {
    serde_json::from_str(as_text(&unpack(packed)?)?).map_err(damaged)
}

pub fn as_text(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(damaged)
}

pub fn decode(first: u64, origin: &Arc<Origin>, packed: &[u8]) -> Result<Vec<Event>> {
    let stored: Vec<Stored> = unpack_json(packed)?;
    let mut end = 0;
    let events = stored.into_iter().zip(first..).map(|(stored, number)| {
        end += stored.body;
        Event {
            number,
            time: from_millis(stored.time),
            origin: Arc::clone(origin),
            external_id: stored.id,
            supersedes: stored.supersedes,
            sensitivity: stored.sensitivity,
            payload: stored.payload,
            body: end - stored.body..end,
        }
    });
    Ok(events.collect())
}
