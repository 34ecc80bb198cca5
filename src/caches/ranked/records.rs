//! A file of numbered records, any of which can be read and verified without the rest.
//!
//! It is the number of pages, each page's SHA-256, and the pages. The manifest has the hash of
//! the first two. The pages hold the number of records, where each starts, and the records.
//! All these numbers take eight bytes, lowest first.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::caches::failure::{damaged, unreadable};
use crate::caches::manifest::version_of;
use crate::error::{Error, Result};

const PAGE: u64 = 8_192;
const HASH: u64 = 32;
const NUMBER: u64 = 8;

/// Returns the file's bytes, and the hash that vouches for them.
pub fn write(records: Vec<Vec<u8>>) -> (Vec<u8>, String) {
    let count = records.len() as u64;
    let mut body = count.to_le_bytes().to_vec();
    let mut start = (count + 2) * NUMBER;
    for length in records.iter().map(Vec::len).chain([0]) {
        body.extend(start.to_le_bytes());
        start += length as u64;
    }
    records.into_iter().for_each(|record| body.extend(record));
    let pages = body.chunks(PAGE as usize);
    let mut head = (pages.len() as u64).to_le_bytes().to_vec();
    head.extend(pages.flat_map(Sha256::digest));
    let version = version_of(&head);
    body.splice(..0, head);
    (body, version)
}

pub struct Records {
    file: File,
    path: PathBuf,
    /// The number of pages and their hashes.
    head: Vec<u8>,
    /// The bytes in the pages.
    length: u64,
    pub count: usize,
}

impl Records {
    pub fn open(path: &Path, version: &str) -> Result<Self> {
        // Opening a named pipe would block.
        let metadata = path.metadata().map_err(unreadable(path))?;
        let pages = metadata.len().saturating_sub(NUMBER).div_ceil(PAGE + HASH);
        if !metadata.is_file() {
            return Err(changed());
        }
        let mut file = File::open(path).map_err(unreadable(path))?;
        let mut head = vec![0; (NUMBER + pages * HASH) as usize];
        file.read_exact(&mut head).map_err(unreadable(path))?;
        if version_of(&head) != version {
            return Err(changed());
        }
        let mut records = Self {
            file,
            path: path.to_owned(),
            length: metadata.len().saturating_sub(head.len() as u64),
            head,
            count: 0,
        };
        let [count] = records.numbers(0)?;
        if count > records.length / NUMBER {
            return Err(changed());
        }
        records.count = count as usize;
        Ok(records)
    }

    pub fn get(&self, record: usize) -> Result<Vec<u8>> {
        let [start, end] = self.numbers(1 + record as u64)?;
        self.read(start, end)
    }

    pub fn verify(&self, carry_on: impl Fn() -> Result<()>) -> Result<()> {
        const STEP: u64 = 128 * PAGE;
        (0..self.length).step_by(STEP as usize).try_for_each(|at| {
            self.read(at, self.length.min(at + STEP))?;
            carry_on()
        })
    }

    fn numbers<const N: usize>(&self, first: u64) -> Result<[u64; N]> {
        let bytes = self.read(first * NUMBER, (first + N as u64) * NUMBER)?;
        let (numbers, _) = bytes.as_chunks();
        Ok(std::array::from_fn(|at| u64::from_le_bytes(numbers[at])))
    }

    /// Reads some of the pages' bytes, and verifies each page that they touch.
    fn read(&self, start: u64, end: u64) -> Result<Vec<u8>> {
        if start > end || end > self.length {
            return Err(changed());
        }
        let from = start - start % PAGE;
        let mut bytes = vec![0; (end.next_multiple_of(PAGE).min(self.length) - from) as usize];
        let mut file = &self.file;
        (file.seek(SeekFrom::Start(self.head.len() as u64 + from)))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(unreadable(&self.path))?;
        let mut hashes = self.head[(NUMBER + from / PAGE * HASH) as usize..].chunks(HASH as usize);
        let is_intact = |page| hashes.next() == Some(&Sha256::digest(page));
        if !bytes.chunks(PAGE as usize).all(is_intact) {
            return Err(changed());
        }
        bytes.truncate((end - from) as usize);
        bytes.drain(..(start - from) as usize);
        Ok(bytes)
    }
}

pub fn changed() -> Error {
    damaged("its index of sections is not the one that was built")
}

/// Appends a number, seven bits to a byte, lowest first.
pub fn put(record: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        record.push(number as u8 | 0x80);
        number >>= 7;
    }
    record.push(number as u8);
}

/// Appends bytes, after their length.
pub fn put_bytes(record: &mut Vec<u8>, bytes: &[u8]) {
    put(record, bytes.len());
    record.extend(bytes);
}

/// Reads what [`put`] and [`put_bytes`] wrote. Gives `None` where a record is malformed.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn number(&mut self) -> Option<u32> {
        let mut number = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = *self.0.split_off_first()?;
            number |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// Counts the numbers in the next `length` bytes. For a few it has no loop, whose end would be
    /// mispredicted.
    #[inline]
    pub fn count_numbers(&self, length: usize) -> u32 {
        match self.0.first_chunk() {
            Some(&word) if length < 8 => {
                let last_bytes = !u64::from_le_bytes(word) & 0x8080_8080_8080_8080;
                (last_bytes & ((1 << (8 * length)) - 1)).count_ones()
            }
            _ => self.0[..length].iter().filter(|&&byte| byte < 0x80).count() as u32,
        }
    }

    #[inline]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_is_noticed_by_exactly_the_reads_that_touch_its_page() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("records");
        let records = vec![vec![1; 10], Vec::new(), vec![2; 3 * PAGE as usize]];
        let (mut bytes, version) = write(records.clone());
        std::fs::write(&path, &bytes).unwrap();
        let file = Records::open(&path, &version).unwrap();
        assert_eq!([0, 1, 2].map(|at| file.get(at).unwrap()), *records);

        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(file.get(0).unwrap(), records[0]);
        assert_eq!(file.get(2), Err(changed()));
        assert_eq!(file.verify(|| Ok(())), Err(changed()));
    }
}
