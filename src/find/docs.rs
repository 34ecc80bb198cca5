//! Keeps a plan's documents indexed.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{Answer, Request};
use crate::context::Context;
use crate::docs::{Content, Doc, Listing, Plan, texts};
use crate::error::Result;
use crate::platform::watch::Watch;
use crate::search::analyse::Style;
use crate::search::index::{Catalog, Coverage, Document, Index, Place, Writer};
use crate::store::Store;

#[derive(Default)]
pub struct DocsShelf {
    index: Option<Index>,
    /// It starts with the second update, so a command that searches once never pays for it.
    watch: Option<Watch>,
    /// The last update that was watched and complete.
    last: Option<(Plan, Arc<Shelved>)>,
}

/// Documents, and the parts of the index that hold them.
pub struct Shelved {
    pub listing: Listing,
    pub coverage: Coverage,
    chunks: usize,
    pending: usize,
}

impl Shelved {
    pub fn report(&self, answer: &mut Answer) {
        answer.status.docs += self.listing.docs.len();
        answer.status.doc_chunks += self.chunks;
        answer.status.pending_docs += self.pending;
        answer.has_skipped_docs |= !self.listing.passed_over.is_empty();
        answer.problems.extend_from_slice(&self.listing.problems);
    }
}

impl DocsShelf {
    /// Returns the documents as they are now, and how many had to be indexed.
    pub fn update(
        &mut self,
        context: &Context,
        store: &Store,
        name: &str,
        plan: Plan,
        settings: u64,
        request: &Request<'_>,
    ) -> Result<(Arc<Shelved>, usize)> {
        let owner = format!("{:?} {:?}", context.project.worktree, plan.config());
        let name = format!("{name}-{:016x}", xxh3_64(owner.as_bytes()));
        if self.index.is_some() {
            self.watch.get_or_insert_with(Watch::start);
        }
        let index = match self.index.take().filter(|index| index.is_named(&name)) {
            Some(index) => self.index.insert(index),
            None => {
                let index = Index::new(context.data_dir()?, &name);
                index.tie_to(&context.project.worktree)?;
                self.index.insert(index)
            }
        };
        let last = self.last.take();
        let is_quiet = self.watch.as_mut().is_some_and(Watch::is_quiet);
        if !index.refresh()?
            && is_quiet
            && let Some((_, shelved)) =
                last.filter(|(was, last)| *was == plan && last.listing.holds())
        {
            self.last = Some((plan, Arc::clone(&shelved)));
            return Ok((shelved, 0));
        }

        let listing = Listing::of(
            context,
            &plan,
            self.watch.as_mut().unwrap_or(&mut Watch::default()),
        )?;
        let (shelved, updated) = shelve(context, store, index, listing, settings, request)?;
        let shelved = Arc::new(shelved);
        if self.watch.is_some() && shelved.pending == 0 {
            self.last = Some((plan, Arc::clone(&shelved)));
        }
        Ok((shelved, updated))
    }
}

fn shelve(
    context: &Context,
    store: &Store,
    index: &mut Index,
    mut listing: Listing,
    settings: u64,
    request: &Request<'_>,
) -> Result<(Shelved, usize)> {
    let documents: Vec<Document> = listing
        .docs
        .iter()
        .map(|doc| document(doc, settings))
        .collect();
    let catalog = Catalog {
        documents: &documents,
        is_whole: true,
        erases_old_versions: false,
    };
    let redactor = context.redactor();
    let (mut updated, mut unreadable) = (0, Vec::new());
    let feed = |number: usize, writer: &mut Writer<'_>| {
        match &listing.docs[number].content {
            Content::File(file) => match file.prepare(&redactor) {
                Ok(prepared) => {
                    writer.mark = prepared.digest();
                    for (chunk, (heading, text)) in (0..).zip(prepared.chunks()) {
                        writer.add(Place { item: 0, chunk }, &heading, text, Style::Prose)?;
                    }
                }
                Err(error) => {
                    unreadable.push(format!("{}; {}", error.message, error.hint));
                    return Ok(0);
                }
            },
            Content::Text { key, .. } => {
                texts::chunks(store, *key, writer.first_item(), |item, heading, text| {
                    writer.add(Place { item, chunk: 0 }, heading, text, Style::Prose)
                })?
            }
        }
        updated += 1;
        Ok(documents[number].items)
    };
    let coverage = index.update(catalog, "Indexing docs", request.pace, feed)?;
    let pending = coverage
        .missing(&documents)
        .count()
        .saturating_sub(unreadable.len());
    listing.problems.append(&mut unreadable);
    // A link that is passed over is no fault, so it is not worth a word on every search.
    let is_news = updated > 0 || documents.is_empty() || request.queries.is_empty();
    let passed_over = listing.passed_over.iter().filter(|_| is_news);
    listing
        .problems
        .iter()
        .chain(passed_over)
        .for_each(|warning| context.warn(warning));
    let shelved = Shelved {
        chunks: coverage.chunk_count(),
        listing,
        coverage,
        pending,
    };
    Ok((shelved, updated))
}

fn document(doc: &Doc, settings: u64) -> Document {
    let (version, items) = match &doc.content {
        Content::File(file) => (file.version, 1),
        Content::Text { key, chunks } => (key.cast_unsigned(), *chunks),
    };
    Document {
        key: doc.key,
        version: version ^ settings,
        items,
    }
}
