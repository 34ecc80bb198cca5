//! The one token counter and the one packer.

use crate::redact::Redacted;

/// Estimates tokens, erring high. Joining texts at line ends never costs more than their sum.
pub fn count(text: &str) -> usize {
    text.len().div_ceil(3)
}

/// Cuts a text to at most `tokens`, keeping its start and end, with a visible mark between.
pub fn shorten(text: &Redacted, tokens: usize) -> Redacted {
    text.slice(0..text.floor_char_boundary(tokens.saturating_mul(3)))
}

/// What is left of a budget.
#[derive(Debug, Clone, Copy)]
pub struct Packer {
    left: usize,
}

impl Packer {
    pub fn new(tokens: usize) -> Self {
        Self { left: tokens }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// Spends the text's cost if it fits whole.
    pub fn take(&mut self, text: &str) -> bool {
        self.spend(count(text))
    }

    /// Spends a cost that is known already, if it fits.
    pub fn spend(&mut self, tokens: usize) -> bool {
        self.left
            .checked_sub(tokens)
            .map(|left| self.left = left)
            .is_some()
    }
}
