//! Starts Gemini CLI.
//!
//! Unattended, it takes the handoff as its input. The terminal UI refuses any input, so there the
//! prompt mentions private files that hold the handoff, and Gemini CLI puts them into the message.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::agents::launch::{self, Briefing, Launcher, Program, Route, escape_mentions};
use crate::agents::{Source, entries};
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience};
use crate::platform;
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
                return Err(reason.to_owned().into());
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
    let folder = private_folder(program.request.context, program.request.cwd)?;
    if folder.to_string_lossy().contains(',') {
        return Err(
            "Gemini CLI cannot read from the data folder, whose path has a comma"
                .to_owned()
                .into(),
        );
    }
    let mut prompt = briefing.prompt.to_string();
    for (index, lines) in short_lines(briefing.handoff).chunks(FILE_LINES).enumerate() {
        // Gemini CLI attaches files in the order of their names.
        let prefix = format!("{}-handoff-{index:03}-", std::process::id());
        let write = || {
            let mut file = tempfile::Builder::new()
                .prefix(&prefix)
                .suffix(".md")
                .tempfile_in(&folder)?;
            file.write_all(Redacted::join(lines, "\n").as_bytes())?;
            Ok(file.into_temp_path())
        };
        let path = write().or_cannot("write to", &folder)?;
        // The name alone is found in the folder, and needs no quoting.
        prompt += &format!(" @{}", path.file_name().unwrap_or_default().display());
        launch.files.push(path);
    }
    launch.command.arg("--include-directories").arg(folder);
    launch.args(["--prompt-interactive", &prompt]);
    Ok(())
}

/// Returns an empty folder, but for the files of launches that are still running from `cwd`.
///
/// Gemini CLI asks whether to trust it. Its name stays the same, so that one answer is enough.
fn private_folder(context: &Context, cwd: &Path) -> Result<PathBuf> {
    let hash = xxhash_rust::xxh3::xxh3_64(cwd.as_os_str().as_encoded_bytes());
    let folder = context
        .data_dir()?
        .join("launch")
        .join(format!("{hash:016x}"));
    fs::create_folder(&folder, Audience::Owner)?;
    for entry in entries(context, &folder) {
        let name = entry.file_name();
        let owner = name
            .to_str()
            .and_then(|name| name.split_once("-handoff-")?.0.parse().ok());
        if owner.is_some_and(platform::has_ended) {
            fs::if_exists(std::fs::remove_file(entry.path())).or_cannot("remove", &entry.path())?;
        }
    }
    Ok(folder)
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
