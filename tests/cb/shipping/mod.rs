//! Tests of what ships beside the binary: completions, manifests, examples and the reference.

mod completions;
mod configs;
mod reference;

#[expect(dead_code, reason = "its `main` runs only as the example")]
#[path = "../../../examples/host.rs"]
mod host;

use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};
use context_bridge::cli::Cli;

use crate::support::mcp::Mcp;
use crate::support::*;

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Returns each command that can be run, named as it is typed, without the global options.
fn commands() -> Vec<Command> {
    fn below(parent: &Command, path: &str) -> Vec<Command> {
        let shown = parent.get_subcommands().filter(|it| !it.is_hide_set());
        let leaves = shown.flat_map(|command| {
            let path = format!("{path} {}", command.get_name());
            if command.has_subcommands() {
                return below(command, &path);
            }
            vec![command.clone().bin_name(path).disable_help_flag(true)]
        });
        leaves.collect()
    }
    below(&Cli::command(), "cb")
}

#[test]
fn the_example_host_switches_workspaces_and_keeps_its_own_ecosystem() {
    let sandbox = Sandbox::new();
    let data = sandbox.root.join("host data");
    let visit = |repository: &Path| host::visit(sandbox.cb(&[]), &data, repository).unwrap();

    assert_lacks(&visit(&sandbox.repo), &["kiosk"]);
    assert_has(&visit(&sandbox.new_repo("kiosk")), &["- shop", "- kiosk"]);
    assert!(data.join("ecosystem/ecosystem.json").is_file());
    assert!(!sandbox.home.join(".context-bridge").exists());
}
