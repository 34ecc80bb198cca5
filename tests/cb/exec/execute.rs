//! Statuses, limits and large output.

use std::time::{Duration, Instant};

use super::*;

/// Prints a process id that only a kill of the whole group ends.
const GRANDCHILD: &str =
    "(sleep 600 & echo $! > pid; wait) & until [ -s pid ]; do sleep 0.01; done";

fn is_running(sandbox: &Sandbox) -> bool {
    let pid = std::fs::read_to_string(sandbox.repo.join("pid")).unwrap();
    let mut ps = sandbox.command("ps");
    let state = ps.args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
    !matches!(state.stdout.trim_ascii(), [] | [b'Z', ..])
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(20));
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn the_exit_code_decides_what_is_an_error() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);

    assert_eq!(
        mcp.ok("execute", shell("pwd; echo aside >&2")).trim(),
        sandbox.repo.to_str().unwrap()
    );
    assert_eq!(mcp.ok("execute", shell("cat")), "(no output)");
    assert_eq!(
        mcp.ok("execute", shell("echo differs; exit 1")),
        "differs\n"
    );
    assert_eq!(
        mcp.error("execute", shell("echo out; echo err >&2; exit 3")),
        "Exit code: 3\nstdout:\nout\n\n\nstderr:\nerr\n"
    );
    assert_has(&mcp.error("execute", shell("exit 1")), &["Exit code: 1"]);
    assert_eq!(mcp.ok("execute", shell(r"printf 'caf\351'")), "caf\u{fffd}");
}

#[test]
fn a_timeout_returns_partial_output_and_kills_the_whole_group() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);

    let code = format!("{GRANDCHILD}; echo started; wait");
    let partial = mcp.ok("execute", with(shell(&code), json!({"timeout": 1_000})));

    assert_has(&partial, &["timed out after 1000 ms", "started"]);
    wait_until(|| !is_running(&sandbox));
    let silent = mcp.error("execute", with(shell("sleep 600"), json!({"timeout": 10})));
    assert_has(&silent, &["timed out"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_timeout_reaches_a_child_in_a_group_of_its_own() {
    let sandbox = Sandbox::new();
    let code = "timeout 600 sh -c 'echo $$ > pid; exec sleep 600'; echo end";

    let answer = serve(&sandbox).error("execute", with(shell(code), json!({"timeout": 1_000})));

    assert_has(&answer, &["timed out"]);
    wait_until(|| !is_running(&sandbox));
}

#[test]
fn a_background_program_lives_as_long_as_the_server() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);
    let arguments = json!({"timeout": 10, "background": true});

    let answer = mcp.ok(
        "execute",
        with(
            shell(&format!("{GRANDCHILD}; touch ready; wait")),
            arguments,
        ),
    );

    assert_has(&answer, &["Still running in the background"]);
    wait_until(|| sandbox.repo.join("ready").exists());
    assert!(is_running(&sandbox));
    drop(mcp);
    wait_until(|| !is_running(&sandbox));
}

#[test]
fn cancelling_a_call_kills_its_program() {
    let sandbox = Sandbox::new();
    let mut mcp = crate::support::mcp::RawMcp::start(sandbox.cb(&["mcp", "--tools", "exec"]));
    let code = format!("{GRANDCHILD}; touch ready; wait");
    let id = mcp.send_call("execute", with(shell(&code), json!({"timeout": 600_000})));
    wait_until(|| sandbox.repo.join("ready").exists());

    let params = json!({"requestId": id});
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
    mcp.send_line(cancel.to_string());

    wait_until(|| !is_running(&sandbox));
}

/// The benchmark does the same with 50 MB.
#[test]
fn large_output_is_answered_in_brief_and_its_middle_is_searchable() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);
    let noise = "seq -f 'request %g served' 6000";
    let log = shell(&format!(
        "{noise}; echo 'the quorum was lost at noon'; {noise}; echo bye"
    ));

    let ends = mcp.ok("execute", log.clone());
    assert_has(
        &ends,
        &[
            "request 1 served",
            "bye",
            "kept out of context",
            "execute:shell",
        ],
    );
    assert_lacks(&ends, &["was lost"]);
    let matches = mcp.ok("execute", with(log, json!({"intent": "lost quorum"})));
    assert_has(
        &matches,
        &[
            "  - ",
            ": the quorum was lost at noon\n",
            "Searchable terms: ",
        ],
    );
    assert!(ends.len() < 5_000 && matches.len() < 5_000);

    let failing = shell(&format!("{noise}; echo 'disk full' >&2; exit 2"));
    let failed = mcp.error("execute", with(failing, json!({"intent": "disk"})));
    assert_has(
        &failed,
        &["Exit code: 2", "disk full", "execute:shell:error"],
    );
    mcp.ok("execute", shell(noise));
    assert_has(
        &search(&mcp, "quorum", "execute:shell"),
        &["the quorum was lost at noon"],
    );
}

#[test]
fn a_program_inherits_only_what_developers_tools_need() {
    let sandbox = Sandbox::new();
    let elsewhere = sandbox.new_repo("elsewhere");
    let mut server = sandbox.cb(&["mcp", "--tools", "exec"]);
    server.envs([("AWS_PROFILE", "dev"), ("STRIPE_MODE", "live")]);
    server.env("CLAUDE_PROJECT_DIR", &elsewhere);

    let code = shell("echo $AWS_PROFILE,$STRIPE_MODE,$NO_COLOR,$(basename $PWD)");
    assert_eq!(
        Mcp::connect(server, "test").ok("execute", code),
        "dev,,1,elsewhere\n"
    );
}
