//! The frozen ranking of classic caches: whole documents, by their share of matching words.

use foldhash::HashMap;

use super::answer::{Answer, Selected, Why};
use super::stored::Cache;
use crate::bits::{self, BLOCK};
use crate::budget::Packer;
use crate::error::Result;

pub(super) fn resolve(cache: &Cache<'_>, query: &str, budget: u64) -> Result<Answer> {
    let lowercase = query.to_lowercase();
    let query_terms: Vec<String> = lowercase.split_whitespace().map(str::to_owned).collect();
    let terms = Terms::new(&query_terms);
    let measured = cache.map_documents(|document| {
        let tokens = document.content.len().div_ceil(4);
        (terms.tally(document.content), tokens)
    })?;
    let mut ranked: Vec<_> = cache.manifest.documents.iter().zip(measured).collect();
    // The sort is stable, so ties stay in the order of their ids.
    ranked.sort_by(|(_, (a, _)), (_, (b, _))| b.score().total_cmp(&a.score()));

    let mut packer = Packer::new(budget.try_into().unwrap_or(usize::MAX));
    let taken = ranked.iter().filter(|(_, (_, cost))| packer.spend(*cost));
    // Reading the chosen few again is cheaper than holding them all.
    let selected = taken.map(|(entry, (tally, tokens))| {
        let document = cache.document(entry)?;
        Ok(Selected {
            id: document.id,
            version: document.version,
            content: document.content,
            score: tally.score(),
            tokens: *tokens,
            why: Why {
                query_terms: query_terms.clone(),
                term_matches: tally.matches,
                total_words: tally.words,
            },
        })
    });
    let selected = selected.collect::<Result<_>>()?;
    Ok(Answer::new(query, budget, ranked.len(), selected))
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Tally {
    matches: usize,
    words: usize,
}

impl Tally {
    fn score(&self) -> f32 {
        (self.matches as f32 / self.words.max(1) as f32).min(1.0)
    }
}

struct Terms<'a> {
    repeats: HashMap<&'a [u8], usize>,
    /// For each opening, a bit for each length that a term has. It rules out most ASCII words.
    openings: [u32; 32 * 32],
}

/// Reduces the first two bytes of a word, or its only one and a space, to a small number.
fn opening([first, second]: [u8; 2]) -> usize {
    usize::from(first % 32) * 32 + usize::from(second % 32)
}

impl<'a> Terms<'a> {
    fn new(terms: &'a [String]) -> Self {
        let (mut repeats, mut openings) = (HashMap::default(), [0; 32 * 32]);
        for term in terms {
            let bytes = term.as_bytes();
            *repeats.entry(bytes).or_default() += 1;
            for space in *b" \t\n\x0b\x0c\r" {
                openings[opening([bytes[0], *bytes.get(1).unwrap_or(&space)])] |=
                    1 << (bytes.len() % 32);
            }
        }
        Self { repeats, openings }
    }

    /// Takes 64 bytes at a time, because a branch on each byte is what makes plain splitting slow.
    fn tally(&self, mut text: String) -> Tally {
        text.make_ascii_lowercase();
        let (bytes, mut tally) = (text.as_bytes(), Tally::default());
        // Always the start of a word, or whitespace.
        let mut at = 0;
        while at < bytes.len() {
            let block = bytes[at..].first_chunk::<BLOCK>();
            let spaces = block.map_or(0, |block| bits::of(block, is_space));
            let mixed = block.filter(|block| !block.is_ascii());
            let foreign = mixed.map_or(0, |block| bits::of(block, |byte| !byte.is_ascii()));
            // The block is used up to its last space before anything that is not ASCII.
            let usable = spaces & (foreign.wrapping_sub(1) & !foreign);
            let Some(last) = usable.checked_ilog2() else {
                let length = bytes[at..].iter().position(|&byte| is_space(byte));
                let end = length.map_or(bytes.len(), |length| at + length + 1);
                for word in text[at..end].to_lowercase().split_whitespace() {
                    tally.words += 1;
                    tally.matches += self.repeats.get(word.as_bytes()).unwrap_or(&0);
                }
                at = end;
                continue;
            };
            let window = &bytes[at..at + BLOCK];
            let mut starts = !spaces & (spaces << 1 | 1) & ((1 << last) - 1);
            let mut likely = 0_u64;
            tally.words += starts.count_ones() as usize;
            while starts != 0 {
                let place = starts.trailing_zeros() as usize;
                let lengths = self.openings[opening([window[place], window[(place + 1) % BLOCK]])];
                let length = (spaces >> place).trailing_zeros();
                likely |= u64::from(lengths >> (length % 32) & 1) << place;
                starts &= starts - 1;
            }
            while likely != 0 {
                let place = likely.trailing_zeros() as usize;
                let length = (spaces >> place).trailing_zeros() as usize;
                tally.matches += self.repeats.get(&window[place..][..length]).unwrap_or(&0);
                likely &= likely - 1;
            }
            at += last as usize + 1;
        }
        tally
    }
}

/// Unlike `is_ascii_whitespace`, this has the vertical tab, as Unicode does.
fn is_space(byte: u8) -> bool {
    (byte == b' ') | (byte.wrapping_sub(b'\t') <= 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_tally_agrees_with_the_plain_definition() {
        let long = "x".repeat(130);
        let pieces = [
            " ", " ", " ", "\n", "\t", "\x0b", "\x0c", "\r", "\x1c", "\x08", "\u{a0}", "\u{3000}",
            "\u{85}", "k", "K", "\u{212a}", "ΟΔΟΣ", "İ", "backup", "Backup", ".", &long,
        ];
        let mut random = fastrand::Rng::with_seed(6);
        for round in 0..2_000 {
            // Half of the rounds are all ASCII, so that the fast path runs for whole blocks.
            let usable = pieces.iter().filter(|p| round % 2 == 0 || p.is_ascii());
            let usable: Vec<&str> = usable.copied().collect();
            let mut text = |most| -> String {
                let count = random.usize(..most);
                (0..count)
                    .filter_map(|_| random.choice(&usable).copied())
                    .collect()
            };
            let (query, content) = (text(8).to_lowercase(), text(90));
            let terms: Vec<String> = query.split_whitespace().map(str::to_owned).collect();
            let lowercase = content.to_lowercase();
            let words = || lowercase.split_whitespace();
            let equal = |word| terms.iter().filter(|term| *term == word).count();
            let plain = Tally {
                matches: words().map(equal).sum(),
                words: words().count(),
            };
            assert_eq!(
                Terms::new(&terms).tally(content.clone()),
                plain,
                "{content:?}"
            );
        }
    }

    #[test]
    fn scores_print_in_their_frozen_form() {
        let printed = |(matches, words)| serde_json::to_string(&Tally { matches, words }.score());
        let shares = [
            (0, 0),
            (3, 4),
            (1, 3),
            (5, 2),
            (1, 1_000_000),
            (1, 3_000_000),
        ];
        assert_eq!(
            shares.map(|share| printed(share).unwrap()),
            [
                "0.0",
                "0.75",
                "0.33333334",
                "1.0",
                "0.000001",
                "3.3333333e-7"
            ]
        );
    }
}
