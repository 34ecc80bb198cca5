//! Tells the user's words from everything else that Claude Code files under `user`.

use crate::agents::shapes;

/// Elements that Claude Code or an editor puts beside what was typed.
const INJECTED: [&str; 5] = [
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "user-prompt-submit-hook",
];

/// Commands that steer Claude Code itself, and say nothing about the work.
const HOUSEKEEPING: &str = "add-dir agents clear color config context copy cost doctor effort exit export fast \
    feedback help hooks ide insights keybindings login logout mcp memory model permissions plugin quit \
    rate-limit-options release-notes reload-plugins rename resume rewind sandbox skills stats status statusline \
    tasks terminal-setup theme upgrade usage vim";

const PLAN_REQUEST: &str = "Implement the following plan:";
/// Opens the pointer to the earlier transcript that follows a plan or a summary.
const POINTER: &str = "If you need specific details from before";

#[derive(Debug, PartialEq, Eq)]
pub enum Words<'a> {
    Typed(String),
    /// A plan that was approved in another session, and what the user added to it.
    Plan {
        plan: &'a str,
        request: String,
    },
    ShellInput(&'a str),
    ShellOutput(String),
    /// The end of a subagent or of a background command.
    Notification,
    Interruption,
    Nothing,
}

pub fn classify<'a>(text: &'a str, plan_content: Option<&'a str>) -> Words<'a> {
    let text = text.trim();
    // A user may open with a tag's name too, but does not close it.
    let is_element =
        |start: &str| text.starts_with(start) && text.contains(&start.replace('<', "</"));
    if is_element("<command-") {
        return slash_command(
            inside(text, "command-name").unwrap_or_default(),
            inside(text, "command-args").unwrap_or_default(),
        );
    }
    if is_element("<bash-input>") {
        return inside(text, "bash-input").map_or(Words::Nothing, Words::ShellInput);
    }
    if is_element("<bash-std") {
        let streams =
            ["bash-stdout", "bash-stderr"].map(|stream| inside(text, stream).unwrap_or_default());
        return Words::ShellOutput(streams.join("\n").trim().into());
    }
    if is_element("<task-notification>") {
        return Words::Notification;
    }
    if text.starts_with("[Request interrupted by user") && text.ends_with(']') {
        return Words::Interruption;
    }
    // A user may type the same opening, and then all of it is their own words.
    if let Some(rest) = text.strip_prefix(PLAN_REQUEST)
        && (plan_content.is_some() || rest.contains(POINTER))
    {
        let plan = plan_content.unwrap_or_else(|| before(rest, POINTER)).trim();
        let feedback = rest
            .split_once("User feedback on this plan:")
            .map_or("", |(_, feedback)| feedback.trim());
        let request = format!("{PLAN_REQUEST} {}\n{feedback}", heading(plan));
        return Words::Plan {
            plan,
            request: request.trim().into(),
        };
    }
    let typed = without_injected(inside(text, "user-memory-input").unwrap_or(text));
    if typed.is_empty() || typed.starts_with("<local-command-") {
        Words::Nothing
    } else {
        Words::Typed(typed)
    }
}

pub fn slash_command(name: &str, arguments: &str) -> Words<'static> {
    let name = name.trim_start_matches('/');
    let is_bare_mode_switch = arguments.is_empty() && matches!(name, "" | "compact" | "plan");
    if is_bare_mode_switch || HOUSEKEEPING.split(' ').any(|known| known == name) {
        return Words::Nothing;
    }
    Words::Typed(format!("/{name} {arguments}").trim_end().into())
}

pub fn heading(plan: &str) -> &str {
    let line = plan
        .lines()
        .find(|line| line.starts_with('#'))
        .or(plan.lines().next());
    line.unwrap_or_default().trim_start_matches('#').trim()
}

/// Returns the summary in the message that follows a compaction.
pub fn summary(text: &str) -> String {
    let summary = text
        .split_once("Summary:\n")
        .map_or(text, |(_, summary)| summary);
    let endings = [
        POINTER,
        "Please continue the conversation from",
        "Continue the conversation from where",
    ];
    without_injected(endings.into_iter().fold(summary, before))
}

/// Returns what the user said when refusing a tool call.
pub fn reason_for_refusal(text: &str) -> Option<&str> {
    let (_, said) = text.split_once("the user said:\n")?;
    Some(before(said, "\n\nNote: The user's next message may contain").trim())
        .filter(|said| !said.is_empty())
}

/// Returns the text in an element.
pub fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    shapes::between(text, &format!("<{tag}>"), &format!("</{tag}>")).map(str::trim)
}

pub fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}

fn without_injected(text: &str) -> String {
    let mut text = text.to_owned();
    for tag in INJECTED {
        let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
        let mut kept = String::new();
        let mut rest = text.as_str();
        while let Some((start, (content, after))) = rest
            .split_once(&opening)
            .and_then(|(start, end)| Some((start, end.split_once(&closing)?)))
        {
            kept.push_str(start);
            let is_in_sentence = start.ends_with([' ', '`'])
                && after.starts_with([' ', '`', ',', '.'])
                && !content.contains('\n');
            if is_in_sentence {
                kept.extend([&opening, content, &closing]);
            }
            rest = after;
        }
        text = kept + rest;
    }
    text.trim().into()
}
