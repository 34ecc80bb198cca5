//! Many processes on one ecosystem.

use std::sync::Barrier;

use super::*;
use crate::support::mcp::{Answer, RawMcp};

#[test]
fn sixteen_processes_register_pin_and_patch_without_losing_an_update() {
    let world = World::new();
    let _hub = world.join("hub");
    publish(&world.join("api"), "stock", "1.0");
    let start = Barrier::new(16);
    std::thread::scope(|scope| {
        for number in 0..16 {
            let (world, start) = (&world, &start);
            scope.spawn(move || {
                let name = format!("repo{number}");
                world.write(
                    &format!("api/.context/contracts/{name}.md"),
                    contract(&name),
                );
                let hub = world.serve("hub");
                start.wait();
                world.register(&hub, &name);
                fetch(&hub, &name);
                patch(&hub, json!({"domains": {&name: [number]}}));
                changes(&hub);
            });
        }
    });

    let manifest: Value = serde_json::from_str(&world.read("hub/.context/manifest.json")).unwrap();
    for number in 0..16 {
        let name = format!("repo{number}");
        assert_eq!(world.entry(&name)["path"], json!(world.path(&name)));
        assert_eq!(
            world.entry("hub")["consumedVersions"][&name]["version"],
            name
        );
        assert_eq!(manifest["domains"][&name], json!([number]));
    }
    assert_eq!(world.log().len(), 17);
}

#[test]
fn a_writer_waits_for_another_programs_lock_and_sees_what_it_wrote() {
    let world = World::new();
    let lock = world.write("home/.context-bridge/ecosystem.lock", "");
    let mut api = RawMcp::start(world.cb("api", &["mcp", "--tools", "repos"]));
    api.request("tools/list", json!({}));
    api.send_call(
        "bridge_register",
        json!({"name": "api", "path": world.path("api"), "exposes": ["db"]}),
    );
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert!(!world.path(REGISTRY).exists());

    world.write(
        REGISTRY,
        r#"{"repos": {"theirs": {"path": "/srv/theirs"}}}"#,
    );
    fs::remove_file(lock).unwrap();
    assert!(!Answer::of(&api.receive()["result"]).is_error);
    assert_eq!(world.entry("theirs")["path"], "/srv/theirs");
    assert_eq!(world.entry("api")["exposes"], json!(["db"]));
}
