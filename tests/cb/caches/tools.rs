//! The three MCP tools, and their frozen errors.

use serde_json::json;

use super::classic::{DOCUMENT_FILE, EXAMPLE};
use super::*;

const MISSING: &str =
    "{\"error\":{\"code\":\"cache_missing\",\"message\":\"Cache does not exist\"}}\n";

fn ask(cache: &str, budget: i64) -> Value {
    json!({"cache": cache, "query": "backup", "budget": budget})
}

#[test]
fn the_tools_are_listed_under_names_without_dots() {
    let sandbox = Sandbox::new();
    let mcp = Mcp::start(&sandbox, "caches");
    insta::assert_snapshot!(mcp.schemas());
    assert_eq!(
        mcp.error("context.list_caches", json!({})),
        MISSING,
        "no root is set"
    );
}

#[test]
fn listing_covers_real_subfolders_in_byte_order() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "classic", EXAMPLE);
    sandbox.write("caches/Zeta/manifest.json/file", "");
    sandbox.write("caches/file", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&cache, cache.with_file_name("link")).unwrap();

    assert_eq!(
        serve(&sandbox).ok("context_list_caches", json!({})),
        r#"{"caches":[{"path":"Zeta","has_manifest":false},{"path":"classic","has_manifest":true}]}"#
    );
    let listed = sandbox.ok(&["cache", "list", "--root", "caches"]);
    assert_eq!(listed, "Zeta (no manifest)\nclassic\n");
}

#[test]
fn total_bytes_has_two_meanings() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "classic", EXAMPLE);
    let size = |name| read(cache.join(name)).len();
    let mcp = serve(&sandbox);
    let over_mcp = || mcp.ok("context.inspect_cache", json!({"cache": "classic"}));

    let printed = inspect(&sandbox, &cache).json();
    assert_eq!(printed["total_bytes"], size(DOCUMENT_FILE));
    let expected = |version: &Value, count, bytes, valid| {
        format!(
            r#"{{"cache_version":{version},"document_count":{count},"total_bytes":{bytes},"valid":{valid}}}"#
        )
    };
    let (version, top) = (
        &printed["cache_version"],
        size("manifest.json") + size("index.json"),
    );
    assert_eq!(over_mcp(), expected(version, 1, top, true));
    sandbox.write(cache.join(DOCUMENT_FILE), "{}");
    assert_eq!(over_mcp(), expected(version, 1, 0, false));
    sandbox.write(cache.join("manifest.json"), "{");
    assert_eq!(over_mcp(), expected(&json!(""), 0, 0, false));
}

#[test]
fn errors_are_frozen_and_carry_no_details() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "ranked", EXAMPLE);
    build(&sandbox, "outside", &[]).ok();
    build(&sandbox, "caches/team/nested", &[]).ok();
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside", cache.with_file_name("link")).unwrap();
    let mcp = serve(&sandbox);
    let refusal = |cache, budget| mcp.error("context_resolve", ask(cache, budget));

    assert_eq!(
        ids(&mcp.json("context_resolve", ask("team/nested", 50))).len(),
        1
    );
    for name in [
        "absent",
        "../outside",
        "team/../ranked",
        cache.to_str().unwrap(),
        "link",
    ] {
        assert_eq!(refusal(name, 50), MISSING, "{name}");
    }
    assert_eq!(
        refusal("absent", -1),
        "{\"error\":{\"code\":\"invalid_budget\",\"message\":\"Budget is invalid\"}}\n"
    );
    sandbox.write(cache.join(DOCUMENT_FILE), "{");
    for name in ["team", "ranked"] {
        assert_eq!(
            refusal(name, 50),
            "{\"error\":{\"code\":\"cache_invalid\",\"message\":\"Cache exists but is invalid\"}}\n"
        );
    }
}
