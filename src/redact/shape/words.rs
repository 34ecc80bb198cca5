//! Words in identifiers and text, and lists of them.

/// Tells whether `list`, of lower-case words between spaces, holds `word` in any letter case.
pub fn listed(list: &str, word: &str) -> bool {
    let (list, word) = (list.as_bytes(), word.as_bytes());
    let Some(first) = word.first() else {
        return false;
    };
    memchr::memchr_iter(first.to_ascii_lowercase(), list).any(|at| {
        let end = at + word.len();
        (at == 0 || list[at - 1] == b' ')
            && list.get(end).is_none_or(|&b| b == b' ')
            && list
                .get(at..end)
                .is_some_and(|entry| entry.eq_ignore_ascii_case(word))
    })
}

/// A list as for [`listed`] that is asked often. A filter, made when compiling, turns most words away.
pub struct List {
    words: &'static str,
    filter: [u64; 32],
}

impl List {
    pub const fn new(words: &'static str) -> Self {
        let (mut rest, mut filter) = (words.as_bytes(), [0; 32]);
        while !rest.is_empty() {
            let mut length = 0;
            while length < rest.len() && rest[length] != b' ' {
                length += 1;
            }
            let slot = slot(rest.split_at(length).0);
            filter[slot / 64] |= 1 << (slot % 64);
            rest = rest
                .split_at(if length < rest.len() {
                    length + 1
                } else {
                    length
                })
                .1;
        }
        Self { words, filter }
    }

    pub fn has(&self, word: &str) -> bool {
        let slot = slot(word.as_bytes());
        self.filter[slot / 64] >> (slot % 64) & 1 == 1 && listed(self.words, word)
    }

    /// Tells whether any word of a text is in the list.
    pub fn is_in(&self, text: &str) -> bool {
        words(text).any(|word| self.has(word))
    }
}

const fn slot(word: &[u8]) -> usize {
    let ([first, .., last] | [first @ last]) = word else {
        return 0;
    };
    let letters = [
        *first | 0x20,
        word[word.len() / 2] | 0x20,
        *last | 0x20,
        word.len() as u8,
    ];
    (u32::from_le_bytes(letters).wrapping_mul(0x9e37_79b1) >> 21) as usize
}

/// Tells whether any word of a text is in `list`.
pub fn mentions(text: &str, list: &str) -> bool {
    words(text).any(|word| listed(list, word))
}

pub fn last_word(name: &str) -> &str {
    words(name).last().unwrap_or("")
}

/// Splits an identifier at punctuation, digits and humps.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (name.as_bytes(), 0);
    let skip = move |at: usize, belongs: fn(&u8) -> bool| {
        at + bytes[at..].iter().take_while(|b| belongs(b)).count()
    };
    std::iter::from_fn(move || {
        let start = skip(at, |b| !b.is_ascii_alphabetic());
        let capitals = skip(start, u8::is_ascii_uppercase);
        at = skip(capitals, u8::is_ascii_lowercase);
        if capitals > start + 1 && at > capitals {
            at = capitals - 1;
        }
        (at > start).then(|| &name[start..at])
    })
}
