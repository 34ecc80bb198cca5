//! Draws the picker.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Wrap};

use super::loader::Preview;
use super::state::State;
use crate::history::view::{age, counted, state as ended};
use crate::history::{Ending, Scope};
use crate::safe;
use crate::tui::rows::{clipped, key_line};
use crate::tui::screen::Theme;

/// From this width on, the preview stands beside the list.
const WIDE: u16 = 150;
/// The widths of the agent, the branch or project, the age and the ending.
const COLUMNS: [u16; 4] = [8, 14, 4, 11];

pub fn draw(frame: &mut Frame<'_>, state: &mut State, theme: Theme) {
    let [search, middle, keys] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    let [list, preview] = if middle.width >= WIDE {
        Layout::horizontal([Constraint::Fill(1); 2])
            .spacing(2)
            .areas(middle)
    } else {
        Layout::vertical([
            Constraint::Length(middle.height * 2 / 5 + 1),
            Constraint::Fill(1),
        ])
        .areas(middle)
    };
    draw_search(frame, search, state, theme);
    draw_list(frame, list, state, theme);
    draw_preview(frame, preview, state, theme);
    let scope = if state.scope == Scope::Project {
        "all"
    } else {
        "project"
    };
    let help = [
        ("Enter", "continue"),
        ("Tab", "agent"),
        ("^R", "resume"),
        ("^N", "new"),
        ("^A", scope),
        ("PgDn", "read"),
        ("Esc", "quit"),
    ];
    frame.render_widget(
        state.notice.as_ref().map_or_else(
            || key_line(&help, theme),
            |notice| Line::styled(&**notice, theme.bad),
        ),
        keys,
    );
}

fn draw_search(frame: &mut Frame<'_>, area: Rect, state: &State, theme: Theme) {
    let typed = Line::from_iter([
        Span::styled("Search: ", theme.accent.bold()),
        Span::raw(&state.query),
    ]);
    frame.set_cursor_position(Position::new(
        area.x + (typed.width() as u16).min(area.width.saturating_sub(1)),
        area.y,
    ));
    frame.render_widget(typed, area);
}

fn draw_list(frame: &mut Frame<'_>, area: Rect, state: &mut State, theme: Theme) {
    let place = if state.scope == Scope::Project {
        "in this project"
    } else {
        "in all projects"
    };
    let loading = if state.is_loading || state.not_indexed > 0 {
        ", looking for more…"
    } else {
        ""
    };
    let title = safe!(
        " {} {}{} ",
        counted(state.count(), "session", "sessions"),
        place,
        loading
    );
    let area = section(frame, area, Line::raw(title.into_string()));
    if state.count() == 0 && !state.is_loading {
        let advice = match (state.query.is_empty(), state.scope) {
            (false, _) => "Nothing matches. Esc clears the search.",
            (true, Scope::Project) => {
                "No agent has worked here yet. Ctrl-A shows all projects, and Ctrl-N starts a new session."
            }
            (true, Scope::Everywhere) => "No agent has a session yet. Ctrl-N starts one.",
        };
        return frame.render_widget(Paragraph::new(advice).wrap(Wrap { trim: true }), area);
    }
    let title_width = area.width.saturating_sub(COLUMNS.iter().sum::<u16>() + 10);
    let widths: Vec<Constraint> = [title_width]
        .into_iter()
        .chain(COLUMNS)
        .map(Constraint::Length)
        .collect();
    let mut cursor = state.cursor;
    cursor.draw(frame, area, state.count(), &widths, |row| {
        let session = state.shown(row);
        let place = if state.scope == Scope::Project {
            session.branch.as_deref().unwrap_or_default()
        } else {
            session.project_name()
        };
        let text = |text: &str, columns: u16| {
            clipped(&state.redactor.text(text).one_line(200), columns.into())
        };
        let ending_style = if session.ending.is_some_and(|ending| ending != Ending::Done) {
            theme.bad
        } else {
            Theme::DIM
        };
        Row::new([
            Line::raw(text(&session.title, title_width)),
            Line::styled(text(&session.agent, COLUMNS[0]), theme.accent),
            Line::styled(text(place, COLUMNS[1]), Theme::DIM),
            Line::styled(age(session.updated_at, state.now).into_string(), Theme::DIM)
                .right_aligned(),
            Line::styled(ended(session), ending_style),
        ])
    });
    state.cursor = cursor;
}

fn draw_preview(frame: &mut Frame<'_>, area: Rect, state: &mut State, theme: Theme) {
    let title = Line::from_iter([
        Span::raw(" Handoff to "),
        Span::styled(state.target.title, theme.accent.bold()),
        Span::raw(" "),
    ]);
    let area = section(frame, area, title);
    let mut scroll = state.scroll;
    let lines = match state.preview() {
        None if state.chosen().is_some() => vec![Line::styled("Reading…", Theme::DIM)],
        None => Vec::new(),
        Some(Err(error)) => [&error.message, &error.hint]
            .map(|text| Line::styled(state.redactor.text(text).into_string(), theme.bad))
            .into(),
        Some(Ok(Preview { text, summary })) => {
            // The opening is addressed to the agent, and is the same every time.
            let body = text
                .lines()
                .skip_while(|line| !line.starts_with("## "))
                .filter(|line| !line.is_empty());
            scroll = scroll.min(body.clone().count().saturating_sub(1));
            let visible = body
                .skip(scroll)
                .take(area.height.into())
                .map(|line| Line::styled(line.replace('\t', "    "), line_style(line, theme)));
            [Line::styled(
                clipped(summary, area.width.into()),
                theme.good,
            )]
            .into_iter()
            .chain(visible)
            .collect()
        }
    };
    frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }), area);
    state.scroll = scroll;
}

fn line_style(line: &str, theme: Theme) -> Style {
    match line {
        _ if line.starts_with("## ") => Theme::BOLD,
        _ if line.starts_with("- Tests FAILED") || line.starts_with("- Build FAILED") => theme.bad,
        _ if line.starts_with("  >") => Theme::DIM,
        _ => Style::new(),
    }
}

/// Draws a rule with a title, and returns the room below it.
fn section(frame: &mut Frame<'_>, area: Rect, title: Line<'_>) -> Rect {
    let block = Block::new()
        .borders(Borders::TOP)
        .border_style(Theme::DIM)
        .title(title)
        .title_style(Style::new().not_dim());
    frame.render_widget(&block, area);
    block.inner(area)
}

#[cfg(test)]
mod tests {
    use jiff::{SignedDuration, Timestamp};
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;
    use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
    use ratatui::style::Color;

    use super::super::loader::Loaded;
    use super::*;
    use crate::agents;
    use crate::context::Context;
    use crate::env::Env;
    use crate::history::{Session, Status};

    fn started(variables: &[(&str, &str)]) -> (State, Theme) {
        let now: Timestamp = "2026-03-05T12:00:00Z".parse().unwrap();
        let env =
            Env::new(variables.iter().copied(), "/nowhere/shop".into()).with_frozen_clock(now);
        let context = Context::new(env, &Default::default(), &[]).unwrap();
        let rows = [
            (
                "Add discount codes to the cart and document them",
                "claude",
                "main",
                "shop",
                4,
                Ending::RateLimit,
            ),
            (
                "修复数据库连接池在高并发下耗尽的问题并补充测试 🚀",
                "codex",
                "fix/connection-pool",
                "shop",
                190,
                Ending::Done,
            ),
            (
                "Rotate the signing keys",
                "gemini",
                "main",
                "vault",
                3000,
                Ending::Interrupted,
            ),
        ];
        let sessions = rows.into_iter().zip(1..).map(
            |((title, agent, branch, project, minutes, ending), key)| Session {
                key,
                id: format!("s{key}"),
                project: Some(format!("/nowhere/{project}")),
                worktree: None,
                cwd: None,
                branch: Some(branch.into()),
                title: title.into(),
                agent: agent.into(),
                created_at: now,
                updated_at: now - SignedDuration::from_mins(minutes),
                ending: Some(ending),
                status: Status::Paused,
                event_count: 0,
                is_behind: true,
                secret_count: 0,
            },
        );
        let mut state = State::new(&context, agents::named("codex").unwrap());
        state.receive(Loaded::Sessions(Ok(sessions.collect())));
        let text = "# Handoff\n\nYou are taking over.\n\n## What the user said\n\n- #1, the objective: Add discount codes.\n".into();
        let preview = Preview {
            text,
            summary: "412 tokens. Masked: github-token. Left out: tool output.".into(),
        };
        state.receive(Loaded::Preview((1, "codex"), Ok(preview)));
        (state, Theme::of(&context.env))
    }

    fn screen(state: &mut State, theme: Theme, width: u16, height: u16) -> TestBackend {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| draw(frame, state, theme)).unwrap();
        terminal.backend().clone()
    }

    #[test]
    fn first_screen() {
        let (mut state, theme) = started(&[]);
        insta::assert_snapshot!(screen(&mut state, theme, 80, 24));
    }

    #[test]
    fn searching_every_project_for_another_agent() {
        let (mut state, theme) = started(&[]);
        state.press(KeyEvent::new(KeyCode::Char('a'), KeyModifiers::CONTROL));
        for code in "sign vault"
            .chars()
            .map(KeyCode::Char)
            .chain([KeyCode::Tab])
        {
            state.press(code.into());
        }
        insta::assert_snapshot!(screen(&mut state, theme, 160, 6));
    }

    #[test]
    fn no_color_leaves_no_colour() {
        for (variables, is_plain) in [(&[("NO_COLOR", "1")][..], true), (&[], false)] {
            let (mut state, theme) = started(variables);
            assert_eq!(
                screen(&mut state, theme, 80, 24)
                    .buffer()
                    .content()
                    .iter()
                    .all(|cell| cell.fg == Color::Reset),
                is_plain
            );
        }
    }

    #[test]
    fn a_tiny_terminal_keeps_the_search_line() {
        let (mut state, theme) = started(&[]);
        for (width, height) in [(7, 2), (10, 3), (30, 5)] {
            assert!(
                screen(&mut state, theme, width, height)
                    .to_string()
                    .starts_with("\"Search:")
            );
        }
    }
}
