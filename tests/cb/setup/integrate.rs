//! What `cb integrate` writes, and what it refuses.

use std::fs;

use serde_json::{Value, json};

use super::{CB, CLIENTS, put, read, read_json, settings, tree};
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

fn codex_server(sandbox: &Sandbox) -> Value {
    toml::from_str::<Value>(&read(sandbox, ".codex/config.toml")).unwrap()["mcp_servers"]["cb"]
        .take()
}

#[cfg(target_os = "linux")]
#[test]
fn each_client_gets_its_own_shape_and_no_permission() {
    let sandbox = Sandbox::new();
    let shown = sandbox.ok(&[&["integrate"], &CLIENTS[..]].concat());
    assert_has(
        &shown,
        &[
            "+ server `cb`",
            "+ hook SessionEnd",
            "next: Start Codex and trust",
        ],
    );

    let plain = json!({"command": CB, "args": ["mcp"]});
    let hook = |line: &str, timeout: u32| json!([{"hooks": [{"type": "command", "command": format!("{CB} hook {line}"), "timeout": timeout}]}]);
    let hooks = |agent: &str| json!({"hooks": {"SessionStart": hook(&format!("start --agent {agent}"), 10), "SessionEnd": hook(&format!("end --agent {agent}"), 3)}});
    for (file, expected) in [
        (
            ".claude.json",
            json!({"mcpServers": {"cb": {"type": "stdio", "command": CB, "args": ["mcp"]}}}),
        ),
        (".claude/settings.json", hooks("claude")),
        (".codex/hooks.json", hooks("codex")),
        (
            ".config/opencode/opencode.json",
            json!({"mcp": {"cb": {"type": "local", "command": [CB, "mcp"]}}}),
        ),
        (
            ".gemini/settings.json",
            json!({"mcpServers": {"cb": plain}, "hooks": {
                "SessionStart": hook("start --agent gemini", 10_000),
                "BeforeAgent": hook("prompt --agent gemini", 10_000),
                "SessionEnd": hook("end --agent gemini", 3_000),
            }}),
        ),
        (
            ".config/Claude/claude_desktop_config.json",
            json!({"mcpServers": {"cb": plain}}),
        ),
        (
            ".cursor/mcp.json",
            json!({"mcpServers": {"cb": {"command": CB, "args": ["mcp", "--project", "${workspaceFolder}"]}}}),
        ),
        (
            ".config/Code/User/mcp.json",
            json!({"servers": {"cb": {"type": "stdio", "command": CB, "args": ["mcp"], "cwd": "${workspaceFolder}"}}}),
        ),
    ] {
        assert_eq!(read_json(&sandbox, file), expected, "{file}");
    }
    assert_eq!(codex_server(&sandbox)["command"], CB);
    assert_has(
        &read(&sandbox, ".config/opencode/plugins/context-bridge.js"),
        &[CB],
    );
    for folder in [".claude", ".codex", ".gemini", ".config/opencode"] {
        assert_has(
            &read(
                &sandbox,
                &format!("{folder}/skills/context-reader/SKILL.md"),
            ),
            &["name: context-reader"],
        );
    }

    let before = tree(&sandbox.home);
    let again = sandbox.json(&["integrate"]);
    assert_eq!(
        again
            .as_array()
            .unwrap()
            .iter()
            .map(|report| &report["changed"])
            .collect::<Vec<_>>(),
        [false; 7]
    );
    assert_eq!(tree(&sandbox.home), before);
}

#[test]
fn one_agent_reports_its_settings_and_their_backup() {
    let sandbox = Sandbox::new();
    let file = put(&sandbox, ".claude/settings.json", "{\"model\": \"opus\"}");
    let report = sandbox.json(&["integrate", "Claude-Code"]);
    assert_eq!(
        [&report["agent"], &report["action"], &report["changed"]],
        [&json!("claude"), &json!("install"), &json!(true)]
    );
    assert_eq!(
        std::path::Path::new(report["settings_path"].as_str().unwrap()),
        file
    );
    assert_eq!(
        fs::read_to_string(report["backup_path"].as_str().unwrap()).unwrap(),
        "{\"model\": \"opus\"}"
    );
    assert_eq!(
        sandbox.json(&["integrate", "claude"])["backup_path"],
        Value::Null
    );
}

#[test]
fn only_installed_agents_are_found_and_a_dry_run_writes_nothing() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.run(&["integrate"]).error(),
        &["no agent was found"],
    );
    assert_eq!(sandbox.run(&["integrate", "pi"]).code, 2);
    put(&sandbox, ".gemini/settings.json", "{}");
    let before = tree(&sandbox.home);
    let shown = sandbox.ok(&["integrate", "--dry-run", "--tools", "all"]);
    assert_has(
        &shown,
        &[
            "Gemini CLI",
            "+ hook BeforeAgent",
            "mcp.tools: all",
            "nothing was changed",
        ],
    );
    assert_lacks(&shown, &["Codex", "Claude"]);
    assert_eq!(tree(&sandbox.home), before);
}

#[test]
fn toolsets_decide_the_subagent_hook_and_the_skills() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox
            .run(&["integrate", "claude", "--tools", "exce"])
            .error(),
        &["`exce`"],
    );
    sandbox.ok(&["integrate", "claude", "codex", "--tools", "default,exec"]);
    assert_eq!(
        sandbox.json(&["config", "show"])["mcp"]["tools"],
        json!(["default", "exec"])
    );
    assert_eq!(sandbox.json(&["integrate", "claude"])["changed"], false);
    assert_has(
        &read(&sandbox, ".claude/settings.json"),
        &["Agent|Task", "hook subagent"],
    );
    assert_lacks(&read(&sandbox, ".codex/hooks.json"), &["subagent"]);

    sandbox.ok(&["integrate", "claude", "--tools", "history"]);
    assert_lacks(&read(&sandbox, ".claude/settings.json"), &["PreToolUse"]);
    assert!(!sandbox.home.join(".claude/skills").exists());
}

#[test]
fn a_refused_file_is_named_and_the_other_agents_are_set_up() {
    let utf16: Vec<u8> = "\u{feff}{}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (file, content, complaint) in [
        (
            ".claude/settings.json",
            &b"{\n\"a\": 1,\n}"[..],
            "settings.json, line 2: invalid JSON",
        ),
        (
            ".claude/settings.json",
            b"{\n\n\"hooks\": []}",
            "line 3: `hooks` is not an object",
        ),
        (
            ".claude/settings.json",
            b"{\"hooks\": {\"SessionEnd\": 1}}",
            "`hooks.SessionEnd` is not a list",
        ),
        (".claude/settings.json", b"[]", "not a JSON object"),
        (".claude/settings.json", &utf16, "not UTF-8"),
        (".claude/settings.json", &[b'['; 100_000], "line 1"),
        (
            ".codex/config.toml",
            b"a = 1\nb = \n",
            "config.toml, line 2: invalid TOML",
        ),
        (
            ".codex/config.toml",
            b"[mcp_servers.cb]\ncommand = 'couchbase'",
            "mcp.server_name",
        ),
    ] {
        let sandbox = Sandbox::new();
        let broken = put(&sandbox, file, content).parent().unwrap().to_owned();
        put(&sandbox, ".gemini/settings.json", "");
        let before = tree(&broken);
        assert_has(&sandbox.run(&["integrate"]).error(), &[complaint]);
        assert_eq!(tree(&broken), before);
        assert!(!sandbox.home.join(".claude.json").exists());
        assert!(read_json(&sandbox, ".gemini/settings.json")["mcpServers"]["cb"].is_object());
    }
}

#[cfg(unix)]
#[test]
fn a_moved_binary_replaces_its_entries_and_its_path_stays_text() {
    let sandbox = Sandbox::new();
    let before = settings(&sandbox);
    sandbox.ok(&["integrate", "claude", "codex", "opencode"]);
    let moved = super::cb_at(&sandbox, "it's \"my\" `touch a` $(touch b); é/cb");
    let run = |arguments: &[&str]| Finished::of(sandbox.command(&moved).args(arguments));
    assert_has(
        &run(&["integrate"]).ok(),
        &["~ server", "~ hook SessionStart"],
    );
    assert_has(&run(&["integrate", "gemini"]).error(), &["as a variable"]);
    assert!(!settings(&sandbox).values().any(|text| text.contains(CB)));
    assert_eq!(codex_server(&sandbox)["command"], json!(moved));

    let groups = read_json(&sandbox, ".claude/settings.json")["hooks"]["SessionStart"].take();
    assert_eq!(groups.as_array().unwrap().len(), 1);
    let line = format!(
        "{} --version",
        groups[0]["hooks"][0]["command"]
            .as_str()
            .unwrap()
            .replace(" hook start --agent claude", "")
    );
    assert_has(
        &Finished::of(sandbox.command("sh").args(["-c", &line])).ok(),
        &["cb "],
    );
    assert_eq!(sandbox.git(&["status", "--short"]), "");

    sandbox.ok(&["integrate", "--remove"]);
    assert_eq!(settings(&sandbox), before);
}

#[test]
fn moved_folders_and_cbs_own_options_are_followed() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.cb(&[
        "integrate",
        "claude",
        "codex",
        "gemini",
        "--data-dir",
        "~/other",
    ]);
    for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"] {
        command.env(variable, sandbox.home.join("moved"));
    }
    Finished::of(&mut command).ok();
    for file in [
        ".claude.json",
        "settings.json",
        "config.toml",
        "hooks.json",
        ".gemini/settings.json",
    ] {
        assert_has(
            &read(&sandbox, &format!("moved/{file}")),
            &["--data-dir", "home/other"],
        );
    }
}

#[test]
fn the_hooks_keep_the_servers_data_folder_when_it_is_not_named_again() {
    let sandbox = Sandbox::new();
    let integrate = ["integrate", "claude", "codex", "gemini", "opencode"];
    sandbox.ok(&[
        &integrate[..],
        &["--data-dir", sandbox.root.join("other").to_str().unwrap()],
    ]
    .concat());
    let before = super::settings(&sandbox);
    sandbox.ok(&integrate);
    assert_eq!(super::settings(&sandbox), before);
}

#[test]
fn codex_is_told_every_variable_that_the_server_reads() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["integrate", "codex"]);
    let passed = codex_server(&sandbox)["env_vars"].to_string();
    let not_for_the_server = [
        "PATH",
        "APPDATA",
        "NO_COLOR",
        "RUST_LOG",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_PROJECT_DIR",
        "CB_FILE_PATH",
        "CB_FILE_TEXT",
        "OPENCODE_PURE",
        "OPENCODE_CONFIG_CONTENT",
    ];
    let read = regex::Regex::new(r#"(?:\b(?:var|var_os|path_var|setting|limit|mount)\(|variable\([^"()]*|_VARIABLE: &str = )"([A-Z_]+)""#).unwrap();
    let mut sources = tree(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    sources.retain(|path, _| !path.iter().any(|part| part == "cli" || part == "tui"));
    let names: Vec<_> = sources
        .values()
        .flat_map(|text| read.captures_iter(text))
        .map(|found| found[1].to_owned())
        .collect();
    assert!(names.len() > 20, "{names:?}");
    let missing: Vec<_> = names
        .iter()
        .filter(|name| {
            !passed.contains(&format!("{name}\"")) && !not_for_the_server.contains(&name.as_str())
        })
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
