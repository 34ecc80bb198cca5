//! The release archive: the binary, its man page and its completions.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;

use anyhow::Result;
use zip::ZipArchive;

use super::release::{Entry, Release};
use super::{as_new_user, check_demo};
use crate::workspace::{Binary, output_of, root};

/// The argument of `cb completions`, and the name under which its reader looks for the result.
const GENERATED: [(&str, &str); 6] = [
    ("man", "cb.1"),
    ("bash", "completions/cb.bash"),
    ("zsh", "completions/_cb"),
    ("fish", "completions/cb.fish"),
    ("powershell", "completions/_cb.ps1"),
    ("elvish", "completions/cb.elv"),
];

pub fn run(binary: &Binary) -> Result<()> {
    let (cb, release) = (binary.locate()?, Release::of_this_checkout()?);
    let home = tempfile::tempdir()?;
    let program = format!("cb{EXE_SUFFIX}");
    let mut entries = vec![
        Entry::program(&program, &cb)?,
        Entry::copy("README.md", &root().join("README.md"))?,
    ];
    for (reader, name) in GENERATED {
        let text = output_of(as_new_user(&cb, home.path()).args(["completions", reader]))?;
        entries.push(Entry::text(name, text));
    }
    let folder = release.name();
    release.ship("zip", &format!("{folder}/"), entries, |file| {
        ZipArchive::new(File::open(file)?)?.extract(home.path())?;
        check_demo(&home.path().join(&folder).join(&program))
    })
}
