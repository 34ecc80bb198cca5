//! Starts Claude Code. In both modes it takes its input as the first message, also on a resume.

use crate::agents::launch::{self, Launcher, Program, Route, escape_mentions};

const SESSION_CHOOSERS: &[&str] = &[
    "--session-id",
    "--resume",
    "-r",
    "--continue",
    "-c",
    "--from-pr",
    "--teleport",
    "--fork-session",
];

pub struct Launch;

impl Launcher for Launch {
    fn plan(&self, program: &Program<'_>, launch: &mut launch::Launch) -> Route {
        let request = program.request;
        if let Some(briefing) = request.briefing {
            // Reading a prompt from the input came with this option, and has none of its own.
            program.confirm(&[], &["--print"])?;
            program.feed(launch, &escape_mentions(briefing.handoff, is_mention))?;
        }
        if request.headless {
            launch.args(["--print"]);
        }
        program.choose_session(launch, SESSION_CHOOSERS)?;
        launch.args(request.arguments);
        Ok(())
    }
}

/// A mention opens a word: it follows a space or a CJK stop. A diff's `@@` names no file.
fn is_mention(before: &str, after: &str) -> bool {
    let opens_word = before
        .chars()
        .next_back()
        .is_none_or(|last| last.is_whitespace() || !(last.is_ascii() || last.is_alphanumeric()));
    let name = after.trim_prefix('@');
    opens_word && name.starts_with(|next: char| !next.is_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mentions_are_escaped() {
        let untouched = "first\n@@ -1 +1 @@\nme@example.com, a @ b".into();
        assert_eq!(escape_mentions(&untouched, is_mention), untouched);

        let escaped = escape_mentions(&"first\n@.env or。@\"a b\"".into(), is_mention);
        let lines: Vec<_> = escaped.lines().collect();
        assert_eq!([lines[0], lines[2]], ["first", "\\@.env or。\\@\"a b\""]);
    }
}
