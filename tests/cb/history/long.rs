//! Sessions so long that their bodies lie in a file beside the store.

use std::fs;
use std::path::PathBuf;

use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has};

fn output(table: usize) -> String {
    format!("row of table {table}\n").repeat(20_000)
}

fn dump(claude: &mut Claude, tables: std::ops::Range<usize>) {
    for table in tables {
        claude.shell(&format!("dump {table}"), 0, &output(table));
    }
}

/// Reads a long session, and returns its file.
fn stored(sandbox: &Sandbox) -> (Claude, PathBuf) {
    let mut claude = Claude::new(sandbox, "s1");
    claude.user("Dump the tables");
    dump(&mut claude, 0..25);
    sandbox.ok(&["show", "s1"]);
    let only = |folder: PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    };
    (claude, only(only(sandbox.data_dir().join("bodies"))))
}

#[test]
fn every_output_comes_back_after_more_readings_and_a_write_that_was_cut_off() {
    let sandbox = Sandbox::new();
    let (mut claude, file) = stored(&sandbox);
    fs::write(
        &file,
        [fs::read(&file).unwrap(), b"unused".to_vec()].concat(),
    )
    .unwrap();
    for tables in [25..26, 26..70] {
        dump(&mut claude, tables);
        sandbox.ok(&["show", "s1"]);
    }
    for table in [0, 1, 24, 25, 26, 49, 50, 69] {
        let shown = sandbox.json(&["show", "s1", "--events", &(table + 2).to_string()]);
        assert!(shown[0]["body"] == output(table), "table {table}");
    }
}

#[test]
fn a_damaged_file_is_reported_and_forgetting_deletes_it() {
    let sandbox = Sandbox::new();
    let (mut claude, file) = stored(&sandbox);
    fs::write(&file, "cut short").unwrap();
    let shown = sandbox.run(&["show", "s1", "--events", "9"]);
    assert_has(&shown.error(), &["is damaged"]);
    dump(&mut claude, 25..50);
    assert_has(&sandbox.run(&["show", "s1"]).error(), &["cut short"]);
    fs::create_dir(sandbox.data_dir().join("bodies/0123")).unwrap();
    assert_has(
        &sandbox.run(&["doctor"]).stdout,
        &["missing or cut short", "0123 holds unmasked text"],
    );

    sandbox.ok(&["forget", "s1", "--yes"]);
    assert!(!file.exists());
}
