//! The stack of settings, and the data folder.

use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox, assert_has};

/// Finds the budget in force from the error that a tiny one gives.
fn budget_of(command: &mut std::process::Command) -> String {
    let error = Finished::of(command.args(["continue", "--preview"])).error();
    error
        .split("a budget of ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn each_layer_outranks_the_one_before() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1").user("Hello");
    sandbox.configure("[general]\ncontext_budget = 1\ndefault_target = \"gemini\"");
    assert_eq!(budget_of(&mut sandbox.cb(&[])), "1");
    sandbox.write(
        ".context-bridge.toml",
        "\u{feff}[general]\r\ncontext_budget = 2\r\n",
    );
    assert_eq!(budget_of(&mut sandbox.cb(&[])), "2");
    sandbox.write("extra.toml", "general.context_budget = 3");
    assert_eq!(budget_of(&mut sandbox.cb(&["--config", "extra.toml"])), "3");
    assert_eq!(
        budget_of(
            sandbox
                .cb(&["--config", "extra.toml"])
                .env("CB_CONTEXT_BUDGET", "4")
                .env("CB_OTHERS", "x")
        ),
        "4"
    );
    assert_eq!(
        sandbox.json(&["continue", "--preview", "--budget", "900"])["target_agent"],
        "gemini"
    );
}

#[test]
fn a_bad_setting_is_named_with_its_place() {
    let sandbox = Sandbox::new();
    for (toml, complaint) in [
        ("[general]\nbudget = 5", "line 2: unknown field `budget`"),
        ("[general]\ncontext_budget = 0", "line 2"),
        (
            "\n\n[agents.cluade]\nhistory = false",
            "line 3: unknown agent `cluade`",
        ),
        ("[general", "line 1"),
    ] {
        sandbox.configure(toml);
        assert_has(
            &sandbox.run(&["sessions"]).error(),
            &["config.toml", complaint],
        );
    }
    sandbox.configure("");
    assert_has(
        &Finished::of(sandbox.cb(&["sessions"]).env("CB_CONTEXT_BUDGET", "lots")).error(),
        &["CB_CONTEXT_BUDGET is `lots`"],
    );
}

#[test]
fn a_checkout_cannot_weaken_redaction_until_it_is_trusted() {
    let sandbox = Sandbox::new();
    let password = format!("Zq8{}", "vT4kLm2x".repeat(2));
    Claude::new(&sandbox, "s1").user(&format!("export DB_PASSWORD={password}"));
    sandbox.write(".context-bridge.toml", "[security]\nredaction = \"off\"");
    let untrusted = sandbox.run(&["continue", "--preview"]);
    assert_has(
        &untrusted.stderr,
        &["ignored `security.redaction`", "cb trust"],
    );
    assert!(!untrusted.ok().contains(&password));
    assert!(
        sandbox
            .handoff(&["--trust-project-config"])
            .contains(&password)
    );
}

#[cfg(unix)]
#[test]
fn the_data_folder_is_private_or_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.ok(&["sessions"]);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (
            mode(&sandbox.data_dir()),
            mode(&sandbox.data_dir().join("cb.db"))
        ),
        (0o700, 0o600)
    );

    symlink(sandbox.data_dir(), sandbox.root.join("link")).unwrap();
    assert_has(
        &sandbox.run(&["sessions", "--data-dir", "../link"]).error(),
        &["is a symlink"],
    );
    assert_has(
        &sandbox.run(&["sessions", "--data-dir", "."]).error(),
        &["is the project itself"],
    );
    std::fs::set_permissions(sandbox.data_dir(), std::fs::Permissions::from_mode(0o755)).unwrap();
    assert_has(
        &sandbox.run(&["sessions"]).error(),
        &["is open to other users", "chmod 700"],
    );
}

#[test]
fn set_writes_nested_tables_keeps_comments_and_show_names_each_origin() {
    let sandbox = Sandbox::new();
    sandbox.configure("# Mine.\n[general]\ncontext_budget = 0 # tokens\n");
    for (key, value) in [
        ("general.context_budget", "9000"),
        ("agents.claude.executable", "/opt/claude"),
        ("security.excluded_paths", "*.sql, private/**"),
    ] {
        sandbox.ok(&["config", "set", key, value]);
    }
    let path = sandbox.json(&["config", "path"])["path"]
        .as_str()
        .unwrap()
        .to_owned();
    let expected = "# Mine.\n[general]\ncontext_budget = 9000 # tokens\n\n[agents.claude]\nexecutable = \"/opt/claude\"\n\n\
        [security]\nexcluded_paths = [\"*.sql\", \"private/**\"]\n";
    for (key, value) in [
        ("general.context_budget", "many"),
        ("general.colour", "red"),
        ("general", "1"),
        ("security.redaction", "lax"),
        ("general.default_target", "codx"),
        ("mcp.tools", "default,nots"),
        ("security.excluded_paths", "a["),
    ] {
        assert_has(&sandbox.run(&["config", "set", key, value]).error(), &[key]);
    }
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
    let shown = [
        &format!("context_budget = 9000  # {path}"),
        "default_target = \"claude\"  # default",
        "tools = [\"default\"]  # default",
        "  # CB_DATA_DIR",
    ];
    assert_has(&sandbox.ok(&["config", "show"]), &shown);
    assert_eq!(
        sandbox.json(&["config", "show"])["general"]["context_budget"],
        9000
    );
}

#[test]
fn a_checkouts_bad_config_stops_nothing_and_cannot_be_trusted() {
    let sandbox = Sandbox::new();
    sandbox.write(".context-bridge.toml", "[security]\nnew_key = 1");
    let listed = sandbox.run(&["sessions"]);
    assert_has(
        &listed.stderr,
        &["ignored", "line 2: unknown field `new_key`"],
    );
    listed.ok();
    assert_has(&sandbox.run(&["trust"]).error(), &["line 2"]);
    assert_has(
        &sandbox.run(&["sessions", "--trust-project-config"]).error(),
        &["line 2"],
    );

    sandbox.write(".context-bridge.toml", b"# caf\xe9");
    let listed = sandbox.run(&["sessions"]);
    assert_has(&listed.stderr, &["ignored", "UTF-8"]);
    listed.ok();
}

#[test]
fn setting_a_value_keeps_the_files_mark_and_line_ends() {
    let sandbox = Sandbox::new();
    let saved = |budget| format!("\u{feff}# mine\r\n[general]\r\ncontext_budget = {budget}\r\n");
    sandbox.configure(&saved(3000));
    sandbox.ok(&["config", "set", "general.context_budget", "5000"]);
    let path = sandbox.ok(&["config", "path"]);
    assert_eq!(std::fs::read_to_string(path.trim()).unwrap(), saved(5000));
}

#[test]
fn a_data_folder_inside_a_checkout_is_not_offered_to_git() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["--data-dir", "data", "sessions"]);
    assert!(sandbox.repo.join("data/cb.db").exists());
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}
