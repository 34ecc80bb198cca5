//! Ranks docs and sessions as one collection, and reads the best chunks back from where they live.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_64;

use super::docs::Shelved;
use super::events::EventText;
use super::sessions::{self, Sessions};
use super::wording::{Asked, Scrutiny};
use super::{Citation, Hit, Kind, MOST_HITS, Request};
use crate::docs::{Content, Doc, texts};
use crate::error::Result;
use crate::history::{History, NOTES, Progress, view};
use crate::redact::Redactor;
use crate::safe;
use crate::search::excerpt::excerpt;
use crate::search::index::Place;
use crate::search::query::Query;
use crate::search::quotation::Quotation;
use crate::search::score::{Ranked, Verdict};
use crate::search::{Corpus, Matches};

/// So that one long session cannot fill the answer. Naming a source lifts it.
const HITS_PER_SESSION: usize = 3;
/// The index knows little of word order, so that is judged on this many hits' text.
const REORDERED: usize = 10;
/// How many more outputs are read in search of a quotation.
const READ_FOR_QUOTATION: usize = 6;

pub struct Ranker<'a> {
    history: &'a History<'a>,
    shelves: Vec<&'a Shelved>,
    sessions: Option<&'a Sessions>,
    request: &'a Request<'a>,
    corpus: Corpus<'a>,
    redactor: Redactor,
}

/// What one query has shown so far.
#[derive(Default)]
struct Shown {
    /// Passages that several sources or forked sessions share, by a hash.
    passages: HashSet<u64>,
    events: HashMap<usize, Vec<u32>>,
}

impl<'a> Ranker<'a> {
    pub fn new(
        history: &'a History<'a>,
        shelves: Vec<&'a Shelved>,
        sessions: Option<&'a Sessions>,
        request: &'a Request<'a>,
    ) -> Result<Self> {
        let mut corpus = Corpus::default();
        for shelved in &shelves {
            corpus.add(&shelved.coverage, |number| {
                let doc = &shelved.listing.docs[number];
                let is_wanted = if doc.is_context {
                    request.kinds.context
                } else {
                    request.kinds.docs
                };
                is_wanted && request.source.admits(|| &doc.label)
            })?;
        }
        if let Some(sessions) = sessions {
            corpus.add(&sessions.coverage, |_| true)?;
        }
        Ok(Self {
            redactor: history.context().redactor(),
            history,
            shelves,
            sessions,
            request,
            corpus,
        })
    }

    /// Returns the hits, and the terms that they were matched by.
    pub fn search(&self, text: &str) -> Result<(Vec<Hit>, Vec<String>)> {
        let query = Query::parse(text);
        let recency =
            |file| (self.session_at(file)).map_or(1.0, |(sessions, at)| sessions.recency(at));
        let Matches { mut ranking, terms } = self.corpus.search(&query, recency)?;
        let quotation = Quotation::of(text, &query);
        let asked = Asked {
            query,
            quotation,
            terms,
        };

        let limit = self.request.limit.min(MOST_HITS);
        let reorders =
            asked.quotation.is_pasted || self.sessions.is_some() && !asked.query.pairs.is_empty();
        let (mut hits, mut shown) = (Vec::new(), Shown::default());
        if asked.quotation.is_pasted {
            let mut reads = 0..READ_FOR_QUOTATION;
            for ranked in ranking.bulk_with_all(asked.query.word_count()) {
                let is_new = shown.events.get(&ranked.file).is_none_or(Vec::is_empty);
                if is_new && reads.next().is_none() {
                    break;
                }
                if is_new
                    && let Verdict::Take(hit) =
                        self.hit(ranked, &asked, Scrutiny::MustQuote, &mut shown)?
                {
                    hits.push(hit);
                }
            }
        }
        while hits.len() < limit.max(if reorders { REORDERED } else { 0 }) {
            let scrutiny = if hits.len() < REORDERED {
                Scrutiny::MayGain
            } else {
                Scrutiny::None
            };
            let next = ranking.next_accepted(|ranked| {
                match self.hit(ranked, &asked, scrutiny, &mut shown) {
                    Ok(Verdict::Take(hit)) => Verdict::Take(Ok(hit)),
                    Ok(Verdict::Skip) => Verdict::Skip,
                    Ok(Verdict::SkipFile) => Verdict::SkipFile,
                    Err(error) => Verdict::Take(Err(error)),
                }
            });
            let Some(hit) = next else { break };
            hits.push(hit?);
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
        Ok((hits, asked.terms))
    }

    fn session_at(&self, file: usize) -> Option<(&Sessions, usize)> {
        let doc_count = self.shelves.iter().map(|s| s.listing.docs.len()).sum();
        self.sessions.zip(file.checked_sub(doc_count))
    }

    fn hit(
        &self,
        ranked: Ranked,
        asked: &Asked,
        scrutiny: Scrutiny,
        shown: &mut Shown,
    ) -> Result<Verdict<Hit>> {
        match self.session_at(ranked.file) {
            Some((sessions, at)) => {
                self.event_hit(&sessions.list[at], ranked, asked, scrutiny, shown)
            }
            None => self.doc_hit(ranked, asked, scrutiny, shown),
        }
    }

    /// Returns a document, and the digest of its text as it was indexed.
    fn doc(&self, mut file: usize) -> Option<(&Doc, Option<u64>)> {
        for shelved in &self.shelves {
            if let Some(doc) = shelved.listing.docs.get(file) {
                return Some((doc, shelved.coverage.mark(file)));
            }
            file -= shelved.listing.docs.len();
        }
        None
    }

    fn doc_hit(
        &self,
        ranked: Ranked,
        asked: &Asked,
        scrutiny: Scrutiny,
        shown: &mut Shown,
    ) -> Result<Verdict<Hit>> {
        let Some((doc, digest)) = self.doc(ranked.file) else {
            return Ok(Verdict::SkipFile);
        };
        let (place, redactor) = (self.corpus.place(ranked), &self.redactor);
        let source = redactor.text(&doc.label).replace("\n", " ");
        let (passage, path) = match &doc.content {
            Content::File(file) if !(self.request.may_show)(&file.path) => {
                return Ok(Verdict::SkipFile);
            }
            Content::File(file) => {
                let inside = file
                    .path
                    .strip_prefix(&self.history.context().project.worktree);
                let path = redactor.path(inside.unwrap_or(&file.path));
                (file.passage(place.chunk as usize, digest, redactor), path)
            }
            Content::Text { key, .. } => (
                texts::passage(self.history.store(), *key, place.item, redactor)?,
                source.clone(),
            ),
        };
        let Some(passage) = passage else {
            return Ok(Verdict::SkipFile);
        };
        let Some(score) = asked.score(ranked, scrutiny, &passage.title, &passage.text) else {
            return Ok(Verdict::Skip);
        };
        let identity = format!("{path}:{}:{}", passage.line, passage.text);
        if !shown.passages.insert(xxh3_64(identity.as_bytes())) {
            return Ok(Verdict::Skip);
        }
        let (mut text, passed) = excerpt(&passage.text, &asked.terms, self.request.excerpt);
        while text.contains("\n\n\n") {
            text = text.replace("\n\n\n", "\n\n");
        }
        Ok(Verdict::Take(Hit {
            kind: if doc.is_context {
                Kind::Context
            } else {
                Kind::Doc
            },
            source,
            title: passage.title,
            text,
            score,
            citation: Citation::Line {
                path,
                line: passage.line + passed,
                is_file: matches!(doc.content, Content::File(_)),
            },
        }))
    }

    fn event_hit(
        &self,
        session: &Progress,
        ranked: Ranked,
        asked: &Asked,
        scrutiny: Scrutiny,
        shown: &mut Shown,
    ) -> Result<Verdict<Hit>> {
        let Place { item, chunk } = self.corpus.place(ranked);
        let events = shown.events.entry(ranked.file).or_default();
        let is_crowded = session.agent != NOTES
            && matches!(self.request.source, super::Source::Any)
            && events.len()
                >= HITS_PER_SESSION.max(self.request.limit.div_ceil(self.session_count()));
        if is_crowded {
            return Ok(Verdict::SkipFile);
        }
        let Some(whole) = self.history.by_key(session.key)? else {
            return Ok(Verdict::SkipFile);
        };
        let (log, number) = (self.history.log(&whole)?, u64::from(item) + 1);
        if events.contains(&item) || !log.is_live(number) {
            return Ok(Verdict::Skip);
        }
        let (event, redactor) = (log.event(number)?, log.redactor());
        let whole = EventText::of(self.history.context(), &log, &event)?;
        let Some(piece) = whole.pieces().nth(chunk as usize) else {
            return Ok(Verdict::Skip);
        };
        let Some(score) = asked.score(ranked, scrutiny, piece.heading, piece.text) else {
            return Ok(Verdict::Skip);
        };
        let identity = format!("{} {} {}", event.external_id, event.time, piece.text);
        if !shown.passages.insert(xxh3_64(identity.as_bytes())) {
            return Ok(Verdict::Skip);
        }
        events.push(item);

        let text = redactor.text(piece.text);
        let whose = if event.origin.is_subagent {
            "subagent's "
        } else {
            ""
        };
        let title = match piece.heading {
            "" => safe!("{}{}", whose, view::label(&event)),
            heading => safe!(
                "{}{}: {}",
                whose,
                view::label(&event),
                redactor.text(heading)
            ),
        };
        Ok(Verdict::Take(Hit {
            kind: if event.origin.agent == NOTES {
                Kind::Note
            } else {
                Kind::History
            },
            source: redactor.text(&sessions::label(session)),
            title,
            text: excerpt(&text, &asked.terms, self.request.excerpt).0,
            score,
            citation: Citation::Event {
                session: redactor.text(&session.id),
                event: number,
                session_title: redactor.text(&log.session().title),
                agent: redactor.text(&event.origin.agent),
                time: event.time,
            },
        }))
    }

    fn session_count(&self) -> usize {
        self.sessions.map_or(1, |sessions| sessions.list.len())
    }
}
