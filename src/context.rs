//! What every feature is given: the environment, the settings, the project and the data folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::config::{self, Config, Loaded, Overrides};
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Audience};
use crate::parallel::locked;
use crate::platform;
use crate::project::Project;
use crate::redact::{Exclusions, Redactor};
use crate::store::Store;

#[derive(Debug, Clone)]
pub struct Context {
    pub env: Env,
    pub project: Project,
    pub settings: Arc<Loaded>,
    warnings: Arc<Mutex<Vec<String>>>,
    real_home: Arc<OnceLock<Option<PathBuf>>>,
}

impl Context {
    /// Resolves the project from the working directory, and loads its settings. Creates nothing.
    pub fn new(env: Env, overrides: &Overrides, agents: &[&str]) -> Result<Self> {
        let project = Project::containing(env.cwd());
        let settings = config::load(&env, &project, overrides, agents)?;
        let warnings = Arc::new(Mutex::new(settings.warnings.clone()));
        Ok(Self {
            env,
            project,
            settings: settings.into(),
            warnings,
            real_home: Arc::default(),
        })
    }

    /// Returns a context for another folder, under the same settings.
    pub fn in_folder(&self, cwd: &Path) -> Self {
        Self {
            env: self.env.clone().with_cwd(cwd.into()),
            project: Project::containing(cwd),
            ..self.clone()
        }
    }

    /// Returns a context for work that runs beside other work, and must not get its warnings.
    pub fn with_own_warnings(&self) -> Self {
        Self {
            warnings: Arc::default(),
            ..self.clone()
        }
    }

    /// Takes notice if a plain folder has become a repository, as under a server's eyes it often does.
    #[must_use]
    pub fn after_any_git_init(mut self) -> Self {
        if !self.project.is_git() && self.project.worktree.join(".git").exists() {
            self.project = Project::containing(&self.project.worktree);
        }
        self
    }

    /// Tells whether a real path is the root, the home folder or above it, and so no one project.
    pub fn is_too_wide(&self, folder: &Path) -> bool {
        let home = (self.real_home).get_or_init(|| dunce::canonicalize(self.env.home()?).ok());
        folder.parent().is_none() || home.as_ref().is_some_and(|home| home.starts_with(folder))
    }

    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    /// Returns the data folder, after creating it and checking that it is private.
    pub fn data_dir(&self) -> Result<&Path> {
        let folder = self.settings.data_dir()?;
        if !folder.is_dir() && !folder.is_symlink() {
            fs::create_folder(folder, Audience::Owner)?;
            // It may lie in a checkout, such as one of dotfiles.
            fs::write_disposable(&folder.join(".gitignore"), b"*\n")?;
        }
        let metadata = folder.symlink_metadata().or_cannot("open", folder)?;
        let (fault, hint) = if metadata.is_symlink() {
            (
                "is a symlink",
                "name the real folder with --data-dir".to_owned(),
            )
        } else if same_file::is_same_file(folder, &self.project.worktree).unwrap_or(false) {
            (
                "is the project itself",
                "name another folder with --data-dir".to_owned(),
            )
        } else if platform::is_open_to_others(&metadata) {
            (
                "is open to other users",
                format!("run `chmod 700 {}`", folder.display()),
            )
        } else {
            return Ok(folder);
        };
        Err(Error::new(
            format!("the data folder {} {fault}", folder.display()),
            hint,
        ))
    }

    /// Opens a new connection to the store.
    pub fn open_store(&self) -> Result<Store> {
        Store::open(self.data_dir()?)
    }

    /// Returns a redactor for text that belongs to no session.
    pub fn redactor(&self) -> Redactor {
        Redactor::new(self.config().security.redaction, Vec::new())
    }

    /// Returns the paths whose contents never leave, for work done in `worktree`.
    pub fn exclusions(&self, worktree: &Path) -> Result<Exclusions> {
        let globs = &self.config().security.excluded_paths;
        Exclusions::new(
            worktree,
            self.env.home(),
            self.settings.data_dir().ok(),
            globs,
        )
    }

    /// Reports something that was skipped or repaired. The door that called shows it.
    pub fn warn(&self, warning: impl Into<String>) {
        let warning = warning.into();
        let mut warnings = locked(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.warnings))
    }
}
