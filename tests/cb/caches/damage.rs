//! A cache that has been changed never answers with the change.

use std::fs;

use context_bridge::caches::{self, Code};

use super::classic::{DOCUMENT_FILE, EXAMPLE, VERSION};
use super::*;

fn replace(path: PathBuf, from: &str, to: &str) {
    let text = read(&path);
    assert!(text.contains(from), "{from}");
    fs::write(path, text.replace(from, to)).unwrap();
}

#[test]
fn each_kind_of_damage_is_an_invalid_cache() {
    const MANIFEST: &str = "manifest.json";
    let damages: [fn(&Path); 8] = [
        |cache| replace(cache.join(DOCUMENT_FILE), "nightly", "monthly"),
        |cache| replace(cache.join(DOCUMENT_FILE), "ops/backup.md", "other.md"),
        |cache| replace(cache.join(DOCUMENT_FILE), "}}", "}"),
        |cache| fs::remove_file(cache.join(DOCUMENT_FILE)).unwrap(),
        |cache| replace(cache.join(MANIFEST), "count\": 1", "count\": 2"),
        |cache| replace(cache.join(MANIFEST), "\"sha256\"", "\"sha1\""),
        |cache| {
            fs::copy(cache.join(DOCUMENT_FILE), cache.join("../outside.json")).unwrap();
            replace(cache.join(MANIFEST), DOCUMENT_FILE, "../outside.json");
        },
        // The document and its entry agree, and only `cache_version` can tell.
        |cache| {
            let empty = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
            replace(cache.join(DOCUMENT_FILE), "Run backup nightly", "");
            replace(cache.join(DOCUMENT_FILE), VERSION, empty);
            replace(cache.join(MANIFEST), VERSION, empty);
        },
    ];
    let sandbox = Sandbox::new();
    for ranking in RANKINGS {
        for (number, damage) in damages.iter().enumerate() {
            let cache = built(&sandbox, ranking, EXAMPLE);
            damage(&cache);
            let refused = resolve(&sandbox, &cache, "backup", "50");
            assert_eq!(
                (refused.code, &*refused.stdout),
                (5, ""),
                "{ranking} {number}"
            );
            assert_eq!(inspect(&sandbox, &cache).json()["valid"], false);
        }
    }
}

#[test]
fn a_format_or_ranking_from_a_later_version_is_refused() {
    let sandbox = Sandbox::new();
    for (ranking, key) in [
        ("classic", "\"version\": \"1"),
        ("ranked", "\"ranking\": 1"),
    ] {
        let cache = built(&sandbox, ranking, EXAMPLE);
        replace(cache.join("manifest.json"), key, &format!("{key}0"));
        let refused = resolve(&sandbox, &cache, "backup", "50");
        assert_eq!(refused.code, 5);
        assert!(refused.error().contains("upgrade cb"));
    }
}

#[test]
fn any_changed_byte_of_the_index_is_noticed() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "ranked", EXAMPLE);
    let path = cache.join("sections.bin");
    let intact = fs::read(&path).unwrap();
    for at in 0..intact.len() {
        let mut flipped = intact.clone();
        flipped[at] ^= 1;
        for bytes in [&flipped, &intact[..at]] {
            fs::write(&path, bytes).unwrap();
            let error = caches::resolve(&cache, "backup", 50, &|| false).unwrap_err();
            assert_eq!(Code::of(&error), Code::CacheInvalid, "byte {at}");
        }
    }
    assert_eq!(inspect(&sandbox, &cache).json()["valid"], false);
}

#[cfg(unix)]
#[test]
fn a_document_behind_a_symlink_to_the_outside_is_refused() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "classic", EXAMPLE);
    let outside = sandbox.repo.join("moved.json");
    fs::rename(cache.join(DOCUMENT_FILE), &outside).unwrap();
    std::os::unix::fs::symlink(outside, cache.join(DOCUMENT_FILE)).unwrap();
    assert_eq!(resolve(&sandbox, &cache, "backup", "50").code, 5);
}

#[test]
fn the_command_line_has_its_own_exit_codes() {
    let sandbox = Sandbox::new();
    assert_eq!(resolve(&sandbox, "absent".as_ref(), "", "-1").code, 3);
    assert_eq!(resolve(&sandbox, "absent".as_ref(), "", "1").code, 4);
    assert_eq!(inspect(&sandbox, &sandbox.repo).code, 4);
    sandbox.write("manifest.json", "{");
    assert_eq!(inspect(&sandbox, &sandbox.repo).code, 5);
}

#[test]
fn work_that_nobody_waits_for_stops() {
    let sandbox = Sandbox::new();
    for ranking in RANKINGS {
        let cache = built(&sandbox, ranking, EXAMPLE);
        let stopped = caches::resolve(&cache, "backup", 50, &|| true).unwrap_err();
        assert_eq!(Code::of(&stopped), Code::Internal);
    }
}
