//! Where a contract is found, and what is said of the copies that it hides.

use super::*;
use crate::support::{assert_has, assert_lacks};

#[test]
fn local_comes_first_then_registry_order_and_hidden_versions_are_named() {
    let world = World::new();
    let private = world.serve("private");
    private.ok(
        "bridge_register",
        json!({"name": "private", "path": world.path("private"), "exposes": ["db"]}),
    );
    let (zeta, alpha, web) = (world.join("zeta"), world.join("alpha"), world.join("web"));
    publish(&private, "stock", "9.0");
    publish(&alpha, "stock", "2.0");
    publish(&zeta, "stock", "1.0");

    let blocks = fetch(&web, "stock");
    assert_has(
        &blocks[0],
        &[
            "✓ Resolved from ecosystem repo: zeta",
            "repo \"alpha\" has v2.0",
        ],
    );
    assert_lacks(&blocks[0], &["private"]);
    assert_eq!(blocks[1..], [contract("1.0")]);
    assert_eq!(
        world.entry("web")["consumedVersions"]["stock"]["source"],
        "zeta"
    );

    let blocks = fetch(&alpha, "stock");
    assert_eq!(blocks[0], contract("2.0"));
    assert_has(
        &blocks[1],
        &["This copy has v2.0, but repo \"zeta\" has v1.0"],
    );
    publish(&zeta, "stock", "2.0");
    assert_eq!(fetch(&alpha, "stock"), [contract("2.0")]);
    assert_eq!(world.entry("alpha")["consumedVersions"], Value::Null);

    let miss = web.error("bridge_get_contract", json!({"domain": "cart"}));
    assert_has(&miss, &["Repos that expose contracts: zeta, alpha\n"]);
    let unexposed = json!({"repo": "private", "domain": "contracts", "component": "stock"});
    assert_eq!(web.ok("bridge_get_from", unexposed), contract("9.0"));
}

#[test]
fn a_local_copy_clears_drift_only_once_it_matches_the_source() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    publish(&web, "stock", "1.0");
    publish(&api, "stock", "2.0");
    assert_has(&fetch(&web, "stock")[1], &["update or delete the copy"]);
    assert_has(&changes(&web), &["current is v2.0"]);
    publish(&web, "stock", "2.0");
    fetch(&web, "stock");
    assert_eq!(changes(&web), QUIET);
}

#[test]
fn a_registered_name_wins_over_a_folder_of_that_name() {
    let world = World::new();
    note(&world.join("api"), "db", "schema", "registered");
    world.write("web/api/.context/db/schema.md", "nearby");
    let web = world.serve("web");
    let read = |repo| {
        web.ok(
            "bridge_get_from",
            json!({"repo": repo, "domain": "db", "component": "schema"}),
        )
    };
    assert_eq!([read("api"), read("./api")], ["registered", "nearby"]);
}

#[test]
fn a_custom_folder_is_recorded_so_that_others_find_its_contracts() {
    let world = World::new();
    let api = world.serve_with("api", &[("CONTEXT_ROOT", "notes".into())]);
    world.register(&api, "api");
    publish(&api, "stock", "1.0");
    assert_eq!(
        world.entry("api")["contractsPath"],
        json!(world.path("api/notes/contracts"))
    );

    let web = world.serve("web");
    assert_eq!(fetch(&web, "stock")[1], contract("1.0"));
    let listed = web.ok(
        "bridge_get_from",
        json!({"repo": "api", "domain": "contracts"}),
    );
    assert_has(&listed, &["  - .context/contracts/stock"]);
}

#[test]
fn a_write_to_a_shared_contracts_folder_is_one_change_by_its_author() {
    let world = World::new();
    let [api, jobs, web] = ["api", "jobs", "web"].map(|name| {
        let server = world.serve_with(name, &[("CONTRACTS_ROOT", "../common".into())]);
        world.register(&server, name);
        server
    });
    publish(&api, "stock", "1.0");
    changes(&web);
    changes(&jobs);
    publish(&jobs, "stock", "1.1");

    assert_eq!(fetch(&web, "stock"), [contract("1.1")]);
    assert_has(&changes(&web), &["1 change(s)", "jobs updated"]);
    assert_eq!(changes(&jobs), QUIET);
}

#[cfg(unix)]
#[test]
fn wsl_reads_windows_paths_in_arguments_and_entries() {
    let world = World::new();
    world.write(
        "drives/c/src/api/.context/contracts/stock.md",
        contract("1.0"),
    );
    let in_wsl = [
        ("WSL_DISTRO_NAME", "Ubuntu".into()),
        ("WSL_DRIVES_ROOT", world.path("drives")),
    ];
    let web = world.serve_with("web", &in_wsl);
    let unc = format!(r"\\wsl$\Ubuntu{}", world.path("web").display()).replace('/', r"\");
    for (name, path) in [("api", r"C:\src\api"), ("web", &unc)] {
        web.ok(
            "bridge_register",
            json!({"name": name, "path": path, "exposes": ["contracts"]}),
        );
    }
    world.register(&web, "web");

    assert_eq!(fetch(&web, "stock")[1], contract("1.0"));
    assert_eq!(world.entry("web")["path"], unc);
    assert_eq!(
        world.entry("web")["consumedVersions"]["stock"]["source"],
        "api"
    );
    let listed = web.ok(
        "bridge_get_from",
        json!({"repo": r"C:\src\api", "domain": "contracts"}),
    );
    assert_has(&listed, &["contracts/stock"]);
    let outside_wsl = world.run("web", &["repo", "list"]).ok();
    assert_has(
        &outside_wsl,
        &[r"unreachable: C:\src\api is not an absolute path on this system"],
    );
}
