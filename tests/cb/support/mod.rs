//! What the tests share.

pub mod claude;
pub mod mcp;
mod sandbox;

pub use sandbox::{Finished, Sandbox, assert_has, assert_lacks};
