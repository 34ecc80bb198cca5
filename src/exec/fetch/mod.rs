//! Fetches a page, and indexes it as text.

mod address;
mod download;

use std::time::Duration;

use htmd::HtmlToMarkdown;
use htmd::options::{NestingDepthLimit, Options};
use regex::Regex;

use self::download::{Page, Policy, download};
use super::DenyRules;
use super::indexed::kilobytes;
use crate::context::Context;
use crate::docs::texts::{self, Lifetime, Text};
use crate::error::{Error, Result};
use crate::redact::Redacted;
use crate::safe;
use crate::search::chunk::Format;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const PREVIEW_CHARACTERS: usize = 3_072;
const SKIPPED_TAGS: [&str; 7] = [
    "script", "style", "nav", "header", "footer", "noscript", "svg",
];
/// Converting recurses, and must not overflow a thread's stack.
const DEEPEST_ELEMENT: usize = 256;

/// Indexes a page under `label`, else under its URL, and shows how it starts.
pub fn fetch_and_index(context: &Context, url: &str, label: Option<&str>) -> Result<Redacted> {
    let rules = DenyRules::load(context)?;
    let allows_private = context.config().fetch.allow_private_addresses;
    let policy = Policy {
        time: TIME_LIMIT,
        admits_address: Box::new(move |found| allows_private || address::is_public(found.ip())),
        check_host: &|host| rules.check_host(host),
    };
    let (content, format) = text_of(download(url, policy)?)
        .map_err(|why| Error::new(format!("{url} {why}"), "fetch a page that holds text"))?;

    let label = label
        .filter(|label| !label.trim().is_empty())
        .unwrap_or(url);
    let label = context.redactor().text(label);
    let text = Text {
        label: &label,
        content: &content,
        format,
        lifetime: Lifetime::UntilReplaced,
    };
    let kept = texts::keep(context, text)?;
    let end = kept.text.char_indices().nth(PREVIEW_CHARACTERS);
    let preview = kept
        .text
        .slice(0..end.map_or(kept.text.len(), |(at, _)| at));
    let loss = match content.contains(char::REPLACEMENT_CHARACTER) {
        true => {
            "\nSome characters are lost: the page is not in the encoding that its server names, or else UTF-8."
        }
        false => "",
    };
    Ok(safe!(
        "Fetched and indexed {} sections ({}) from: {}\n{} was kept out of context. To read it, call `search` with queries and this source.{}\n\n---\n\n{}",
        kept.sections.len(),
        kilobytes(kept.text.len()),
        label.one_line(2_000),
        kilobytes(kept.text.len() - preview.len()),
        loss,
        preview
    ))
}

/// Returns a page's text and how to cut it, or what is wrong with the page.
fn text_of(Page { media_type, bytes }: Page) -> Result<(String, Format), String> {
    if bytes.contains(&0) || bytes.starts_with(b"%PDF-") {
        return Err(format!("is not text (its type is `{media_type}`)"));
    }
    let text = String::from_utf8_lossy_owned(bytes);
    let is_html =
        media_type.contains("html") || media_type.is_empty() && text.trim().starts_with('<');
    let (text, format) = match &*media_type {
        _ if is_html => (markdown(&text)?, Format::Markdown),
        _ if media_type.ends_with("json") => (text, Format::Json),
        // Code hosts serve Markdown as plain text, and plain text is cut well as Markdown.
        _ => (text, Format::Markdown),
    };
    match text.trim() {
        "" => Err("is empty".into()),
        _ => Ok((text, format)),
    }
}

fn markdown(html: &str) -> Result<String, String> {
    let too_deep = || format!("nests its elements more than {DEEPEST_ELEMENT} deep");
    if is_far_too_deep(html) {
        return Err(too_deep());
    }
    let options = Options {
        nesting_depth_limit: NestingDepthLimit::Error(DEEPEST_ELEMENT),
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder().options(options);
    let converted = converter
        .skip_tags(SKIPPED_TAGS.to_vec())
        .build()
        .convert(html);
    let embedded = Regex::new(r"\]\(data:[^)]{100,}\)").expect("the pattern is valid");
    let text = converted.map_err(|_| too_deep())?;
    Ok(embedded.replace_all(&text, "](data:…)").into())
}

/// Parsing takes the square of the depth, so containers that are never closed are counted first.
fn is_far_too_deep(html: &str) -> bool {
    const CONTAINERS: [&str; 9] = [
        "div",
        "span",
        "section",
        "article",
        "blockquote",
        "ul",
        "ol",
        "dl",
        "table",
    ];
    let mut open = [0_usize; CONTAINERS.len()];
    html.split('<').skip(1).any(|tag| {
        let closing = tag.strip_prefix('/');
        let mut words = closing
            .unwrap_or(tag)
            .split(|c: char| !c.is_ascii_alphanumeric());
        let name = words.next().unwrap_or_default();
        let kind = CONTAINERS
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name));
        kind.is_some_and(|kind| {
            open[kind] = match closing {
                Some(_) => open[kind].saturating_sub(1),
                None => open[kind] + 1,
            };
            open[kind] > 8 * DEEPEST_ELEMENT
        })
    })
}
