//! Gives an agent back what the user said, after a compaction has replaced it with a summary.

use std::path::Path;

use memchr::memmem;

use crate::error::{IoContext, Result};
use crate::event::Channel;
use crate::handoff::cues::{self, Weight};
use crate::handoff::digest::{Digest, Occasion};
use crate::handoff::said::Words;
use crate::history::{History, Session};
use crate::redact::Redacted;
use crate::{fs, safe};

/// Claude Code takes 10,000 characters from a hook, and Codex 10,000 bytes.
const BYTE_LIMIT: usize = 9_500;
const TRANSCRIPT_LIMIT: u64 = 1 << 30;
const OPENING: &str = "Context Bridge: the conversation was compacted, so here are the user's own words from this session";

/// Tells whether a transcript has been compacted since the words were last given back.
pub fn are_missing(transcript: &Path, compaction_mark: &str) -> Result<bool> {
    let bytes = fs::if_exists(fs::read_bytes(transcript, TRANSCRIPT_LIMIT))
        .or_cannot("read", transcript)?
        .unwrap_or_default();
    Ok(memmem::rfind(&bytes, compaction_mark.as_bytes())
        .is_some_and(|mark| memmem::find(&bytes[mark..], OPENING.as_bytes()).is_none()))
}

/// Unless the caller `knows` of a compaction, the log has to show one.
pub fn restore(history: &History<'_>, session: &Session, knows: bool) -> Result<Option<Redacted>> {
    let log = history.read(session)?;
    let mut digest = Digest::of(&log, None)?;
    if !knows && digest.summary.last().is_none() {
        return Ok(None);
    }
    // Plain requests stay while there is room, since one can amend a rule without any cue.
    for said in &mut digest.said {
        let is_answer = matches!(said.channel, Channel::Answer { .. })
            || matches!(said.occasion, Some(Occasion::Question(_)));
        said.at.is_new = is_answer || cues::weigh(&said.content) > Weight::Chatter;
    }
    let words = Words::new(&digest.said, log.redactor());
    let mut room = words.cost().min(BYTE_LIMIT / 3);
    while let Some(chosen) = words.choose(room).filter(|chosen| !chosen.text.is_empty()) {
        let mut text = safe!(
            "{}, oldest first. Their rules and corrections still hold, and later words overrule earlier ones. Do not redo what is done.\n{}",
            OPENING,
            chosen.text
        );
        if !chosen.left_out.is_empty() || !chosen.shortened.is_empty() {
            text.push(safe!(
                "Left out: {}; shortened: {}. The tool `history_handoff` with session `{}` has them.\n",
                chosen.left_out.len(),
                chosen.shortened.len(),
                log.redactor().text(&session.id).one_line(200)
            ));
        }
        if text.len() <= BYTE_LIMIT {
            return Ok(Some(text));
        }
        room = room.min(chosen.cost) * (BYTE_LIMIT - 100) / text.len();
    }
    Ok(None)
}
