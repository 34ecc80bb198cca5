//! The licence notices that must travel with the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::release::Package;
use crate::workspace::root;

/// A crate that bundles a C library keeps that library's licence further down.
const DEPTH: usize = 3;

/// Returns cb's own notices, then a table of the crates, then each distinct licence text once.
pub fn of(crates: &[Package]) -> Result<String> {
    let mut notices = fs::read_to_string(root().join("packaging/NOTICE.md"))?;
    notices.push_str("\n| Crate | Licence | Authors |\n|---|---|---|\n");
    let mut users = BTreeMap::<String, BTreeSet<&str>>::new();
    for package in crates {
        let Package { name, version, .. } = package;
        let license = package.license.as_deref();
        let license = license.with_context(|| format!("{name} names no licence"))?;
        let authors = package.authors.join(", ");
        writeln!(notices, "| {name} {version} | {license} | {authors} |")?;

        let folder = package.manifest_path.parent().context("no folder")?;
        for text in licence_texts(folder, DEPTH)? {
            // deny.toml allows no GPL, so this is a choice that cb does not take, as with zstd.
            if !text.trim_start().starts_with("GNU GENERAL PUBLIC LICENSE") {
                users.entry(text).or_default().insert(name);
            }
        }
    }
    let mut sections: Vec<_> = users.iter().map(|(text, names)| (names, text)).collect();
    sections.sort();
    for (names, text) in sections {
        let names = Vec::from_iter(names.iter().copied()).join(", ");
        writeln!(notices, "\n### {names}\n\n````text\n{text}\n````")?;
    }
    Ok(notices)
}

fn licence_texts(folder: &Path, depth: usize) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_licence = ["LICEN", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE"]
            .iter()
            .any(|start| name.starts_with(start));
        if entry.file_type()?.is_dir() {
            if depth > 0 {
                texts.extend(licence_texts(&entry.path(), depth - 1)?);
            }
        } else if is_licence {
            let text = String::from_utf8_lossy(&fs::read(entry.path())?).replace("\r\n", "\n");
            texts.push(text.trim_matches('\n').to_owned());
        }
    }
    Ok(texts)
}
