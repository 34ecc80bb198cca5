//! Prompts and resources, which a client shows to its user.

use super::toolset::{Call, Object};
use crate::context::Context;
use crate::error::Result;
use crate::redact::Redacted;

pub trait Menu: Sync {
    fn prompts(&self, call: &Call) -> Result<Vec<Prompt>>;

    /// Returns the user's message for a prompt. An error is taken for the caller's mistake.
    fn prompt(&self, call: &Call, name: &str, arguments: Object) -> Result<Redacted>;

    /// Tells, once, that the prompts are no longer as they were last listed.
    fn prompts_have_changed(&self, context: &Context) -> bool;

    fn resources(&self) -> &'static [Resource];

    /// Returns the text of one of [`Menu::resources`].
    fn resource(&self, call: &Call, name: &str) -> Result<Redacted>;
}

pub struct Prompt {
    pub name: String,
    pub description: Redacted,
    pub required_argument: Option<&'static str>,
}

pub struct Resource {
    pub uri: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub mime_type: &'static str,
}
