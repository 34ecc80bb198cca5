//! A call's output, freed of the wrappers that Codex's versions have put around it.

use serde::Deserialize;

use super::line::parse;
use crate::agents::Output;
use crate::agents::shapes::lines;

pub fn process_key(process: &str) -> String {
    format!("process {process}")
}

#[derive(Default)]
pub struct Ran {
    pub text: String,
    exit_code: Option<i32>,
    /// The key under which later polls find the command.
    pub still_running: Option<String>,
}

impl Ran {
    pub fn of(parts: Vec<String>) -> Self {
        let mut ran = Self::default();
        let texts = parts.into_iter().map(|part| {
            let unwrapped = ran.unwrap_json(&part);
            unwrapped.unwrap_or_else(|| ran.unwrap_header(part))
        });
        let text = lines(texts.filter(|text| !text.is_empty()));
        Self { text, ..ran }
    }

    pub fn of_patch(&self) -> Output<'_> {
        let is_applied = self
            .exit_code
            .map_or(self.text.contains("Success"), |code| code == 0);
        Output {
            text: &self.text,
            exit_code: None,
            failed: !is_applied,
        }
    }

    pub fn output(&self) -> Output<'_> {
        const NEVER_RAN: [&str; 5] = [
            "aborted",
            "exec command rejected",
            "exec_command failed",
            "execution error",
            "failed ",
        ];
        let never_ran = || NEVER_RAN.iter().any(|start| self.text.starts_with(start));
        Output {
            text: &self.text,
            exit_code: self.exit_code,
            failed: self.exit_code.map_or_else(never_ran, |code| code != 0),
        }
    }

    /// Of several commands' codes, the first failure stands.
    fn exited(&mut self, code: Option<i32>) {
        self.exit_code = self
            .exit_code
            .filter(|code| *code != 0)
            .or(code)
            .or(self.exit_code);
    }

    fn unwrap_json(&mut self, part: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Wrapped {
            output: String,
            exit_code: Option<i32>,
            metadata: Option<Metadata>,
            session_id: Option<u64>,
        }
        #[derive(Deserialize)]
        struct Metadata {
            exit_code: Option<i32>,
        }
        let wrapped: Wrapped = part.starts_with('{').then(|| parse(part).ok())??;
        let code = wrapped
            .exit_code
            .or(wrapped.metadata.and_then(|data| data.exit_code));
        self.exited(code);
        if let (None, Some(process)) = (code, wrapped.session_id) {
            self.still_running = Some(process_key(&process.to_string()));
        }
        Some(wrapped.output)
    }

    fn unwrap_header(&mut self, mut part: String) -> String {
        const STARTS: [&str; 6] = [
            "Chunk ID: ",
            "Command: ",
            "Exit code: ",
            "Process ",
            "Script ",
            "Wall time",
        ];
        const END: &str = "\nOutput:\n";
        let has_header = STARTS.iter().any(|start| part.starts_with(start));
        let Some(end) = has_header.then(|| part.find(END)).flatten() else {
            return part;
        };
        for line in part[..end].lines() {
            match line.rsplit_once(' ') {
                Some(("Exit code:" | "Process exited with code", code)) => {
                    self.exited(code.parse().ok());
                }
                Some(("Process running with session ID", process)) => {
                    self.still_running = Some(process_key(process));
                }
                Some(("Script running with cell ID", cell)) => {
                    self.still_running = Some(format!("cell {cell}"));
                }
                _ => {}
            }
        }
        part.drain(..end + END.len());
        part
    }
}
