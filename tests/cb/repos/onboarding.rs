//! A repo's first steps, and who it is to the others.

use super::*;
use crate::support::{assert_has, assert_lacks};

#[test]
fn the_tools_keep_their_schemas() {
    insta::assert_snapshot!(World::new().serve("api").schemas());
}

#[test]
fn reading_a_new_repo_creates_nothing() {
    let world = World::new();
    let api = world.serve("api");
    assert_eq!(
        api.ok("bridge_manifest", json!({})),
        "{\n  \"version\": \"1.0\",\n  \"domains\": {}\n}"
    );
    assert_eq!(api.ok("bridge_list", json!({})), "No files in .context/.");
    assert_eq!(
        api.ok("bridge_get", json!({"domain": "db"})),
        "No files in .context/db."
    );
    assert_has(
        &api.ok("bridge_discover", json!({})),
        &["No repos are registered"],
    );
    assert_has(
        &changes(&api),
        &[
            "No changes or version drift since",
            "(\"api\") is not registered",
        ],
    );
    assert_has(
        &api.error("bridge_get", json!({"domain": "db", "component": "x"})),
        &["bridge_list"],
    );
    assert!(!world.path("api/.context").exists());
    assert!(!world.path("home/.context-bridge").exists());
}

#[test]
fn a_repo_describes_itself_and_another_finds_it() {
    let world = World::new();
    let (api, web) = (world.serve("api"), world.serve("web"));
    let text = "\n## Tokens\r\nThey last a day.";
    assert_eq!(
        note(&api, "http", "auth/tokens", text),
        "✓ Written: .context/http/auth/tokens.md"
    );
    assert_eq!(
        publish(&api, "stock", "1.0"),
        "✓ Written: contracts/stock.md"
    );
    assert!(!world.path("api/.context/manifest.json").exists());
    patch(&api, json!({"project": "api"}));
    let entry = json!({"name": "api", "path": world.path("api"), "exposes": ["contracts", "http"], "stack": "Go"});
    assert_eq!(
        api.ok("bridge_register", entry),
        "✓ Registered \"api\"\n  exposes: contracts, http\n  stack: Go"
    );

    assert_eq!(
        api.ok(
            "bridge_get",
            json!({"domain": "http", "component": "auth/tokens"})
        ),
        text
    );
    assert_eq!(
        api.ok("bridge_get", json!({"domain": "http"})),
        "Files in .context/http:\n  - auth/tokens"
    );
    assert_has(
        &api.ok("bridge_list", json!({})),
        &["\n  - .context/contracts/stock\n  - .context/http/auth/tokens"],
    );
    assert_has(
        &api.ok("bridge_list_contracts", json!({})),
        &["\n  - contracts/stock"],
    );
    assert_eq!(
        web.ok("bridge_discover", json!({})),
        "Ecosystem repos:\n  - api (Go)\n    exposes: contracts, http"
    );
    assert_eq!(
        web.json("bridge_discover", json!({"name": "api"})),
        json!({
            "name": "api", "path": world.path("api"), "exposes": ["contracts", "http"], "stack": "Go",
            "registeredAt": world.entry("api")["registeredAt"], "reachable": true,
            "manifest": {"version": "1.0", "domains": {}, "project": "api"},
        })
    );
    assert_has(
        &web.error("bridge_discover", json!({"name": "apl"})),
        &["Known repos: api"],
    );
    for repo in [json!("api"), json!("../api"), json!(world.path("api"))] {
        let file = json!({"repo": repo, "domain": "http", "component": "auth/tokens"});
        assert_eq!(web.ok("bridge_get_from", file), text);
    }
    let listed = web.ok("bridge_get_from", json!({"repo": "api", "domain": "http"}));
    assert_has(&listed, &["\n  - .context/http/auth/tokens"]);

    let mut log = world.log();
    for line in &mut log {
        let time = line
            .as_object_mut()
            .unwrap()
            .shift_remove("timestamp")
            .unwrap();
        assert_eq!(
            time.as_str().unwrap().len(),
            "2026-03-08T16:40:00.000Z".len()
        );
    }
    assert_eq!(
        json!(log),
        json!([
            {"repo": "api", "type": "context", "domain": "http", "component": "auth/tokens", "summary": "Tokens"},
            {"repo": "api", "type": "contract", "domain": "stock", "component": null, "summary": "v1.0: release 1.0"},
            {"repo": "api", "type": "manifest", "domain": "manifest", "component": null, "summary": "manifest updated"},
        ])
    );
}

#[test]
fn a_patch_merges_objects_and_replaces_the_rest() {
    let world = World::new();
    world.write(
        "api/.context/manifest.json",
        r#"{"z": 1, "a": {"list": [1, 2], "kept": true}, "b": "text"}"#,
    );
    let answer = patch(
        &world.serve("api"),
        json!({"a": {"list": [3]}, "b": {"c": 1}, "z": null}),
    );
    let merged = json!({"z": null, "a": {"list": [3], "kept": true}, "b": {"c": 1}});
    assert_eq!(answer, format!("✓ manifest.json updated.\n\n{merged:#}"));
    assert_eq!(
        world.read("api/.context/manifest.json"),
        format!("{merged:#}\n")
    );
}

#[test]
fn a_subfolder_uses_the_nearest_context_in_its_repository() {
    let world = World::new();
    world.write(".context/outside.md", "above the repository");
    note(&world.serve("shop/src/deep"), "db", "schema", "top");
    assert_eq!(world.read("shop/.context/db/schema.md"), "top");

    world.write("shop/ui/.context/CONTEXT.md", "a package");
    note(&world.serve("shop/ui/src"), "db", "schema", "ui");
    assert_eq!(world.read("shop/ui/.context/db/schema.md"), "ui");

    note(&world.join("shop/worker"), "db", "schema", "worker");
    assert_eq!(world.read("shop/worker/.context/db/schema.md"), "worker");
}

#[test]
fn a_repo_is_known_by_its_path_before_its_name() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    patch(&web, json!({"project": "api"}));
    publish(&api, "stock", "2.0");
    assert_has(
        &changes(&web),
        &["you consumed v1.0", "api updated contract"],
    );

    let namesake = world.serve("elsewhere/web");
    assert_has(&fetch(&namesake, "stock")[0], &["is not registered"]);
    assert_eq!(
        world.entry("web")["consumedVersions"]["stock"]["version"],
        "1.0"
    );

    // As in a container, where the repo is mounted at another path.
    std::fs::remove_dir_all(world.path("web")).unwrap();
    let mounted = world.serve("workspace");
    patch(&mounted, json!({"project": "web"}));
    fetch(&mounted, "stock");
    assert_eq!(
        world.entry("web")["consumedVersions"]["stock"]["version"],
        "2.0"
    );
}

#[test]
fn a_worktree_is_its_repository() {
    let world = World::new();
    world.sandbox.git(&["worktree", "add", "-q", "../feature"]);
    publish(&world.join("api"), "stock", "1.0");
    let feature = world.serve("feature");
    let entry = json!({"name": "store", "path": world.path("feature"), "exposes": ["contracts"]});
    feature.ok("bridge_register", entry);
    fetch(&feature, "stock");

    assert_eq!(world.entry("store")["path"], json!(world.path("shop")));
    assert_eq!(
        world.entry("store")["consumedVersions"]["stock"]["version"],
        "1.0"
    );
    assert_has(&publish(&feature, "cart", "1.0"), &["linked worktree"]);
    assert!(world.path("feature/.context/contracts/cart.md").exists());
    assert_eq!(world.log()[1]["repo"], "store");
}

#[cfg(unix)]
#[test]
fn an_entry_may_name_its_repo_through_a_symlink_or_a_worktree() {
    let world = World::new();
    world.sandbox.git(&["worktree", "add", "-q", "../feature"]);
    let (plain, shop) = (world.serve("plain"), world.serve("shop"));
    std::os::unix::fs::symlink("plain", world.path("link")).unwrap();
    let repos = json!({"a": {"path": world.path("link")}, "b": {"path": world.path("feature")}});
    world.write(REGISTRY, json!({"repos": repos}).to_string());
    note(&plain, "db", "schema", "one");
    note(&shop, "db", "schema", "two");
    assert_eq!(
        [&world.log()[0]["repo"], &world.log()[1]["repo"]],
        ["a", "b"]
    );
}

#[test]
fn skills_reach_every_agent_and_edits_are_backed_up() {
    let world = World::new();
    let shop = world.serve("shop/src");
    let sync = || shop.ok("bridge_sync_skills", json!({}));
    assert_has(
        &sync(),
        &["Added (3):\n  + context-reader/SKILL.md\n", "Unchanged: 0"],
    );
    let tools = shop.schemas();
    for name in ["context-reader", "context-feeder", "context-bridge"] {
        let text = world.read(&format!("shop/.claude/skills/{name}/SKILL.md"));
        assert!(text.starts_with(&format!("---\nname: {name}\ndescription: ")));
        assert_eq!(
            text,
            world.read(&format!("shop/.agents/skills/{name}/SKILL.md"))
        );
        for tool in text.split('`').filter(|word| word.starts_with("bridge_")) {
            assert_has(&tools, &[&format!("\"{tool}\"")]);
        }
    }
    assert_lacks(&sync(), &["Added", "Updated"]);

    let file = "shop/.agents/skills/context-feeder/SKILL.md";
    for (edit, backup) in [("mine", "bak"), ("mine again", "2.bak")] {
        world.write(file, edit);
        assert_has(
            &sync(),
            &[
                "Updated (1):\n  ~ context-feeder/SKILL.md",
                backup,
                "Unchanged: 2",
            ],
        );
        assert_eq!(world.read(&format!("{file}.{backup}")), edit);
    }
}
