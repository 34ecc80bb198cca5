//! The token counter against the real tokenizer, and what `shorten` keeps.

mod samples;

use context_bridge::budget::{count, shorten};
use context_bridge::redact::Redacted;

fn plain(text: String) -> Redacted {
    Redacted::from(&*text.leak())
}

#[test]
fn the_count_is_never_below_o200k_and_within_a_quarter_of_it() {
    let o200k = tiktoken_rs::o200k_base_singleton();
    for (kind, text) in samples::all() {
        let real = o200k.encode_ordinary(&text).len();
        let by_line: usize = text.split_inclusive('\n').map(count).sum();
        let costs = [real, count(&text), by_line, real * 5 / 4];
        assert!(costs.is_sorted(), "{kind}: {costs:?}");
        for line in text.lines() {
            assert!(count(line) >= o200k.encode_ordinary(line).len(), "{line}");
        }
    }
}

#[test]
fn a_shortened_text_fits_and_uses_most_of_its_budget() {
    for (kind, text) in samples::all() {
        let text = plain(text);
        let whole = count(&text);
        assert_eq!(shorten(&text, whole), text, "{kind}");
        for tokens in [0, 1, 5, 11, 12, 13, 20, whole / 2, whole - 1] {
            let cost = count(&shorten(&text, tokens));
            assert!(cost <= tokens, "{kind}: {cost} of {tokens}");
            assert!(
                tokens < 40 || cost >= tokens * 2 / 3,
                "{kind}: {cost} of {tokens}"
            );
        }
    }
}

#[test]
fn shortening_keeps_whole_lines_at_both_ends_and_says_what_is_missing() {
    let text = plain((1..=200_000).map(|n| format!("  step {n} ok\n")).collect());
    let short = shorten(&text, 100);
    let (head, rest) = short.split_once("\n[… ").unwrap();
    let (missing, tail) = rest.split_once(" characters left out …]\n").unwrap();
    assert!(text.starts_with(head) && head.ends_with(" ok"), "{short}");
    assert!(
        text.ends_with(tail) && tail.starts_with("  step"),
        "{short}"
    );
    assert_eq!(missing.parse(), Ok(text.len() - head.len() - tail.len()));
}

#[test]
fn shortening_a_line_keeps_whole_words_on_one_line() {
    let short = shorten(&plain("incomprehensibilities ".repeat(300)), 60);
    let mut words = short
        .split(' ')
        .filter(|word| word.len() > "characters".len());
    assert!(words.all(|word| word == "incomprehensibilities"), "{short}");
    assert!(short.contains(" left out …] incomp"), "{short}");
}

#[test]
fn shortening_never_splits_a_mask() {
    let mask = "[REDACTED:github-token:0a1b]";
    let text = plain(mask.repeat(40));
    for tokens in 14..120 {
        let rest = shorten(&text, tokens).replace(mask, "");
        assert!(rest.starts_with(" [… ") && rest.ends_with(" …] "), "{rest}");
    }
}
