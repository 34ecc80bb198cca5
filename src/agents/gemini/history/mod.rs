//! Reads Gemini CLI's history: a log of JSON lines, or in older versions one JSON file.

mod chat;
mod projects;
mod text;
mod tools;

use std::ffi::OsStr;
use std::fs::{DirEntry, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::chat::Chat;
use crate::agents::jsonl;
use crate::agents::{Enters, Extent, Fact, Reader, Sink, Source, document, entries};
use crate::context::Context;
use crate::error::{IoContext, Result};

/// How much of the end of an older file a listing tries, in turn.
const END_WINDOWS: [u64; 3] = [16 << 10, 256 << 10, 4 << 20];

pub struct History;

impl Reader for History {
    fn discover(&self, context: &Context, _enters: Enters<'_>) -> Vec<Source> {
        let Some(home) = super::home(&context.env) else {
            return Vec::new();
        };

        let folders: Vec<_> = entries(context, &home.join("tmp"))
            .map(|e| e.path())
            .collect();
        projects::locate(context, &home, &folders);
        let mut files = Vec::new();
        for entry in folders
            .iter()
            .flat_map(|folder| entries(context, &folder.join("chats")))
        {
            match stem_of(&entry) {
                Some(stem) => files.extend(Source::of_file(stem, entry)),
                None => {
                    let subagents = entries(context, &entry.path());
                    files.extend(
                        subagents.filter_map(|entry| Source::of_file(stem_of(&entry)?, entry)),
                    );
                }
            }
        }
        let mut sources = Source::group(files);
        for source in &mut sources {
            // A session is listed anew once its project is found.
            if let Some(root) = projects::root_of(source) {
                source.stamp = xxh3_64_with_seed(root.as_bytes(), source.stamp);
            }
        }
        sources
    }

    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        // Resuming an older session copies it into a log, and moving a project's folder copies all.
        let fullness = |path: &&std::path::PathBuf| {
            (is_log(path), path.metadata().map_or(0, |file| file.len()))
        };
        let Some(path) = source.paths.iter().max_by_key(fullness) else {
            return Ok(String::new());
        };
        let folder = path
            .parent()
            .and_then(Path::file_name)
            .and_then(OsStr::to_str);
        let parent = folder.filter(|name| *name != "chats");
        if let Some(parent) = parent {
            sink.fact(Fact::Parent(parent));
        }
        if let Some(root) = projects::root_of(source) {
            sink.fact(Fact::Cwd(&root));
        }
        if is_log(path) {
            let paths = vec![path.clone()];
            let source = &Source {
                paths,
                ..source.clone()
            };
            return match parent {
                Some(_) => jsonl::read::<Chat<true>>(source, extent, sink),
                None => jsonl::read::<Chat<false>>(source, extent, sink),
            };
        }
        read_document(path, extent, sink).or_cannot("read", path)?;
        Ok(String::new())
    }
}

fn stem_of(entry: &DirEntry) -> Option<String> {
    let name = entry.file_name().into_string().ok()?;
    let (stem, ending) = name.rsplit_once('.')?;
    matches!(ending, "json" | "jsonl").then(|| stem.to_owned())
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "jsonl")
}

fn read_document(path: &Path, extent: Extent<'_>, sink: &mut dyn Sink) -> io::Result<()> {
    let (mut file, mut chat) = (File::open(path)?, Chat::<false>::default());
    jsonl::read_stream(document::as_lines(&file), &mut chat, sink)?;
    if matches!(extent, Extent::After(_)) || sink.wants_more() {
        return Ok(());
    }
    let length = file.metadata()?.len();
    for window in END_WINDOWS {
        let mut end = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(window)))?;
        (&file).take(window).read_to_end(&mut end)?;
        // Gemini CLI indents by two, so this opens a message and nothing else.
        let (opening, rest): (&[u8], _) = match memmem::find(&end, b"\n    {") {
            _ if window >= length => (b"", &end[..]),
            Some(start) => (b"{\"messages\":[", &end[start..]),
            None => continue,
        };

        sink.skip_to_end();
        jsonl::read_rest(document::as_lines(opening.chain(rest)), &mut chat, sink)?;
        if window >= length || !sink.wants_more() {
            break;
        }
    }
    Ok(())
}
