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
fn search_covers_every_reachable_repo_and_pins_nothing() {
    let world = World::new();
    let shop = world.join("shop");
    note(&shop, "ui", "cart", "# Cart\nIt shows each pallet.");
    note(
        &world.join("api"),
        "db",
        "schema",
        "# Schema\nA pallet holds items.",
    );
    world.write("jobs/specs/queue.md", contract("1") + "One pallet a job.");
    world
        .run("jobs", &["repo", "register", "--contracts-path", "specs"])
        .ok();
    world.register(&shop, "lost");
    world.write("stranger/.context/db/schema.md", "An unregistered pallet.");
    let registry = world.read(REGISTRY);

    let hits = world
        .run("shop", &["search", "pallet", "--in", "repos", "--json"])
        .json();
    let hits = hits.as_array().unwrap();
    let mut files: Vec<_> = (hits.iter())
        .map(|hit| {
            PathBuf::from(hit["path"].as_str().unwrap())
                .file_name()
                .unwrap()
                .to_owned()
        })
        .collect();
    files.sort();
    assert_eq!(files, ["cart.md", "queue.md", "schema.md"]);
    assert!(hits.iter().all(|hit| hit["kind"] == "context"), "{hits:?}");
    assert_eq!(world.read(REGISTRY), registry);
}
