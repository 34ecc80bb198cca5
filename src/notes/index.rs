//! The index that other programs list sessions from. cb writes it and never reads from it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::digest::Digest;
use super::slots::{Node, Slots};
use super::{Location, Summary, session_file};

const VERSION: u8 = 2;

#[derive(Serialize)]
struct WithFile {
    #[serde(flatten)]
    summary: Summary,
    file_key: String,
    file_path: String,
}

fn whole(location: &Location, id: &str, digest: &Digest) -> Option<WithFile> {
    Some(WithFile {
        summary: Summary::of(id, digest.parts.iter())?,
        file_key: session_file::key(id),
        file_path: location.session_file(id).display().to_string(),
    })
}

fn in_project(project: &str, id: &str, digest: &Digest) -> Option<Summary> {
    Summary::of(
        id,
        digest.parts.iter().filter(|part| part.project == project),
    )
}

pub fn build(location: &Location, files: &BTreeMap<String, Digest>, entries: u64) -> Slots {
    let mut sessions = Vec::new();
    let mut projects = BTreeMap::<&str, Vec<_>>::new();
    for (id, digest) in files {
        sessions.extend(whole(location, id, digest).map(|all| (id.as_str(), Node::slot(&all))));
        let keys: BTreeSet<_> = digest.parts.iter().map(|part| &part.project).collect();
        for key in keys {
            let summary = Node::slot(&in_project(key, id, digest));
            projects
                .entry(key)
                .or_default()
                .push((id.as_str(), summary));
        }
    }
    let projects = projects
        .into_iter()
        .map(|(key, all)| (key, Node::Section(all)));
    let members = vec![
        ("version", Node::slot(&VERSION)),
        ("next_file_index", Node::slot(&entries)),
        ("sessions", Node::Section(sessions)),
        ("projects", Node::Section(projects.collect())),
    ];
    Slots::create(location.index(), members)
}

/// Changes only what one new entry changes. Gives `None` if the index has to be built again.
pub fn update(
    kept: Option<Slots>,
    location: &Location,
    project: &str,
    id: &str,
    digest: &Digest,
    entries: u64,
) -> Option<Slots> {
    let mut index = Slots::open(location.index(), kept)?;
    index.put(&["sessions"], id, &whole(location, id, digest)?)?;
    index.put(
        &["projects", project],
        id,
        &in_project(project, id, digest)?,
    )?;
    index.put(&[], "next_file_index", &entries)?;
    Some(index)
}
