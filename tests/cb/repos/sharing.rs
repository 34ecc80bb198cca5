//! Which folders an agent can make readable by registering them.

use super::*;
use crate::support::assert_has;
use crate::support::mcp::Answer;

fn share(server: &Mcp, name: &str, root: PathBuf, folder: Value) -> Answer {
    let entry =
        json!({"name": name, "path": root, "exposes": ["contracts"], "contractsPath": folder});
    server.call("bridge_register", entry)
}

#[test]
fn an_agent_cannot_share_what_it_could_not_read() {
    let world = World::new();
    for folder in [
        "diary",
        "home/diary",
        "shop/secrets",
        "shop/ops/secrets",
        "shop/hr",
        "shop/team/hr",
    ] {
        world.write(&format!("{folder}/may.md"), "private");
    }
    world.write(
        "shop/.claude/settings.json",
        r#"{"permissions": {"deny": ["Read(./hr)", "Read(./team/hr)"]}}"#,
    );
    #[cfg(unix)]
    std::os::unix::fs::symlink(world.path("diary"), world.path("shop/link")).unwrap();
    let only_the_user = "ask the user to run `cb repo register";

    for (start, root, folder, cause) in [
        ("shop", "shop", json!("../diary"), only_the_user),
        ("shop", "shop", json!(world.path("diary")), only_the_user),
        ("shop", "diary", json!("."), only_the_user),
        ("shop", "shop", json!("secrets"), only_the_user),
        ("shop", "shop", json!("ops"), only_the_user),
        ("shop", "shop", json!("hr"), "Read(./hr)"),
        ("shop", "shop", json!("team"), "Read(./team/hr)"),
        ("shop", "shop", json!(r"Q:\diary"), only_the_user),
        #[cfg(unix)]
        ("shop", "shop", json!("link"), only_the_user),
        ("home", "home", json!("diary"), only_the_user),
    ] {
        let answer = share(&world.serve(start), "x", world.path(root), folder);
        assert_has(&answer.text(), &[cause]);
    }
    assert!(!world.path(REGISTRY).exists());
}

#[test]
fn moving_an_entry_does_not_share_the_same_name_elsewhere() {
    let world = World::new();
    world.write("other/specs/may.md", "private");
    let shop = world.serve("shop");
    assert!(!share(&shop, "x", world.path("shop"), json!("specs")).is_error);

    assert!(share(&shop, "x", world.path("other"), Value::Null).is_error);
    assert_eq!(world.entry("x")["path"], json!(world.path("shop")));
}

#[test]
fn an_agent_shares_its_own_project_and_what_the_user_has_shared() {
    let world = World::new();
    world.write("common/stock.md", contract("1.0"));
    let told = world.serve_with("shop", &[("CONTRACTS_ROOT", "../named".into())]);
    let shop = world.serve("shop");
    world
        .run(
            "api",
            &["repo", "register", "--contracts-path", "../common"],
        )
        .ok();

    for (server, root, folder) in [
        (&shop, "shop", "specs"),
        (&shop, "api", ".context/agreed"),
        (&told, "shop", "../named"),
        (&shop, "shop", "../common"),
    ] {
        let answer = share(server, "shop", world.path(root), json!(folder));
        assert!(!answer.is_error, "{}", answer.text());
    }
    assert_eq!(fetch(&world.serve("web"), "stock")[1], contract("1.0"));
}

#[test]
fn the_user_may_name_a_folder_from_the_home_folder() {
    let world = World::new();
    world.write("home/common/stock.md", contract("1.0"));
    world
        .run("api", &["repo", "register", "--contracts-path=~/common"])
        .ok();
    assert_eq!(fetch(&world.serve("web"), "stock")[1], contract("1.0"));
}
