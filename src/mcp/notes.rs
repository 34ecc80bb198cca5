//! The `notes` toolset.

use super::{Tool, Toolset};

#[derive(Default)]
pub struct Notes;

impl Toolset for Notes {
    const INSTRUCTIONS: &str = "";

    fn tools() -> Vec<Tool<Self>> {
        Vec::new()
    }
}
