//! Writes docs/reference.md from the command line's definition and the server's own tool list.

use std::fs;

use clap::Arg;
use serde_json::Value;

use super::*;

const REGENERATE: &str = "UPDATE_REFERENCE=1 cargo test --test cb shipping::reference";
const TOOLSETS: [&str; 6] = ["search", "history", "notes", "repos", "caches", "exec"];

#[test]
fn the_reference_is_current() {
    let (file, page) = (checkout("docs/reference.md"), page());
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&file, &page).unwrap();
    }
    let saved = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
    assert!(
        saved == page,
        "{}\ndocs/reference.md is stale. Regenerate it with:\n\n    {REGENERATE}\n",
        similar::TextDiff::from_lines(&saved, &page).unified_diff()
    );
}

fn page() -> String {
    let mut blocks = vec![
        "# Command and tool reference".to_owned(),
        format!("This page is generated from the program. To update it, run `{REGENERATE}`."),
        "## Commands".into(),
        "`cb` alone opens the session picker. Every command takes these options:".into(),
        options(
            Cli::command()
                .disable_help_flag(true)
                .disable_version_flag(true),
        ),
    ];
    for mut command in commands() {
        let usage = command.render_usage().to_string();
        let about = command.get_long_about().or(command.get_about());
        blocks.extend([
            format!("### {}", command.get_bin_name().unwrap()),
            sentence(&about.expect("every command says what it does").to_string()),
            format!("```text\n{}\n```", usage.trim_start_matches("Usage: ")),
            options(command),
        ]);
    }

    blocks.push("## MCP tools".into());
    blocks.push("[The server's page](mcp.md) says when each toolset is on offer.".into());
    let sandbox = Sandbox::new();
    let mut covered = Vec::new();
    for toolset in TOOLSETS {
        blocks.push(format!("### The {toolset} toolset"));
        let tools = Mcp::start(&sandbox, toolset).tools();
        blocks.extend(tools.iter().flat_map(tool));
        covered.extend(tools);
    }
    let is_complete = covered == Mcp::start(&sandbox, "all").tools();
    assert!(is_complete, "TOOLSETS differs from the server's toolsets");

    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn options(mut command: Command) -> String {
    command.build();
    let shown = command.get_arguments().filter(|it| !it.is_hide_set());
    table(["Argument", "Meaning"], shown.map(option).collect())
}

fn option(argument: &Arg) -> [String; 2] {
    let short = argument.get_short().map(|letter| format!("-{letter}, "));
    let help = argument.get_long_help().or(argument.get_help());
    let mut meaning = Vec::from_iter(help.map(|help| sentence(&help.to_string())));
    if argument.get_action().takes_values() {
        let choices = argument.get_possible_values();
        let choices = choices.iter().filter(|choice| !choice.is_hide_set());
        meaning.extend(listed("One of", choices.map(|choice| choice.get_name())));
        let defaults = argument.get_default_values().iter();
        let defaults = defaults.filter(|_| !argument.is_hide_default_value_set());
        meaning.extend(listed("Default:", defaults.map(|value| value.display())));
    }
    let name = format!("`{}{argument}`", short.unwrap_or_default());
    [name, meaning.join(" ")]
}

fn tool(tool: &Value) -> [String; 3] {
    let says = |hint: &str| tool["annotations"][hint] == true;
    let effect = match (says("readOnlyHint"), says("destructiveHint")) {
        (true, _) => "Read-only",
        (false, true) => "May overwrite",
        (false, false) => "Only adds",
    };
    let reach = says("openWorldHint").then_some(", and can reach outside this machine");
    let about = sentence(text(&tool["description"]));
    [
        format!("#### {}", text(&tool["name"])),
        format!("{about} *{effect}{}.*", reach.unwrap_or_default()),
        table(
            ["Argument", "Type", "Meaning"],
            properties("", &tool["inputSchema"]),
        ),
    ]
}

/// Describes an object's properties, and those of the objects in its lists.
fn properties(prefix: &str, object: &Value) -> Vec<[String; 3]> {
    let required = object["required"].as_array().cloned().unwrap_or_default();
    let mut rows = Vec::new();
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let mut kind = type_of(schema);
        if required.contains(&name.as_str().into()) {
            kind.push_str(", required");
        }
        let mut meaning = Vec::from_iter(schema["description"].as_str().map(sentence));
        let choices = schema.get("enum").or(schema["items"].get("enum"));
        let choices = choices.and_then(Value::as_array).into_iter().flatten();
        meaning.extend(listed("One of", choices.map(text)));
        for (key, label) in [
            ("minimum", "At least"),
            ("maximum", "At most"),
            ("default", "Default:"),
        ] {
            meaning.extend(listed(label, schema.get(key)));
        }
        rows.push([format!("`{prefix}{name}`"), kind, meaning.join(" ")]);
        rows.extend(properties(&format!("{prefix}{name}[]."), &schema["items"]));
    }
    rows
}

fn type_of(schema: &Value) -> String {
    match text(&schema["type"]) {
        "array" => format!("list of {}s", type_of(&schema["items"])),
        name => name.into(),
    }
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().expect("the schema has a string here")
}

fn listed(label: &str, values: impl IntoIterator<Item = impl std::fmt::Display>) -> Option<String> {
    let values: Vec<_> = values.into_iter().map(|it| format!("`{it}`")).collect();
    (!values.is_empty()).then(|| format!("{label} {}.", values.join(", ")))
}

/// Puts help on one line, with a full stop, and keeps a `<placeholder>` from being read as HTML.
fn sentence(help: &str) -> String {
    let line = help.split_whitespace().collect::<Vec<_>>().join(" ");
    let pieces = line.trim_end_matches('.').split('`').enumerate();
    let escape = |(position, piece): (usize, &str)| match position % 2 {
        0 => piece.replace('<', r"\<").replace('*', r"\*"),
        _ => piece.to_owned(),
    };
    pieces.map(escape).collect::<Vec<_>>().join("`") + "."
}

fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: Vec<[String; COLUMNS]>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table = format!("| {} |\n|{}", head.join(" | "), "---|".repeat(COLUMNS));
    for row in rows {
        let cells = row.map(|cell| cell.replace('|', r"\|"));
        table.push_str(&format!("\n| {} |", cells.join(" | ")));
    }
    table
}
