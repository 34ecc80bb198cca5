//! Texts that a later record may need, such as a running command's output so far.
//!
//! A cursor keeps only their keys, so it stays small and holds nothing from the history. If a
//! later reading does need one, the thread is read again from its start.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// More than this are never waiting at once; the oldest will not be asked for.
const LIMIT: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Aside {
    entries: VecDeque<Entry>,
    #[serde(skip)]
    pub has_missed: bool,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    #[serde(skip)]
    text: Option<String>,
}

impl Aside {
    pub fn put(&mut self, key: &str, text: impl Into<String>) {
        self.forget(key);
        if self.entries.len() == LIMIT {
            self.entries.pop_front();
        }
        let (key, text) = (key.to_owned(), Some(text.into()));
        self.entries.push_back(Entry { key, text });
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        let index = self.entries.iter().position(|entry| entry.key == key)?;
        let text = self.entries.remove(index)?.text;
        self.has_missed |= text.is_none();
        text
    }

    pub fn forget(&mut self, key: &str) {
        self.entries.retain(|entry| entry.key != key);
    }
}
