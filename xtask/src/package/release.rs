//! The package as Cargo describes it, and the zip files that are made of it.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::{cargo, notices};
use crate::workspace::{output_of, root};

#[derive(Clone, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub description: Option<String>,
    pub license: Option<String>,
    pub authors: Vec<String>,
    pub manifest_path: PathBuf,
}

pub struct Release {
    pub package: Package,
    /// The crates that are linked into this system's binary.
    pub linked: Vec<Package>,
}

pub struct Entry {
    name: String,
    bytes: Vec<u8>,
    mode: u32,
}

impl Entry {
    pub fn text(name: &str, text: String) -> Self {
        Self {
            name: name.into(),
            bytes: text.into_bytes(),
            mode: 0o644,
        }
    }

    pub fn copy(name: &str, file: &Path) -> Result<Self> {
        Ok(Self::text(name, fs::read_to_string(file)?))
    }

    pub fn program(name: &str, file: &Path) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            bytes: fs::read(file)?,
            mode: 0o755,
        })
    }
}

impl Release {
    pub fn of_this_checkout() -> Result<Self> {
        #[derive(Deserialize)]
        struct Metadata {
            packages: Vec<Package>,
        }
        let ask = |line: &str| output_of(cargo().args(line.split(' ')).arg("--locked"));
        let metadata = ask("metadata --format-version 1 --filter-platform host-tuple")?;
        let Metadata { packages } = serde_json::from_str(&metadata)?;
        // The metadata alone would count what only the tests and this task use.
        let tree = ask("tree --edges normal,no-proc-macro --prefix none")?;
        let is_linked = |package: &Package| {
            let named = [package.name.as_str(), &format!("v{}", package.version)];
            tree.lines().any(|line| line.split(' ').take(2).eq(named))
        };
        let (mut own, linked): (Vec<_>, _) = packages
            .into_iter()
            .filter(is_linked)
            .partition(|package| package.name == "context-bridge");
        let package = own.pop().context("Cargo does not list the package")?;
        Ok(Self { package, linked })
    }

    /// Names the version and the system, such as `context-bridge-1.0.0-linux-x86_64`.
    pub fn name(&self) -> String {
        format!("{}-{}-{OS}-{ARCH}", self.package.name, self.package.version)
    }

    /// Zips the entries and the licences under `prefix`. The file reaches target/dist only if it
    /// passes `check`.
    pub fn ship(
        &self,
        extension: &str,
        prefix: &str,
        mut entries: Vec<Entry>,
        check: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        entries.push(Entry::copy("LICENSE", &root().join("LICENSE"))?);
        entries.push(Entry::text("NOTICE.md", notices::of(&self.linked)?));

        let (target, name) = (
            root().join("target"),
            format!("{}.{extension}", self.name()),
        );
        let shipped = target.join("dist").join(&name);
        fs::create_dir_all(target.join("dist"))?;
        let drafts = tempfile::tempdir_in(&target)?;
        let draft = drafts.path().join(&name);

        let mut zip = ZipWriter::new(File::create(&draft)?);
        // With a fixed time, one binary always gives the same file.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default());
        for Entry { name, bytes, mode } in entries {
            zip.start_file(format!("{prefix}{name}"), options.unix_permissions(mode))?;
            zip.write_all(&bytes)?;
        }
        zip.finish()?;

        check(&draft)?;
        fs::rename(&draft, &shipped)?;
        println!("{}", shipped.display());
        Ok(())
    }
}
