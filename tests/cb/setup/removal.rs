//! `cb integrate --remove` leaves everything as it was.

use std::fs;

use serde_json::json;

use super::{CB, CLIENTS, put, read, read_json, settings};
use crate::support::{Sandbox, assert_has, assert_lacks};

const FILES: [(&str, &str); 6] = [
    (".claude.json", r#"{"theme":"dark","mcpServers":{}}"#),
    (
        ".claude/settings.json",
        "\u{feff}{\r\n    \"theme\": \"dark\",\r\n    \"hooks\": {\"SessionEnd\": [], \"SessionStart\": [\r\n        {\"hooks\": [{\"command\": \"mine\"}]} // why\r\n    ]}\r\n}",
    ),
    (
        ".codex/config.toml",
        "theme = 'dark' # why\r\n\r\n[mcp_servers.docs]\r\nurl = 'x'\r\n\r\n[tui]\r\n# later",
    ),
    (".codex/hooks.json", "{}"),
    (
        ".config/opencode/opencode.jsonc",
        "// mine\n{\n\t\"theme\": \"dark\", // why\n}\n",
    ),
    (
        ".gemini/settings.json",
        "{\n  \"theme\": \"dark\",\n  \"hooks\": {}\n}\n",
    ),
];

#[test]
fn files_and_folders_that_cb_created_go_again() {
    let sandbox = Sandbox::new();
    let before = settings(&sandbox);
    sandbox.ok(&[&["integrate"], &CLIENTS[..4]].concat());
    assert_has(
        &sandbox.ok(&["integrate", "--remove"]),
        &["- server `cb`", "delete "],
    );
    assert_eq!(settings(&sandbox), before);
    assert_eq!(
        sandbox.json(&["integrate", "claude", "--remove"])["changed"],
        false
    );
}

#[test]
fn settings_come_back_byte_for_byte_with_what_changed_meanwhile() {
    for theme in ["dark", "solar"] {
        let sandbox = Sandbox::new();
        for (file, text) in FILES {
            put(&sandbox, file, text);
        }
        sandbox.ok(&["integrate", "--tools", "default,exec"]);
        for (file, _) in FILES {
            assert_has(&read(&sandbox, file), &[CB]);
            put(&sandbox, file, read(&sandbox, file).replace("dark", theme));
        }
        sandbox.ok(&["integrate", "--remove"]);
        for (file, text) in FILES {
            assert_eq!(read(&sandbox, file), text.replace("dark", theme));
        }
    }
}

#[test]
fn what_others_added_beside_cbs_entries_stays() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["integrate", "gemini", "codex"]);
    let mut written = read_json(&sandbox, ".gemini/settings.json");
    written["mcpServers"]["docs"] = json!({"url": "x"});
    written["hooks"]["SessionEnd"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(json!({"command": "mine"}));
    put(&sandbox, ".gemini/settings.json", format!("{written:#}"));
    sandbox.append(
        sandbox.home.join(".codex/config.toml"),
        "\n[mcp_servers.cb.tools.brief]\nok = true\n# mine\n[tui]\n",
    );
    put(
        &sandbox,
        ".codex/skills/context-reader/SKILL.md",
        "my own version",
    );

    assert_has(
        &sandbox.run(&["integrate", "--remove"]).stderr,
        &["left ", "context-reader"],
    );

    let expected = json!({"mcpServers": {"docs": {"url": "x"}}, "hooks": {"SessionEnd": [{"hooks": [{"command": "mine"}]}]}});
    assert_eq!(
        read(&sandbox, ".gemini/settings.json"),
        format!("{expected:#}")
    );
    assert_eq!(read(&sandbox, ".codex/config.toml"), "# mine\n[tui]\n");
    assert_eq!(
        read(&sandbox, ".codex/skills/context-reader/SKILL.md"),
        "my own version"
    );
}

#[test]
fn an_entry_that_the_user_made_keeps_its_extras_and_comes_back() {
    let sandbox = Sandbox::new();
    let own = "[mcp_servers.cb]\ncommand = 'cb' # mine\nargs = [ 'mcp', '--tools', 'notes' ]\nenv = { A = 'b' }\n";
    put(&sandbox, ".codex/config.toml", own);
    sandbox.ok(&["integrate"]);
    assert_has(
        &read(&sandbox, ".codex/config.toml"),
        &[CB, "# mine", "'--tools', 'notes'", "A = 'b'", "env_vars"],
    );
    sandbox.ok(&["integrate", "--remove"]);
    assert_eq!(read(&sandbox, ".codex/config.toml"), own);
}

#[test]
fn a_renamed_server_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let [.., (file, text)] = FILES;
    put(&sandbox, file, text);
    sandbox.ok(&["integrate"]);
    sandbox.configure("mcp.server_name = 'bridge'");
    sandbox.ok(&["integrate"]);
    let servers = read_json(&sandbox, file)["mcpServers"].take();
    assert_eq!(
        servers.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["bridge"]
    );
    sandbox.configure("");
    sandbox.ok(&["integrate", "--remove"]);
    assert_eq!(read(&sandbox, file), text);
}

#[test]
fn removal_works_after_the_data_folder_is_lost() {
    let sandbox = Sandbox::new();
    let [.., (file, text), _] = FILES;
    put(&sandbox, file, text);
    sandbox.ok(&["integrate", "opencode", "claude"]);
    fs::remove_dir_all(sandbox.data_dir()).unwrap();
    sandbox.ok(&["integrate", "--remove"]);
    assert_eq!(read(&sandbox, file), text);
    assert_eq!(read(&sandbox, ".claude.json"), "{}\n");
    assert_lacks(
        &format!("{:?}", settings(&sandbox)),
        &[CB, "context-bridge.js", "SKILL.md"],
    );
}

#[cfg(unix)]
#[test]
fn links_and_modes_are_kept_and_a_read_only_file_is_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    let (real, link) = (
        put(&sandbox, "dotfiles/claude.json", "{}"),
        sandbox.home.join(".claude.json"),
    );
    symlink(&real, &link).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
    assert_has(
        &sandbox.run(&["integrate", "claude"]).error(),
        &["is read-only"],
    );
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    for (arguments, has_cb) in [
        (&["integrate", "claude"][..], true),
        (&["integrate", "--remove"], false),
    ] {
        sandbox.ok(arguments);
        assert!(link.is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_to_string(&real).unwrap().contains(CB), has_cb);
    }
}

#[test]
fn a_hook_that_the_user_added_to_is_never_changed_doubled_or_removed() {
    let hook = "cb hook start --agent claude";
    for line in [
        format!("{hook} && ./mine.sh"),
        format!("{hook} --quiet"),
        format!("CB_DATA_DIR=/x {hook}"),
    ] {
        let sandbox = Sandbox::new();
        let own =
            json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": line}]}]}});
        put(&sandbox, ".claude/settings.json", own.to_string());

        sandbox.ok(&["integrate", "claude"]);
        let hooks = &read_json(&sandbox, ".claude/settings.json")["hooks"];
        assert_eq!(hooks["SessionStart"], own["hooks"]["SessionStart"]);

        sandbox.ok(&["integrate", "claude", "--remove"]);
        assert_eq!(read(&sandbox, ".claude/settings.json"), own.to_string());
    }
}

#[test]
fn half_an_emoji_in_the_settings_stays_as_it_is() {
    let (sandbox, state) = (Sandbox::new(), r#"{"history": ["cut \ud83d"]}"#);
    put(&sandbox, ".claude.json", state);

    sandbox.ok(&["integrate", "claude"]);
    assert_has(
        &read(&sandbox, ".claude.json"),
        &[r"cut \ud83d", "mcpServers"],
    );

    sandbox.ok(&["integrate", "claude", "--remove"]);
    assert_eq!(read(&sandbox, ".claude.json"), state);
}
