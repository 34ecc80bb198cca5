//! Deny rules, excluded paths and secrets.

use super::*;

fn deny(rules: &[&str]) -> String {
    json!({"permissions": {"deny": rules}}).to_string()
}

#[test]
fn deny_rules_from_each_settings_file_stop_every_route_before_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        sandbox.home.join(".claude/settings.json"),
        deny(&["Bash(git tag:*)"]),
    );
    sandbox.write(
        ".claude/settings.json",
        format!("\u{feff}{}", deny(&["Read(./pay/**)"])),
    );
    sandbox.write(".claude/settings.local.json", deny(&["Bash(mkdir *)"]));
    let salaries = sandbox.write("pay/may.csv", "figures");
    std::os::unix::fs::symlink(&salaries, sandbox.repo.join("link")).unwrap();
    let mcp = serve(&sandbox);
    let python = |code: String| json!({"language": "python", "code": code});
    let steps =
        json!([{"label": "a", "command": "touch ran"}, {"label": "b", "command": "mkdir x"}]);

    for (tool, arguments, rule) in [
        ("execute", shell("touch ran\ngit tag v1"), "Bash(git tag:*)"),
        (
            "execute",
            python("os.system('ls && mkdir x')".into()),
            "Bash(mkdir *)",
        ),
        (
            "batch_execute",
            json!({"commands": steps, "queries": ["x"]}),
            "Bash(mkdir *)",
        ),
        (
            "execute",
            with(shell("touch ran"), json!({"path": "pay/may.csv"})),
            "Read(./pay/**)",
        ),
        (
            "execute_file",
            with(shell("touch ran"), json!({"path": "link"})),
            "Read(./pay/**)",
        ),
        ("execute", shell("head pay/may.csv"), "Read(./pay/**)"),
        ("execute", shell("cd pay && head may.csv"), "Read(./pay/**)"),
        ("execute", shell("cat pay/*.csv"), "Read(./pay/**)"),
        ("execute", shell("grep -r figures pay"), "Read(./pay/**)"),
        (
            "execute",
            shell("cd pay; grep -r figures"),
            "Read(./pay/**)",
        ),
        ("execute", shell("grep -efig pay/may.csv"), "Read(./pay/**)"),
        (
            "execute",
            shell("xargs -n1 < pay/may.csv"),
            "Read(./pay/**)",
        ),
        ("execute", shell("cat */ma?.csv"), "Read(./pay/**)"),
        ("execute", shell("cat pay/{may,june}.csv"), "Read(./pay/**)"),
        ("execute", shell("diff pay/may.csv link"), "Read(./pay/**)"),
        (
            "execute",
            python(format!("open({salaries:?})")),
            "Read(./pay/**)",
        ),
    ] {
        assert_has(&mcp.error(tool, arguments), &[rule]);
    }
    assert!(!sandbox.repo.join("ran").exists());
    assert_eq!(mcp.ok("execute", shell("echo git tag")), "git tag\n");
    sandbox.write("src/cart.py", "pay()\n");
    assert_eq!(mcp.ok("execute", shell("grep pay src/*.py")), "pay()\n");
}

/// Returns what `search`, `brief` and a batch's search of other sources say of a word.
fn shown(mcp: &Mcp, word: &str) -> [String; 3] {
    let batch = json!({"commands": [{"label": "a", "command": "true"}], "queries": [word]});
    [
        mcp.ok("search", json!({"query": word})),
        mcp.ok("brief", json!({"task": word})),
        mcp.call("batch_execute", batch).text(),
    ]
}

#[test]
fn no_tool_shows_a_hit_in_a_denied_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", deny(&["Read(./pay/**)"]));
    sandbox.write("pay/may.md", "The quokka earns millions.");
    sandbox.write("zoo.md", "The quokka eats leaves.");

    for text in shown(&serve(&sandbox), "quokka") {
        assert_has(&text, &["leaves"]);
        assert_lacks(&text, &["millions"]);
    }
}

#[test]
fn rules_that_cannot_be_read_stop_only_what_they_could_forbid() {
    for settings in [
        &b"{\"permissions\": {"[..],
        b"{\"permissions\": {\"deny\": 1}}",
        b"\xff",
    ] {
        let sandbox = Sandbox::new();
        let file = sandbox.write(".claude/settings.json", settings);
        let advice = [file.to_str().unwrap(), "ask the user to correct that file"];
        sandbox.write("pay/may.md", "The quokka earns millions.");
        let mcp = serve(&sandbox);
        mcp.ok(
            "index",
            json!({"content": "The quokka and the wombat eat leaves."}),
        );

        let [search, brief, batch] = shown(&mcp, "quokka");
        for text in [search, brief] {
            assert_has(&text, &advice);
            assert_has(&text, &["leaves", "Hits in files are left out"]);
            assert_lacks(&text, &["millions"]);
        }
        assert_lacks(&mcp.ok("search", json!({"query": "wombat"})), &advice);
        for refusal in [
            batch,
            mcp.error("execute", shell("touch ran")),
            mcp.error("index", json!({"path": "pay/may.md"})),
        ] {
            assert_has(&refusal, &advice);
        }
        assert!(!sandbox.repo.join("ran").exists());
    }
}

#[test]
fn an_excluded_files_contents_do_not_leave() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "GREETING=good morning\n");
    let mcp = serve(&sandbox);

    let given = mcp.error(
        "execute",
        with(shell("echo $FILE_CONTENT"), json!({"path": ".env"})),
    );
    assert_has(&given, &["excluded path"]);
    assert_lacks(&mcp.ok("execute", shell("cat .env")), &["good morning"]);
    let steps = json!([{"label": "Settings", "command": "cat .env"}]);
    let batch = mcp.ok(
        "batch_execute",
        json!({"commands": steps, "queries": ["greeting"]}),
    );
    assert_lacks(&(batch + &search(&mcp, "greeting", "batch")), &["morning"]);
}

#[test]
fn secrets_are_masked_in_short_and_in_indexed_output() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(6);
    let mut opaque = || (0..36).map(|_| random.alphanumeric()).collect::<String>();
    let (token, login) = (format!("gh{}_{}", 'p', opaque()), opaque());
    sandbox.write("output", format!("pushing with {token}\n"));
    let mut server = sandbox.cb(&["mcp", "--tools", "exec,search"]);
    server.env("NPM_TOKEN", &login);
    let mcp = Mcp::connect(server, "test");

    let short = mcp.ok("execute", shell("cat output; echo $NPM_TOKEN"));
    let long = with(
        shell("seq 2000; cat output; seq 2000"),
        json!({"intent": "pushing"}),
    );

    for text in [
        short,
        mcp.ok("execute", long),
        search(&mcp, "pushing", "execute"),
    ] {
        assert_has(&text, &["pushing with [REDACTED:"]);
        assert_lacks(&text, &[&token, &login]);
    }
}

#[test]
fn a_star_does_not_reach_a_hidden_file_that_is_denied() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", deny(&["Read(./.pay)"]));
    sandbox.write(".pay", "figures");
    sandbox.write("cart.py", "total");
    let mcp = serve(&sandbox);
    assert_eq!(mcp.ok("execute", shell("cat *")), "total");
    assert_has(&mcp.error("execute", shell("cat .p*")), &["Read(./.pay)"]);
}

#[test]
fn a_search_from_above_shows_no_line_of_a_denied_file() {
    let sandbox = Sandbox::new();
    let rules = [
        "./pay/**",
        "./*.csv",
        "./payroll",
        "./c/**",
        "./data/hr/**",
        "./[odd",
        "./[Z-a]x",
        "./a\\",
    ];
    let rules = rules.map(|path| format!("Read({path})"));
    sandbox.write(
        ".claude/settings.json",
        deny(&rules.each_ref().map(String::as_str)),
    );
    let denied = [
        "pay/may.txt",
        "pay/q(1).txt",
        "pay/year=2026/o'neil.txt",
        "pay/June report.txt",
        "pay/été.txt",
        "pay/LEDGER",
        "payroll",
        "c/plan.txt",
        "staff list.csv",
        "data/hr/ann.txt",
        "secrets/db (1).txt",
    ];
    let write_all = |word: &str| {
        for path in denied {
            sandbox.write(
                path,
                format!("nine\nwalrus earns nine {word}\nnine: ten\nnine\n"),
            );
        }
        sandbox.write("data/zoo.csv", format!("walrus eats clams {word}\n"));
    };
    write_all("today");
    sandbox.git(&["add", "."]);
    write_all("again");
    let mcp = serve(&sandbox);
    for search in [
        "grep -r walrus .",
        "grep -rn -C2 walrus",
        "grep -r -C2 walrus $PWD",
        "git grep -C2 walrus",
        "git -C data grep walrus",
        "(cd data && ls); grep -r walrus .",
        "grep -e walrus -e none.csv data/zoo.csv; grep -r walrus",
        "git -C data status -s; find . -type f -not -path './.*' -exec grep -H walrus {} +",
        "cd data; git diff",
        "git diff --no-prefix",
        "git -c diff.mnemonicPrefix=true diff",
    ] {
        let shown = mcp.ok("execute", shell(search));
        assert!(!shown.contains("nine"), "{search}: {shown}");
        assert_has(&shown, &["eats clams", "withheld"]);
    }
    let logged = "ERROR could not open staff.csv: gone";
    assert_has(
        &mcp.ok("execute", shell(&format!("echo {logged} | grep ERROR"))),
        &[logged],
    );
    assert_has(
        &mcp.error("execute", shell("grep -rh walrus .")),
        &["without -h"],
    );
}
