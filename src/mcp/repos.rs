//! The `repos` toolset: context and contracts across repositories.

use super::{Tool, Toolset};

#[derive(Default)]
pub struct Repos;

impl Toolset for Repos {
    const INSTRUCTIONS: &str = "";

    fn tools() -> Vec<Tool<Self>> {
        Vec::new()
    }
}
