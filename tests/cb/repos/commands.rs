//! `cb repo`.

use super::*;
use crate::support::assert_has;

#[test]
fn init_scaffolds_registers_and_can_be_repeated() {
    let world = World::new();
    world.write("shop/.context/db/schema.md", "# Schema");
    let said = world
        .run(
            "shop/src",
            &[
                "repo",
                "init",
                "--stack",
                "Rust",
                "--exposes",
                "contracts,db",
            ],
        )
        .ok();
    assert_has(
        &said,
        &[
            "manifest.json",
            "CONTEXT.md",
            "✓ Registered \"shop\"\n  exposes: contracts, db",
        ],
    );
    assert_has(
        &world.read("shop/.context/CONTEXT.md"),
        &["# shop\n", "## Stack\n\nRust\n"],
    );
    world.run("shop", &["repo", "check"]).ok();

    world.write("shop/.context/CONTEXT.md", "mine");
    assert_eq!(
        world.run("shop", &["repo", "init", "--json"]).json()["created"],
        json!([])
    );
    assert_eq!(world.read("shop/.context/CONTEXT.md"), "mine");
    let listed = world.run("home", &["repo", "list", "--json"]).json();
    assert_eq!(listed[0]["exposes"], json!(["contracts", "db"]));
    assert_eq!(
        listed[0]["manifest"],
        json!({"version": "1.0", "domains": {"db": ["schema"]}, "project": "shop", "stack": "Rust"})
    );
}

#[test]
fn a_name_is_not_taken_from_another_repo_by_accident() {
    let world = World::new();
    world.run("a/api", &["repo", "register"]).ok();
    assert_has(
        &world.run("b/api", &["repo", "init"]).error(),
        &["already registered", "--name"],
    );
    world
        .run("b", &["repo", "register", "api", "--name", "api-b"])
        .ok();
    assert_eq!(world.entry("api")["path"], json!(world.path("a/api")));
    assert_eq!(world.entry("api-b")["path"], json!(world.path("b/api")));
    assert!(!world.path("b/api/.context").exists());
    let renamed = world.run("a/api", &["repo", "register", "--name", "api-a"]);
    assert_has(&renamed.stderr, &["also registered as \"api\""]);
}

#[test]
fn the_commands_only_look() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    publish(&api, "stock", "1.1");
    let registry = world.read(REGISTRY);
    for command in ["changes", "check", "graph"] {
        assert_has(
            &world.run("web", &["repo", command]).stdout,
            &["current is v1.1"],
        );
    }
    let report = world.run("web", &["repo", "changes", "--json"]).json();
    assert_eq!(
        report["drift"][0]["current"],
        json!({"state": "other_version", "version": "1.1"})
    );
    assert_eq!(report["changes"][0]["summary"], "v1.0 → v1.1: release 1.1");
    assert_eq!(world.read(REGISTRY), registry);
    assert_has(
        &changes(&web),
        &["Version drift detected (1)", "1 change(s)"],
    );
}

#[test]
fn check_fails_for_each_kind_of_problem() {
    let manifest = "web/.context/manifest.json";
    let cases: [(&str, &str, &str, &str); 5] = [
        (STOCK, "## Version\n2", "drift", "current is v2"),
        (
            "web/.context/contracts/ui.md",
            "# UI",
            "contract",
            "\"ui\" has no version",
        ),
        (
            manifest,
            r#"{"domains": {"db": ["gone"]}}"#,
            "manifest",
            "db/gone.md does not exist",
        ),
        (
            "web/.context/db/new.md",
            "# New",
            "manifest",
            "db/new.md is not listed",
        ),
        (
            REGISTRY,
            r#"{"repos": {"lost": {"path": "/nowhere/lost"}}}"#,
            "unreachable",
            "\"lost\"",
        ),
    ];
    let world = World::new();
    let _servers = world.provider_and_consumer();
    for (file, content, kind, message) in cases {
        world.run("web", &["repo", "check"]).ok();
        let before = fs::read(world.path(file));
        world.write(file, content);
        let checked = world.run("web", &["repo", "check", "--json"]);
        let report: Value = serde_json::from_str(&checked.stdout).unwrap();
        assert_eq!(checked.code, 1);
        assert_eq!(report["problems"].as_array().unwrap().len(), 1, "{report}");
        assert_eq!(report["problems"][0]["kind"], kind);
        assert_has(
            report["problems"][0]["message"].as_str().unwrap(),
            &[message],
        );
        match before {
            Ok(before) => fs::write(world.path(file), before).unwrap(),
            Err(_) => fs::remove_file(world.path(file)).unwrap(),
        }
    }
}

#[test]
fn the_graph_shows_versions_and_drift_and_keeps_names_as_text() {
    let world = World::new();
    let (api, _web) = world.provider_and_consumer();
    publish(&api, "stock", "2.0");
    world
        .run("odd", &["repo", "register", "--name", "\"]-->x<b>"])
        .ok();
    fetch(&world.serve("odd"), "stock");

    insta::assert_snapshot!(world.run("web", &["repo", "graph"]).ok(), @r#"
    web
      stock v1.0 from api ⚠ current is v2.0
    "]-->x<b>
      stock v2.0 from api
    "#);
    insta::assert_snapshot!(world.run("web", &["repo", "graph", "--format", "mermaid"]).ok(), @r##"
    flowchart LR
      r0["api"]
      r1["web"]
      r2["#34;#93;--#62;x#60;b#62;"]
      r1 -.->|"stock v1.0 ⚠ current is v2.0"| r0
      r2 -->|"stock v2.0"| r0
    "##);
}
