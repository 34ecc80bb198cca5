//! What `resolve` answers. The keys, their order and the 32-bit scores are frozen.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Answer {
    documents: Vec<Selected>,
    selection: Selection,
}

#[derive(Debug, Serialize)]
pub(super) struct Selected {
    pub id: String,
    pub version: String,
    pub content: String,
    pub score: f32,
    pub tokens: usize,
    pub why: Why,
}

#[derive(Debug, Serialize)]
pub(super) struct Why {
    pub query_terms: Vec<String>,
    pub term_matches: usize,
    pub total_words: usize,
}

#[derive(Debug, Serialize)]
struct Selection {
    query: String,
    budget: u64,
    tokens_used: usize,
    documents_considered: usize,
    documents_selected: usize,
    documents_excluded_by_budget: usize,
}

impl Answer {
    pub(super) fn new(query: &str, budget: u64, considered: usize, taken: Vec<Selected>) -> Self {
        Self {
            selection: Selection {
                query: query.to_owned(),
                budget,
                tokens_used: taken.iter().map(|selected| selected.tokens).sum(),
                documents_considered: considered,
                documents_selected: taken.len(),
                documents_excluded_by_budget: considered - taken.len(),
            },
            documents: taken,
        }
    }

    /// Renders the answer on one line, with its newline.
    pub fn compact(&self) -> String {
        super::manifest::compact(self) + "\n"
    }

    /// Renders the answer indented by two, with its newline.
    pub fn pretty(&self) -> String {
        super::manifest::pretty(self) + "\n"
    }
}
