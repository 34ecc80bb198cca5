//! The secrets known in a session, and the title that must not show them.

use std::collections::BTreeSet;

use rusqlite::{Connection, params};

use crate::error::Result;
use crate::history::NOTES;
use crate::redact::{self, Fingerprint, Level, Redactor};
use crate::store::damaged;

const TITLE_LENGTH: usize = 100;

pub fn load(database: &Connection, session: i64) -> Result<Vec<Fingerprint>> {
    let mut select = database.prepare_cached(
        "SELECT fingerprint FROM secrets WHERE session = ?1 UNION ALL SELECT fingerprint FROM note_secrets \
         WHERE EXISTS (SELECT 1 FROM threads WHERE session = ?1 AND +agent = ?2)",
    )?;
    let stored = select.query_map((session, NOTES), |row| row.get::<_, String>(0))?;
    stored
        .map(|text| serde_json::from_str(&text?).map_err(damaged))
        .collect()
}

pub fn add(database: &Connection, session: i64, found: BTreeSet<&Fingerprint>) -> Result<()> {
    let mut insert =
        database.prepare_cached("INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO NOTHING")?;
    let mut added = 0;
    for fingerprint in found {
        added += insert.execute(params![session, stored(fingerprint)?])?;
    }
    if added > 0 {
        set_title(database, session, &count_more(database, session, added)?)?;
    }
    Ok(())
}

/// Has every notes session follow these.
pub fn add_to_notes(database: &Connection, found: Vec<Fingerprint>) -> Result<()> {
    let mut insert =
        database.prepare_cached("INSERT INTO note_secrets VALUES (?) ON CONFLICT DO NOTHING")?;
    let mut added = Vec::new();
    for fingerprint in found {
        if insert.execute([stored(&fingerprint)?])? > 0 {
            added.push(fingerprint);
        }
    }
    if added.is_empty() {
        return Ok(());
    }
    let mut select = database
        .prepare("SELECT DISTINCT session FROM threads WHERE agent = ? AND session IS NOT NULL")?;
    let sessions: Vec<i64> = select
        .query_map([NOTES], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    let (count, redactor) = (added.len(), Redactor::new(Level::Strict, added));
    for session in sessions {
        let title = count_more(database, session, count)?;
        if *redactor.text(&title) != title {
            set_title(database, session, &title)?;
        }
    }
    Ok(())
}

fn stored(fingerprint: &Fingerprint) -> Result<String> {
    serde_json::to_string(fingerprint).map_err(damaged)
}

/// Returns the session's title. The new count has the search index read the session again.
fn count_more(database: &Connection, session: i64, added: usize) -> Result<String> {
    let count = "UPDATE sessions SET secret_count = secret_count + ? WHERE key = ? RETURNING title";
    Ok(database
        .prepare_cached(count)?
        .query_row([added as i64, session], |row| row.get(0))?)
}

/// Stores the start of a text as a session's title.
pub fn set_title(database: &Connection, session: i64, text: &str) -> Result<()> {
    // A title is shown before its session is read, so anything in it that could be a secret is masked.
    let mut secrets = load(database, session)?;
    let words = text
        .split_whitespace()
        .take(TITLE_LENGTH)
        .map(|word| word.trim_matches(['.', ',', ';', ':', '"', '\'', '`', '(', ')']));
    redact::learn_confidential(&words.collect::<Vec<_>>().join("\n"), &mut secrets);
    let masked = Redactor::new(Level::Strict, secrets).text(text);
    let line = masked
        .part(masked.trim_start_matches(['#', ' ', '\n']))
        .one_line(TITLE_LENGTH);
    // Half a word could be half a secret that is learnt later, and would then not be recognised.
    let title = match line.strip_suffix('…').and_then(|cut| cut.rsplit_once(' ')) {
        Some((words, _)) if line.chars().count() == TITLE_LENGTH => format!("{words}…"),
        _ => line.into_string(),
    };
    database
        .prepare_cached("UPDATE sessions SET title = ? WHERE key = ?")?
        .execute(params![title, session])?;
    Ok(())
}
