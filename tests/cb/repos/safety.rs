//! Bad arguments, symlinks and damaged files.

use super::*;
use crate::support::{assert_has, assert_lacks};

#[test]
fn no_argument_leaves_the_context_folder() {
    let world = World::new();
    let api = world.join("api");
    world.write("api/private.md", "private");
    for domain in [
        json!(".."),
        json!("a/../.."),
        json!(r"..\.."),
        json!(world.path("api")),
    ] {
        for (tool, arguments) in [
            (
                "bridge_get",
                json!({"domain": domain, "component": "private"}),
            ),
            ("bridge_list", json!({"domain": domain})),
            (
                "bridge_update",
                json!({"domain": "db", "component": domain, "content": "x"}),
            ),
            ("bridge_get_from", json!({"repo": "api", "domain": domain})),
            ("bridge_get_contract", json!({"domain": domain})),
            (
                "bridge_update_contract",
                json!({"domain": domain, "content": "x"}),
            ),
        ] {
            assert_has(
                &api.error(tool, arguments),
                &["leads outside the context folder"],
            );
        }
    }
    assert!(!world.path("api/.context").exists());
}

#[test]
fn bad_arguments_are_named() {
    let world = World::new();
    let api = world.serve("api");
    for (change, cause) in [
        (json!({"name": " "}), "`name`: it must not be empty"),
        (json!({"name": "a\nb"}), "one line"),
        (json!({"path": "../api"}), "must be absolute"),
        (json!({"exposes": []}), "at least one"),
        (json!({"contractsPath": "../home"}), "the whole home folder"),
    ] {
        let mut entry = json!({"name": "api", "path": world.path("api"), "exposes": ["db"]});
        entry
            .as_object_mut()
            .unwrap()
            .extend(change.as_object().unwrap().clone());
        assert_has(&api.error("bridge_register", entry), &[cause]);
    }
    assert_has(
        &api.error("bridge_manifest_update", json!({"patch": [1]})),
        &["`patch`"],
    );
    assert!(!world.path(REGISTRY).exists());
}

#[cfg(unix)]
#[test]
fn no_symlink_leaves_the_context_folder() {
    let world = World::new();
    world.write("outside/stock.md", contract("666"));
    world.write("outside/contracts/stock.md", contract("666"));
    world.write("outside/manifest.json", r#"{"project": "666"}"#);
    let links = [
        (".context", "outside"),
        (".context/contracts", "outside"),
        (".context/contracts/stock.md", "outside/stock.md"),
    ];
    let web = world.join("web");
    changes(&web);
    for (number, (link, target)) in links.into_iter().enumerate() {
        let name = format!("api{number}");
        let api = world.join(&name);
        changes(&web);
        let link = world.path(&name).join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(world.path(target), link).unwrap();

        let file = json!({"domain": "contracts", "component": "stock"});
        let from = json!({"repo": name, "domain": "contracts", "component": "stock"});
        for refusal in [
            api.error("bridge_get", file),
            api.error("bridge_get_contract", json!({"domain": "stock"})),
            api.error(
                "bridge_update_contract",
                json!({"domain": "stock", "content": "x"}),
            ),
            web.error("bridge_get_from", from),
            web.error("bridge_get_contract", json!({"domain": "stock"})),
            changes(&web),
        ] {
            assert_has(&refusal, &["lies outside"]);
            assert_lacks(&refusal, &["release 666"]);
        }
        assert_lacks(&api.call("bridge_list", json!({})).text(), &["  - "]);
        assert_eq!(
            web.json("bridge_discover", json!({"name": name}))["manifest"],
            Value::Null
        );
    }
    std::os::unix::fs::symlink(world.path("outside"), world.path("web/.claude")).unwrap();
    assert_has(
        &web.error("bridge_sync_skills", json!({})),
        &["lies outside"],
    );
    assert_eq!(world.path("outside").read_dir().unwrap().count(), 3);
    assert_eq!(world.read("outside/stock.md"), contract("666"));
}

#[cfg(unix)]
#[test]
fn symlinks_inside_are_followed_but_not_in_circles() {
    let world = World::new();
    world.write("api/docs/db/schema.md", "tables");
    for (link, target) in [
        (".context", "docs"),
        ("docs/alias", "db"),
        ("docs/db/up", ".."),
    ] {
        std::os::unix::fs::symlink(target, world.path("api").join(link)).unwrap();
    }
    let listed = world.serve("api").ok("bridge_list", json!({}));
    assert_eq!(
        listed,
        "Files in .context/:\n  - .context/alias/schema\n  - .context/db/schema"
    );
}

#[test]
fn a_corrupt_registry_is_reported_with_its_line_and_kept() {
    let world = World::new();
    let api = world.serve("api");
    for corrupt in [
        "{\n\"repos\": {\n,}",
        "{\"repos\":\n\n[]}",
        "\n\n[]",
        "{\"repos\":{\n\"a\":\n{\"path\":1}}}",
    ] {
        world.write(REGISTRY, corrupt);
        let entry = json!({"name": "api", "path": world.path("api"), "exposes": ["db"]});
        for said in [
            api.error("bridge_register", entry),
            api.error("bridge_changes", json!({})),
            api.error("bridge_discover", json!({})),
            publish(&api, "stock", "1.0"),
            fetch(&api, "stock").remove(1),
            world.run("api", &["repo", "init"]).error(),
        ] {
            assert_has(&said, &["ecosystem.json is corrupt", "line 3"]);
        }
        assert_eq!(world.read(REGISTRY), corrupt);
    }
}

#[test]
fn a_corrupt_manifest_is_reported_with_its_line_and_kept() {
    let world = World::new();
    let api = world.join("api");
    let corrupt = "{\n<<<<<<< HEAD\n}";
    world.write("api/.context/manifest.json", corrupt);
    for said in [
        api.error("bridge_manifest", json!({})),
        api.error("bridge_manifest_update", json!({"patch": {"a": 1}})),
        api.error("bridge_changes", json!({})),
        api.ok("bridge_discover", json!({"name": "api"})),
        world.run("api", &["repo", "init"]).error(),
        world.run("api", &["repo", "check"]).stdout,
    ] {
        assert_has(&said, &["manifest.json is corrupt", "line 2"]);
    }
    assert_eq!(world.read("api/.context/manifest.json"), corrupt);
}

#[test]
fn a_mask_is_never_written_into_the_manifest() {
    let world = World::new();
    let patch = json!({"patch": {"urls": ["pg://app:[REDACTED:password]@db"]}});
    let refusal = world.join("api").error("bridge_manifest_update", patch);
    assert!(refusal.contains("mask"), "{refusal}");
    assert!(!world.path("api/.context/manifest.json").exists());
}

#[test]
fn a_readme_among_the_contracts_fails_no_check() {
    let world = World::new();
    world.write("api/.context/contracts/README.md", "Our contracts.");
    assert_eq!(world.run("api", &["repo", "check"]).code, 0);
}

#[test]
fn a_patch_keeps_the_manifests_numbers_and_shows_no_numeric_password() {
    let world = World::new();
    let kept = "{\n  \"version\": 1.10,\n  \"db\": {\n    \"password\": 48151623,\n    \"ids\": [\n      123456789012345678901234567890\n    ],\n    \"port\": 5432";
    world.write("api/.context/manifest.json", format!("{kept}}}}}"));
    let patch = json!({"patch": {"db": {"pool": {"size": 4}}}});
    let shown = world.join("api").ok("bridge_manifest_update", patch);
    assert_has(
        &shown,
        &["\"password\": \"[REDACTED:password]\",", "5432", "1.10,"],
    );
    assert_eq!(
        world.read("api/.context/manifest.json"),
        format!("{kept},\n    \"pool\": {{\n      \"size\": 4\n    }}\n  }}\n}}\n")
    );
}
