//! What is found in a project's Markdown, however it is asked for and however it was saved.

use serde_json::json;

use super::{found, hits, is_in_index, paths, token, with_files};
use crate::support::mcp::Mcp;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

#[test]
fn a_hit_cites_its_path_and_line() {
    let sandbox = with_files(&[(
        "docs/net.md",
        "# Net\n\nIntro.\n\n## Retries\n\nWe back off.\n",
    )]);
    let expected = json!({
        "kind": "doc", "source": "docs/net.md", "title": "Net > Retries", "text": "We back off.",
        "score": 1.0, "path": "docs/net.md", "line": 7,
    });
    assert_eq!(hits(&sandbox, &["retry"]), [expected]);
    assert_eq!(
        sandbox.ok(&["search", "retry"]),
        "docs/net.md\n  docs/net.md:7  Net > Retries\n    We back off.\n"
    );
    let coloured = Finished::of(
        sandbox
            .cb(&["search", "backing"])
            .env("CLICOLOR_FORCE", "1"),
    );
    assert_has(&coloured.ok(), &["mback\x1b[0m off"]);
}

#[test]
fn a_word_is_found_in_a_script_without_spaces() {
    let sandbox = with_files(&[("a.md", "接着连夜"), ("b.md", "我们把数据库连接池调大了")]);
    assert_eq!(paths(&sandbox, "连接")[0], "b.md");
}

#[test]
fn identifiers_are_found_whole_and_in_parts() {
    let sandbox = with_files(&[
        ("a.md", "Set `maxRetryDelay` low."),
        ("b.md", "Call atomic_write_json here."),
        ("c.md", "We write JSON, and it is atomic."),
    ]);
    assert_eq!(paths(&sandbox, "retry delay"), ["a.md"]);
    assert_eq!(paths(&sandbox, "atomic_write_json"), ["b.md", "c.md"]);
    assert_eq!(paths(&sandbox, "atomic write").len(), 2);
}

#[test]
fn punctuation_is_text_and_the_exact_form_ranks_first() {
    let sandbox = with_files(&[
        (
            "loose.md",
            "# DEC 0054, scope pkg, C, a b\n\nDEC 0054 scope pkg C a b. C and DEC-0055.",
        ),
        (
            "exact.md",
            "Much later we settled on DEC-0054, so @scope/pkg is in C++ and maps a:b.",
        ),
    ]);
    for query in ["\"DEC-0054\"", "@scope/pkg", "C++", "a:b"] {
        assert_eq!(paths(&sandbox, query)[0], "exact.md", "{query}");
    }
    assert_eq!(paths(&sandbox, "C"), ["loose.md"]);
    for query in ["\"", "'", "*", "(", "AND OR NOT", "-", "\\"] {
        assert!(paths(&sandbox, query).is_empty(), "{query}");
    }
    assert_eq!(paths(&sandbox, "\"settled -later"), ["exact.md"]);
}

#[test]
fn questions_misspellings_and_parts_of_words_give_useful_hits() {
    let sandbox = with_files(&[
        (
            "auth.md",
            "The service does authentication with signed cookies.",
        ),
        (
            "ops.md",
            "The service runs on Kubernetes, and its configuration is in Helm.",
        ),
    ]);
    for (query, best) in [
        ("How are the cookies of the service signed?", "auth.md"),
        ("kuberntes", "ops.md"),
        ("service configuraton", "ops.md"),
        ("authen", "auth.md"),
        ("service thentic", "auth.md"),
    ] {
        assert_eq!(paths(&sandbox, query)[0], best, "{query}");
    }
}

#[test]
fn fences_hide_headings_and_a_huge_line_is_cut() {
    let fenced = "# Real\n~~~\n# tilde\n~~~\n````\n```\n# nested\n```\n````\nquokka\n";
    let line = format!("{} wombat é", "é".repeat(500_000));
    let sandbox = with_files(&[("a.md", fenced), ("b.md", &line)]);
    assert_eq!(found(&sandbox, &["quokka tilde nested"], "title"), ["Real"]);
    let text = &found(&sandbox, &["wombat"], "text")[0];
    assert!(text.ends_with("wombat é") && text.chars().count() <= 1_500);
}

#[test]
fn the_next_query_sees_an_edit_an_addition_and_a_deletion() {
    let sandbox = with_files(&[("docs/a.md", "quokka")]);
    let mcp = Mcp::start(&sandbox, "search");
    let agree = |query: &str, expected: &[&str]| {
        // The second call is answered from what the first one saw.
        for _ in 0..2 {
            let text = mcp.ok("search", json!({"query": query}));
            let labels = text
                .lines()
                .filter_map(|l| l.strip_circumfix("--- [", "] ---"));
            assert_eq!(labels.collect::<Vec<_>>(), expected, "{query}");
        }
        assert_eq!(paths(&sandbox, query), expected, "{query}");
    };
    agree("quokka", &["docs/a.md"]);
    sandbox.write("docs/a.md", "wombat");
    agree("wombat", &["docs/a.md"]);
    agree("quokka", &[]);
    sandbox.write("docs/new/deep/b.md", "numbat");
    agree("numbat", &["docs/new/deep/b.md"]);
    sandbox.write(".git/info/exclude", "deep/\n");
    agree("numbat", &[]);
    std::fs::remove_file(sandbox.repo.join("docs/a.md")).unwrap();
    agree("wombat", &[]);
}

#[cfg(unix)]
#[test]
fn symlink_loops_and_links_out_are_skipped_and_reported() {
    use std::os::unix::fs::symlink;
    let sandbox = with_files(&[("docs/a.md", "quokka")]);
    let outside = sandbox.write(sandbox.root.join("private/b.md"), "quokka");
    symlink("..", sandbox.repo.join("docs/up")).unwrap();
    symlink("self.md", sandbox.repo.join("self.md")).unwrap();
    symlink(&outside, sandbox.repo.join("out.md")).unwrap();
    symlink("docs/a.md", sandbox.repo.join("twin.md")).unwrap();

    let said = sandbox.run(&["search", "quokka"]).stderr;

    assert_has(
        &said,
        &[
            "up: it is a symlink loop",
            "self.md",
            "out.md: it links out",
        ],
    );
    assert_eq!(paths(&sandbox, "quokka"), ["docs/a.md"]);
    assert_has(&sandbox.run(&["index"]).stderr, &["out.md"]);
}

#[test]
fn a_file_gives_the_same_hit_however_it_was_saved() {
    let text = "# Café\n\n```\n# no\n```\n\n## Crème\n\nquokka\nsecond line\n";
    let marked = format!("\u{feff}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let files: [(&str, Vec<u8>); 6] = [
        ("a.md", text.into()),
        ("b.MD", marked.clone().into()),
        ("c.markdown", text.replace('\n', "\r\n").into()),
        ("d.mdx", utf16(u16::to_le_bytes)),
        ("é.md", utf16(u16::to_be_bytes)),
        ("f.md", text.replace('\n', "\r").into()),
    ];
    let sandbox = Sandbox::new();
    for (name, bytes) in &files {
        sandbox.write(name, bytes);
    }
    let hits = hits(&sandbox, &["quokka CREME"]);
    let shown = hits
        .iter()
        .map(|hit| json!([hit["title"], hit["text"], hit["line"]]));
    let expected = json!(["Café > Crème", "quokka\nsecond line", 9]);
    assert_eq!(shown.collect::<Vec<_>>(), vec![expected; files.len()]);
}

#[test]
fn ignored_excluded_and_unreadable_files_are_left_out() {
    let names = [
        "a.md",
        ".github/b.md",
        "build/c.md",
        "node_modules/d.md",
        "private/e.md",
        "f.txt",
    ];
    let sandbox = with_files(&names.map(|name| (name, "quokka")));
    sandbox.write(".gitignore", "build/\n");
    sandbox.write("latin.md", b"quokka caf\xe9");
    sandbox.configure("[security]\nexcluded_paths = [\"private/**\"]\n");
    sandbox.git(&["worktree", "add", "-q", "copy"]);
    sandbox.write("copy/a.md", "quokka");

    assert_eq!(paths(&sandbox, "quokka"), ["a.md", ".github/b.md"]);
    assert_has(
        &sandbox.run(&["search", "quokka"]).stderr,
        &["latin.md", "UTF-8"],
    );
}

#[test]
fn the_home_folder_is_never_indexed_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join("diary.md"), "quokka");
    let at_home = Finished::of(
        sandbox
            .cb(&["--json", "search", "quokka"])
            .current_dir(&sandbox.home),
    );
    assert_eq!(at_home.json(), json!([]));
    assert_has(&sandbox.run(&["index", "~"]).error(), &["too much"]);
}

#[test]
fn a_secret_is_in_no_hit_and_not_in_the_index() {
    let (token, dashes) = (token(), "-----");
    let key = format!(
        "{dashes}BEGIN PRIVATE KEY{dashes}\n{}{dashes}END PRIVATE KEY{dashes}",
        "TUlJRXZRSUJBREFOQmdr\n".repeat(4)
    );
    let text = format!("# Deploy {token}\n\nquokka {token}\n{key}\n\n# Next\n\nwombat\n");
    let sandbox = with_files(&[("a.md", &text)]);

    assert_lacks(&sandbox.ok(&["search", "quokka"]), &[&token[4..12]]);
    assert!(paths(&sandbox, &token).is_empty());
    assert!(
        is_in_index(&sandbox, "quokka") && !is_in_index(&sandbox, &token[4..12].to_lowercase())
    );
    assert_eq!(found(&sandbox, &["wombat"], "line"), ["13"]);
}

#[test]
fn a_budget_is_a_ceiling_and_names_what_it_left_out() {
    let sandbox = Sandbox::new();
    for number in 0..8 {
        sandbox.write(
            format!("{number}.md"),
            "The quokka eats leaves. ".repeat(10),
        );
    }
    for format in [&["--json"][..], &[]] {
        let finished = sandbox.run(&[format, &["search", "quokka", "--budget", "300"]].concat());
        assert!(context_bridge::budget::count(&finished.stdout) <= 300);
        assert_has(&finished.stdout, &["0.md"]);
        assert_has(&finished.stderr, &["of 8 hits"]);
    }
}

#[test]
fn processes_that_start_together_all_see_everything() {
    let sandbox = Sandbox::new();
    for number in 0..20 {
        sandbox.write(format!("{number}.md"), "quokka");
    }
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(hits(&sandbox, &["quokka", "--limit", "50"]).len(), 20));
        }
    });
}
