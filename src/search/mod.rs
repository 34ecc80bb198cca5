//! The one search engine. It knows documents only as numbered passages of masked text.
//!
//! [`analyse`], [`chunk`], [`query`] and [`score`] are pure and portable, and need no index.

pub mod analyse;
pub mod chunk;
mod corpus;
pub mod excerpt;
pub mod index;
pub mod pairs;
pub mod query;
pub mod quotation;
pub mod score;
mod similar;

pub use self::corpus::{Corpus, Matches};

/// Names the behaviour of the analyser, chunker and scoring formula. Ranked caches record it and
/// must answer the same for ever, so a change of behaviour needs a new number beside the old.
pub const RANKING_VERSION: u32 = 1;
