//! Starts Codex.

use crate::agents::launch::Launcher;

pub struct Launch;

impl Launcher for Launch {}
