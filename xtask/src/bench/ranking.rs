//! nDCG@10 over files, on three public sets with relevance labels.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Bench;
use super::mcp::Server;
use super::table::{Figure, Table, Target};
use crate::workspace::{isolated, output_of};

const TARGETS: [(&str, f64); 3] = [("awsdocs", 0.80), ("cranfield", 0.405), ("scifact", 0.695)];
const FILES: usize = 10;
/// Hits are chunks, so more of them are needed to name ten files.
const HITS: usize = 40;

/// A set in the BEIR layout, with each file gzipped.
pub struct Set {
    docs: Vec<Entry>,
    pub queries: Vec<Entry>,
    /// For each query, the paths of its relevant files.
    relevant: HashMap<String, HashSet<String>>,
}

#[derive(Deserialize)]
pub struct Entry {
    #[serde(rename = "_id")]
    id: String,
    #[serde(default)]
    title: String,
    pub text: String,
}

impl Set {
    pub fn read(bench: &Bench, name: &str) -> Result<Self> {
        let folder = bench.retrieval.as_ref();
        let folder = folder.context("give --retrieval the folder of the labelled sets")?;
        let read = |file: &str| -> Result<String> {
            let (path, mut text) = (folder.join(name).join(file), String::new());
            let file = fs::File::open(&path).with_context(|| path.display().to_string())?;
            GzDecoder::new(file).read_to_string(&mut text)?;
            Ok(text)
        };
        let entries = |file: &str| -> Result<Vec<Entry>> {
            let lines = read(file)?;
            Ok(lines
                .lines()
                .map(serde_json::from_str)
                .collect::<Result<_, _>>()?)
        };
        let mut relevant = HashMap::<_, HashSet<_>>::new();
        for line in read("qrels.tsv.gz")?.lines().skip(1) {
            if let [query, doc, _] = line.split('\t').collect::<Vec<_>>()[..] {
                relevant
                    .entry(query.to_owned())
                    .or_default()
                    .insert(file_name(doc));
            }
        }
        Ok(Self {
            docs: entries("corpus.jsonl.gz")?,
            queries: entries("queries.jsonl.gz")?,
            relevant,
        })
    }

    /// Writes each document as a Markdown file, and returns how many there are.
    pub fn write(&self, folder: &Path) -> Result<usize> {
        for doc in &self.docs {
            let path = folder.join(file_name(&doc.id));
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            match doc.text.starts_with('#') {
                true => fs::write(path, &doc.text)?,
                false => fs::write(path, format!("# {}\n\n{}\n", doc.title, doc.text))?,
            }
        }
        Ok(self.docs.len())
    }

    /// Averages nDCG@10 over the queries, given the paths of each one's hits.
    fn ndcg(&self, mut search: impl FnMut(&str) -> Result<Vec<String>>) -> Result<f64> {
        let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
        let mut sum = 0.0;
        for query in &self.queries {
            let relevant = self
                .relevant
                .get(&query.id)
                .context("a query has no label")?;
            let (mut paths, mut seen) = (search(&query.text)?, HashSet::new());
            paths.retain(|path| seen.insert(path.clone()));
            let ranks = (0..paths.len().min(FILES)).filter(|&rank| relevant.contains(&paths[rank]));
            let ideal: f64 = (0..relevant.len().min(FILES)).map(gain).sum();
            sum += ranks.map(gain).sum::<f64>() / ideal;
        }
        Ok(sum / self.queries.len() as f64)
    }
}

fn file_name(id: &str) -> String {
    format!("{}.md", id.trim_end_matches(".md"))
}

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    for (name, target) in TARGETS {
        let (set, home) = (Set::read(bench, name)?, bench.scratch()?);
        let project = home.path().join("docs");
        set.write(&project)?;
        let cb = |arguments: &[&str]| {
            let mut command = isolated(&bench.cb, home.path());
            command.current_dir(&project).args(arguments);
            command
        };
        let by_cli = set.ndcg(|query| {
            let limit = HITS.to_string();
            let output = output_of(&mut cb(&[
                "--json", "search", "--limit", &limit, "--", query,
            ]))?;
            let hits: Vec<Value> = serde_json::from_str(&output)?;
            Ok(hits
                .iter()
                .filter_map(|hit| Some(hit["path"].as_str()?.to_owned()))
                .collect())
        })?;
        let mut server = Server::start(&mut cb(&["mcp"]))?;
        let by_mcp = set.ndcg(|query| {
            let text = server.call("search", json!({"queries": [query], "limit": HITS}))?;
            let label = |line: &str| Some(line.strip_circumfix("--- [", "] ---")?.to_owned());
            Ok(text.lines().filter_map(label).collect())
        })?;
        for (door, score) in [("CLI", by_cli), ("MCP", by_mcp)] {
            let target = Target::AtLeast(Figure::Number(target, ""));
            table.add(
                &format!("nDCG@10, {name}, {door}"),
                Figure::Number(score, ""),
                "",
                None,
                target,
            );
        }
    }
    Ok(())
}
