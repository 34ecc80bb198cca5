//! Sees through what a task runner adds to the output of the tools that it starts.

use foldhash::HashMap;

use super::findings::Line;
use super::invocation::check_named;
use super::pipeline::Pipeline;

/// A label on fewer lines is more likely a part of them.
const LINES_PER_LABEL: usize = 3;
const MOST_ECHOES: usize = 32;
const LONGEST_ECHO: usize = 400;

/// Takes off the labels of a workspace's tasks, whose lines arrive mixed, and sorts the lines by them.
pub fn untangle(lines: &mut [Line<'_>]) {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for (package, _) in lines.iter().filter_map(|line| labelled(*line)) {
        *counts.entry(package).or_default() += 1;
    }
    counts.retain(|_, count| *count >= LINES_PER_LABEL);
    if counts.is_empty() {
        return;
    }
    for line in &mut *lines {
        if let Some((package, rest)) = labelled(*line).filter(|(it, _)| counts.contains_key(it)) {
            *line = Line {
                package,
                ..Line::of(rest)
            };
        }
    }
    lines.sort_by_key(|line| (line.package.is_empty(), line.package));
}

/// Reads pnpm's `packages/api test: text` and Turborepo's `@shop/api:test: text`.
fn labelled(line: Line<'_>) -> Option<(&str, &str)> {
    let text = (line.indent == 0).then_some(line.text)?;
    let (label, rest) = (text.split_once(": ")).or_else(|| Some((text.strip_suffix(':')?, "")))?;
    let (package, task) = label.split_once(' ').or_else(|| label.split_once(':'))?;
    let is_task =
        !task.contains([' ', '.', '/']) && !task.starts_with(':') && check_named(task).is_some();
    is_task.then_some((package, rest))
}

/// Returns the checks that `npm run` or `make` said it started, as one command line.
pub fn echoed(pipeline: &Pipeline, lines: &[Line<'_>]) -> Option<String> {
    let [run] = &pipeline.runs[..] else {
        return None;
    };
    // An option may name another folder.
    let mut own = run
        .invocation
        .arguments
        .iter()
        .take_while(|word| *word != "--");
    if pipeline.shows_other_text || own.any(|word| word.starts_with('-')) {
        return None;
    }
    let marks: &[&str] = match run.invocation.tool.split(' ').next()? {
        "make" | "just" => &[""],
        _ if run.invocation.is_package_script() => &["> ", "$ "],
        _ => return None,
    };
    let starts = lines
        .iter()
        .filter(|line| line.indent == 0 && line.package.is_empty());
    let said = starts.filter_map(|line| marks.iter().find_map(|mark| line.text.strip_prefix(mark)));
    let mut echoes = Vec::new();
    for line in said
        .take(MOST_ECHOES)
        .filter(|line| line.len() <= LONGEST_ECHO)
    {
        let started = Pipeline::parse(line).runs;
        let is_conditional = ["if ", "case ", "||", "[ "]
            .iter()
            .any(|it| line.contains(it));
        if !is_conditional && started.iter().any(|run| run.invocation.check.is_some()) {
            echoes.push(line);
        }
        // What another runner then starts may run in another folder.
        if started
            .iter()
            .any(|run| run.invocation.runs_workspace_tasks())
        {
            break;
        }
    }
    (!echoes.is_empty()).then(|| echoes.join(" && "))
}
