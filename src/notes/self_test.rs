//! Shows that notes can be written and read on this machine.

use super::{Body, Draft, Filter, Location, Notebook, render};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::redact::Redacted;
use crate::safe;

/// Writes a note and a handoff to a temporary store, and reports what came back.
pub fn self_test(context: &Context) -> Result<Redacted> {
    let folder = tempfile::tempdir().or_cannot("create", "a temporary folder".as_ref())?;
    let root = folder.path().join("notes.jsonl");
    let notebook = Notebook::new(context, Location::at(&context.env, root, "self-test"));
    let note = Body::Note {
        text: "A note can be written.".into(),
        tags: Some(vec!["self-test".into()]),
    };
    let handoff = Body::Handoff {
        summary: "So can a handoff.".into(),
        next_steps: Some(vec!["Read both back".into()]),
        open_questions: None,
        files: None,
    };
    let mut written = Vec::new();
    for body in [note, handoff] {
        written.push(notebook.append(Draft {
            agent: "cb".into(),
            session_id: Some("self-test".into()),
            project: None,
            task: None,
            body,
        })?);
    }
    let (snapshot, everything) = (notebook.snapshot()?, Filter::default());
    let (read, skipped) = (
        snapshot.entries(&everything, 20)?,
        snapshot.skipped(&everything),
    );
    let text = render::entries(&context.redactor(), &read);
    let report = safe!(
        "entries: {}\nparseErrors: {}\n\n{}",
        read.len(),
        skipped.len(),
        text
    );
    if read != written || !skipped.is_empty() {
        let message = format!("the self-test did not read back what it wrote\n{report}");
        return Err(Error::new(
            message,
            "check the temporary folder's file system",
        ));
    }
    Ok(report)
}
