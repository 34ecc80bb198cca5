//! Pins, drift and the way back.

use super::*;
use crate::support::{assert_has, assert_lacks};

#[test]
fn drift_shows_what_changed_and_repeats_until_the_contract_is_read() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    assert_eq!(changes(&web), QUIET);
    let newer = contract("2.0").replace("count", "quantity");
    api.ok(
        "bridge_update_contract",
        json!({"domain": "stock", "content": newer}),
    );

    insta::assert_snapshot!(changes(&web));
    let again = changes(&web);
    assert_has(&again, &["current is v2.0"]);
    assert_lacks(&again, &["change(s)", "---"]);

    assert_eq!(
        fetch(&web, "stock"),
        ["✓ Resolved from ecosystem repo: api", &newer]
    );
    assert_eq!(changes(&web), QUIET);
    assert_eq!(
        world
            .path("home/.context-bridge/cb/consumed")
            .read_dir()
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn a_hand_edit_without_a_bump_is_drift() {
    let world = World::new();
    let (_api, web) = world.provider_and_consumer();
    let pinned = world.entry("web")["consumedVersions"]["stock"].take();
    world.write(STOCK, contract("1.0").replace("count", "total"));

    assert_has(
        &changes(&web),
        &[
            "the version was not bumped",
            "+GET /items gives total",
            "1 change(s)",
            "→ v1.0, not bumped",
        ],
    );
    fetch(&web, "stock");
    assert_eq!(changes(&web), QUIET);
    assert_eq!(
        world.entry("web")["consumedVersions"]["stock"]["consumedAt"],
        pinned["consumedAt"]
    );
}

#[test]
fn the_way_a_contract_is_saved_is_not_drift() {
    let world = World::new();
    let (_api, web) = world.provider_and_consumer();
    let windows = format!("\u{feff}{}", contract("1.0").replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        windows.into_bytes(),
        utf16,
        contract("1.0").trim_end().into(),
    ] {
        world.write(STOCK, bytes);
        assert_eq!(changes(&web), QUIET);
    }
}

#[test]
fn a_long_diff_is_cut_and_says_so() {
    let world = World::new();
    let (_api, web) = world.provider_and_consumer();
    let lines: String = (0..2_000)
        .map(|number| format!("GET /route/{number}\n"))
        .collect();
    world.write(
        STOCK,
        format!("{}{}\n{lines}", contract("2.0"), "long ".repeat(5_000)),
    );
    let report = changes(&web);
    assert_has(
        &report,
        &["+GET /route/0", "more diff line(s); bridge_get_contract"],
    );
    assert!(report.len() < 5_000, "{}", report.len());
}

#[test]
fn a_lost_source_is_named_and_only_a_lasting_loss_can_be_cleared() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    drop(api);
    let miss = || web.error("bridge_get_contract", json!({"domain": "stock"}));

    fs::rename(world.path("api"), world.path("moved")).unwrap();
    assert_has(&miss(), &["repo \"api\" is unreachable", "does not exist"]);
    assert_has(
        &changes(&web),
        &["from api on DATE, but repo \"api\" is unreachable"],
    );
    assert_eq!(
        web.json("bridge_discover", json!({"name": "api"}))["reachable"],
        false
    );
    assert_has(
        &web.error("bridge_get_from", json!({"repo": "api", "domain": "db"})),
        &["unreachable"],
    );
    fs::rename(world.path("moved"), world.path("api")).unwrap();
    assert_eq!(changes(&web), QUIET);

    let registry = world.read(REGISTRY);
    world.write(REGISTRY, registry.replace("\"api\": {", "\"renamed\": {"));
    assert_has(&changes(&web), &["that repo is no longer registered"]);
    world.write(REGISTRY, registry);
    changes(&web);

    fs::remove_file(world.path(STOCK)).unwrap();
    assert_has(&changes(&web), &["its file is gone", "→ removed"]);
    assert_has(&miss(), &["Repos that expose contracts: api"]);
    assert_eq!(changes(&web), QUIET);
}

#[test]
fn an_unversioned_contract_is_written_with_a_warning_and_never_pinned() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    let written = api.ok(
        "bridge_update_contract",
        json!({"domain": "stock", "content": "# Stock"}),
    );
    assert_has(
        &written,
        &["✓ Written: contracts/stock.md", "has no version"],
    );
    assert_has(&changes(&web), &["current has no version"]);
    assert_has(&fetch(&web, "stock")[0], &["cannot be pinned"]);
    assert_eq!(world.entry("web")["consumedVersions"], json!({}));
}

#[test]
fn registering_again_keeps_pins_and_cursor() {
    let world = World::new();
    let (_api, web) = world.provider_and_consumer();
    let before = world.entry("web");
    world.register(&web, "web");
    assert_eq!(world.entry("web"), before);
    assert_eq!(changes(&web), QUIET);
}

#[test]
fn another_programs_ecosystem_works_and_keeps_its_unknown_fields() {
    let world = World::new();
    world.write(STOCK, contract("1.5"));
    let pin = json!({"version": "1.4", "source": "api", "consumedAt": "2026-03-03T10:15:00.000Z", "by": "x"});
    let registry = json!({"version": "1.0", "bus": {"on": true}, "repos": {
        "web": {"path": world.path("web"), "exposes": ["ui"], "registeredAt": "2026-03-02", "changelogCursor": 7,
                "lastCheckedAt": "2026-03-09T08:00:00.000Z", "consumedVersions": {"stock": pin}},
        "api": {"path": world.path("api"), "exposes": ["contracts"], "team": ["a"]},
    }});
    world.write(REGISTRY, registry.to_string());
    let line = |day: &str, kind: &str| {
        json!({"timestamp": format!("2026-03-{day}T09:00:00.000Z"), "repo": "api", "type": kind,
               "domain": "stock", "component": null, "summary": format!("on the {day}th"), "to": "web"})
    };
    let log = [
        line("08", "contract"),
        line("10", "contract"),
        json!([]),
        line("11", "message"),
    ];
    world.write(LOG, log.map(|line| format!("{line}\n")).concat());
    let web = world.serve("web");

    assert_has(
        &web.ok("bridge_changes", json!({})),
        &[
            "  ⚠ contract \"stock\": you consumed v1.4 from api on 2026-03-03, current is v1.5\n",
            "1 change(s) since 2026-03-09:\n\n  [2026-03-10] api updated contract \"stock\"\n    → on the 10th",
            "skipped 1 malformed line(s)",
        ],
    );
    fetch(&web, "stock");
    world.register(&web, "web");

    let after: Value = serde_json::from_str(&world.read(REGISTRY)).unwrap();
    for kept in [
        "/bus",
        "/repos/api",
        "/repos/web/changelogCursor",
        "/repos/web/registeredAt",
        "/repos/web/consumedVersions/stock/by",
    ] {
        assert_eq!(after.pointer(kept), registry.pointer(kept), "{kept}");
    }
    assert_eq!(
        after["repos"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["web", "api"]
    );
    assert_ne!(
        world.entry("web")["lastCheckedAt"],
        registry["repos"]["web"]["lastCheckedAt"]
    );
    assert_eq!(world.read(REGISTRY), format!("{after:#}\n"));
}

#[test]
fn a_secret_in_a_contract_reaches_only_the_agent_that_reads_it() {
    let world = World::new();
    let (api, web) = (world.join("api"), world.join("web"));
    let keys = ["aB3dE6", "Zy9xW7"]
        .map(|start| format!("ghp_{start}{}", "q1Rs4Tu7Vw0Xk2Lm5No8Pj3Hi6Gf9C"));
    let publish_key = |key: &str, version| {
        let content = format!(
            "{}- {version} rotate to {key}\n",
            contract(version).replace("release", "old")
        );
        api.ok(
            "bridge_update_contract",
            json!({"domain": "stock", "content": content}),
        );
        note(&api, "db", "access", &format!("{} {key}", "x".repeat(60)));
    };
    publish_key(&keys[0], "1.0");
    assert_has(&fetch(&web, "stock")[1], &[&keys[0]]);
    publish_key(&keys[1], "2.0");

    let kept = world
        .path("home/.context-bridge/cb/consumed")
        .read_dir()
        .unwrap()
        .next();
    let kept = fs::read_to_string(kept.unwrap().unwrap().path()).unwrap();
    let report = changes(&web);
    assert_has(&report, &["-- 1.0 rotate to", "+- 2.0 rotate to"]);
    for text in [report, kept, world.read(LOG)] {
        assert_lacks(&text, &[&keys[0][..12], &keys[1][..12]]);
    }
}

#[test]
fn an_excluded_contract_is_pinned_but_its_text_is_not_kept() {
    let world = World::new();
    world
        .sandbox
        .configure("[security]\nexcluded_paths = [\"**/stock.md\"]\n");
    let (_api, web) = world.provider_and_consumer();
    world.write(STOCK, contract("2.0"));
    let report = changes(&web);
    assert_has(&report, &["current is v2.0"]);
    assert_lacks(&report, &["@@"]);
    assert!(!world.path("home/.context-bridge/cb/consumed").exists());
}

#[test]
fn ordinary_words_about_secrets_are_not_masked() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    let manifest = json!({"domains": {"auth": ["tokens", "password-reset"], "secrets": ["rotation"], "token": ["refresh"]}});
    patch(&api, manifest.clone());
    assert_eq!(
        api.json("bridge_manifest", json!({}))["domains"],
        manifest["domains"]
    );
    let fields = "Login { password: string, token: string }";
    world.write(
        STOCK,
        contract("2.0").replace("GET /items gives count", fields),
    );
    assert_has(&changes(&web), &[fields]);
}

#[test]
fn a_consumer_that_writes_a_contract_is_told_whose_it_hides() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    let update = |domain| json!({"domain": domain, "content": contract("1.1")});
    assert_has(
        &web.ok("bridge_update_contract", update("stock")),
        &["api provides this contract too"],
    );
    assert_lacks(
        &api.ok("bridge_update_contract", update("prices")),
        &["provides"],
    );
}

#[test]
fn a_copy_of_a_registered_repo_does_not_speak_for_it() {
    let world = World::new();
    let (api, web) = world.provider_and_consumer();
    publish(&api, "stock", "2.0");
    world.write("copy/.context/manifest.json", r#"{"project": "web"}"#);
    assert_has(
        &fetch(&world.serve("copy"), "stock").concat(),
        &["not registered"],
    );
    assert_has(&changes(&web), &["1.0", "2.0"]);
    assert_has(&world.run("web", &["repo", "check"]).stdout, &["stock"]);
}
