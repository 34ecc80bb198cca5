//! `index` and `index_folder`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::docs::added::{self, Adder, FolderOptions};
use crate::docs::texts::{self, Lifetime, Text};
use crate::error::{Error, Result};
use crate::exec::DenyRules;
use crate::mcp::{Call, Reply};
use crate::notes::given;
use crate::safe;
use crate::search::chunk::Format;

const NAMED_ERRORS: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IndexArguments {
    content: Option<String>,
    path: Option<String>,
    /// The label
    source: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct FolderArguments {
    path: String,
    /// File names (*.md)
    glob: Option<String>,
    recursive: Option<bool>,
    /// The label
    source: Option<String>,
    strip_frontmatter: Option<bool>,
}

pub fn index(call: &Call, arguments: IndexArguments) -> Result<Reply> {
    let context = &*call.context;
    let IndexArguments {
        content,
        path,
        source,
    } = arguments;
    let path = given(path);
    let source = given(source).or(path.clone());
    let (label, sections, with_code) = match (content.filter(|text| !text.is_empty()), path) {
        (Some(content), _) => {
            let label = match source {
                Some(label) => label,
                None => added::unused_label(context, "untitled")?,
            };
            let is_json = content.trim_start().starts_with(['{', '['])
                && serde_json::from_str::<serde::de::IgnoredAny>(&content).is_ok();
            let text = Text {
                label: &label,
                content: &content,
                format: if is_json {
                    Format::Json
                } else {
                    Format::Markdown
                },
                lifetime: Lifetime::UntilReplaced,
            };
            let kept = texts::keep(context, text)?;
            let with_code = kept.sections.iter().filter(|s| s.has_code).count();
            (kept.label, kept.sections.len(), with_code)
        }
        (None, Some(path)) => {
            let added = added::add(
                context,
                Adder::Agent,
                &located(context, &path)?,
                source.as_deref(),
                None,
            )?;
            (added.label, added.chunks, added.chunks_with_code)
        }
        (None, None) => {
            return Err(Error::new(
                "there is nothing to index",
                "give `content` or `path`",
            ));
        }
    };
    let label = context.redactor().text(&label);
    Ok(Reply::text(safe!(
        "Indexed {} sections ({} with code) from: {}\nUse `search` with source: \"{}\" to query it.",
        sections,
        with_code,
        label,
        label
    )))
}

pub fn index_folder(call: &Call, arguments: FolderArguments) -> Result<Reply> {
    let context = &*call.context;
    let options = FolderOptions {
        glob: given(arguments.glob),
        recursive: arguments.recursive.unwrap_or(true),
        strips_front_matter: arguments.strip_frontmatter.unwrap_or(true),
    };
    let path = located(context, &arguments.path)?;
    let source = given(arguments.source);
    let added = added::add(
        context,
        Adder::Agent,
        &path,
        source.as_deref(),
        Some(options),
    )?;
    let redactor = context.redactor();
    let mut text = match added.files {
        0 => safe!(
            "No files matching the glob were found in {}",
            redactor.path(&path)
        ),
        files => safe!(
            "Indexed {} files ({} chunks) from {}",
            files,
            added.chunks,
            redactor.path(&path)
        ),
    };
    if !added.errors.is_empty() {
        text.push(safe!("\n\nErrors ({}):", added.errors.len()));
    }
    for error in added.errors.iter().take(NAMED_ERRORS) {
        text.push(safe!("\n- {}", redactor.text(error).one_line(300)));
    }
    Ok(Reply::text(text))
}

/// A relative path starts at the working directory, or else at the top of the checkout.
fn located(context: &Context, path: &str) -> Result<PathBuf> {
    let mut found = context.env.resolve(path, context.env.cwd());
    if !found.exists() {
        found = context.env.resolve(path, &context.project.worktree);
    }
    DenyRules::load(context)?.check_read(&found)?;
    Ok(found)
}
