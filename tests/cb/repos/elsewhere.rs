//! What other features show of the repos, and that they only look.

use super::*;
use crate::support::claude::Claude;
use crate::support::{assert_has, assert_lacks};

#[test]
fn a_handoff_warns_of_drift_and_consumes_nothing() {
    let world = World::new();
    let (api, shop) = (world.join("api"), world.join("shop"));
    publish(&api, "stock", "1.0");
    fetch(&shop, "stock");
    changes(&shop);
    Claude::new(&world.sandbox, "11111111-2222-4333-8444-555555555555")
        .user("Show the stock count")
        .say("Starting.");
    assert_lacks(&world.sandbox.handoff(&[]), &["drift"]);

    publish(&api, "stock", "2.0");
    assert_has(
        &world.sandbox.handoff(&[]),
        &[
            "contract \"stock\": you consumed v1.0 from api",
            "current is v2.0",
        ],
    );
    assert_has(
        &changes(&shop),
        &["Version drift detected (1)", "1 change(s)"],
    );
}

#[test]
fn search_is_given_each_reachable_context_once() {
    let world = World::new();
    note(&world.join("api"), "db", "schema", "# Schema");
    note(&world.join("shop"), "ui", "cart", "# Cart");
    world.write("jobs/specs/queue.md", contract("1"));
    world
        .run("jobs", &["repo", "register", "--contracts-path", "specs"])
        .ok();
    world.register(&world.serve("shop"), "lost");

    let env = context_bridge::env::Env::new([("HOME", &world.sandbox.home)], world.path("shop"));
    let context = context_bridge::context::Context::new(env, &Default::default(), &[]).unwrap();
    let folders = context_bridge::repos::context_folders(&context).into_iter();
    assert_eq!(
        folders
            .map(|folder| (folder.label, folder.path))
            .collect::<Vec<_>>(),
        [
            ("shop", "shop/.context"),
            ("api", "api/.context"),
            ("jobs", "jobs/specs")
        ]
        .map(|(label, path)| (label.to_owned(), world.path(path)))
    );
}
