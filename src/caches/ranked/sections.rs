//! A document's sections: the chunks of `search`, each with its heading line and an anchor.

use std::collections::HashMap;
use std::ops::Range;

use crate::search::chunk::{self, Chunk, Format};

pub struct Section {
    /// What is ranked.
    pub chunk: Chunk,
    /// What is returned: the chunk, and any headings directly above it.
    pub range: Range<usize>,
    /// Unique in its document.
    pub anchor: String,
}

pub fn split(content: &str) -> Vec<Section> {
    let mark = content.len() - content.trim_start_matches('\u{feff}').len();
    let mut anchors = Anchors::default();
    let mut sections: Vec<Section> = Vec::new();
    let (mut anchor, mut part) = (String::new(), 0);
    for mut chunk in chunk::split(&content[mark..], Format::Markdown) {
        chunk.range = chunk.range.start + mark..chunk.range.end + mark;
        let before = sections.last();
        let from = before.map_or(mark, |before| before.range.end.min(chunk.range.start));
        // Between two chunks there are only blank lines, rules and headings.
        let gap = &content[from..chunk.range.start];
        let heading = (gap.find(char::is_alphanumeric))
            .map(|at| from + gap[..at].rfind('\n').map_or(0, |end| end + 1));
        if heading.is_some() || before.is_none_or(|before| before.chunk.heading != chunk.heading) {
            (anchor, part) = (anchors.for_heading(&chunk.heading), 0);
        }
        part += 1;
        sections.push(Section {
            range: heading.unwrap_or(chunk.range.start)..chunk.range.end,
            anchor: match part {
                1 => anchor.clone(),
                _ => format!("{anchor}~{part}"),
            },
            chunk,
        });
    }
    sections
}

/// Hands out anchors as GitHub does: `set-up`, then `set-up-1`.
#[derive(Default)]
struct Anchors(HashMap<String, usize>);

impl Anchors {
    fn for_heading(&mut self, path: &str) -> String {
        let heading = path.rsplit(" > ").next().unwrap_or_default().to_lowercase();
        let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let mut slug: String = heading.replace(' ', "-").chars().filter(is_kept).collect();
        if slug.is_empty() {
            slug = "top".into();
        }
        let mut anchor = slug.clone();
        while self.0.contains_key(&anchor) {
            let repeats = self.0.entry(slug.clone()).or_default();
            *repeats += 1;
            anchor = format!("{slug}-{repeats}");
        }
        self.0.insert(anchor.clone(), 0);
        anchor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_has_its_headings_and_an_anchor_of_its_own() {
        let text = "\u{feff}Intro\n\n# Guide\r\n## Set up!\r\nOne\n\n***\nTwo\n\n---\n\n\
                    ## Set up\nThree\n## Set-up 1\nFour";
        let sections = split(text);
        let found: Vec<_> = (sections.iter())
            .map(|section| (&*section.anchor, &text[section.range.clone()]))
            .collect();
        assert_eq!(
            found,
            [
                ("top", "Intro"),
                ("set-up", "# Guide\r\n## Set up!\r\nOne"),
                ("set-up~2", "Two"),
                ("set-up-1", "## Set up\nThree"),
                ("set-up-1-1", "## Set-up 1\nFour"),
            ]
        );
    }
}
