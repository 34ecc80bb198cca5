//! The `exec` toolset and the subagent hook.

#[cfg(unix)]
mod batch;
#[cfg(unix)]
mod execute;
mod fetch;
#[cfg(unix)]
mod guards;
mod hook;
#[cfg(unix)]
mod languages;

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::{Sandbox, assert_has, assert_lacks};

fn serve(sandbox: &Sandbox) -> Mcp {
    Mcp::start(sandbox, "exec,search")
}

fn search(mcp: &Mcp, query: &str, source: &str) -> String {
    mcp.ok("search", json!({"queries": [query], "source": source}))
}

#[cfg(unix)]
fn shell(code: &str) -> Value {
    json!({"language": "shell", "code": code})
}

/// Returns `arguments` with more of them.
fn with(mut arguments: Value, more: Value) -> Value {
    let more = more.as_object().unwrap().clone();
    arguments.as_object_mut().unwrap().extend(more);
    arguments
}

#[test]
fn the_tools_keep_their_schemas() {
    insta::assert_snapshot!(Mcp::start(&Sandbox::new(), "exec").schemas());
}
