//! The one token counter and the one packer.

mod count;
mod pieces;
mod shorten;
mod vocabulary;

pub use self::count::count;
pub use self::shorten::shorten;

/// The most text in one tool result. Agents cut what passes 30 KB, some to a 2 KB preview, and this
/// leaves room for the line that says how to get the rest.
pub const RESULT_BYTES: usize = 28_000;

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
