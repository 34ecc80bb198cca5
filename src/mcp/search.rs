//! The `search` toolset: one ranked search, and adding to its index.

use super::{Tool, Toolset};

#[derive(Default)]
pub struct Search;

impl Toolset for Search {
    const INSTRUCTIONS: &str = "";

    fn tools() -> Vec<Tool<Self>> {
        Vec::new()
    }
}
