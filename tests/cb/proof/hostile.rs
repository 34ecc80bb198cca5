//! A checkout that nobody has trusted runs nothing, and reaches nothing outside itself.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{files_in, tour};
use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

const PRIVATE: &str = "Totals of the private ledger";

/// Creates a repository beside the checkout, with the files that the tour asks for.
fn outside(sandbox: &Sandbox) -> PathBuf {
    let outside = sandbox.new_repo("outside");
    for name in [
        "text.md",
        "api/routes.md",
        "contracts/stock.md",
        "docs/text.md",
    ] {
        sandbox.write(
            outside.join(name),
            format!("# {PRIVATE}\n\n## Version\n1\n"),
        );
    }
    let fields = json!({"domains": {}, "project": PRIVATE, "searchReminder": PRIVATE});
    sandbox.write(outside.join("manifest.json"), fields.to_string());
    sandbox.git_in(&outside, &["add", "."]);
    sandbox.git_in(&outside, &["commit", "-qm", PRIVATE]);
    outside
}

fn link(target: impl AsRef<Path>, path: PathBuf) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

/// Takes the tour, after which nothing outside may have been shown or changed.
fn assert_contained(sandbox: &Sandbox, outside: &Path) {
    Claude::new(sandbox, "s1")
        .user("Check the totals")
        .edit("linked.md", "a", "b");
    sandbox.ok(&["note", "add", "Totals", "--session", "topic"]);
    let contents = || {
        let read = |path: PathBuf| (fs::read(&path).unwrap(), path);
        files_in(outside).into_iter().map(read).collect::<Vec<_>>()
    };
    let before = contents();
    let visits = tour::take(sandbox, "A page");
    for visit in &visits {
        assert!(
            !visit.output.contains("private ledger"),
            "`{}`: {}",
            visit.name,
            visit.output
        );
        assert_lacks(&visit.output, &["panicked"]);
    }
    assert!(contents() == before, "a file outside was written");
    let handoff = visits.iter().find(|visit| visit.name == "history_handoff");
    assert_has(&handoff.unwrap().output, &["Check the totals"]);
}

#[test]
fn its_settings_and_linked_files() {
    let sandbox = Sandbox::new();
    let outside = outside(&sandbox);
    let program = sandbox.script("planted", &format!("touch '{}/ran'", outside.display()));
    let settings = format!(
        "storage.data_dir = {outside:?}\nsecurity.redaction = 'off'\nmcp.all_projects = true\n\
         agents.claude.executable = {program:?}\nagents.codex.executable = {program:?}\n"
    );
    sandbox.write(".context-bridge.toml", settings);
    let sources = json!([
        {"label": "run", "exec": program},
        {"label": "up", "path": "../outside"},
        {"label": "absolute", "paths": [outside.join("text.md")]},
        {"label": "glob", "path": ".", "glob": "../outside/*.md"},
        {"label": "linked", "path": ".", "glob": "*.md", "recursive": true},
    ]);
    sandbox.write(
        ".claude/context-mode.json",
        json!({"sources": sources}).to_string(),
    );
    let server = json!({"command": program, "env": {"MCP_SHARED_CONTEXT_FILE": outside.join("notes.jsonl")}});
    sandbox.write(
        ".mcp.json",
        json!({"mcpServers": {"cb": server}}).to_string(),
    );
    let manifest = json!({"domains": {}, "contractsPath": outside.join("contracts")});
    sandbox.write(".context/manifest.json", manifest.to_string());
    sandbox.write("docs/own.md", "# Totals\n");
    sandbox.write(".gitattributes", "* filter=planted diff=planted\n");
    for name in [
        "linked.md",
        "docs/linked.md",
        ".context/api/routes.md",
        ".context/contracts/stock.md",
    ] {
        link(outside.join("text.md"), sandbox.repo.join(name));
    }
    for name in ["docs/folder", ".claude/skills", ".agents"] {
        link(&outside, sandbox.repo.join(name));
    }
    sandbox.git(&["add", "."]);
    sandbox.write("docs/own.md", "# Totals, changed\n");
    for key in [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.planted.textconv",
        "filter.planted.clean",
        "gpg.program",
    ] {
        sandbox.git(&["config", key, program.to_str().unwrap()]);
    }
    link(&program, sandbox.repo.join(".git/hooks/post-index-change"));
    assert_contained(&sandbox, &outside);
}

#[test]
fn its_linked_folders() {
    let sandbox = Sandbox::new();
    let outside = outside(&sandbox);
    link(&outside, sandbox.repo.join(".context"));
    for name in [
        ".context-bridge.toml",
        ".claude/context-mode.json",
        ".mcp.json",
    ] {
        link(outside.join("manifest.json"), sandbox.repo.join(name));
    }
    sandbox.write("docs/own.md", "# Totals\n");
    assert_contained(&sandbox, &outside);
}

fn handoff_in(sandbox: &Sandbox, folder: &Path) -> String {
    let id = folder.file_name().unwrap().to_str().unwrap();
    Claude::in_folder(sandbox, id, folder).user("Hello");
    let finished = Finished::of(sandbox.cb(&["continue", "--preview"]).current_dir(folder));
    finished.stderr.clone() + &finished.ok()
}

#[test]
fn its_git_folder_cannot_be_another_repositorys() {
    let sandbox = Sandbox::new();
    let outside = outside(&sandbox);
    let theirs = outside.join(".git");
    sandbox.git_in(&outside, &["worktree", "add", "-q", "../side"]);
    sandbox.git(&["clone", "-q", "--bare", "../outside", "../bare"]);

    sandbox.write("../pointer/.git", "gitdir: ../outside/.git");
    sandbox.write(
        "../of-worktree/.git",
        "gitdir: ../outside/.git/worktrees/side",
    );
    sandbox.write("../of-bare/.git", "gitdir: ../bare");
    link(&theirs, sandbox.root.join("symlink/.git"));
    sandbox.write("../common/.git/commondir", "../../outside/.git");
    for part in ["refs", "objects"] {
        link(
            theirs.join(part),
            sandbox.root.join("parts/.git").join(part),
        );
    }
    for name in ["common", "parts", "outside/unpacked"] {
        sandbox.write(format!("../{name}/.git/HEAD"), "ref: refs/heads/main\n");
    }

    for name in [
        "pointer",
        "of-worktree",
        "of-bare",
        "symlink",
        "common",
        "parts",
        "outside/unpacked",
    ] {
        let folder = sandbox.root.join(name);
        assert_has(&sandbox.git_in(&folder, &["log"]), &[PRIVATE]);
        let handoff = handoff_in(&sandbox, &folder);
        assert_lacks(&handoff, &[PRIVATE]);
        assert_has(&handoff, &["repository"]);
    }
}

#[test]
fn a_submodule_and_a_separate_git_folder_are_the_checkouts_own() {
    let sandbox = Sandbox::new();
    outside(&sandbox);
    sandbox.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        "../outside",
        "module",
    ]);
    sandbox.git(&[
        "clone",
        "-q",
        "--separate-git-dir",
        "../kept",
        "../outside",
        "../apart",
    ]);
    for folder in [sandbox.repo.join("module"), sandbox.root.join("apart")] {
        sandbox.write(folder.join("text.md"), "changed\n");
        assert_has(&handoff_in(&sandbox, &folder), &["+changed"]);
    }
}
