//! What the two ends of a thread say about it: enough to list it.

use jiff::Timestamp;

use crate::agents::{
    Action, Extent, Fact, Output, Reader, Record, Sink, Skipped, Source, envelope,
};
use crate::event::Payload;
use crate::history::Ending;

#[derive(Debug, Default)]
pub struct Glance {
    pub native_id: Option<String>,
    pub parent: Option<String>,
    /// The agent and id of the thread that this one was imported from.
    pub import_of: Option<(String, String)>,
    /// The session named by the handoff that this thread began with.
    pub continues: Option<String>,
    pub cwd: Option<String>,
    pub repository: Option<String>,
    pub branch: Option<String>,
    pub own_title: Option<String>,
    pub first_words: Option<String>,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub ending: Option<Ending>,
    pub problem: Option<String>,
    /// It is listed even if it is empty, because the user asked for it.
    pub is_wanted: bool,
    /// The first words are too few to be a task and have led to no work, like a greeting.
    awaits_better_words: bool,
    has_events: bool,
    has_skipped: bool,
    /// Set while reading the end, to whether it has shown how the thread ends.
    end_is_known: Option<bool>,
}

impl Glance {
    pub fn at(source: &Source, reader: &dyn Reader) -> Self {
        let mut glance = Self::default();
        let file = source.paths.first();
        if let Err(error) = reader.read(source, Extent::Ends, &mut glance) {
            glance.problem = Some(error.message);
        } else if !glance.has_events && glance.has_skipped {
            let name = file.map_or(source.id.clone(), |path| path.display().to_string());
            glance.problem = Some(format!(
                "no message was recognised in {name}; its format may be newer than this cb"
            ));
        }
        let modified = || file?.metadata().ok()?.modified().ok()?.try_into().ok();
        glance.updated_at = glance.updated_at.or_else(modified);
        glance.started_at = glance.started_at.or(glance.updated_at);
        glance
    }

    /// Tells whether there is anything to list. An agent that is opened and closed leaves a thread too.
    pub fn is_empty(&self) -> bool {
        !self.has_events
            && !self.is_wanted
            && self.import_of.is_none()
            && (self.problem.is_none() || self.cwd.is_none())
    }

    fn saw(&mut self, time: Option<Timestamp>, ending: Option<Ending>) {
        self.has_events = true;
        self.started_at = self.started_at.or(time);
        self.updated_at = self.updated_at.max(time);
        self.ends(ending);
    }

    fn ends(&mut self, ending: Option<Ending>) {
        if ending.is_some() {
            self.ending = ending;
            self.end_is_known = self.end_is_known.and(Some(true));
        }
    }
}

impl Sink for Glance {
    fn fact(&mut self, fact: Fact<'_>) {
        match fact {
            Fact::Cwd(cwd) => drop(self.cwd.get_or_insert_with(|| cwd.into())),
            Fact::Branch(branch) => self.branch = Some(branch.into()),
            Fact::Title(title) => self.own_title = Some(title.into()),
            Fact::Parent(id) => self.parent = Some(id.into()),
            Fact::Id(id) => self.native_id = Some(id.into()),
            Fact::ImportOf { agent, id } => self.import_of = Some((agent.into(), id.into())),
            Fact::Repository(path) => self.repository = Some(path.into()),
        }
    }

    fn event(&mut self, record: Record<'_>, payload: Payload) {
        self.saw(record.time, Ending::after(self.ending, &payload));
        match payload {
            Payload::User { content, .. } if self.first_words.is_none() => {
                let opened = envelope::open(&content);
                self.continues = opened.as_ref().map(|opened| opened.session.into());
                let words = opened.map(|opened| opened.typed).unwrap_or(content);
                self.awaits_better_words = self.continues.is_none() && is_slight(&words);
                self.first_words = Some(words);
            }
            Payload::User { content, .. }
                if self.awaits_better_words
                    && !is_slight(&content)
                    && envelope::open(&content).is_none() =>
            {
                (self.first_words, self.awaits_better_words) = (Some(content), false);
            }
            Payload::Plan { content } if self.first_words.is_none() => {
                self.first_words = Some(content)
            }
            Payload::Note(note) => {
                self.first_words.get_or_insert(note.text);
                self.end_is_known = self.end_is_known.and(Some(true));
            }
            _ => {}
        }
    }

    fn call(&mut self, _call_id: &str, action: Action) {
        if matches!(action, Action::Shell { by_user: true, .. }) {
            return;
        }
        // A call carries no time, so the end is known only once an event has come too.
        self.ending = Some(Ending::Unfinished);
        self.awaits_better_words = false;
    }

    fn take_call(&mut self, _call_id: &str) -> Option<Action> {
        None
    }

    fn action(&mut self, record: Record<'_>, action: Action, _output: Output<'_>) {
        let by_user = matches!(action, Action::Shell { by_user: true, .. });
        self.awaits_better_words &= by_user;
        self.saw(
            record.time,
            (!by_user).then(|| Ending::after_tool(self.ending)),
        );
    }

    fn retract(&mut self, _record: Record<'_>, _id: &str) {}

    fn rewind_to(&mut self, _record: Record<'_>, _id: &str) {}

    fn expect_whole_thread(&mut self) {}

    fn skipped(&mut self, _why: Skipped<'_>) {
        self.has_skipped = true;
    }

    fn wants_more(&self) -> bool {
        match self.end_is_known {
            _ if self.parent.is_some() => !self.has_events,
            Some(is_known) => !is_known,
            None => self.first_words.is_none() || self.awaits_better_words,
        }
    }

    fn skip_to_end(&mut self) {
        (self.end_is_known, self.awaits_better_words) = (Some(false), false);
    }
}

fn is_slight(words: &str) -> bool {
    words.len() <= 16 && words.split_whitespace().count() <= 2
}
