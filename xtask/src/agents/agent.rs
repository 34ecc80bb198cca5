//! The four agents, as a user would run them without cb.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    OpenCode,
    Gemini,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::OpenCode, Self::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
            Self::Gemini => "gemini",
        }
    }

    /// Returns another agent, so that each is some other's partner once.
    pub fn partner(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    /// Returns the arguments that answer the input unattended, in a new session or the latest.
    pub fn unattended(self, resume: bool) -> &'static [&'static str] {
        match (self, resume) {
            (Self::Claude, false) => &["--print"],
            (Self::Claude, true) => &["--print", "--continue"],
            (Self::Codex, false) => &["exec", "-"],
            (Self::Codex, true) => &["exec", "resume", "--last", "-"],
            (Self::OpenCode, false) => &["run"],
            (Self::OpenCode, true) => &["run", "--continue"],
            (Self::Gemini, false) => &["--yolo"],
            (Self::Gemini, true) => &["--yolo", "--resume", "latest"],
        }
    }

    /// Returns the arguments that register `cb mcp` for the user.
    pub fn mcp_registration(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["mcp", "add", "--scope", "user", "cb", "--", "cb", "mcp"],
            Self::Codex | Self::OpenCode => &["mcp", "add", "cb", "--", "cb", "mcp"],
            Self::Gemini => &["mcp", "add", "--scope", "user", "cb", "cb", "mcp"],
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
