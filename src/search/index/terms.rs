//! The texts of a segment's terms, by number.

pub type TermId = u32;

/// How many bytes of a term fit beside its number in a sort key.
const KEY_BYTES: usize = size_of::<u128>() - size_of::<TermId>();

/// One text may stand under several numbers.
#[derive(Default)]
pub struct Terms {
    /// The texts, end to end.
    text: Vec<u8>,
    ends: Vec<u32>,
}

impl Terms {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn add(&mut self, term: &[u8]) -> TermId {
        self.text.extend_from_slice(term);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as TermId - 1
    }

    pub fn text(&self, term: TermId) -> &[u8] {
        let start = term.checked_sub(1).map_or(0, |at| self.ends[at as usize]);
        &self.text[start as usize..self.ends[term as usize] as usize]
    }

    /// Returns the distinct texts in the order of their bytes, and each old number's new one.
    pub fn into_sorted(self) -> (Self, Vec<TermId>) {
        // The keys decide nearly every comparison, and hold most texts whole. That spares a wait
        // for memory on each.
        let key = |term: TermId| {
            let (text, mut key) = (self.text(term), [0; 16]);
            let length = text.len().min(KEY_BYTES);
            key[..length].copy_from_slice(&text[..length]);
            u128::from_be_bytes(key) | u128::from(term)
        };
        let mut keys: Vec<u128> = (0..self.len() as TermId).map(key).collect();
        keys.sort_unstable();
        let (mut sorted, mut renumbered) = (Self::default(), vec![0; keys.len()]);
        let mut add = |text: &[u8], same: &[u128]| {
            let new = sorted.add(text);
            (same.iter()).for_each(|&key| renumbered[key as TermId as usize] = new);
        };
        let text = |key: &u128| self.text(*key as TermId);
        for alike in keys.chunk_by_mut(|a, b| a >> TermId::BITS == b >> TermId::BITS) {
            let start = &alike[0].to_be_bytes()[..KEY_BYTES];
            if let Some(length) = start.iter().position(|&byte| byte == 0) {
                add(&start[..length], alike);
                continue;
            }
            alike.sort_unstable_by_key(text);
            for same in alike.chunk_by(|a, b| text(a) == text(b)) {
                add(text(&same[0]), same);
            }
        }
        (sorted, renumbered)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_unites_equal_texts_of_any_length() {
        let mut terms = Terms::default();
        for text in [
            "twelve_bytes_b",
            "run",
            "twelve_bytes",
            "ru",
            "twelve_bytes_b",
            "run",
        ] {
            terms.add(text.as_bytes());
        }

        let (sorted, renumbered) = terms.into_sorted();

        assert_eq!(sorted.text, b"ruruntwelve_bytestwelve_bytes_b");
        assert_eq!(renumbered, [3, 1, 2, 0, 3, 1]);
    }
}
