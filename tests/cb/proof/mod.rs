//! What must hold across every feature: under load, after faults, and on hostile or broken input.
#![cfg(unix)]

mod faults;
mod hostile;
mod leaks;
mod limits;
mod stores;
mod stress;
mod tour;

use std::path::{Path, PathBuf};

use serde_json::Value;

/// Lists every file below a folder.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build();
    let paths = walk.flatten().map(ignore::DirEntry::into_path);
    paths.filter(|path| path.is_file()).collect()
}

/// Returns the text under `key` in each item of a JSON array.
#[track_caller]
fn column(items: &Value, key: &str) -> Vec<String> {
    let text = |item: &Value| item[key].as_str().unwrap_or_default().to_owned();
    items.as_array().unwrap().iter().map(text).collect()
}

fn letters(rng: &mut fastrand::Rng, count: usize) -> String {
    (0..count).map(|_| rng.lowercase()).collect()
}
