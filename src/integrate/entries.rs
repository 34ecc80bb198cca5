//! cb's entries in a client's settings: the server, and the hooks.

use std::path::Path;

use serde_json::{Value, json};

use super::Setup;
use super::document::Document;
use crate::agents::integration::{Client, Commands, Hook};
use crate::error::{Error, Result};
use crate::{platform, shell};

/// The options that [`Setup`] passes on, each with a value.
const OWN_OPTIONS: [&str; 2] = ["--data-dir", "--config"];

/// One settings file that is being edited.
pub struct Editor<'a> {
    pub setup: &'a Setup<'a>,
    pub client: &'static Client,
    pub path: &'a Path,
    pub document: Document<'a>,
    /// The file before cb first changed it.
    pub original: Document<'a>,
    pub entries: Vec<String>,
}

impl Editor<'_> {
    /// Lists the server. What the user added to an entry of cb's stays.
    pub fn add_server(&mut self, name: &str) -> Result<()> {
        let keys = [self.client.server.table, name];
        let earlier = self.document.get(&keys).cloned().unwrap_or_default();
        if !earlier.is_null() && !self.is_cb(&earlier) {
            return Err(Error::new(
                format!(
                    "{} lists another program as the server `{name}`",
                    self.path.display()
                ),
                "give cb another name with `cb config set mcp.server_name NAME`",
            ));
        }
        let mut arguments = Vec::new();
        let mut words = command_of(&earlier).into_iter().skip(1);
        while let Some(word) = words.next() {
            if OWN_OPTIONS.contains(&word) && self.setup.options.iter().any(|own| own == word) {
                words.next();
            } else {
                arguments.push(word.to_owned());
            }
        }
        if arguments.is_empty() {
            arguments.push("mcp".into());
        }
        arguments.extend_from_slice(&self.setup.options);
        let entry = (self.client.server.entry)(&self.setup.program, arguments, &earlier);
        if earlier.is_null() {
            self.document.set(&keys, &entry)?;
        }
        for (field, value) in entry.as_object().into_iter().flatten() {
            self.document.set(&[keys[0], name, field], value)?;
        }
        if self.document.get(&keys) != Some(&earlier) {
            let sign = if earlier.is_null() { '+' } else { '~' };
            self.entries.push(format!(
                "{sign} server `{name}`: {}",
                command_of(&entry).join(" ")
            ));
        }
        Ok(())
    }

    /// Returns the options by which the listed server finds its data and settings.
    pub fn server_options(&self, name: &str) -> Vec<String> {
        let entry = self.document.get(&[self.client.server.table, name]);
        let words = entry.map(command_of).unwrap_or_default();
        let pairs = words.windows(2).filter(|pair| {
            // A path that the client expands, or takes from its own folder, is of no use to a hook.
            let mut marks = self.client.variable_marks.iter();
            OWN_OPTIONS.contains(&pair[0])
                && Path::new(pair[1]).is_absolute()
                && !marks.any(|mark| pair[1].contains(mark))
        });
        pairs.flatten().map(|word| word.to_string()).collect()
    }

    /// Unlists the server, or gives an entry that the user had made its earlier values.
    pub fn remove_server(&mut self, name: &str) -> Result<()> {
        let keys = [self.client.server.table, name];
        if !self.has_server(name) {
            return Ok(());
        }
        if self
            .original
            .get(&keys)
            .is_some_and(|entry| self.is_cb(entry))
        {
            let fields = (self.client.server.entry)("", Vec::new(), &Value::Null);
            for (field, _) in fields.as_object().into_iter().flatten().rev() {
                self.document
                    .restore(&[keys[0], name, field], &self.original)?;
            }
            self.entries
                .push(format!("~ server `{name}`: as you had it before"));
            return Ok(());
        }
        self.entries.push(format!("- server `{name}`"));
        self.document.remove(&keys)?;
        self.document.prune(&keys[..1], &self.original)
    }

    pub fn has_server(&self, name: &str) -> bool {
        let entry = self.document.get(&[self.client.server.table, name]);
        entry.is_some_and(|entry| self.is_cb(entry))
    }

    fn is_cb(&self, entry: &Value) -> bool {
        let words = command_of(entry);
        let is_named_cb = |program: &&str| {
            let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
            name.split(['.', '-', '_']).next() == Some("cb") || *program == self.setup.program
        };
        words.first().is_some_and(is_named_cb) && words.contains(&"mcp")
    }

    /// Leaves one entry for each hook that `is_wanted`, and none for the others.
    pub fn set_hooks(
        &mut self,
        commands: &Commands,
        options: &[String],
        is_wanted: impl Fn(Hook) -> bool,
    ) -> Result<()> {
        for trigger in commands.triggers {
            let (event, keys) = (trigger.event, ["hooks", trigger.event]);
            let words = format!(" hook {} --agent {}", trigger.hook.name(), self.client.name);
            let (mut found, is_users) = self.hooks_under(event, &words);
            if is_wanted(trigger.hook) && !is_users {
                let line = self.command_line(commands, &words, options);
                if found.is_empty() {
                    let hooks =
                        json!([{"type": "command", "command": line, "timeout": trigger.timeout}]);
                    let matcher = trigger.matcher.map(|matcher| ("matcher", matcher.into()));
                    self.document.push(
                        &keys,
                        &matcher.into_iter().chain([("hooks", hooks)]).collect(),
                    )?;
                    self.entries.push(format!("+ hook {event}: {line}"));
                    continue;
                }
                let [group, index] = found.remove(0);
                let keys = ["hooks", event, &group, "hooks", &index, "command"];
                if self
                    .document
                    .get(&keys)
                    .is_some_and(|earlier| *earlier != line)
                {
                    self.entries.push(format!("~ hook {event}: {line}"));
                    self.document.set(&keys, &line.into())?;
                }
            }
            for [group, index] in found.iter().rev() {
                let own = ["hooks", event, group, "hooks", index];
                let is_alone = self
                    .document
                    .get(&own[..4])
                    .and_then(Value::as_array)
                    .is_some_and(|all| all.len() == 1);
                self.document
                    .remove(if is_alone { &own[..3] } else { &own })?;
                self.document.prune(&keys, &self.original)?;
                self.entries.push(format!("- hook {event}"));
            }
        }
        Ok(())
    }

    /// Finds cb's own commands that hold `words`, as their group's index and their own, and tells
    /// whether the user has added to one, which makes it theirs.
    fn hooks_under(&self, event: &str, words: &str) -> (Vec<[String; 2]>, bool) {
        let (mut own, mut is_users) = (Vec::new(), false);
        let groups = self.document.get(&["hooks", event]).unwrap_or(&Value::Null);
        for (group, hooks) in elements(groups).enumerate() {
            for (index, hook) in elements(&hooks["hooks"]).enumerate() {
                let Some(line) = hook["command"].as_str().filter(|line| line.contains(words))
                else {
                    continue;
                };
                match &shell::split(line)[..] {
                    [only] if is_as_written(only) => {
                        own.push([group.to_string(), index.to_string()])
                    }
                    _ => is_users = true,
                }
            }
        }
        (own, is_users)
    }

    fn command_line(&self, commands: &Commands, words: &str, options: &[String]) -> String {
        let is_powershell = platform::IS_WINDOWS && commands.uses_powershell;
        let program = quoted(&self.setup.program, is_powershell);
        let call = if is_powershell && program.starts_with('\'') {
            "& "
        } else {
            ""
        };
        let options = options
            .iter()
            .map(|word| format!(" {}", quoted(word, is_powershell)));
        format!("{call}{program}{words}{}", options.collect::<String>())
    }
}

/// Tells whether a hook's command has nothing but `cb hook NAME --agent AGENT` and cb's own options.
fn is_as_written(command: &shell::Command) -> bool {
    let mut options = command.words.get(5..).unwrap_or_default().chunks(2);
    command.prefix.is_empty()
        && command.redirects.is_empty()
        && options.all(|pair| OWN_OPTIONS.contains(&pair[0].as_str()))
}

fn quoted(word: &str, is_powershell: bool) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !is_powershell || quoted == word => quoted.into(),
        _ => format!("'{}'", word.replace('\'', "''")),
    }
}

fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Returns an entry's program and its arguments, whether they share a list or not.
fn command_of(entry: &Value) -> Vec<&str> {
    let words = [&entry["command"]]
        .into_iter()
        .chain(elements(&entry["command"]))
        .chain(elements(&entry["args"]));
    words.filter_map(Value::as_str).collect()
}
