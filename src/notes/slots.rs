//! A JSON file in which one value can be changed without writing the rest.
//!
//! Each member has a line of its own, indented by its depth and padded with spaces. Any JSON parser
//! reads that, and a new value that fits its line is written over the old one.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use memchr::memmem;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{IoContext, Result};
use crate::fs;

/// Room for counts to grow, and for another agent's name.
const PADDING: usize = 32;

pub const LARGEST_FILE: u64 = 1 << 30;

/// A value as it is laid out.
pub enum Node<'a> {
    /// Takes one line.
    Slot(Vec<u8>),
    Section(Vec<(&'a str, Node<'a>)>),
}

impl Node<'_> {
    pub fn slot(value: &impl Serialize) -> Self {
        Self::Slot(json(value))
    }

    /// Writes the value, up to where a comma may follow. Its own key is at `depth`.
    fn render(&self, depth: usize, out: &mut Vec<u8>) {
        match self {
            Self::Slot(value) => {
                out.extend(value);
                out.extend([b' '; PADDING]);
            }
            Self::Section(members) => {
                out.push(b'{');
                for (position, (key, member)) in members.iter().enumerate() {
                    out.extend(opening(depth + 1, key));
                    member.render(depth + 1, out);
                    out.push(if position + 1 < members.len() {
                        b','
                    } else {
                        b' '
                    });
                }
                out.extend(closing(depth));
            }
        }
    }
}

fn json(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    serde_json::to_vec(value).expect("these values have only strings for keys")
}

fn opening(depth: usize, key: &str) -> Vec<u8> {
    [b"\n", &b" ".repeat(depth)[..], &json(key), b":"].concat()
}

fn closing(depth: usize) -> Vec<u8> {
    [b"\n", &b" ".repeat(depth)[..], b"}"].concat()
}

#[derive(Debug, Default)]
pub struct Slots {
    path: PathBuf,
    bytes: Vec<u8>,
    /// What differs from the file, in the order of the changes.
    patches: Vec<Range<usize>>,
    has_moved: bool,
    /// The sections that were looked up since anything moved.
    sections: HashMap<Vec<String>, Range<usize>>,
    /// The file as this last wrote it.
    stamp: u64,
}

impl Slots {
    pub fn create(path: PathBuf, members: Vec<(&str, Node)>) -> Self {
        let mut bytes = Vec::new();
        Node::Section(members).render(0, &mut bytes);
        bytes.push(b'\n');
        Self {
            path,
            bytes,
            has_moved: true,
            ..Self::default()
        }
    }

    /// Reads the file, unless it is still as `kept` left it.
    pub fn open(path: PathBuf, kept: Option<Self>) -> Option<Self> {
        if let Some(kept) = kept.filter(Self::is_as_left) {
            return Some(kept);
        }
        let bytes = fs::read_bytes(&path, LARGEST_FILE).ok()?;
        Some(Self {
            path,
            bytes,
            ..Self::default()
        })
    }

    fn is_as_left(&self) -> bool {
        // Two writes within one tick of the file system's clock leave the same stamp. So the
        // start is compared too, where each file has a counter.
        let mut start = [0; 256];
        let read = File::open(&self.path)
            .and_then(|mut file| Ok((file.read(&mut start)?, file.metadata()?)));
        read.is_ok_and(|(length, metadata)| {
            fs::stamp(&metadata) == self.stamp && self.bytes.starts_with(&start[..length])
        })
    }

    /// Reads a member of the section that `sections` leads to.
    pub fn get<T: DeserializeOwned>(&mut self, sections: &[&str], key: &str) -> Option<T> {
        let section = self.section(sections)?;
        let slot = self.slot(section, sections.len(), key)?;
        serde_json::from_slice(&self.bytes[slot]).ok()
    }

    /// Sets or adds a member. Gives `None` if there is no such section.
    pub fn put(&mut self, sections: &[&str], key: &str, value: &impl Serialize) -> Option<()> {
        let (section, depth) = (self.section(sections)?, sections.len());
        let mut value = json(value);
        let (replaced, mut line) = match self.slot(section.clone(), depth, key) {
            Some(slot) if value.len() <= slot.len() => {
                value.resize(slot.len(), b' ');
                self.bytes[slot.clone()].copy_from_slice(&value);
                self.patches.push(slot);
                return Some(());
            }
            Some(slot) => (slot, Vec::new()),
            None => (section.start..section.start, opening(depth + 1, key)),
        };
        Node::Slot(value).render(depth + 1, &mut line);
        if replaced.is_empty() {
            line.push(if section.is_empty() { b' ' } else { b',' });
        }
        self.bytes.splice(replaced.clone(), line);
        self.patches.push(replaced.start..self.bytes.len());
        self.has_moved = true;
        self.sections.clear();
        Some(())
    }

    /// Brings the file up to date, and returns its stamp. Once members have moved, it is replaced
    /// in one step, so that it stays whole for programs that read it without the lock.
    pub fn save(&mut self) -> Result<u64> {
        if !self.has_moved {
            return self.patch();
        }
        fs::write_disposable(&self.path, &self.bytes)?;
        self.written()
    }

    /// Writes the changes over the file, in their order, and returns its stamp.
    pub fn patch(&mut self) -> Result<u64> {
        let write = || {
            let mut file = File::options().write(true).open(&self.path)?;
            self.patches.iter().try_for_each(|patch| {
                file.seek(SeekFrom::Start(patch.start as u64))?;
                file.write_all(&self.bytes[patch.clone()])
            })
        };
        write().or_cannot("write", &self.path)?;
        self.written()
    }

    fn written(&mut self) -> Result<u64> {
        self.patches.clear();
        self.has_moved = false;
        self.stamp = fs::stamp(&self.path.metadata().or_cannot("read", &self.path)?);
        Ok(self.stamp)
    }

    /// Returns the bytes of a section's members.
    fn section(&mut self, sections: &[&str]) -> Option<Range<usize>> {
        let keys: Vec<_> = sections.iter().map(|&key| key.to_owned()).collect();
        if let Some(known) = self.sections.get(&keys) {
            return Some(known.clone());
        }
        let mut range = 0..self.bytes.len();
        for (above, key) in sections.iter().enumerate() {
            let opening = [opening(above + 1, key), b"{".into()].concat();
            range.start += memmem::find(&self.bytes[range.clone()], &opening)? + opening.len();
            range.end =
                range.start + memmem::find(&self.bytes[range.clone()], &closing(above + 1))?;
        }
        self.sections.insert(keys, range.clone());
        Some(range)
    }

    /// Returns a value with its padding, and without the comma or space that ends its line.
    fn slot(&self, section: Range<usize>, depth: usize, key: &str) -> Option<Range<usize>> {
        let opening = opening(depth + 1, key);
        let start = section.start + memmem::find(&self.bytes[section], &opening)? + opening.len();
        let length = memchr::memchr(b'\n', &self.bytes[start..])?.checked_sub(1)?;
        Some(start..start + length)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn any_run_of_changes_leaves_the_json_that_it_describes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("slots.json");
        let inner = vec![("a", Node::Section(vec![])), ("b", Node::Section(vec![]))];
        let members = vec![("a", Node::Section(vec![])), ("b", Node::Section(inner))];
        Slots::create(path.clone(), members).save().unwrap();
        let mut expected = json!({"a": {}, "b": {"a": {}, "b": {}}});
        let mut random = fastrand::Rng::with_seed(1);
        let mut kept = None;
        for _ in 0..100 {
            let sections = random
                .choice([&["a"][..], &["b", "a"], &["b", "b"]])
                .unwrap();
            let key = random
                .choice(["a", "b", "ab", "\n }", "\"a\":{", "é"])
                .unwrap();
            let value = json!({"a": "\n }".repeat(random.usize(..30))});
            let mut slots = Slots::open(path.clone(), kept.take_if(|_| random.bool())).unwrap();
            slots.put(sections, key, &value).unwrap();
            if random.bool() {
                slots.patch().unwrap();
            } else {
                slots.save().unwrap();
            }
            assert_eq!(slots.get(sections, key), Some(value.clone()));
            sections.iter().fold(&mut expected, |at, key| &mut at[key])[key] = value;
            let saved: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            assert_eq!(saved, expected);
            kept = Some(slots);
        }
    }
}
