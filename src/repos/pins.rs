//! Pins: which version of a contract a repo consumed, and the text that it read.

use std::path::PathBuf;

use super::folder::read_document;
use super::registry::{Ecosystem, Pin, Repo};
use super::{json, markdown};
use crate::context::Context;
use crate::error::Result;
use crate::fs::{self, Audience};

const KEY: &str = "consumedVersions";

/// A contract that was read from another repo.
#[derive(Debug)]
pub struct Provided<'a> {
    pub source: &'a Repo,
    pub file: PathBuf,
    pub text: String,
}

impl Pin {
    /// Tells whether the consumed text had this hash, if that is known.
    pub fn has_hash(&self, hash: u64) -> Option<bool> {
        Some(u64::from_str_radix(self.content_hash.as_ref()?, 16) == Ok(hash))
    }
}

/// One repo's pin on one contract, whether or not it is set.
#[derive(Debug, Clone, Copy)]
pub struct Slot<'a> {
    pub ecosystem: &'a Ecosystem<'a>,
    pub consumer: &'a Repo,
    pub domain: &'a str,
}

impl<'a> Slot<'a> {
    pub fn pin(&self) -> Option<&'a Pin> {
        self.consumer.pins.get(self.domain)
    }

    /// Returns the text that was consumed, with its secrets masked.
    pub fn consumed_text(&self) -> Option<String> {
        read_document(&self.text_file(self.pin()?.content_hash.as_ref()?)).ok()?
    }

    fn text_file(&self, hash: &str) -> PathBuf {
        self.ecosystem
            .private_file("consumed", &[&self.consumer.name, self.domain, hash])
    }

    /// Pins what was just read. A contract without a version cannot be pinned.
    pub fn set(&self, context: &Context, read: &Provided) -> Result<()> {
        let Some(version) = markdown::version(&read.text) else {
            return self.clear();
        };
        let hash = format!("{:016x}", markdown::hash(&read.text));
        let is_same_version = |pin: &Pin| pin.version == version && pin.source == read.source.name;
        if (self.pin())
            .is_some_and(|pin| is_same_version(pin) && pin.content_hash.as_ref() == Some(&hash))
        {
            return Ok(());
        }
        if !context.exclusions(&read.source.root)?.covers(&read.file) {
            let masked = context.redactor().text(&markdown::normalized(&read.text));
            fs::write_atomic(&self.text_file(&hash), masked.as_bytes(), Audience::Owner)?;
        }
        self.ecosystem
            .update_existing(&self.consumer.name, |consumer, entry| {
                let earlier = consumer.pins.get(self.domain);
                let pin = json::child(json::child(entry, KEY), self.domain);
                if !earlier.is_some_and(is_same_version) {
                    pin.insert("version".into(), version.into());
                    pin.insert("source".into(), read.source.name.as_str().into());
                    pin.insert("consumedAt".into(), json::time(context.env.now()).into());
                }
                pin.insert("contentHash".into(), hash.as_str().into());
                self.drop_text(earlier.filter(|pin| pin.content_hash.as_ref() != Some(&hash)));
                Ok(())
            })
    }

    pub fn clear(&self) -> Result<()> {
        if self.pin().is_none() {
            return Ok(());
        }
        self.ecosystem
            .update_existing(&self.consumer.name, |consumer, entry| {
                json::child(entry, KEY).shift_remove(self.domain);
                self.drop_text(consumer.pins.get(self.domain));
                Ok(())
            })
    }

    fn drop_text(&self, pin: Option<&Pin>) {
        if let Some(hash) = pin.and_then(|pin| pin.content_hash.as_ref()) {
            // A text that stays behind is never read again, so failing here does no harm.
            let _ = std::fs::remove_file(self.text_file(hash));
        }
    }
}
