//! Reads Codex's history.

use crate::agents::{Extent, Reader, Sink, Source};
use crate::context::Context;
use crate::error::Result;

pub struct History;

impl Reader for History {
    fn discover(&self, _context: &Context) -> Vec<Source> {
        Vec::new()
    }

    fn read(&self, _source: &Source, _extent: Extent<'_>, _sink: &mut dyn Sink) -> Result<String> {
        Ok(String::new())
    }
}
