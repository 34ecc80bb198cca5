//! A store of each format that was released still opens. These files are never made again.

use context_bridge::fs::{Audience, write_atomic};
use context_bridge::store::{FILE_NAME, SCHEMA_VERSION};
use rusqlite::Connection;

use super::column;
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has};

const STORES: [&[u8]; SCHEMA_VERSION as usize] = [
    include_bytes!("stores/format-1.db.zst"),
    include_bytes!("stores/format-2.db.zst"),
];
/// The file beside each that holds some of its bodies.
const BODIES: (&str, &[u8]) = (
    "bodies/e6e8b9cb0895d386/2",
    include_bytes!("stores/format-1.bodies"),
);

fn open(sandbox: &Sandbox) -> Connection {
    Connection::open(sandbox.data_dir().join(FILE_NAME)).unwrap()
}

/// Returns the tables and indexes, once cb has opened the store.
fn schema(sandbox: &Sandbox) -> String {
    sandbox.ok(&["sessions"]);
    let query = "SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema";
    let sql: String = open(sandbox)
        .query_row(query, [], |row| row.get(0))
        .unwrap();
    let comments = regex::Regex::new(r"--.*|\s").unwrap();
    comments.replace_all(&sql, "").into_owned()
}

#[test]
fn each_gives_its_content_and_ends_with_the_schema_of_a_new_one() {
    for packed in STORES {
        let sandbox = Sandbox::new();
        let bytes = zstd::decode_all(packed).unwrap();
        write_atomic(&sandbox.data_dir().join(FILE_NAME), &bytes, Audience::Owner).unwrap();
        write_atomic(
            &sandbox.data_dir().join(BODIES.0),
            BODIES.1,
            Audience::Owner,
        )
        .unwrap();
        assert_eq!(schema(&sandbox), schema(&Sandbox::new()));

        Claude::new(&sandbox, "erased").user("This session was forgotten");
        assert_eq!(
            column(&sandbox.json(&["sessions", "--all"]), "id"),
            ["kept"]
        );
        let events = sandbox.json(&["show", "kept", "--events", "1.."]);
        assert_eq!(
            column(&events, "label").join(", "),
            "user, assistant, command, tests, modified, tasks, user, user, summary, rate limit, \
             user, snapshot, diff, decision, checkpoint"
        );
        assert_eq!(events[4]["body"], "-a\n+b\n");
        assert_has(
            &sandbox.handoff(&["--session", "kept"]),
            &[
                "never use floats in the café",
                "test_cart.py::test_total",
                "Round half up",
            ],
        );

        let moved =
            open(&sandbox).execute("UPDATE additions SET project = ?", [sandbox.repo.to_str()]);
        assert_eq!(moved.unwrap(), 1);
        assert_has(&sandbox.ok(&["search", "levy"]), &["seven percent"]);
    }
}
