//! Imports point down the layers or along one, never up or in a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// Reads the layers from `lib.rs`, where a comment opens each, and numbers them from the top.
fn layers(source: &Path) -> BTreeMap<String, usize> {
    let (mut layer, mut layers) = (0, BTreeMap::new());
    for line in fs::read_to_string(source.join("lib.rs")).unwrap().lines() {
        layer += usize::from(line.starts_with("// "));
        layers.extend(
            line.strip_prefix("pub mod ")
                .map(|name| (name.trim_end_matches(';').to_owned(), layer)),
        );
    }
    layers
}

/// Returns the text of each module, without its tests.
fn modules(source: &Path) -> BTreeMap<String, String> {
    let mut modules = BTreeMap::<String, String>::new();
    for entry in ignore::Walk::new(source).flatten().filter(|entry| {
        entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "rs")
    }) {
        let top = Path::new(
            entry
                .path()
                .strip_prefix(source)
                .unwrap()
                .iter()
                .next()
                .unwrap(),
        )
        .with_extension("");
        let text = fs::read_to_string(entry.path()).unwrap();
        modules
            .entry(top.to_string_lossy().into_owned())
            .or_default()
            .push_str(text.split("#[cfg(test)]\nmod tests {").next().unwrap());
    }
    modules.retain(|name, _| name != "lib" && name != "main");
    modules
}

#[test]
fn imports_point_down_and_form_no_cycle() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let layers = layers(&source);
    assert_eq!(layers.values().max(), Some(&4));
    let paths = Regex::new(r"\bcrate::(\w+|\{[^;]*\};)").unwrap();
    let heads = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, text) in modules(&source) {
        let named = paths.captures_iter(&text).flat_map(|path| {
            heads
                .captures_iter(path.get(1).unwrap().as_str())
                .map(|head| head[1].to_owned())
        });
        let used: BTreeSet<String> = named
            .filter(|name| layers.contains_key(name) && *name != module)
            .collect();
        for name in &used {
            assert!(
                layers[name] >= layers[&module],
                "{module} imports {name}, which is above it"
            );
        }
        imports.insert(module, used);
    }
    while let Some(leaf) = imports
        .iter()
        .find(|(_, used)| used.is_empty())
        .map(|(module, _)| module.clone())
    {
        imports.remove(&leaf);
        for used in imports.values_mut() {
            used.remove(&leaf);
        }
    }
    assert!(
        imports.is_empty(),
        "there is a cycle among these: {imports:#?}"
    );
}

#[test]
fn only_the_doors_touch_the_terminal_or_the_protocol() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let layers = layers(&source);
    let forbidden =
        Regex::new(r"\b(e?println!|e?print!|rmcp::|ratatui::|indicatif::|clap::)").unwrap();
    for (module, text) in modules(&source)
        .iter()
        .filter(|(module, _)| layers[*module] > 1)
    {
        assert_eq!(
            forbidden.find(text).map(|found| found.as_str()),
            None,
            "in {module}"
        );
    }
}
