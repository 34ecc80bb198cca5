//! Context and contracts across repositories.
//!
//! Each repo describes itself in Markdown under `.context/`. A per-user folder, the ecosystem, holds
//! the registry of repos and the log of their writes. Other programs share those files, so every
//! write keeps what it does not understand.
//!
//! Only [`changes::consume`] moves the change cursor, and only [`contracts::get`] pins.

pub mod changes;
pub mod check;
pub mod contracts;
pub mod documents;
pub mod drift;
mod folder;
pub mod graph;
mod here;
mod json;
mod log;
pub mod manifest;
mod markdown;
mod pins;
pub mod register;
pub mod registry;
pub mod report;
mod sharing;
pub mod skills;
mod snapshot;
mod watches;
mod wsl;

pub use self::changes::pending;
pub use self::documents::{ContextFolder, context_folders};
pub use self::here::Here;
pub use self::log::Change;
pub use self::sharing::Registrar;
