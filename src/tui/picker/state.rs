//! What the picker shows, and what each key does to it.

use jiff::Timestamp;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Choice;
use super::loader::{Loaded, Preview, Query, Subject, Wish};
use crate::agents::{self, Agent};
use crate::context::Context;
use crate::error::Result;
use crate::history::{Scope, Session};
use crate::project::Project;
use crate::redact::{Redacted, Redactor};
use crate::safe;
use crate::tui::rows::Cursor;

const QUERY_LIMIT: usize = 200;
const SCROLL_STEP: usize = 8;

pub enum Flow {
    Stay,
    Done(Choice),
}

pub struct State {
    pub redactor: Redactor,
    pub now: Timestamp,
    project: Project,
    /// Every project's, newest first.
    sessions: Vec<Session>,
    /// The positions of the sessions that are in scope and match the query.
    shown: Vec<usize>,
    pub cursor: Cursor,
    /// Whether the user has moved the cursor, which then stays on its session when the list changes.
    has_moved: bool,
    pub query: String,
    pub scope: Scope,
    pub target: &'static Agent,
    pub is_loading: bool,
    preview: Option<(Subject, Result<Preview>)>,
    asked_for: Option<Subject>,
    searched_for: Query,
    /// The ids of the sessions whose contents match the query, best first.
    found: Vec<String>,
    /// How many sessions that search has yet to index.
    pub not_indexed: usize,
    pub scroll: usize,
    /// Why the last key, or the loading, did not work.
    pub notice: Option<Redacted>,
}

impl State {
    pub fn new(context: &Context, target: &'static Agent) -> Self {
        Self {
            redactor: context.redactor(),
            now: context.env.now(),
            project: context.project.clone(),
            sessions: Vec::new(),
            shown: Vec::new(),
            cursor: Cursor::default(),
            has_moved: false,
            query: String::new(),
            scope: Scope::Project,
            target,
            is_loading: true,
            preview: None,
            asked_for: None,
            searched_for: (String::new(), Scope::Project),
            found: Vec::new(),
            not_indexed: 0,
            scroll: 0,
            notice: None,
        }
    }

    pub fn count(&self) -> usize {
        self.shown.len()
    }

    pub fn shown(&self, row: usize) -> &Session {
        &self.sessions[self.shown[row]]
    }

    pub fn chosen(&self) -> Option<&Session> {
        self.shown
            .get(self.cursor.chosen)
            .map(|index| &self.sessions[*index])
    }

    /// Returns the chosen session's preview, once it has loaded.
    pub fn preview(&self) -> Option<&Result<Preview>> {
        self.preview
            .as_ref()
            .filter(|(subject, _)| Some(*subject) == self.subject())
            .map(|(_, preview)| preview)
    }

    fn subject(&self) -> Option<Subject> {
        self.chosen().map(|session| (session.key, self.target.name))
    }

    /// Returns what must be loaded for the screen as it is now, and has not been asked for.
    pub fn wishes(&mut self) -> Vec<Wish> {
        let subject = self.subject();
        let is_new = std::mem::replace(&mut self.asked_for, subject) != subject;
        self.scroll *= usize::from(!is_new);
        let query = (self.query.trim().to_owned(), self.scope);
        let search = (std::mem::replace(&mut self.searched_for, query.clone()) != query)
            .then_some(Wish::Search(query));
        subject
            .filter(|_| is_new)
            .map(Wish::Preview)
            .into_iter()
            .chain(search)
            .collect()
    }

    pub fn receive(&mut self, loaded: Loaded) {
        match loaded {
            Loaded::Sessions(sessions) => {
                self.is_loading = false;
                match sessions {
                    Ok(sessions) => self.set_sessions(sessions),
                    Err(error) => self.notice = Some(self.redactor.text(&error.message)),
                }
            }
            Loaded::Preview(subject, preview) => self.preview = Some((subject, preview)),
            Loaded::Found(query, _) if query != self.searched_for => {}
            Loaded::Found(_, Ok(found)) => {
                (self.found, self.not_indexed) = found;
                self.filter(self.chosen().map(|session| session.key));
            }
            Loaded::Found(_, Err(error)) => self.notice = Some(self.redactor.text(&error.message)),
        }
    }

    pub fn set_sessions(&mut self, sessions: Vec<Session>) {
        let chosen = self
            .chosen()
            .map(|session| session.key)
            .filter(|_| self.has_moved);
        self.sessions = sessions;
        self.filter(chosen);
    }

    pub fn press(&mut self, key: KeyEvent) -> Flow {
        self.notice = None;
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        let query = self.query.clone();
        match key.code {
            KeyCode::Enter => {
                return self.chosen().map_or(Flow::Stay, |session| {
                    Flow::Done(Choice::Continue(session.clone().into(), self.target))
                });
            }
            KeyCode::Char('r') if is_control => return self.resume(),
            KeyCode::Char('n') if is_control => return Flow::Done(Choice::Fresh(self.target)),
            KeyCode::Esc if query.is_empty() => return Flow::Done(Choice::Quit),
            KeyCode::Char('a') if is_control => {
                self.scope = if self.scope == Scope::Project {
                    Scope::Everywhere
                } else {
                    Scope::Project
                };
                self.filter(self.chosen().map(|session| session.key));
            }
            KeyCode::Tab | KeyCode::Right => self.cycle_target(1),
            KeyCode::BackTab | KeyCode::Left => self.cycle_target(-1),
            KeyCode::Up => self.shift(-1),
            KeyCode::Down => self.shift(1),
            KeyCode::Home => self.shift(isize::MIN),
            KeyCode::End => self.shift(isize::MAX),
            KeyCode::PageUp => self.scroll = self.scroll.saturating_sub(SCROLL_STEP),
            KeyCode::PageDown => self.scroll += SCROLL_STEP,
            KeyCode::Esc => self.query.clear(),
            KeyCode::Char('u') if is_control => self.query.clear(),
            KeyCode::Backspace => drop(self.query.pop()),
            KeyCode::Char(character) if !is_control && query.len() < QUERY_LIMIT => {
                self.query.push(character)
            }
            _ => {}
        }
        if self.query.trim() != query.trim() {
            self.has_moved = false;
            (self.found, self.not_indexed) = Default::default();
            self.filter(None);
        }
        Flow::Stay
    }

    fn shift(&mut self, by: isize) {
        self.has_moved = true;
        self.cursor.shift(by, self.shown.len());
    }

    fn cycle_target(&mut self, by: isize) {
        let targets: Vec<_> = agents::ALL
            .iter()
            .filter(|agent| agent.launcher.is_some())
            .collect();
        let current = targets
            .iter()
            .position(|agent| agent.name == self.target.name)
            .unwrap_or(0);
        self.target = targets[(current + targets.len()).wrapping_add_signed(by) % targets.len()];
    }

    fn resume(&mut self) -> Flow {
        let Some(session) = self.chosen() else {
            return Flow::Stay;
        };
        if agents::named(&session.agent).is_ok_and(|agent| agent.launcher.is_some()) {
            return Flow::Done(Choice::Resume(session.clone().into()));
        }
        self.notice = Some(safe!(
            "cb cannot reopen this session. Enter continues it in {}.",
            self.target.title
        ));
        Flow::Stay
    }

    /// Lists the sessions in scope whose row matches every word of the query, then those whose contents match.
    fn filter(&mut self, keep_chosen: Option<i64>) {
        let in_scope = |index: &usize| {
            self.scope == Scope::Everywhere || self.sessions[*index].is_in(&self.project)
        };
        let mut ranked: Vec<(u32, usize)> = (0..self.sessions.len())
            .filter(in_scope)
            .map(|index| (0, index))
            .collect();
        for word in self.query.split_whitespace() {
            let texts: Vec<String> = ranked
                .iter()
                .map(|(_, index)| searchable(&self.sessions[*index]))
                .collect();
            let matches =
                frizbee::Matcher::new(word, &frizbee::Config::default()).match_list(&texts);
            // Letters strewn over a whole title match almost anything.
            let perfect = frizbee::Matcher::new(word, &frizbee::Config::default())
                .match_list(&[format!("a {word} a")])
                .first()
                .map_or(0, |found| found.score);
            let close = matches
                .into_iter()
                .filter(|found| u32::from(found.score) * 10 >= u32::from(perfect) * 7);
            ranked = close
                .map(|found| {
                    (
                        ranked[found.index as usize].0 + u32::from(found.score.min(perfect)),
                        ranked[found.index as usize].1,
                    )
                })
                .collect();
        }
        ranked.sort_by_key(|(score, index)| (std::cmp::Reverse(*score), *index));
        let mut shown: Vec<usize> = ranked.into_iter().map(|(_, index)| index).collect();
        for id in &self.found {
            let index = self
                .sessions
                .iter()
                .position(|session| session.id == *id)
                .filter(in_scope);
            shown.extend(index.filter(|index| !shown.contains(index)));
        }
        self.shown = shown;
        self.cursor.chosen = self
            .shown
            .iter()
            .position(|index| Some(self.sessions[*index].key) == keep_chosen)
            .unwrap_or(0);
    }
}

fn searchable(session: &Session) -> String {
    let ending = session.ending.map_or("", |ending| ending.label());
    let id = &session.id[..session.id.floor_char_boundary(12)];
    [
        &*session.title,
        &session.agent,
        session.branch.as_deref().unwrap_or_default(),
        session.project_name(),
        ending,
        id,
    ]
    .join(" ")
}
