//! The searchable text of an event. Indexing and showing a hit both cut it here, and so agree.

use std::borrow::Cow;

use crate::context::Context;
use crate::error::Result;
use crate::event::{Event, Payload, Sensitivity};
use crate::history::{Log, view};
use crate::redact::Redacted;
use crate::search::analyse::Style;
use crate::search::chunk::{self, Format};
use crate::shell;

/// The most bytes of a command or a path that head each chunk of its output.
const LONGEST_HEADING: usize = 120;

/// An event's words and its body, both masked.
#[derive(Default)]
pub struct EventText {
    words: Redacted,
    body: String,
    /// Whether its words only name a file or a tool.
    is_mechanical: bool,
}

pub struct Piece<'a> {
    pub heading: &'a str,
    pub text: &'a str,
    pub style: Style,
}

impl EventText {
    pub fn of(context: &Context, log: &Log<'_>, event: &Event) -> Result<Self> {
        if !is_searchable(context, &event.payload) {
            return Ok(Self::default());
        }
        let (redactor, body) = (log.redactor(), log.body(event)?);
        // The log looked for secrets when it stored the event, and most events have none.
        let body = if let Cow::Owned(plain) = chunk::with_plain_letters(&body) {
            redactor.text(&plain).into_string()
        } else if event.sensitivity != Sensitivity::Normal || has_controls(&body) {
            redactor.text(&body).into_string()
        } else if let Cow::Owned(masked) = redactor.followed_only(&body) {
            masked
        } else {
            body
        };
        Ok(Self {
            words: view::text(&event.payload, redactor),
            body,
            is_mechanical: matches!(
                event.payload,
                Payload::File { .. }
                    | Payload::ToolCall { .. }
                    | Payload::ToolResult { .. }
                    | Payload::System { .. }
            ),
        })
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let first_line = self.words.lines().next().unwrap_or_default();
        let heading = &first_line[..first_line.floor_char_boundary(LONGEST_HEADING)];
        let (words, style) = match self.is_mechanical {
            true if heading.len() == self.words.len() && !self.body.trim().is_empty() => {
                ("", Style::Bulk)
            }
            true => (&*self.words, Style::Bulk),
            false => (&*self.words, Style::Prose),
        };
        cut("", words, style).chain(cut(heading, &self.body, Style::Bulk))
    }
}

fn cut<'a>(heading: &'a str, text: &'a str, style: Style) -> impl Iterator<Item = Piece<'a>> {
    let format = match style {
        Style::Prose => Format::Plain,
        Style::Bulk => Format::Bulk,
    };
    (chunk::split(text, format).into_iter()).map(move |chunk| Piece {
        heading,
        text: &text[chunk.range],
        style,
    })
}

fn has_controls(text: &str) -> bool {
    // Without an early exit, this is vectorised.
    (text.bytes()).fold(false, |found, byte| {
        found | (byte < b' ') & (byte != b'\n') & (byte != b'\t')
    })
}

/// cb's own bookkeeping and answers only repeat what is indexed already.
fn is_searchable(context: &Context, payload: &Payload) -> bool {
    match payload {
        Payload::GitState(_)
        | Payload::Handoff { .. }
        | Payload::Briefed { .. }
        | Payload::Retraction(_) => false,
        Payload::ToolCall { name } | Payload::ToolResult { name, .. } => {
            !is_own_tool(name, &context.config().mcp.server_name)
        }
        Payload::Command { command, .. } => !is_own_command(command),
        _ => true,
    }
}

/// Agents write a server's name before its tool's, each with its own separator.
fn is_own_tool(name: &str, server: &str) -> bool {
    let separators = ['_', '.', '/', '-', ':'];
    let is_ours = |prefix: &str| {
        let prefix = prefix.trim_end_matches(separators).replace('_', "-");
        [
            &server.replace('_', "-"),
            "cb",
            "context-bridge",
            "context-mode",
        ]
        .into_iter()
        .any(|server| {
            (prefix.strip_suffix(server))
                .is_some_and(|before| before.is_empty() || before.ends_with(separators))
        })
    };
    ["history_handoff", "history_read", "history_list"]
        .iter()
        .any(|tool| name.ends_with(tool))
        || ["search", "brief"]
            .iter()
            .any(|tool| name.strip_suffix(tool).is_some_and(is_ours))
}

/// Tells whether all that a command line prints comes from cb looking something up.
fn is_own_command(line: &str) -> bool {
    if !line.contains("cb") {
        return false;
    }
    let (mut has_lookup, mut is_fed) = (false, false);
    for command in shell::split(line) {
        let verb = command
            .arguments()
            .iter()
            .find(|word| !word.starts_with('-'));
        let is_lookup = command.program() == "cb"
            && verb.is_some_and(|verb| ["search", "brief", "continue", "show"].contains(&&**verb));
        if !(is_lookup || is_fed || command.program() == "cd") {
            return false;
        }
        (has_lookup, is_fed) = (has_lookup || is_lookup, command.piped);
    }
    has_lookup
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cbs_own_lookups_are_left_out() {
        for name in [
            "mcp__cb__search",
            "cb_search",
            "mcp_my_mem_brief",
            "x__history_read",
        ] {
            assert!(is_own_tool(name, "my_mem"), "{name}");
        }
        for name in [
            "search",
            "web_search",
            "mcp__arcb__search",
            "mcp__cb__index",
        ] {
            assert!(!is_own_tool(name, "my_mem"), "{name}");
        }
        assert!(is_own_command("cd app && /opt/cb --json search x | head"));
        assert!(!is_own_command("cb search x && cargo test"));
    }
}
