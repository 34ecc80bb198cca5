//! Recognises a command that was run to print a secret, such as `echo $DB_PASSWORD`. Its output
//! is stored apart from it, where nothing else would tell what the bare value is.

use super::Screened;
use crate::redact::rules::cue::{Cue, Tie, bare, is_value};
use crate::redact::rules::looks::may_be_value;
use crate::redact::shape::{self, listed};
use crate::shell::{self, Command};

const NOTICE: &str = "[withheld: the command printed a secret]\n";
const LONGEST_OUTPUT: usize = 1024;
/// Programs that pass on what they are given.
const FILTERS: &str = "base64 cut head tail tee tr xargs";
/// Programs that may name a secret, but print something else.
const OTHERS: &str =
    "basename curl dirname find git ls mktemp mysql psql pwd readlink realpath which";
/// These only look like a short word for a password.
const WORKING_FOLDERS: [&str; 5] = ["$PWD", "${PWD}", "$OLDPWD", "$(pwd)", "`pwd`"];
/// Commands that make or fetch a secret without a word for one.
const FETCHERS: [&str; 5] = ["openssl rand", "op read", "pass show", "pwgen", "wg genkey"];

pub fn split(command: &str, output: &str) -> Option<Screened> {
    let may_hold = |line: &str| !line.contains(' ') && may_be_value(line);
    if output.len() > LONGEST_OUTPUT || !output.lines().any(may_hold) {
        return None;
    }
    let commands = shell::split(command);
    let pipelines = shell::pipelines(&commands);
    let sources = pipelines.filter_map(|stages| {
        let mut stages = stages.iter();
        stages.rfind(|each| !each.substituted && !listed(FILTERS, each.program()))
    });
    let cue = sources.filter_map(asks_for).min()?;
    let mut screened = Screened::default();
    for line in output.split_inclusive('\n') {
        let value = bare(line.trim());
        if may_hold(line.trim_end()) && is_value(value, cue, Tie::Link) {
            screened.kept.push_str(NOTICE);
            screened.withheld.extend(["PASSWORD=", value, "\n"]);
        } else {
            screened.kept.push_str(line);
        }
    }
    (!screened.withheld.is_empty()).then_some(screened)
}

fn asks_for(command: &Command) -> Option<Cue> {
    let line =
        (WORKING_FOLDERS.iter()).fold(command.words.join(" "), |line, it| line.replace(it, ""));
    if FETCHERS.iter().any(|fetcher| line.starts_with(fetcher)) {
        return Some(Cue::Password);
    }
    let is_attribute = |word| listed("arn hash id name uid version", word);
    if listed(OTHERS, command.program()) || shape::words(&line).last().is_some_and(is_attribute) {
        return None;
    }
    Cue::strongest_in(&line).filter(|&cue| cue != Cue::Key)
}
