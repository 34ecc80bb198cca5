//! What `build` takes, what it refuses to replace, and `check`.

use std::fs;

use super::*;
use crate::support::assert_has;

fn manifest(cache: &Path) -> Value {
    serde_json::from_str(&read(cache.join("manifest.json"))).unwrap()
}

#[test]
fn every_md_file_is_taken_and_twins_get_files_of_their_own() {
    let sandbox = Sandbox::new();
    let files = [".hidden/b.md", "a.md", "ignored.md", "c.MD", "d.txt"].map(|name| (name, "same"));
    sandbox.write("docs/.gitignore", "ignored.md");

    let manifest = manifest(&built(&sandbox, "classic", &files));

    assert_eq!(ids(&manifest), [".hidden/b.md", "a.md", "ignored.md"]);
    let ending = |at: usize| &manifest["documents"][at]["file"].as_str().unwrap()[22..];
    assert_eq!([0, 1, 2].map(ending), [".json", "-2.json", "-3.json"]);
}

#[test]
fn a_folder_without_markdown_gives_a_cache_that_answers() {
    let sandbox = Sandbox::new();
    for ranking in RANKINGS {
        let cache = built(&sandbox, ranking, &[("notes.txt", "text")]);
        assert!(ids(&resolve(&sandbox, &cache, "text", "9").json()).is_empty());
    }
}

#[test]
fn force_replaces_only_a_cache_or_an_empty_folder() {
    let sandbox = Sandbox::new();
    assert_eq!(build(&sandbox, "cache", &[]).code, 6, "no sources");
    let cache = built(&sandbox, "ranked", &[("a.md", "one")]);
    assert_eq!(build(&sandbox, "caches/ranked", &[]).code, 6);

    for precious in [
        "app/manifest.json",
        "home/documents/thesis.json",
        "docs/a.md",
    ] {
        let path = sandbox.write(precious, "{}");
        let refused = build(&sandbox, precious.split('/').next().unwrap(), &["--force"]);
        assert_eq!((refused.code, &*read(path)), (6, "{}"), "{precious}");
    }
    fs::create_dir(sandbox.repo.join("empty")).unwrap();
    build(&sandbox, "empty", &["--force"]).ok();
    fs::write(cache.join("manifest.json"), "damaged").unwrap();
    build(&sandbox, "caches/ranked", &["--force"]).ok();
    assert_eq!(inspect(&sandbox, &cache).json()["valid"], true);
}

#[test]
fn a_failed_build_leaves_the_old_cache_and_nothing_else() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "ranked", &[("a.md", "one")]);
    let before = manifest(&cache);
    sandbox.write("docs/latin.md", b"caf\xe9");

    let failed = build(&sandbox, "caches/ranked", &["--force"]);

    assert_eq!(failed.code, 7);
    assert_has(&failed.error(), &["latin.md is not UTF-8"]);
    assert_eq!(manifest(&cache), before);
    assert_eq!(cache.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn two_files_with_one_id_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/A.md", "one");
    sandbox.write("docs/a.md", "two");
    let failed = build(&sandbox, "cache", &[]);
    assert_eq!(failed.code, 5);
    assert_has(&failed.error(), &["A.md and a.md"]);
}

#[cfg(unix)]
#[test]
fn symlinks_bring_in_nothing_from_outside() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    let (outside, inside) = (
        sandbox.write("out/x.md", "x"),
        sandbox.write("docs/a.md", "a"),
    );
    symlink(&outside, sandbox.repo.join("docs/leak.md")).unwrap();
    symlink(outside.parent().unwrap(), sandbox.repo.join("docs/folder")).unwrap();
    symlink(inside, sandbox.repo.join("docs/alias.md")).unwrap();

    let finished = build(&sandbox, "cache", &[]);

    assert_has(&finished.stderr, &["left out leak.md", "left out folder"]);
    assert_eq!(
        ids(&manifest(&sandbox.repo.join("cache"))),
        ["a.md", "alias.md"]
    );
}

#[cfg(unix)]
#[test]
fn a_ranked_cache_leaves_out_excluded_files_and_links_to_them() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "a");
    sandbox.write("docs/secrets/b.md", "b");
    let settings = sandbox.write("docs/.env", "MODE=private");
    std::os::unix::fs::symlink(settings, sandbox.repo.join("docs/settings.md")).unwrap();

    let finished = build(&sandbox, "cache", &[]);

    assert_has(
        &finished.stderr,
        &["left out the files on excluded paths: 2"],
    );
    assert_eq!(ids(&manifest(&sandbox.repo.join("cache"))), ["a.md"]);
}

#[test]
fn check_names_what_changed_since_the_build() {
    for ranking in RANKINGS {
        let sandbox = Sandbox::new();
        let cache = built(
            &sandbox,
            ranking,
            &[("a.md", "1"), ("b.md", "2"), ("c.md", "3")],
        );
        let check = [
            "cache",
            "check",
            "--sources",
            "docs",
            "--cache",
            cache.to_str().unwrap(),
        ];
        assert_eq!(sandbox.json(&check)["current"], true);

        sandbox.write("docs/a.md", "one");
        fs::rename(
            sandbox.repo.join("docs/b.md"),
            sandbox.repo.join("docs/d.md"),
        )
        .unwrap();

        let stale = sandbox.run(&check);
        assert_eq!(stale.code, 1);
        assert_has(
            &stale.stdout,
            &["added   d.md\n  changed a.md\n  removed b.md\n"],
        );
    }
}
