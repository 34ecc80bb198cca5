//! The `caches` toolset: answers from deterministic caches.

use super::{Tool, Toolset};

#[derive(Default)]
pub struct Caches;

impl Toolset for Caches {
    const INSTRUCTIONS: &str = "";

    fn tools() -> Vec<Tool<Self>> {
        Vec::new()
    }
}
