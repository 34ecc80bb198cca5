//! The `history` toolset: other agents' sessions.

use super::{Tool, Toolset};

#[derive(Default)]
pub struct History;

impl Toolset for History {
    const INSTRUCTIONS: &str = "";

    fn tools() -> Vec<Tool<Self>> {
        Vec::new()
    }
}
