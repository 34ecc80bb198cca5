//! What a handoff holds, and what it does with a budget.

mod budget;
mod content;
mod later;
mod mended;
mod tools;
mod words;
