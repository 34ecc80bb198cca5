//! Reads OpenCode's history: its database, the folders of JSON files before that, and its exports.

mod conversation;
mod database;
mod export;
mod storage;
mod tools;

use std::collections::HashSet;
use std::path::PathBuf;

pub(super) use self::conversation::time_in;
pub use self::export::read_export;
use crate::agents::{Enters, Extent, Reader, Sink, Source, entries};
use crate::context::Context;
use crate::error::Result;

pub struct History;

impl Reader for History {
    fn discover(&self, context: &Context, _enters: Enters<'_>) -> Vec<Source> {
        let env = &context.env;
        // OpenCode follows the XDG layout on every system.
        let default = || Some(env.home()?.join(".local/share"));
        let Some(data) = env.path_var("XDG_DATA_HOME").or_else(default) else {
            return Vec::new();
        };
        let folder = data.join("opencode");
        let mut databases: Vec<PathBuf> = match env.var_os("OPENCODE_DB") {
            Some(path) => vec![folder.join(path)],
            // Each release channel has a database of its own.
            None => entries(context, &folder)
                .filter(|entry| {
                    let name = entry.file_name().into_string().unwrap_or_default();
                    name == "opencode.db" || name.starts_with("opencode-") && name.ends_with(".db")
                })
                .map(|entry| entry.path())
                .collect(),
        };
        databases.sort_by(|a, b| b.cmp(a));
        let mut sources = Vec::new();
        for path in databases.iter().filter(|path| path.is_file()) {
            match database::discover(path) {
                Ok(found) => sources.extend(found),
                Err(error) => context.warn(error.message),
            }
        }
        // OpenCode left the files in place when it moved them into the database.
        sources.extend(storage::discover(context, &folder));
        let mut seen = HashSet::new();
        sources.retain(|source| seen.insert(source.id.clone()));
        sources
    }

    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        match source.paths.first() {
            Some(path) if path.extension().is_some_and(|ending| ending == "json") => {
                storage::read(path, &source.id, extent, sink).map(|()| String::new())
            }
            Some(path) => database::read(path, &source.id, extent, sink),
            None => Ok(String::new()),
        }
    }
}
