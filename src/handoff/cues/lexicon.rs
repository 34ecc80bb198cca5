//! Finds a table's phrases in a text.
//!
//! A phrase starts where a word does, so a trie is walked from those places alone. On a long
//! session that is several times faster than a general search for many patterns.

use super::table::Signals;

/// The letters, the marks that phrases hold, and one class for all else.
const CLASSES: usize = 26 + MARKS.len() + 1;
const MARKS: &[u8] = b" '-,.!:";
const OTHER: u8 = CLASSES as u8 - 1;

const CLASS_OF: [u8; 256] = {
    let mut classes = [OTHER; 256];
    let mut index = 0;
    while index < 26 {
        classes[b'a' as usize + index] = index as u8;
        classes[b'A' as usize + index] = index as u8;
        index += 1;
    }
    while index < 26 + MARKS.len() {
        classes[MARKS[index - 26] as usize] = index as u8;
        index += 1;
    }
    classes
};

#[derive(Clone)]
struct Node {
    /// 0 is no way on, since nothing leads back to the root.
    next: [u16; CLASSES],
    /// What a phrase that ends here signals, if its word ends here too.
    whole: Signals,
    /// What it signals however the word goes on.
    stem: Signals,
}

const EMPTY: Node = Node {
    next: [0; CLASSES],
    whole: 0,
    stem: 0,
};

pub struct Lexicon(Vec<Node>);

impl Lexicon {
    pub fn new(table: &[(Signals, &str)]) -> Self {
        let mut nodes = vec![EMPTY];
        for (signal, phrase) in table
            .iter()
            .flat_map(|(signal, list)| list.split('|').map(|phrase| (*signal, phrase)))
        {
            let mut ends = vec![0];
            for (index, choices) in phrase.split(' ').enumerate() {
                let is_last = index == phrase.matches(' ').count();
                for start in std::mem::take(&mut ends) {
                    for word in choices.split('/') {
                        let end = extend(&mut nodes, start, word.trim_end_matches('*'));
                        if !is_last {
                            ends.push(extend(&mut nodes, end, " "));
                        } else if word.bytes().last().is_some_and(is_in_word) {
                            nodes[end].whole |= signal;
                        } else {
                            nodes[end].stem |= signal;
                        }
                    }
                }
            }
        }
        Self(nodes)
    }

    pub fn signals(&self, text: &str) -> Signals {
        if !text.is_ascii() && text.contains('’') {
            return self.signals(&text.replace('’', "'"));
        }
        let bytes = text.as_bytes();
        let (mut signals, mut start) = (0, 0);
        while start < bytes.len() {
            let mut node = &self.0[0];
            for (at, byte) in bytes.iter().enumerate().skip(start) {
                match node.next[usize::from(CLASS_OF[usize::from(*byte)])] {
                    0 => break,
                    next => node = &self.0[usize::from(next)],
                }
                signals |= node.stem;
                if node.whole != 0 && !bytes.get(at + 1).copied().is_some_and(is_in_word) {
                    signals |= node.whole;
                }
            }
            start += bytes[start..]
                .iter()
                .take_while(|byte| is_in_word(**byte))
                .count()
                .max(1);
        }
        signals
    }
}

/// Adds the path for `text` below a node, and returns its end. `_` stands for a space.
fn extend(nodes: &mut Vec<Node>, start: usize, text: &str) -> usize {
    text.bytes().fold(start, |node, byte| {
        let byte = if byte == b'_' { b' ' } else { byte };
        let class = usize::from(CLASS_OF[usize::from(byte)]);
        if nodes[node].next[class] == 0 {
            nodes[node].next[class] = nodes.len() as u16;
            nodes.push(EMPTY);
        }
        usize::from(nodes[node].next[class])
    })
}

/// A backtick counts, so that `revert` as code is no cue.
fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\'' | b'`')
}
