//! A whole session as one document: Markdown, JSON or a web page. Each is written an event at a time.

mod html;
mod order;

pub use self::order::in_time;
use crate::error::Result;
use crate::event::{Event, Payload, Sensitivity};
use crate::history::exchange::wire::{self, Form};
use crate::history::view::{self, Entry};
use crate::history::{History, Log, title_of};
use crate::redact::{Level, Redacted, Redactor};
use crate::safe;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Json,
    /// Made for sharing, and so always redacted.
    Html,
}

/// Takes the document, piece by piece. An export is raw unless it is asked to be redacted.
pub type Output<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

pub fn write(
    history: &History<'_>,
    log: &Log<'_>,
    format: Format,
    redacted: bool,
    output: Output<'_>,
) -> Result<()> {
    let redacted = redacted || format == Format::Html;
    // Whoever asks for a redacted export gets one, whatever the settings say.
    let redactor = Redactor::new(
        if redacted { Level::Strict } else { Level::Off },
        log.secrets().to_vec(),
    );
    let export = Export {
        log,
        redactor: &redactor,
        redacted,
    };
    match format {
        Format::Markdown => export.markdown(output),
        Format::Json => export.json(history, output),
        Format::Html => html::write(&export, output),
    }
}

struct Export<'a> {
    log: &'a Log<'a>,
    redactor: &'a Redactor,
    redacted: bool,
}

impl Export<'_> {
    /// Leaves out what a redacted export may not hold.
    fn shared(
        &self,
        events: impl Iterator<Item = Result<Event>>,
    ) -> impl Iterator<Item = Result<Event>> {
        let is_excluded = |event: &Event| event.sensitivity == Sensitivity::Excluded;
        events.filter(move |event| !(self.redacted && event.as_ref().is_ok_and(is_excluded)))
    }

    /// Names the session: a label and a value for each fact.
    fn facts(&self) -> Vec<(&'static str, Redacted)> {
        let session = self.log.session();
        let facts = [
            ("Session", self.redactor.text(&session.id)),
            ("Agent", title_of(&session.agent).into()),
            (
                "Branch",
                self.redactor
                    .text(session.branch.as_deref().unwrap_or_default()),
            ),
            ("Started", view::minute(session.created_at)),
            ("Updated", view::minute(session.updated_at)),
            ("Ended", view::state(session).into()),
        ];
        facts
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .collect()
    }

    fn package(&self, handoff: Option<&Event>) -> Result<serde_json::Value> {
        let json = handoff
            .map(|event| self.log.body(event))
            .transpose()?
            .unwrap_or_default();
        Ok(serde_json::from_str(&json).unwrap_or_default())
    }

    fn markdown(&self, output: Output<'_>) -> Result<()> {
        let facts = self
            .facts()
            .into_iter()
            .map(|(label, value)| safe!("- {}: {}\n", label, value));
        output(&safe!(
            "# {}\n\n{}\n## Timeline\n",
            self.redactor.text(&self.log.session().title),
            Redacted::join(facts, "")
        ))?;
        let mut handoff = None;
        for event in self.shared(in_time(self.log)?) {
            let event = event?;
            let entry = Entry::of(self.log, &event, self.redactor)?;
            let void = if self.log.is_live(event.number) {
                ""
            } else {
                ", rewound or replaced"
            };
            // Only what was said reads as Markdown; everything else is shown as it is.
            let is_speech = matches!(
                event.payload,
                Payload::User { .. } | Payload::Assistant { .. }
            );
            let (speech, text) = if is_speech {
                (view::quote(&entry.text), Redacted::default())
            } else {
                (Redacted::default(), entry.text.clone())
            };
            let verbatim = Redacted::join(
                [&text, &entry.body]
                    .into_iter()
                    .filter(|part| !part.is_empty()),
                "\n",
            );
            let verbatim = if verbatim.is_empty() {
                verbatim
            } else {
                view::fenced(&verbatim)
            };
            output(&safe!(
                "\n### {}{}\n\n{}{}",
                entry.heading(),
                void,
                speech,
                verbatim
            ))?;
            handoff = Some(event)
                .filter(|event| matches!(event.payload, Payload::Handoff { .. }))
                .or(handoff);
        }
        match self.package(handoff.as_ref())?["prompt"].as_str() {
            Some(prompt) => output(&safe!(
                "\n## Latest handoff\n\n{}",
                view::fenced(&crate::agents::envelope::defuse(
                    &self.redactor.text(prompt)
                ))
            )),
            None => Ok(()),
        }
    }

    fn json(&self, history: &History<'_>, output: Output<'_>) -> Result<()> {
        let render = |value: serde_json::Value| {
            if self.redacted {
                self.redactor.compact_json(&value).into_string()
            } else {
                value.to_string()
            }
        };
        let header = render(serde_json::json!(
            history.export_header(self.log, self.redacted)?
        ));
        output(&header[..header.len() - 1])?;
        output(",\n\"events\":[")?;
        let (mut separator, mut handoff) = ("\n", None);
        // An import replays these, so they keep the log's own order.
        for event in self.shared(self.log.events(1)) {
            let event = event?;
            output(std::mem::replace(&mut separator, ",\n"))?;
            output(&if self.redacted {
                wire::masked(self.log, &event, Form::Redacted(self.redactor))?.into_string()
            } else {
                wire::raw(self.log, &event)?
            })?;
            handoff = Some(event)
                .filter(|event| matches!(event.payload, Payload::Handoff { .. }))
                .or(handoff);
        }
        output(&format!(
            "\n],\n\"latest_handoff\":{}}}\n",
            render(self.package(handoff.as_ref())?)
        ))
    }
}
