//! Imports a session from an agent on request.

use super::Imported;
use crate::agents::opencode::{self, export};
use crate::error::Result;
use crate::history::{History, Scope, Session};

impl History<'_> {
    /// Reads a session of an agent's history into the log now, so that it outlives the agent's clean-up.
    pub fn import_native(&mut self, agent: &str, name: &str) -> Result<Imported> {
        // Naming a forgotten session in full brings it back, with the subagents that bear its id.
        let named = "session IS NULL AND agent = ?1 AND (native_id = ?2 OR instr(native_id, ?2 || '/') = 1)";
        let was_forgotten = self.store.write(|database| {
            let on_file = format!("DELETE FROM threads WHERE {named} AND folder IS NOT NULL");
            let is_on_file = database.execute(&on_file, [agent, name])? > 0;
            if is_on_file {
                database.execute(&format!("DELETE FROM links WHERE {named}"), [agent, name])?;
            }
            Ok(is_on_file)
        })?;
        if was_forgotten {
            self.refresh(Scope::Everywhere)?;
        }
        let before = self.find(name, Scope::Everywhere)?;
        self.read(&before)?;
        self.imported(&before, true)
    }

    /// Imports through `opencode export`. Once a session is here in full, it stays in full.
    pub fn import_opencode(&mut self, id: &str, full: bool) -> Result<Imported> {
        let agent = opencode::AGENT.name;
        let known = self
            .linked_to(id)?
            .map(|key| self.by_key(key))
            .transpose()?
            .flatten();
        let cursor = known
            .as_ref()
            .map(|session| self.opencode_cursor(session, id))
            .transpose()?
            .flatten();
        let is_full = full || cursor.is_some_and(|cursor| cursor != export::SANITIZED.cursor);
        let reader = if is_full {
            &export::FULL
        } else {
            &export::SANITIZED
        };
        let (source, _file) = reader.run(self.context, id)?;
        let before = self.offer(agent, reader, source)?;
        self.read(&before)?;
        self.imported(&before, is_full)
    }

    /// Exports a session's imported OpenCode threads again. A failure leaves what was imported.
    pub fn refresh_exports(&mut self, session: &Session) -> Result<()> {
        for thread in self.threads(session)? {
            let is_exported = |cursor: String| {
                [&export::FULL, &export::SANITIZED]
                    .iter()
                    .any(|export| export.cursor == cursor)
            };
            if thread.agent == opencode::AGENT.name
                && !self.has_source(&thread)
                && self
                    .opencode_cursor(session, &thread.native_id)?
                    .is_some_and(is_exported)
                && let Err(error) = self.import_opencode(&thread.native_id, false)
            {
                self.context
                    .warn(format!("the session may be out of date: {error}"));
            }
        }
        Ok(())
    }

    /// Returns the cursor of an OpenCode thread, if it has ever been read.
    fn opencode_cursor(&self, session: &Session, id: &str) -> Result<Option<String>> {
        let thread = self
            .threads(session)?
            .into_iter()
            .find(|thread| thread.native_id == id && thread.read_stamp.is_some());
        thread
            .map(|thread| Ok(self.bookmark(session, &thread)?.cursor))
            .transpose()
    }

    fn imported(&self, before: &Session, is_full: bool) -> Result<Imported> {
        let session = self.reload(before)?;
        Ok(Imported {
            new_events: session.event_count - before.event_count,
            was_known: before.event_count > 0,
            session,
            is_full,
        })
    }
}
