use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::search::Corpus;
use crate::search::analyse::{self, Style};
use crate::search::pairs::Pair;
use crate::search::query::Query;
use crate::search::score::{FileSize, Occurrence, Scores};

/// Documents by key, each with its version and its items. An item is one chunk.
#[derive(Default)]
struct Library(BTreeMap<u64, (u64, Vec<(String, Style)>)>);

impl Library {
    fn of(texts: &[&str]) -> Self {
        let document = |text: &&str| (0, vec![(text.to_string(), Style::Prose)]);
        Self((0..).zip(texts.iter().map(document)).collect())
    }

    fn documents(&self) -> Vec<Document> {
        let document = |(&key, (version, items)): (_, &(u64, Vec<_>))| Document {
            key,
            version: *version,
            items: items.len() as u32,
        };
        self.0.iter().map(document).collect()
    }

    /// Updates the index in `folder`, and counts the items that had to be read.
    fn update(&self, folder: &Path, pace: &dyn Pace) -> (Coverage, usize) {
        let documents = self.documents();
        let catalog = Catalog {
            documents: &documents,
            is_whole: true,
            erases_old_versions: false,
        };
        let mut index = Index::new(folder, "test");
        let mut read = 0;
        index.refresh().unwrap();
        let coverage = index.update(catalog, "", pace, |number, writer| {
            let (_, items) = &self.0[&documents[number].key];
            for (item, (text, style)) in (0..).zip(items).skip(writer.first_item() as usize) {
                writer.add(Place::start_of(item), "", text, *style)?;
                read += 1;
            }
            Ok(items.len() as u32)
        });
        (coverage.unwrap(), read)
    }
}

fn answer(coverage: &Coverage, query: &str) -> Vec<(usize, u32, f32)> {
    let mut corpus = Corpus::default();
    corpus.add(coverage, |_| true).unwrap();
    let matches = corpus.search(&Query::parse(query), |_| 1.0).unwrap();
    (matches.ranking)
        .map(|ranked| (ranked.file, corpus.place(ranked).item, ranked.score))
        .collect()
}

fn segments(folder: &Path) -> Vec<PathBuf> {
    let entries = Index::new(folder, "test").entries().unwrap();
    entries.iter().map(DirEntry::path).collect()
}

#[derive(Debug, Clone)]
enum Change {
    Append(u64, String, bool),
    Rewrite(u64, String),
    Remove(u64),
}

fn text() -> impl Strategy<Value = String> {
    const WORDS: &[&str] = &[
        "retry",
        "retries",
        "delay",
        "maxRetryDelay",
        "pool",
        "the",
        "DEC-54",
        "连接池",
        "connect",
        "connection",
        "reconnecting",
    ];
    prop::collection::vec(prop::sample::select(WORDS), 0..8).prop_map(|words| words.join(" "))
}

fn change() -> impl Strategy<Value = Change> {
    let key = || 0..6_u64;
    prop_oneof![
        5 => (key(), text(), any::<bool>()).prop_map(|(k, text, bulk)| Change::Append(k, text, bulk)),
        2 => (key(), text()).prop_map(|(key, text)| Change::Rewrite(key, text)),
        1 => key().prop_map(Change::Remove),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 6,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn an_updated_index_answers_exactly_like_a_fresh_one(changes in prop::collection::vec(change(), 20..30)) {
        let (updated, fresh) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let mut library = Library::default();
        for (version, change) in (1..).zip(changes) {
            match change {
                Change::Append(key, text, is_bulk) => {
                    let style = if is_bulk { Style::Bulk } else { Style::Prose };
                    library.0.entry(key).or_insert((version, Vec::new())).1.push((text, style));
                }
                Change::Rewrite(key, text) => drop(library.0.insert(key, (version, vec![(text, Style::Prose)]))),
                Change::Remove(key) => drop(library.0.remove(&key)),
            }
            let (coverage, _) = library.update(updated.path(), &());
            if version % 5 == 0 {
                let (expected, _) = library.update(&fresh.path().join(version.to_string()), &());
                for query in ["retry delay", "the pool DEC-54 连接", "conection", "nnect", "maxRe"] {
                    prop_assert_eq!(answer(&coverage, query), answer(&expected, query), "{}", query);
                }
            }
        }
        prop_assert!(segments(updated.path()).len() <= 6);
    }
}

/// Ranked caches score without an index, and must agree with it.
#[test]
fn the_index_scores_as_the_plain_analyser_does() {
    let texts = [
        "retry the delay",
        "maxRetryDelay",
        "delay, --retry, delay 连接",
    ];
    let query = Query::parse("retry delay 连接");
    let chunks = texts.map(|text| {
        let mut terms = Vec::new();
        let length = analyse::passage("", text, |term, at| terms.push((term.to_owned(), at)));
        (terms, length)
    });
    let positions = |chunk: usize, term: usize| -> Vec<u32> {
        let terms = chunks[chunk].0.iter();
        (terms
            .filter(|(text, _)| *text == query.terms[term].text)
            .map(|(_, at)| *at))
        .collect()
    };
    let occurrence = |chunk: usize, term: usize| Occurrence {
        file: chunk as u32,
        chunk: chunk as u32,
        count: positions(chunk, term).len() as u32,
        length: chunks[chunk].1,
        is_bulk: false,
    };
    let size = |&(_, length): &(_, u16)| FileSize {
        chunks: 1,
        length: length.into(),
    };
    let mut scores = Scores::new(&Vec::from_iter(chunks.iter().map(size)));
    for (place, term) in query.terms.iter().enumerate() {
        let found = (0..3)
            .map(|chunk| occurrence(chunk, place))
            .filter(|o| o.count > 0);
        scores.add_term(term.weight, term.role, found.clone().count(), found);
    }
    for &[a, b] in &query.pairs {
        let mut pair = Pair::default();
        (0..3).for_each(|c| pair.add(occurrence(c, a), positions(c, a), positions(c, b)));
        scores.add_pair(&pair);
    }
    let expected: Vec<_> = scores.rank(|_| 1.0).map(|r| (r.file, 0, r.score)).collect();

    let folder = tempfile::tempdir().unwrap();
    let (coverage, _) = Library::of(&texts).update(folder.path(), &());
    assert_eq!(answer(&coverage, "retry delay 连接"), expected);
}

#[test]
fn an_interrupted_update_goes_on_from_where_it_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let library = Library::of(&["one", "two", "three"]);
    let asked = AtomicU32::new(0);

    let (partial, _) = library.update(folder.path(), &|| {
        asked.fetch_add(1, Ordering::Relaxed) >= 2
    });
    let (whole, read) = library.update(folder.path(), &());

    assert_eq!(
        partial.missing(&library.documents()).collect::<Vec<_>>(),
        [2]
    );
    assert_eq!((read, answer(&whole, "one two three").len()), (1, 3));
}

#[test]
fn a_damaged_or_foreign_segment_is_replaced() {
    let damages: [fn(&Path, Vec<u8>); 4] = [
        |path, _| std::fs::write(path, "").unwrap(),
        |path, bytes| std::fs::write(path, &bytes[..bytes.len() / 2]).unwrap(),
        |path, bytes| std::fs::write(path, vec![0; bytes.len()]).unwrap(),
        |path, _| std::fs::rename(path, path.with_file_name("0.0.0-0.segment")).unwrap(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let library = Library::of(&["one", "two"]);
    library.update(folder.path(), &());
    for damage in damages {
        let path = segments(folder.path()).remove(0);
        damage(&path, std::fs::read(&path).unwrap());

        let (coverage, read) = library.update(folder.path(), &());

        assert_eq!((read, answer(&coverage, "two").len()), (2, 1));
        assert_eq!(segments(folder.path()).len(), 1);
    }
}

#[test]
fn purging_takes_a_documents_terms_off_the_disk_and_keeps_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let mut library = Library::of(&["quokka", "wombat"]);
    library.update(folder.path(), &());
    let is_on_disk = || {
        let holds = |path| memchr::memmem::find(&std::fs::read(path).unwrap(), b"wombat").is_some();
        segments(folder.path()).into_iter().any(holds)
    };
    assert!(is_on_disk());

    Index::new(folder.path(), "test").purge(1).unwrap();

    assert!(!is_on_disk());
    library.0.remove(&1);
    let (coverage, read) = library.update(folder.path(), &());
    assert_eq!((read, answer(&coverage, "quokka").len()), (0, 1));
}

#[test]
fn a_segment_that_is_both_listed_and_just_saved_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let library = Library::of(&["one"]);
    library.update(folder.path(), &());
    let mut index = Index::new(folder.path(), "test");
    index.refresh().unwrap();
    index.segments.extend_from_within(..);
    let catalog = Catalog {
        documents: &library.documents(),
        is_whole: true,
        erases_old_versions: false,
    };

    index.update(catalog, "", &(), |_, _| Ok(0)).unwrap();

    assert_eq!(segments(folder.path()).len(), 1);
}
