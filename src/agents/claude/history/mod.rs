//! Reads Claude Code's history: `projects/<folder>/<id>.jsonl`, with subagents' files beside or below.

mod prompts;
mod records;
mod tools;
mod transcript;
mod words;

use std::path::Path;

use self::transcript::Transcript;
use crate::agents::{Enters, Extent, Fact, Reader, Sink, Source, entries, jsonl};
use crate::context::Context;
use crate::error::Result;

/// Helpers that Claude Code runs for itself. They repeat the conversation, and do none of the work.
const INTERNAL_AGENTS: [&str; 3] = [
    "agent-acompact",
    "agent-aprompt_suggestion",
    "agent-aside_question",
];

pub struct History;

impl Reader for History {
    fn discover(&self, context: &Context, enters: Enters<'_>) -> Vec<Source> {
        let Some(base) = super::home(&context.env) else {
            return Vec::new();
        };
        let mut files = Vec::new();
        let projects = entries(context, &base.join("projects")).map(|entry| entry.path());
        for project in projects.filter(|project| enters(project)) {
            for entry in entries(context, &project) {
                let name = entry.file_name().to_string_lossy().into_owned();
                match thread_name(&name) {
                    Some(id) => files.extend(Source::of_file(id, entry)),
                    None => {
                        find_subagents(context, &entry.path().join("subagents"), &name, &mut files)
                    }
                }
            }
        }
        Source::group(files)
    }

    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        if let Some((parent, _)) = source.id.split_once('/') {
            sink.fact(Fact::Parent(parent));
        }
        jsonl::read::<Transcript>(source, extent, sink)
    }
}

fn thread_name(file_name: &str) -> Option<&str> {
    file_name.strip_suffix(".jsonl").filter(|name| {
        !INTERNAL_AGENTS
            .iter()
            .any(|internal| name.starts_with(internal))
    })
}

fn find_subagents(context: &Context, folder: &Path, session: &str, files: &mut Vec<Source>) {
    for entry in entries(context, folder) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if let Some(agent) = thread_name(&name).filter(|name| name.starts_with("agent-")) {
            files.extend(Source::of_file(format!("{session}/{agent}"), entry));
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find_subagents(context, &entry.path(), session, files);
        }
    }
}
