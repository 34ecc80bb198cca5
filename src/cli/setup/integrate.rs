//! `cb integrate`.

use std::process::ExitCode;

use serde_json::{Value, json};

use crate::agents::{self, integration::Client};
use crate::cli::console::{ACCENT, BOLD, Console, DIM, styled, verdict};
use crate::config::{self, Overrides};
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::integrate::{self, Action, Plan};
use crate::mcp::Offer;
use crate::redact::Redacted;
use crate::safe;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// claude, codex, opencode, gemini, claude-desktop, cursor or vscode [default: all that are installed]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Take cb out again, and leave the settings as they were
    #[arg(long)]
    remove: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Set `mcp.tools`: search, history, notes, repos, caches, exec, default or all
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        conflicts_with = "remove"
    )]
    tools: Option<Vec<String>>,
}

impl Args {
    pub fn run(self, env: Env, overrides: &Overrides, console: Console) -> Result<ExitCode> {
        let context = &Context::new(env, overrides, &agents::names())?;
        let clients = self.clients(context)?;
        // A mistake in `mcp.tools` must not stand in the way of a removal.
        let offer = Offer::choose(
            context,
            if self.remove {
                Some(&[])
            } else {
                self.tools.as_deref()
            },
        )?;
        let setup = super::setup(context, overrides, &offer)?;
        let mut text = self.set_tools(context, overrides)?;
        if offer.has_toolset("exec") {
            context.warn("the `exec` toolset runs commands outside the agents' own sandboxes");
        }

        let action = if self.remove {
            Action::Remove
        } else {
            Action::Install
        };
        let plans: Vec<_> = clients
            .iter()
            .map(|client| setup.plan(client, action))
            .collect();
        let (mut reports, mut failures) = (Vec::new(), Vec::new());
        for (client, mut plan) in clients.iter().zip(plans) {
            let applied = plan
                .as_mut()
                .ok()
                .filter(|_| !self.dry_run)
                .map(|plan| plan.apply(context));
            let plan = applied.transpose().and(plan);
            reports.push(self.to_json(context, client, &plan));
            match plan {
                Ok(plan) => text.push(self.describe(context, &plan)),
                Err(error) => failures.push(Error {
                    message: format!("{}: {error}", client.title),
                    ..error
                }),
            }
        }
        if self.dry_run {
            text.push("This was a dry run: nothing was changed.");
        }
        let report = if self.agents.len() == 1 {
            reports.swap_remove(0)
        } else {
            reports.into()
        };
        let printed = console.report(&context.redactor(), &report, || text);
        console.show_warnings(context);
        failures.iter().for_each(|error| console.fail(error));
        verdict(printed, (!failures.is_empty()).into())
    }

    fn clients(&self, context: &Context) -> Result<Vec<&'static Client>> {
        let named: Vec<_> = self
            .agents
            .iter()
            .map(|name| Client::named(name))
            .collect::<Result<_>>()?;
        let is_wanted = |client: &&Client| match &named[..] {
            [] => integrate::is_present(context, client),
            named => named.iter().any(|named| named.name == client.name),
        };
        let clients: Vec<_> = Client::all().filter(is_wanted).collect();
        if clients.is_empty() && !self.remove {
            return Err(Error::new(
                "no agent was found",
                "install one, or name it, as in `cb integrate claude`",
            ));
        }
        Ok(clients)
    }

    fn set_tools(&self, context: &Context, overrides: &Overrides) -> Result<Redacted> {
        let Some(tools) = self
            .tools
            .as_ref()
            .filter(|tools| context.config().mcp.tools.as_ref() != Some(tools))
        else {
            return Ok(Redacted::default());
        };
        let path = overrides.file_to_edit(&context.env)?;
        if !self.dry_run {
            config::set(
                &path,
                "mcp.tools",
                &json!(tools).to_string(),
                &agents::names(),
                |_| Ok(()),
            )?;
        }
        let redactor = context.redactor();
        Ok(safe!(
            "{}\n  edit {}\n    ~ mcp.tools: {}\n",
            styled(BOLD, "cb"),
            redactor.path(&path),
            redactor.text(&tools.join(", "))
        ))
    }

    fn describe(&self, context: &Context, plan: &Plan) -> Redacted {
        let redactor = context.redactor();
        let state = match (plan.changes.is_empty(), self.remove) {
            (false, _) => "",
            (true, false) => ": already set up",
            (true, true) => ": nothing to remove",
        };
        let mut text = safe!("{}{}\n", styled(BOLD, plan.client.title), state);
        for change in &plan.changes {
            text.push_line(safe!("  {} {}", change.verb(), redactor.path(&change.path)));
            for entry in &change.entries {
                text.push_line(safe!("    {}", redactor.text(entry)));
            }
            if let Some(backup) = change
                .backup_path
                .as_ref()
                .filter(|_| !change.entries.is_empty())
            {
                text.push_line(styled(DIM, safe!("    backup: {}", redactor.path(backup))));
            }
        }
        for step in plan.next_steps(context) {
            text.push_line(safe!(
                "  {} {}",
                styled(ACCENT, "next:"),
                redactor.text(&step)
            ));
        }
        text
    }

    fn to_json(&self, context: &Context, client: &Client, plan: &Result<Plan>) -> Value {
        let (error, plan) = (plan.as_ref().err(), plan.as_ref().ok());
        let changes = plan.map_or(&[][..], |plan| &plan.changes);
        let settings_path = plan.map(|plan| &plan.settings_path);
        let settings = changes
            .iter()
            .find(|change| Some(&change.path) == settings_path);
        json!({
            "agent": client.name,
            "action": if self.remove { "remove" } else { "install" },
            "settings_path": settings_path,
            "backup_path": settings.and_then(|change| change.backup_path.as_ref()),
            "changed": !changes.is_empty(),
            "dry_run": self.dry_run,
            "files": changes,
            "next_steps": plan.map(|plan| plan.next_steps(context)).unwrap_or_default(),
            "error": error.map(|error| &error.message),
        })
    }
}
