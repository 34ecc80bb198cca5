//! What may be seen of a program's output: nothing from excluded paths, and no secrets.

use std::fmt::Write;
use std::path::Path;

use super::child;
use crate::context::Context;
use crate::redact::{self, Exclusions, Fingerprint, Level, Redactor};

/// Learns secrets from all of a call's output first, so that each is masked wherever it stands.
pub struct Screen<'a> {
    root: &'a Path,
    exclusions: &'a Exclusions,
    level: Level,
    secrets: Vec<Fingerprint>,
}

impl<'a> Screen<'a> {
    pub fn new(context: &Context, root: &'a Path, exclusions: &'a Exclusions, code: &str) -> Self {
        // A login's token looks like nothing when it is printed without its variable's name.
        let mut known = String::new();
        for (name, value) in child::inherited(&context.env) {
            let _ = writeln!(known, "{}={}", name.display(), value.display());
        }
        let mut secrets = Vec::new();
        redact::learn(&(known + code), &mut secrets);
        Self {
            root,
            exclusions,
            level: context.config().security.redaction,
            secrets,
        }
    }

    /// Returns what `commands` printed, without the contents of excluded paths and not yet masked.
    pub fn admit(&mut self, commands: &str, output: Vec<u8>) -> String {
        let mut text = String::from_utf8_lossy_owned(output);
        if !text.is_empty()
            && let Some(screened) = self.exclusions.screen_output(commands, self.root, &text)
        {
            redact::learn_confidential(&screened.withheld, &mut self.secrets);
            text = screened.kept;
        }
        redact::learn(&text, &mut self.secrets);
        text
    }

    pub fn redactor(self) -> Redactor {
        Redactor::new(self.level, self.secrets)
    }
}
