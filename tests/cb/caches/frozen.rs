//! Golden files. `golden/classic` and `golden/ranked` were built from `golden/sources`.
//!
//! If an answer here changes, users' caches would answer differently too: give the new behaviour
//! a new `search::RANKING_VERSION`, and keep the old.

use std::collections::BTreeMap;

use super::*;

const QUERIES: [(&str, &str); 12] = [
    ("Backup", "1000"),
    ("backup backup nightly,", "40"),
    ("How do I restore the newest snapshots?", "1000"),
    ("restore", "45"),
    ("--force", "60"),
    ("DEC-0054", "60"),
    ("max retry count", "60"),
    ("HTTPClient RETRY_CEILING_MS", "60"),
    ("cafe ΟΔΟΣ", "40"),
    ("数据库备份", "40"),
    ("partial.md runbooks", "40"),
    ("", "0"),
];

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cb/caches/golden")
        .join(name)
}

/// Reads a cache's files, without the time of its build.
fn files(cache: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = [cache.into(), cache.join("documents")].map(|folder| folder.read_dir().unwrap());
    let paths = entries
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let file = |path: PathBuf| {
        let bytes = std::fs::read(&path).unwrap();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let kept = lines.filter(|line| !line.starts_with(b"  \"created_at\""));
        (
            path.strip_prefix(cache).unwrap().to_owned(),
            kept.flatten().copied().collect(),
        )
    };
    paths.filter(|path| path.is_file()).map(file).collect()
}

#[test]
fn old_caches_give_their_old_answers_and_are_only_read() {
    let sandbox = Sandbox::new();
    for ranking in RANKINGS {
        let cache = golden(ranking);
        let before = files(&cache);
        let answers = QUERIES.map(|(query, budget)| resolve(&sandbox, &cache, query, budget).ok());
        insta::assert_snapshot!(ranking, answers.concat());
        assert_eq!(files(&cache), before);
    }
    assert!(!sandbox.data_dir().exists());
}

#[test]
fn the_same_sources_still_build_the_same_files() {
    let sandbox = Sandbox::new();
    for ranking in RANKINGS {
        let arguments = [
            "cache",
            "build",
            "--ranking",
            ranking,
            "--cache",
            ranking,
            "--sources",
        ];
        Finished::of(sandbox.cb(&arguments).arg(golden("sources"))).ok();
        let is_same = files(&sandbox.repo.join(ranking)) == files(&golden(ranking));
        assert!(is_same, "the {ranking} cache has changed");
    }
}
