//! Registers cb's server, hooks and skills with agents and apps, and takes them out again.
//!
//! A client's changes are all planned before any is made, so a file that is refused leaves the
//! others alone too. No change touches a permission.

mod change;
mod document;
mod entries;
mod receipt;

use std::path::{Path, PathBuf};

use serde_json::json;

pub use self::change::Change;
use self::document::Document;
use self::entries::Editor;
use self::receipt::Receipt;
use crate::agents::integration::{Client, Hook, Hooks};
use crate::agents::{self, launch};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::repos::skills::SKILLS;

const PLUGIN_HEADER: &str =
    "// Written by `cb integrate`, which replaces it, and deletes it with --remove.\n";

/// What is to be registered.
pub struct Setup<'a> {
    pub context: &'a Context,
    /// The absolute path of cb, since other programs have that name too.
    pub program: String,
    /// The global options that the server and the hooks need, to find the same data and settings.
    pub options: Vec<String>,
    /// The skills teach the `repos` toolset.
    pub has_skills: bool,
    /// The subagent hook sends subagents to the `exec` toolset.
    pub has_subagent_hook: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Install,
    Remove,
}

/// What an action would do for one client.
pub struct Plan {
    pub client: &'static Client,
    action: Action,
    /// The file that holds its hooks, or else its servers.
    pub settings_path: PathBuf,
    pub changes: Vec<Change>,
    /// The files that need no change.
    unchanged: Vec<PathBuf>,
    /// Whether cb is listed there now.
    pub has_server: bool,
    /// Whether cb has no record of what it wrote there, as when its data folder was replaced.
    is_unrecorded: bool,
    /// The server's options, given now or earlier. The hooks get the same, to share its store.
    options: Vec<String>,
    /// What keeps the hooks from running, and how to end that.
    pub obstacles: Vec<String>,
}

/// Tells whether a client is installed: it has a settings folder, or its program is found.
pub fn is_present(context: &Context, client: &Client) -> bool {
    (client.folder)(&context.env).is_some_and(|folder| folder.is_dir())
        || agents::named(client.name)
            .is_ok_and(|agent| launch::executable(context, agent).is_some())
}

impl Setup<'_> {
    /// Reads a client's files, and changes nothing.
    pub fn plan(&self, client: &'static Client, action: Action) -> Result<Plan> {
        let env = &self.context.env;
        let (folder, mut server_files) = ((client.folder)(env).zip((client.server.files)(env)))
            .ok_or_else(|| {
                Error::new(
                    format!(
                        "there is no home folder to find {}'s settings in",
                        client.title
                    ),
                    "set HOME",
                )
            })?;
        let installs = action == Action::Install;
        if installs {
            self.check_words(client)?;
        }
        // A file that cb has written to stays the one, also when another turns up.
        let rank = |file: &PathBuf| (Receipt::of(self.context, file).is_none(), !file.exists());
        let default = server_files.pop().unwrap_or_default();
        let server_file = server_files
            .into_iter()
            .find(|file| file.exists() && rank(file) <= rank(&default))
            .unwrap_or(default);
        let hooks_file = client.commands().map(|commands| folder.join(commands.file));
        let mut plan = Plan {
            client,
            action,
            settings_path: hooks_file.clone().unwrap_or_else(|| server_file.clone()),
            changes: Vec::new(),
            unchanged: Vec::new(),
            has_server: false,
            is_unrecorded: Receipt::of(self.context, &server_file).is_none(),
            options: Vec::new(),
            obstacles: Vec::new(),
        };

        self.plan_settings(&mut plan, &server_file, true)?;
        if let Some(file) = hooks_file.filter(|file| *file != server_file) {
            self.plan_settings(&mut plan, &file, false)?;
        }
        if let Hooks::Plugin { file, source } = client.hooks {
            let (program, options) = (json!(self.program), json!(plan.options));
            let text = format!(
                "{PLUGIN_HEADER}const cb = {program};\nconst options = {options};\n\n{source}"
            );
            self.plan_own_file(&mut plan, folder.join(file), &text, installs)?;
        }
        for skill in SKILLS.iter().filter(|_| client.has_skills) {
            let file = skill.file_in(&folder.join("skills"));
            self.plan_own_file(&mut plan, file, skill.text, installs && self.has_skills)?;
        }
        if let Some(approval) = client
            .commands()
            .and_then(|commands| commands.approval.as_ref())
        {
            let (file, mark) = approval.record;
            let is_changed = plan
                .changes
                .iter()
                .any(|change| change.path == plan.settings_path);
            if is_changed
                || !change::read(&folder.join(file))?.is_some_and(|text| text.contains(mark))
            {
                plan.obstacles.push(approval.step.into());
            }
        }
        Ok(plan)
    }

    fn check_words(&self, client: &Client) -> Result<()> {
        for word in self.options.iter().chain([&self.program]) {
            if let Some(mark) = client
                .variable_marks
                .iter()
                .find(|mark| word.contains(**mark))
            {
                return Err(Error::new(
                    format!(
                        "{} would read `{mark}` in {word} as a variable",
                        client.title
                    ),
                    format!("move it to a path without `{mark}`"),
                ));
            }
        }
        Ok(())
    }

    fn plan_settings(&self, plan: &mut Plan, path: &Path, lists_servers: bool) -> Result<()> {
        let (client, installs) = (plan.client, plan.action == Action::Install);
        let mut change = Change::open(self.context, path.into())?;
        let receipt = change.receipt.clone().unwrap_or_default();
        let parse = |text: &Option<String>| {
            Document::parse(path, client.syntax, text.as_deref().unwrap_or_default())
        };
        let mut editor = Editor {
            setup: self,
            client,
            path,
            document: parse(&change.before)?,
            original: parse(&receipt.original)?,
            entries: Vec::new(),
        };
        if lists_servers {
            let name = &self.context.config().mcp.server_name;
            plan.has_server = editor.has_server(name);
            if receipt.server != *name {
                editor.remove_server(&receipt.server)?;
            }
            if installs {
                editor.add_server(name)
            } else {
                editor.remove_server(name)
            }?;
            plan.options = editor.server_options(name);
        }
        if let Some(commands) = client.commands().filter(|_| path == plan.settings_path) {
            editor.set_hooks(commands, &plan.options, |hook| {
                installs && (hook != Hook::Subagent || self.has_subagent_hook)
            })?;
            if let Some((keys, off)) = commands
                .switch
                .filter(|(keys, off)| editor.document.get(keys) == Some(&json!(off)))
            {
                plan.obstacles.push(format!(
                    "No hook runs while `{}` is {off} in {}. Change that to use cb's.",
                    keys.join("."),
                    path.display()
                ));
            }
        }
        if !editor.entries.is_empty() {
            let text = editor.document.saved();
            let was_created =
                change.receipt.is_some() && receipt.original.is_none() && !path.is_symlink();
            change.after = match text.as_str() {
                "" if was_created => None,
                "" if change.receipt.is_none()
                    && path.extension().is_some_and(|ending| ending != "toml") =>
                {
                    Some("{}\n".into())
                }
                _ => Some(text),
            };
            change.entries = editor.entries;
        }
        plan.add(change)
    }

    /// Plans a file that is cb's alone. One that somebody else wrote or edited is left as it is.
    fn plan_own_file(
        &self,
        plan: &mut Plan,
        path: PathBuf,
        text: &str,
        is_wanted: bool,
    ) -> Result<()> {
        let mut change = Change::open(self.context, path)?;
        let is_own = |found: &String| {
            found.starts_with(PLUGIN_HEADER)
                || plan.has_server && plan.is_unrecorded && found == text
                || change
                    .receipt
                    .as_ref()
                    .is_some_and(|receipt| receipt.written == receipt::hash(found))
        };
        match &change.before {
            Some(found) if !is_own(found) => {
                if found != text && (is_wanted || change.receipt.is_some()) {
                    self.context.warn(format!(
                        "left {} as it is: it holds text that cb did not write",
                        change.path.display()
                    ));
                }
            }
            _ => change.after = is_wanted.then(|| text.to_owned()),
        }
        plan.add(change)
    }
}

impl Plan {
    fn add(&mut self, mut change: Change) -> Result<()> {
        if !change.is_needed() {
            self.unchanged.push(change.path);
            return Ok(());
        }
        change.check_writable()?;
        if self.action == Action::Install && (change.receipt.is_none() || change.before.is_none()) {
            change.receipt = Some(Receipt::before_first_change(
                &change.path,
                change.before.clone(),
            ));
        }
        self.changes.push(change);
        Ok(())
    }

    pub fn apply(&mut self, context: &Context) -> Result<()> {
        for change in &mut self.changes {
            match (self.action, &mut change.receipt, &change.after) {
                (Action::Install, Some(receipt), Some(after)) => {
                    receipt.server.clone_from(&context.config().mcp.server_name);
                    receipt.written = receipt::hash(after);
                    // The receipt goes first, so that a crash cannot lose the original.
                    receipt.save(context, &change.path)?;
                    change.make(context)?;
                }
                _ => {
                    change.make(context)?;
                    Receipt::discard(context, &change.path)?;
                }
            }
        }
        let mut finished = self
            .unchanged
            .iter()
            .filter(|_| self.action == Action::Remove);
        finished.try_for_each(|path| Receipt::discard(context, path))
    }

    /// Lists what the user must still do.
    pub fn next_steps(&self, context: &Context) -> Vec<String> {
        if self.action == Action::Remove {
            return Vec::new();
        }
        let steps = self
            .client
            .next_steps
            .iter()
            .filter(|_| !self.changes.is_empty());
        let steps = steps.map(|step| step.replace("{server}", &context.config().mcp.server_name));
        self.obstacles.iter().cloned().chain(steps).collect()
    }
}
