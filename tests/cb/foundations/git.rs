//! A checkout's git config runs nothing.

use std::fs;

use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

#[test]
fn programs_that_plain_git_runs_are_not_run() {
    for key in [
        "core.fsmonitor",
        "filter.odd=name.clean",
        "filter.odd=name.process",
        "diff.external",
        "diff.odd.textconv",
        "diff.odd.command",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".gitattributes", "*.txt filter=odd=name diff=odd\n");
        sandbox.write("notes.txt", "old\n");
        sandbox.git(&["add", "."]);
        sandbox.git(&["commit", "-qm", "Add notes"]);
        sandbox.write("notes.txt", "new\n");
        let marker = sandbox.root.join("marker");
        let program = sandbox.script("planted", &format!("touch '{}'", marker.display()));
        sandbox.git(&["config", key, program.to_str().unwrap()]);
        sandbox.git(&["config", "filter.odd=name.required", "true"]);
        Claude::new(&sandbox, "s1").user("Hello");

        assert_has(&sandbox.handoff(&[]), &["> +new"]);
        assert!(!marker.exists(), "cb ran {key}");

        sandbox.git(&["config", "filter.odd=name.required", "false"]);
        Finished::of(sandbox.command("git").arg("diff"));
        assert!(
            marker.exists(),
            "plain git did not run {key}, so this shows nothing"
        );
    }
}

#[test]
fn neither_the_config_nor_inherited_variables_point_git_elsewhere() {
    let sandbox = Sandbox::new();
    let other = sandbox.new_repo("other");
    fs::write(other.join("private.txt"), "").unwrap();
    sandbox.git(&["config", "core.worktree", other.to_str().unwrap()]);
    Claude::new(&sandbox, "s1").user("Hello");
    let handoff = Finished::of(
        sandbox
            .cb(&["continue", "--preview"])
            .env("GIT_DIR", other.join(".git"))
            .env("GIT_WORK_TREE", &other),
    )
    .ok();
    assert_has(&handoff, &["Nothing is uncommitted."]);
    assert_lacks(&handoff, &["private.txt"]);
}

#[test]
fn a_folder_cannot_claim_to_be_another_repositorys_worktree() {
    let sandbox = Sandbox::new();
    sandbox.git(&["worktree", "add", "-q", "../real"]);
    Claude::new(&sandbox, "s1").user("private work");
    sandbox.write(
        "../impostor/.git",
        fs::read(sandbox.root.join("real/.git")).unwrap(),
    );
    assert_has(
        &sandbox.ok(&["sessions", "--project", "../real"]),
        &["private work"],
    );
    assert_eq!(sandbox.ok(&["sessions", "--project", "../impostor"]), "");
}
