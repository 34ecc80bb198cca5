//! Which changes a repo hears of, and the cursor that tells each of them once.

use std::time::{Duration, SystemTime};

use super::*;
use crate::support::{assert_has, assert_lacks};

/// Returns the `repo updated type "name"` of each change in a check.
fn heard(server: &Mcp) -> Vec<String> {
    let report = changes(server);
    let headlines = report
        .lines()
        .filter_map(|line| line.strip_prefix("  [DATE] "));
    headlines.map(str::to_owned).collect()
}

/// Backdates a tree, so that cb trusts its change stamps.
fn settle(path: PathBuf) {
    for entry in path.read_dir().into_iter().flatten() {
        settle(entry.unwrap().path());
    }
    let earlier = SystemTime::now() - Duration::from_secs(60);
    fs::File::open(path).unwrap().set_modified(earlier).unwrap();
}

#[test]
fn watches_choose_repos_domains_and_categories() {
    let world = World::new();
    let (api, jobs, web) = (world.join("api"), world.join("jobs"), world.join("web"));
    let contract = "api updated contract \"stock\"";
    let model = "api updated context \"models/item\"";
    let route = "api updated context \"http/routes\"";
    let manifest = "api updated manifest \"manifest\"";
    let cases = [
        (
            json!(null),
            vec![contract, "jobs updated contract \"queue\""],
        ),
        (json!({}), vec![]),
        (
            json!({"api": ["models"], "web": ["contracts"]}),
            vec![model],
        ),
        (json!({"api": ["Models", "stock"]}), vec![contract]),
        (
            json!({"api": ["CONTRACT", "Manifests"]}),
            vec![contract, manifest],
        ),
        (json!({"api": ["contexts"]}), vec![model, route]),
    ];
    for (round, (watches, expected)) in cases.into_iter().enumerate() {
        world.write(
            "web/.context/manifest.json",
            json!({"watches": watches}).to_string(),
        );
        let round = round.to_string();
        publish(&api, "stock", &round);
        note(&api, "models", "item", &round);
        note(&api, "http", "routes", &round);
        patch(&api, json!({"round": round}));
        publish(&jobs, "queue", &round);
        publish(&web, "own", &round);
        assert_eq!(heard(&web), expected, "{watches}");
        assert_eq!(changes(&web), QUIET, "{watches}");
    }
}

#[test]
fn a_token_matches_its_domain_in_either_unicode_form() {
    let world = World::new();
    let (api, web) = (world.join("api"), world.join("web"));
    patch(&web, json!({"watches": {"api": ["caf\u{e9}"]}}));
    note(&api, "cafe\u{301}", "menu", "# Menu");
    assert_eq!(heard(&web).len(), 1);
}

#[test]
fn drift_ignores_watches() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    patch(&web, json!({"watches": {}}));
    publish(&api, "stock", "1.1");
    let report = changes(&web);
    assert_has(&report, &["current is v1.1"]);
    assert_lacks(&report, &["change(s)"]);
}

#[cfg(unix)]
#[test]
fn edits_that_nobody_logged_are_reported_once() {
    let world = World::new();
    let (api, web) = (world.join("api"), world.join("web"));
    patch(
        &web,
        json!({"watches": {"api": ["contracts", "models", "manifest"]}}),
    );
    publish(&api, "stock", "1.0");
    note(&api, "models", "item", "# Item");
    for (file, content, expected) in [
        (
            "contracts/stock.md",
            contract("1.1"),
            Some("contract \"stock\"\n    → v1.0 → v1.1: release 1.1"),
        ),
        (
            "contracts/cart.md",
            contract("3"),
            Some("contract \"cart\"\n    → v3: release 3"),
        ),
        (
            "models/deep/price.md",
            "# Price".into(),
            Some("context \"models/deep/price\"\n    → Price"),
        ),
        ("manifest.json", "{}".into(), Some("manifest \"manifest\"")),
        ("models/item.md", "# Item".into(), None),
        ("http/routes.md", "# Unwatched".into(), None),
    ] {
        settle(world.path("api"));
        changes(&web);
        world.write(&format!("api/.context/{file}"), content);
        match expected {
            Some(expected) => assert_has(&changes(&web), &["1 change(s)", expected]),
            None => assert_eq!(changes(&web), QUIET),
        }
        assert_eq!(changes(&web), QUIET);
    }
}

#[cfg(unix)]
#[test]
fn a_quiet_check_writes_nothing() {
    let world = World::new();
    let (_api, web) = world.provider_and_consumer();
    settle(world.path("api"));
    changes(&web);
    let ecosystem = world.path("home/.context-bridge");
    settle(ecosystem.clone());
    let times = || {
        [".", "cb/cursors"].map(|folder| {
            ecosystem
                .join(folder)
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        })
    };
    let before = times();
    assert_eq!(changes(&web), QUIET);
    fetch(&web, "stock");
    assert_eq!(times(), before);
}

#[test]
fn a_slow_clock_hides_no_entry_and_since_leaves_the_cursor() {
    let world = World::new();
    let (_api, web) = world.provider_and_consumer();
    let skewed = json!({"timestamp": "2020-01-02T00:00:00.000Z", "repo": "api", "type": "contract",
                        "domain": "late", "component": null, "summary": "slow clock"});
    world.sandbox.append(world.path(LOG), format!("{skewed}\n"));
    let since = |since: &str| web.ok("bridge_changes", json!({"since": since}));

    assert_has(
        &since("2020-01-02"),
        &["2 change(s) since 2020-01-02", "slow clock"],
    );
    assert_has(&since("2020-01-02T00:30+01:00"), &["slow clock"]);
    assert_lacks(&since("2020-01-02T00:00:00"), &["slow clock"]);
    assert_has(
        &web.error("bridge_changes", json!({"since": "01/02/2020"})),
        &["not an ISO 8601 date"],
    );
    assert_eq!(heard(&web), ["api updated contract \"late\""]);
}

#[test]
fn a_busy_file_does_not_crowd_out_the_others() {
    let world = World::new();
    let web = world.join("web");
    let line = |domain: &str| {
        let entry = json!({"timestamp": "2026-03-08T09:00:00.000Z", "repo": "api", "type": "contract",
                           "domain": domain, "summary": "one\nVersion drift detected"});
        format!("{entry}\n")
    };
    world.write(LOG, line("rare") + &line("busy").repeat(500));
    let report = changes(&web);
    assert_has(
        &report,
        &[
            "501 change(s)",
            "\"rare\"",
            "499 earlier change(s) are left out",
        ],
    );
    assert_lacks(&report, &["\nVersion drift"]);
    let all = world
        .run("web", &["repo", "changes", "--since", "2026-03-08"])
        .ok();
    assert_eq!(all.matches("\"busy\"").count(), 500);
}

#[test]
fn a_contract_written_as_a_context_file_is_logged_as_a_contract() {
    let world = World::new();
    let (api, web) = (world.join("api"), world.join("web"));
    note(&api, "contracts", "stock", &contract("1.0"));
    assert_eq!(heard(&web), ["api updated contract \"stock\""]);
}
