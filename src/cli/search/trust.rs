//! `cb trust`.

use std::path::PathBuf;

use serde::Serialize;

use crate::cli::Invocation;
use crate::cli::console::{BOLD, styled};
use crate::config::PROJECT_FILE;
use crate::docs::config::DocsConfig;
use crate::error::{IoContext, Result};
use crate::fs::{self, Confined};
use crate::history::view::quote;
use crate::redact::{Level, Redacted, Redactor};
use crate::safe;

const SIZE_LIMIT: u64 = 1 << 20;

#[derive(Serialize)]
struct Approved {
    path: PathBuf,
    text: String,
}

pub fn run(Invocation { context, console }: &Invocation) -> Result<()> {
    let mut files = Vec::new();
    let path = context.project.worktree.join(PROJECT_FILE);
    if path.exists() {
        Confined::new(&context.project.worktree)?.resolve(&path)?;
        let text = fs::read_text(&path, SIZE_LIMIT).or_cannot("read", &path)?;
        crate::config::parse_layer(&path, &text, &crate::agents::names())?;
        files.push(Approved { path, text });
    }
    if let Some(DocsConfig { path, text, .. }) = DocsConfig::nearest(&context.env)? {
        files.push(Approved { path, text });
    }
    for file in &files {
        context.settings.trust.grant(&file.path, &file.text)?;
    }
    // These say that the settings are not trusted, which no longer holds.
    for warning in context
        .take_warnings()
        .into_iter()
        .filter(|w| !w.contains("`cb trust`"))
    {
        context.warn(warning);
    }
    let redactor = Redactor::new(Level::Strict, Vec::new());
    console.report(&redactor, &files, || {
        let show = |file: &Approved| {
            let path = styled(BOLD, redactor.path(&file.path));
            safe!(
                "Trusted {}, until it changes:\n{}",
                path,
                quote(&redactor.text(&file.text))
            )
        };
        match files.is_empty() {
            true => safe!(
                "Nothing to trust: there is no {} or .claude/context-mode.json.",
                PROJECT_FILE
            ),
            false => Redacted::join(files.iter().map(show), "\n"),
        }
    })
}
