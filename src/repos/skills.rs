//! The skills that teach agents to read and feed the context.

use std::path::{Path, PathBuf};

use super::folder::read_document;
use super::markdown;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience, Confined};

/// Claude Code reads the first, Codex and Gemini CLI the second, and OpenCode both.
pub const FOLDERS: [&str; 2] = [".claude/skills", ".agents/skills"];

pub const SKILLS: [Skill; 3] = [
    Skill {
        name: "context-reader",
        text: include_str!("skills/context-reader/SKILL.md"),
    },
    Skill {
        name: "context-feeder",
        text: include_str!("skills/context-feeder/SKILL.md"),
    },
    Skill {
        name: "context-bridge",
        text: include_str!("skills/context-bridge/SKILL.md"),
    },
];

#[derive(Debug, Clone, Copy)]
pub struct Skill {
    pub name: &'static str,
    pub text: &'static str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    Added,
    /// The file held other text, which is now in the backup.
    Updated {
        backup: PathBuf,
    },
    Unchanged,
}

impl Skill {
    pub fn file_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.name).join("SKILL.md")
    }

    /// Tells whether a skills folder holds this very text, line endings aside.
    pub fn is_current_in(&self, folder: &Path) -> bool {
        let text = read_document(&self.file_in(folder));
        text.is_ok_and(|text| {
            text.is_some_and(|text| markdown::hash(&text) == markdown::hash(self.text))
        })
    }

    /// Writes the skill into any skills folder. A file that differs is backed up beside it first.
    pub fn install(&self, folder: &Path) -> Result<Outcome> {
        if self.is_current_in(folder) {
            return Ok(Outcome::Unchanged);
        }
        let file = self.file_in(folder);
        let outcome = if file.exists() {
            let backup = (1..)
                .map(|number| {
                    file.with_extension(if number == 1 {
                        "md.bak".to_owned()
                    } else {
                        format!("md.{number}.bak")
                    })
                })
                .find(|backup| backup.symlink_metadata().is_err())
                .expect("the numbers do not end");
            std::fs::copy(&file, &backup).or_cannot("back up", &file)?;
            Outcome::Updated { backup }
        } else {
            Outcome::Added
        };
        fs::write_atomic(&file, self.text.as_bytes(), Audience::Ordinary)?;
        Ok(outcome)
    }
}

/// Installs the skills at the top of this checkout. Gives each skill's outcome in each folder.
pub fn sync(context: &Context) -> Result<Vec<(Skill, Vec<Outcome>)>> {
    let checkout = Confined::new(&context.project.worktree)?;
    let folders = FOLDERS.map(|folder| checkout.root().join(folder));
    for folder in &folders {
        for skill in SKILLS {
            checkout.resolve(skill.file_in(folder))?;
        }
    }
    let install = |skill: Skill| {
        let outcomes: Result<_> = folders.iter().map(|folder| skill.install(folder)).collect();
        Ok((skill, outcomes?))
    };
    SKILLS.into_iter().map(install).collect()
}
