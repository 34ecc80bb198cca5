//! The docs config, trust, added folders and repos' context.

use serde_json::{Value, json};

use super::{found, hits, paths, with_files};
use crate::support::mcp::Mcp;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

const CONFIG: &str = ".claude/context-mode.json";

fn configure(sandbox: &Sandbox, sources: Value) {
    sandbox.write(CONFIG, json!({"sources": sources}).to_string());
}

fn labels(sandbox: &Sandbox) -> Vec<String> {
    let mut labels = found(sandbox, &["quokka"], "source");
    labels.sort();
    labels
}

#[test]
fn paths_beat_exec_and_glob_and_a_bad_source_spares_the_rest() {
    let names = ["n/a.md", "n/b.txt", "n/C.MD", "n/deep/d.md", "e.md", "f.md"];
    let sandbox = with_files(&names.map(|name| (name, "quokka")));
    configure(
        &sandbox,
        json!([
            {"label": "flat", "path": "n", "glob": "?.md"},
            {"label": "deep", "path": "n", "glob": "d.*", "recursive": true},
            {"label": "list", "paths": ["e.md", "gone.md"], "exec": "exit 1", "glob": "*"},
            {"label": "idle"},
        ]),
    );
    assert_eq!(
        labels(&sandbox),
        ["deep: deep/d.md", "flat: a.md", "list: e.md"]
    );
    assert_has(
        &sandbox.run(&["search", "quokka"]).stderr,
        &["`idle`", "gone.md"],
    );
    assert_eq!(
        found(&sandbox, &["quokka", "--source", "FLAT"], "path"),
        ["n/a.md"]
    );
    assert!(hits(&sandbox, &["quokka", "--source", "f%"]).is_empty());

    let mut below = sandbox.cb(&["--json", "search", "quokka"]);
    let below = Finished::of(below.current_dir(sandbox.repo.join("n/deep"))).json();
    assert_eq!(below, sandbox.json(&["search", "quokka"]));
}

#[test]
fn front_matter_goes_and_dates_are_prefixed_outside_fences() {
    let text = "---\r\ntag: wombat\r\n---\r\n## 2026-03-01\r\n## Pool\r\nquokka\r\n\r\n\r\n\r\n```\r\n## kept\r\n```\r\n";
    let sandbox = with_files(&[("daily/march/2026-03-01.md", text)]);
    let options = json!({"label": "j", "path": "daily", "glob": "*.md", "recursive": true, "stripFrontmatter": true, "prefixDates": true});
    configure(&sandbox, json!([options]));

    let hit = &hits(&sandbox, &["quokka"])[0];

    assert_eq!(
        json!([hit["title"], hit["text"], hit["line"]]),
        json!(["[2026-03-01] Pool", "quokka\n\n```\n## kept\n```", 6])
    );
    assert!(paths(&sandbox, "wombat").is_empty());
}

#[cfg(unix)]
#[test]
fn commands_and_outside_paths_wait_for_trust_which_a_change_ends() {
    let sandbox = with_files(&[
        ("a.md", "quokka"),
        (".context-bridge.toml", "[search]\nthrottle = \"off\"\n"),
    ]);
    let outside = sandbox.write(sandbox.root.join("b.md"), "quokka");
    std::os::unix::fs::symlink(&outside, sandbox.repo.join("link.md")).unwrap();
    configure(
        &sandbox,
        json!([
            {"label": "run", "exec": "touch ran; echo '[\"a.md\"]'"},
            {"label": "out", "paths": ["../b.md", "link.md"]},
        ]),
    );
    assert_has(
        &sandbox.run(&["search", "quokka"]).stderr,
        &["`run`", "outside the project", "cb trust"],
    );
    assert!(labels(&sandbox).is_empty() && !sandbox.repo.join("ran").exists());

    assert_has(&sandbox.ok(&["trust"]), &["touch ran", "throttle"]);

    assert_eq!(labels(&sandbox), ["out: ../b.md", "run: a.md"]);
    assert_eq!(sandbox.run(&["search", "quokka"]).stderr, "");
    sandbox.append(CONFIG, " ");
    assert!(labels(&sandbox).is_empty());
    assert_eq!(
        hits(&sandbox, &["quokka", "--trust-project-config"]).len(),
        2
    );
}

#[test]
fn a_malformed_config_names_its_line_and_one_without_sources_is_fine() {
    let sandbox = with_files(&[
        ("a.md", "quokka"),
        (CONFIG, "{\n\"sources\": [\n{\"label\": 3}]}"),
    ]);
    assert_has(
        &sandbox.run(&["search", "quokka"]).error(),
        &["context-mode.json, line 3"],
    );
    sandbox.write(CONFIG, "\u{feff}{\"searchReminder\": false}\r\n");
    assert_eq!(labels(&sandbox), ["a.md"]);
}

#[test]
fn an_added_folder_stays_current_until_it_is_removed() {
    let sandbox = Sandbox::new();
    sandbox.write("../wiki/a.md", "quokka");
    assert_has(&sandbox.ok(&["index", "../wiki"]), &["1 doc (1 chunk)"]);
    sandbox.write("../wiki/b.md", "quokka");
    assert_eq!(labels(&sandbox), ["wiki: a.md", "wiki: b.md"]);

    assert_has(
        &sandbox.run(&["index", "--remove", "wika"]).error(),
        &["wiki"],
    );
    sandbox.ok(&["index", "--remove", "wiki"]);
    assert!(labels(&sandbox).is_empty());
}

#[test]
fn other_repos_context_is_searched_only_when_asked_for() {
    let sandbox = Sandbox::new();
    let billing = sandbox.new_repo("billing");
    for verb in ["init", "register"] {
        Finished::of(sandbox.cb(&["repo", verb]).current_dir(&billing)).ok();
    }
    sandbox.write(billing.join(".context/api/a.md"), "quokka");
    sandbox.write(".context/api/b.md", "quokka");
    sandbox.write(".gitignore", ".context\n");
    sandbox.write("c.md", "quokka");

    assert_eq!(labels(&sandbox), ["c.md", "shop: api/b.md"]);
    assert_eq!(
        found(&sandbox, &["quokka", "--in", "repos"], "kind"),
        ["context"; 2]
    );
    assert_eq!(
        found(&sandbox, &["quokka", "--in", "docs"], "kind"),
        ["doc"]
    );
}

#[test]
fn the_index_of_a_deleted_checkout_goes_when_the_next_is_made() {
    let sandbox = Sandbox::new();
    let search_in = |name: &str| {
        let folder = sandbox.new_repo(name);
        sandbox.write(folder.join("a.md"), "quokka");
        let project = folder.to_str().unwrap();
        sandbox.ok(&["search", "quokka", "--in=docs", "--project", project]);
        folder
    };
    let indexes = || sandbox.data_dir().join("index").read_dir().unwrap().count();
    search_in("kept");
    std::fs::remove_dir_all(search_in("deleted")).unwrap();
    assert_eq!(indexes(), 2);

    search_in("new");

    assert_eq!(indexes(), 2);
}

#[test]
fn a_glob_may_open_with_two_stars_and_any_other_folder_in_it_is_named() {
    let sandbox = with_files(&[("n/deep/a.md", "quokka")]);
    configure(
        &sandbox,
        json!([
            {"label": "stars", "path": "n", "glob": "**/*.md"},
            {"label": "folder", "path": ".", "glob": "n/deep/*.md"},
        ]),
    );

    assert_eq!(labels(&sandbox), ["stars: deep/a.md"]);
    let Finished { stderr, .. } = sandbox.run(&["search", "quokka"]);
    assert_has(&stderr, &["`folder`", "put the folder in `path`"]);
}

#[test]
fn a_query_of_only_common_words_is_told_why_it_finds_nothing() {
    let sandbox = with_files(&[("sql.md", "## WHERE")]);
    let Finished { stderr, .. } = sandbox.run(&["search", "WHERE"]);
    assert_has(&stderr, &["are not indexed"]);
}

#[test]
fn a_folder_that_git_ignores_whole_can_be_added_whichever_rule_says_so() {
    for (file, rule) in [
        (".gitignore", "gen/*"),
        (".gitignore", "/gen/**"),
        ("gen/.gitignore", "*"),
    ] {
        let sandbox = with_files(&[(file, rule), ("gen/deep/l.md", "lynx")]);
        assert!(paths(&sandbox, "lynx").is_empty());
        sandbox.ok(&["index", "gen"]);
        assert_eq!(paths(&sandbox, "lynx"), ["gen/deep/l.md"], "{rule}");
    }
}

#[test]
fn a_cut_excerpt_cites_the_line_that_it_starts_at() {
    let code = String::from_iter((3..400).map(|line| format!("line {line} of filler\n")));
    let sandbox = with_files(&[("f.md", &format!("# F\n```\n{code}urchin\n```\n"))]);
    let hit = &hits(&sandbox, &["urchin"])[0];
    assert!(
        hit["text"]
            .as_str()
            .unwrap()
            .starts_with(&format!("…line {} of", hit["line"])),
        "{hit}"
    );
    let shown = sandbox.ok(&["search", "urchin"]);
    let cited = shown
        .split("f.md:")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap();
    assert_has(&shown, &[&format!("…line {cited} of")]);
}

#[test]
fn a_title_in_the_front_matter_heads_the_page() {
    let page = "---\ntitle: \"Refund policy\"\n---\n\nThirty days.\n\n## Abroad\n\nSixty days.\n";
    let sandbox = with_files(&[("r.md", page)]);
    assert_eq!(found(&sandbox, &["thirty"], "title"), ["Refund policy"]);
    assert_eq!(
        found(&sandbox, &["sixty"], "title"),
        ["Refund policy > Abroad"]
    );
}

#[test]
fn a_search_without_hits_says_that_files_were_left_out() {
    let sandbox = with_files(&[("a.md", "other"), ("docs/secrets/r.md", "rotating")]);
    assert_has(&sandbox.run(&["index"]).stderr, &["docs/secrets/r.md"]);
    assert_has(
        &sandbox.run(&["search", "rotating"]).stderr,
        &["`cb index` names them"],
    );
}

#[test]
fn a_server_honours_the_rules_of_a_repository_that_began_after_it() {
    let sandbox = with_files(&[("d/d.md", "donkey")]);
    std::fs::remove_dir_all(sandbox.repo.join(".git")).unwrap();
    let server = Mcp::start(&sandbox, "search");
    let search = || server.ok("search", json!({"query": "donkey"}));
    assert_has(&(search() + &search()), &["d/d.md"]);
    sandbox.git(&["init"]);
    sandbox.write(".git/info/exclude", "d\n");
    assert_lacks(&search(), &["d/d.md"]);
}

#[test]
fn an_added_folder_keeps_the_rules_that_let_some_of_its_files_through() {
    for rules in ["al/*\n!al/*.md\nal/private.md", "*\n!*/\n!al/open.md"] {
        let sandbox = with_files(&[
            (".gitignore", rules),
            ("al/open.md", "ibis"),
            ("al/private.md", "ibis"),
        ]);
        sandbox.ok(&["index", "al"]);
        assert_eq!(paths(&sandbox, "ibis"), ["al/open.md"]);
    }
}
