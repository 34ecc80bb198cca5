//! The `exec` toolset: commands and pages whose output is indexed.

use super::{Tool, Toolset};

#[derive(Default)]
pub struct Exec;

impl Toolset for Exec {
    const INSTRUCTIONS: &str = "";

    fn tools() -> Vec<Tool<Self>> {
        Vec::new()
    }
}
