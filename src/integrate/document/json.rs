//! JSON, with comments.

use std::borrow::Cow;
use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseOptions, Scanner};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::{Fault, Format, Keys, Splice, insertion, line_start, newline};
use crate::agents::jsonl;

pub struct Json {
    pub has_trailing_commas: bool,
}

/// An object or an array.
struct Container {
    /// What lies between its brackets.
    inside: Range<usize>,
    members: Vec<Range<usize>>,
    is_object: bool,
}

impl Json {
    fn root<'a>(&self, text: &'a str) -> Result<Option<Node<'a>>, ParseError> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: self.has_trailing_commas,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        Ok(jsonc_parser::parse_to_ast(text, &Default::default(), &options)?.value)
    }

    fn node<'a>(&self, text: &'a str, keys: Keys<'_>) -> Option<Node<'a>> {
        keys.iter()
            .try_fold(self.root(text).ok()??, |node, key| match node {
                // Of two equal keys, the last counts.
                Node::Object(object) => Some(
                    object
                        .properties
                        .into_iter()
                        .rfind(|member| member.name.as_str() == *key)?
                        .value,
                ),
                Node::Array(array) => array.elements.into_iter().nth(key.parse().ok()?),
                _ => None,
            })
    }

    fn container(&self, text: &str, keys: Keys<'_>) -> Option<Container> {
        let text = readable(text);
        let node = self.node(&text, keys)?;
        let members = match &node {
            Node::Object(object) => object.properties.iter().map(bytes_of).collect(),
            Node::Array(array) => array.elements.iter().map(bytes_of).collect(),
            _ => return None,
        };
        Some(Container {
            inside: node.start() + 1..node.end() - 1,
            members,
            is_object: node.as_object().is_some(),
        })
    }
}

/// JavaScript writes half an emoji where it cuts a string. Repairing that moves no byte.
fn readable(text: &str) -> Cow<'_, str> {
    jsonl::repair(text.as_bytes())
}

impl Format for Json {
    fn parse(&self, text: &str) -> Result<Value, Fault> {
        match self.root(&readable(text)) {
            Ok(Some(root @ Node::Object(_))) => Ok(root.into()),
            Ok(Some(other)) => Err((other.start(), "the settings are not a JSON object".into())),
            Ok(None) => Ok(Value::Object(Default::default())),
            Err(error) => Err((
                error.range().start,
                format!("invalid JSON: {}", error.kind()),
            )),
        }
    }

    fn span(&self, text: &str, keys: Keys<'_>) -> Option<Range<usize>> {
        self.node(&readable(text), keys).as_ref().map(bytes_of)
    }

    fn inline(&self, value: &Value) -> String {
        value.to_string()
    }

    fn add(&self, text: &str, parent: Keys<'_>, key: &str, value: &Value) -> Vec<Splice> {
        let (newline, unit) = (newline(text), indent_unit(text));
        let Some(Container {
            inside,
            members,
            is_object,
        }) = self.container(text, parent)
        else {
            let root = indented(&Value::from_iter([(key, value.clone())]), unit, newline);
            let lead = if text.is_empty() || text.ends_with('\n') {
                ""
            } else {
                newline
            };
            return vec![insertion(text.len(), format!("{lead}{root}{newline}"))];
        };
        let label = |colon| {
            if is_object {
                format!("{}{colon}", Value::from(key))
            } else {
                String::new()
            }
        };
        // The new member goes after any comment, which so stays with what it describes.
        let end = inside.start + text[inside.clone()].trim_end().len();
        let is_open = text[inside.clone()].contains('\n');
        let outer = indent_at(text, inside.start);
        let mut member = if is_open
            || members.is_empty() && text.trim().contains('\n')
            || parent.is_empty() && members.is_empty()
        {
            let last = members
                .last()
                .filter(|last| line_start(text, last.start) > inside.start);
            let lead = match last {
                Some(last) => format!("{newline}{}", indent_at(text, last.start)),
                None => format!("{newline}{outer}{unit}"),
            };
            let closing = if inside.is_empty() {
                format!("{newline}{outer}")
            } else {
                String::new()
            };
            format!(
                "{lead}{}{}{closing}",
                label(": "),
                indented(value, unit, &lead)
            )
        } else {
            format!("{}{value}", label(":"))
        };
        let mut splices = Vec::new();
        match members.last() {
            Some(last) if comma_in(text, last.end..inside.end).is_some() => member.push(','),
            Some(last) => splices.push(insertion(last.end, ",")),
            None => {}
        }
        splices.push(insertion(end, member));
        splices
    }

    fn remove(&self, text: &str, keys: Keys<'_>) -> Vec<Splice> {
        let cuts = || {
            let value = self.span(text, keys)?;
            let Container {
                inside, members, ..
            } = self.container(text, keys.split_last()?.1)?;
            let index = members.iter().position(|member| member.end == value.end)?;
            let next = members.get(index + 1).map_or(inside.end, |next| next.start);
            let after = comma_in(text, value.end..next);
            let previous = members[..index].last().filter(|_| after.is_none());
            let before =
                previous.and_then(|previous| comma_in(text, previous.end..members[index].start));
            let mut start = text[..members[index].start].trim_end().len();
            let gap = members[..index]
                .last()
                .map_or(inside.start, |previous| previous.end);
            // The line break that ends a comment has to stay if the rest of this line does.
            let rest = text[after.as_ref().map_or(value.end, |comma| comma.end)..]
                .lines()
                .next();
            if text[line_start(text, start).max(gap)..start].contains("//")
                && rest.is_some_and(|rest| !rest.trim().is_empty())
            {
                start = members[index].start;
            }
            Some([before, Some(start..value.end), after])
        };
        cuts()
            .into_iter()
            .flatten()
            .flatten()
            .map(|cut| (cut, String::new()))
            .collect()
    }
}

fn bytes_of(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

/// Finds the comma in a gap between members, where comments may hold others.
fn comma_in(text: &str, gap: Range<usize>) -> Option<Range<usize>> {
    let mut scanner = Scanner::new(&text[gap.clone()], &Default::default());
    while scanner.scan().ok()?? != Token::Comma {}
    Some(gap.start + scanner.token_start()..gap.start + scanner.token_end())
}

fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indent_unit(text: &str) -> &str {
    let mut members = text
        .lines()
        .filter(|line| line.trim_start().starts_with('"'));
    members
        .next()
        .map(|line| indent_at(line, 0))
        .filter(|unit| !unit.is_empty())
        .unwrap_or("  ")
}

/// Writes a value over several lines, each of which `lead` opens.
fn indented(value: &Value, unit: &str, lead: &str) -> String {
    let mut serializer =
        Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(unit.as_bytes()));
    value
        .serialize(&mut serializer)
        .expect("writing to memory cannot fail");
    String::from_utf8_lossy(&serializer.into_inner()).replace('\n', lead)
}
