//! Fills one builder while the one before it is saved on another thread.

use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use super::builder::Builder;
use super::{Segment, failed};
use crate::error::Result;
use crate::parallel;

pub struct Saver {
    folder: PathBuf,
    pub builder: Builder,
    saving: Option<JoinHandle<tantivy::Result<Segment>>>,
    /// The segments that are on disk, until the caller takes them.
    pub saved: Vec<Segment>,
}

impl Saver {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            builder: Builder::default(),
            saving: None,
            saved: Vec::new(),
        }
    }

    /// Starts to save the builder, and puts an empty one in its place.
    pub fn start_anew(&mut self) -> Result<()> {
        self.wait()?;
        let (full, folder) = (std::mem::take(&mut self.builder), self.folder.clone());
        self.saving = Some(thread::spawn(move || full.save(&folder)));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Segment>> {
        let last = std::mem::take(&mut self.builder);
        let last = (!last.is_empty()).then(|| last.save(&self.folder));
        self.wait()?;
        self.saved.extend(last.transpose().map_err(failed)?);
        Ok(self.saved)
    }

    fn wait(&mut self) -> Result<()> {
        if let Some(saving) = self.saving.take() {
            let segment = parallel::or_resume_panic(saving.join());
            self.saved.push(segment.map_err(failed)?);
        }
        Ok(())
    }
}
