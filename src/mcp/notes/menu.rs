//! The notes' resources, and their prompts as the server asks for them.

use serde_json::json;

use super::Notes;
use crate::context::Context;
use crate::error::Result;
use crate::mcp::menu::{Menu, Prompt, Resource};
use crate::mcp::toolset::{Object, parse};
use crate::mcp::{Call, Toolset, server};
use crate::notes::{Notebook, render};
use crate::redact::{Redacted, Redactor};
use crate::safe;

const RECENT_ENTRIES: usize = 10;

impl Menu for Notes {
    fn prompts(&self, call: &Call) -> Result<Vec<Prompt>> {
        self.list_prompts(&call.context)
    }

    fn prompt(&self, call: &Call, name: &str, arguments: Object) -> Result<Redacted> {
        self.get_prompt(&call.context, name, parse(name, arguments)?)
    }

    fn prompts_have_changed(&self, context: &Context) -> bool {
        self.is_listing_newly_outdated(context) == Some(true)
    }

    fn resources(&self) -> &'static [Resource] {
        &[
            Resource {
                uri: "shared-context://raw",
                name: "raw",
                description: "Every note and handoff, one JSON object a line",
                mime_type: "application/x-ndjson",
            },
            Resource {
                uri: "shared-context://latest",
                name: "latest",
                description: "The latest handoff, and the ten latest entries",
                mime_type: "text/plain",
            },
            Resource {
                uri: "shared-context://info",
                name: "info",
                description: "Where the notes are kept, and how that place was found",
                mime_type: "application/json",
            },
        ]
    }

    fn resource(&self, call: &Call, name: &str) -> Result<Redacted> {
        let (notebook, redactor) = (self.notebook(&call.context)?, call.context.redactor());
        match name {
            "raw" => {
                let store = notebook.snapshot()?;
                let entries = store.raw()?.into_iter();
                let lines =
                    entries.map(|entry| safe!("{}\n", store.redactor().compact_json(&entry)));
                Ok(Redacted::join(lines, ""))
            }
            "latest" => latest(&notebook, &redactor),
            _ => self.info(&call.context, &notebook),
        }
    }
}

fn latest(notebook: &Notebook, redactor: &Redactor) -> Result<Redacted> {
    let (store, filter) = (notebook.snapshot()?, notebook.in_project(None));
    let handoff = store.latest_handoff(&filter)?;
    let recent = store.entries(&filter, RECENT_ENTRIES)?;
    let head = safe!(
        "file: {}\nsession_data_dir: {}\nsession_index_file: {}\nproject: {}",
        redactor.path(&notebook.location.root),
        redactor.path(&notebook.location.sessions()),
        redactor.path(&notebook.location.index()),
        render::field(redactor, &notebook.project_key(None)),
    );
    let body = render::handoff_and_recent(redactor, handoff.as_ref(), &recent);
    let skipped = render::skipped(redactor, &store.skipped(&filter));
    Ok(Redacted::join(
        [head, body].into_iter().chain(skipped),
        "\n\n",
    ))
}

impl Notes {
    fn info(&self, context: &Context, notebook: &Notebook) -> Result<Redacted> {
        let location = &notebook.location;
        let shown = |path: &std::path::Path| path.display().to_string();
        let tools: Vec<_> = Self::tools().iter().map(|tool| tool.about.name).collect();
        let folder = context.env.path_var("MCP_SHARED_CONTEXT_FOLDER");
        Ok(context.redactor().json(&json!({
            "server": {"name": server::NAME, "version": server::VERSION},
            "file": shown(&location.root),
            "sessionDataDir": shown(&location.sessions()),
            "lockFile": shown(&location.lock()),
            "sessionIndexFile": shown(&location.index()),
            "activeSessionFile": shown(&location.active_file),
            "activeSessionId": self.session(notebook, None)?,
            "defaultProject": notebook.project_key(None),
            "contextFolder": folder.as_deref().map(shown),
            "contextFileSource": location.source,
            "contextFileDiscovery": location.named_in.as_deref().map(shown),
            "tools": tools,
            "usage": Self::INSTRUCTIONS,
        })))
    }
}
