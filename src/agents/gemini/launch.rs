//! Starts Gemini CLI.
//!
//! Unattended, it takes the handoff as its input. The terminal UI refuses any input, so there the
//! prompt mentions private files that hold the handoff, and Gemini CLI puts them into the message.

use crate::agents::Source;
use crate::agents::launch::{self, Briefing, Launcher, Program, Route, escape_mentions};
use crate::redact::Redacted;

const SESSION_CHOOSERS: &[&str] = &["--session-id", "--session-file", "--resume", "-r"];

/// Gemini CLI cuts a mentioned file at 2,000 lines, and each line at 2,000 UTF-16 units.
const FILE_LINES: usize = 1990;
const LINE_BYTES: usize = 2000;

pub struct Launch;

impl Launcher for Launch {
    fn plan(&self, program: &Program<'_>, launch: &mut launch::Launch) -> Route {
        let request = program.request;
        match request.briefing {
            // An input that is no terminal is what selects the unattended mode.
            Some(briefing) if request.headless => {
                program.confirm(&[], &["--prompt"])?;
                program.feed(launch, &escape_mentions(briefing.handoff, is_mention))?;
            }
            Some(_) if request.resume.is_some() => {
                let reason = "Gemini CLI's terminal UI sends its first prompt without a resumed session's history";
                return Err(reason.into());
            }
            Some(briefing) => attach(program, launch, briefing)?,
            None => {}
        }
        program.choose_session(launch, SESSION_CHOOSERS)?;
        launch.args(request.arguments);
        Ok(())
    }

    /// A file's name holds only the first eight characters of its session's id.
    fn is_source_of(&self, source: &Source, id: &str) -> bool {
        let names = source
            .paths
            .iter()
            .filter_map(|path| path.file_stem()?.to_str());
        let mut endings = names.filter_map(|name| name.rsplit('-').next());
        endings.any(|ending| id.get(..8) == Some(ending))
    }
}

/// Any `@` may be a mention, even inside a word, and a near miss attaches the closest file.
fn is_mention(before: &str, after: &str) -> bool {
    !before.ends_with('\\')
        && after.starts_with(|next: char| !matches!(next, ' ' | '\t' | '\r' | '\n'))
}

fn attach(program: &Program<'_>, launch: &mut launch::Launch, briefing: Briefing<'_>) -> Route {
    program.confirm(&[], &["--prompt-interactive", "--include-directories"])?;
    let folder = program.private_folder()?;
    if folder.to_string_lossy().contains(',') {
        return Err("Gemini CLI cannot read from the data folder, whose path has a comma".into());
    }
    let mut prompt = briefing.prompt.to_string();
    for lines in short_lines(briefing.handoff).chunks(FILE_LINES) {
        let path = launch.add_file(&folder, ".md", &Redacted::join(lines, "\n"))?;
        // The name alone is found in the folder, and needs no quoting.
        prompt += &format!(" @{}", path.file_name().unwrap_or_default().display());
    }
    launch.command.arg("--include-directories").arg(folder);
    launch.args(["--prompt-interactive", &prompt]);
    Ok(())
}

/// Breaks over-long lines, after a space where there is one.
fn short_lines(text: &Redacted) -> Vec<Redacted> {
    let mut lines = Vec::new();
    for mut rest in text.split('\n') {
        while rest.len() > LINE_BYTES {
            let limit = rest.floor_char_boundary(LINE_BYTES);
            let (line, tail) =
                rest.split_at(rest[..limit].rfind(' ').map_or(limit, |space| space + 1));
            lines.push(text.part(line));
            rest = tail;
        }
        lines.push(text.part(rest));
    }
    lines
}
