//! The classic format, byte for byte.

use super::*;

const CACHE_VERSION: &str =
    "sha256:ec2d99d5cef5b5bda719d279fa34be10eaa8d103a9d03e0e0459d82fef58ff76";
pub const VERSION: &str = "sha256:5ed3dd00bbaa82f064eac2a07654f26a3be94ef3debcfab1902ec14046f1e298";
pub const EXAMPLE: &[(&str, &str)] = &[("ops/Backup.md", "Run backup nightly")];
pub const DOCUMENT_FILE: &str = "documents/5ed3dd00bbaa.json";

#[test]
fn the_example_builds_to_the_published_files() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/ops/Backup.md", "Run backup nightly");

    let finished = build(&sandbox, "cache", &["--ranking", "classic"]);

    let said = format!("Built cache: 1 documents, version {CACHE_VERSION}\n");
    assert_eq!((&*finished.stdout, finished.stderr), ("", said));
    let cache = sandbox.repo.join("cache");
    let manifest = read(cache.join("manifest.json"));
    let created_at = &serde_json::from_str::<Value>(&manifest).unwrap()["created_at"];
    assert_eq!(
        created_at.as_str().unwrap().len(),
        "2026-06-01T07:30:00.123456Z".len()
    );
    assert_eq!(
        manifest,
        format!(
            r#"{{
  "cache_version": "{CACHE_VERSION}",
  "build_config": {{
    "version": "1",
    "hash_algorithm": "sha256"
  }},
  "created_at": {created_at},
  "document_count": 1,
  "documents": [
    {{
      "id": "ops/backup.md",
      "version": "{VERSION}",
      "file": "{DOCUMENT_FILE}"
    }}
  ]
}}"#
        )
    );
    assert_eq!(
        read(cache.join("index.json")),
        format!("{{\n  \"ops/backup.md\": \"{DOCUMENT_FILE}\"\n}}")
    );
    assert_eq!(
        read(cache.join(DOCUMENT_FILE)),
        format!(
            r#"{{"id":"ops/backup.md","version":"{VERSION}","source":"ops/Backup.md","content":"Run backup nightly","metadata":{{}}}}"#
        )
    );
    assert_eq!(cache.read_dir().unwrap().count(), 3);
}

#[test]
fn the_example_answers_alike_on_the_command_line_and_over_mcp() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "classic", EXAMPLE);
    let expected = [
        r#"{"documents":[{"id":"ops/backup.md","version":""#,
        VERSION,
        r#"","content":"Run backup nightly","score":0.33333334,"tokens":5,"#,
        r#""why":{"query_terms":["backup"],"term_matches":1,"total_words":3}}],"#,
        r#""selection":{"query":"Backup","budget":50,"tokens_used":5,"documents_considered":1,"#,
        r#""documents_selected":1,"documents_excluded_by_budget":0}}"#,
        "\n",
    ];

    assert_eq!(
        resolve(&sandbox, &cache, "Backup", "50").ok(),
        expected.concat()
    );
    let mcp = serve(&sandbox);
    for tool in ["context_resolve", "context.resolve"] {
        let arguments = serde_json::json!({"cache": "classic", "query": "Backup", "budget": 50});
        assert_eq!(mcp.ok(tool, arguments), expected.concat());
    }
    let pretty = "cache resolve --cache caches/classic --query Backup --budget 50 --format pretty";
    let pretty = sandbox.ok(&pretty.split(' ').collect::<Vec<_>>());
    assert!(pretty.starts_with("{\n  \"documents\": [\n    {\n") && pretty.ends_with("\n}\n"));
    assert!(pretty.contains("\"score\": 0.33333334,"));
}

#[test]
fn the_whole_list_is_walked_and_nothing_is_cut() {
    let sandbox = Sandbox::new();
    let long = "fox ".repeat(50);
    let files = [
        ("a.md", "fox. dog"),
        ("b.md", ""),
        ("c.md", &long),
        ("d.md", "FOX ran"),
    ];
    let cache = built(&sandbox, "classic", &files);

    let answer = resolve(&sandbox, &cache, "fox", "4").json();
    assert_eq!(ids(&answer), ["d.md", "a.md", "b.md"]);
    assert_eq!(answer["selection"]["documents_excluded_by_budget"], 1);
    assert_eq!(ids(&resolve(&sandbox, &cache, "", "0").json()), ["b.md"]);

    let repeated = resolve(&sandbox, &cache, "fox fox fox", "2").json();
    assert_eq!(repeated["documents"][0]["score"], 1.0);
    assert_eq!(repeated["documents"][0]["why"]["term_matches"], 3);
}
