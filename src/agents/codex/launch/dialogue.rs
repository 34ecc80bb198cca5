//! Talking to a program in lines, without ever blocking on it.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::platform;

/// How long a program has to save its work after its input has ended.
const FAREWELL: Duration = Duration::from_secs(10);

/// A program in a process group of its own. Dropping it ends the input, then the whole group.
pub struct Dialogue {
    child: Box<dyn ChildWrapper>,
    input: Sender<String>,
    output: Receiver<Vec<u8>>,
}

impl Dialogue {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (stdin_end, mut stdin) = io::pipe()?;
        let (stdout, stdout_end) = io::pipe()?;
        command
            .stdin(stdin_end)
            .stdout(stdout_end)
            .stderr(Stdio::null());
        let mut command = CommandWrap::from(command);
        platform::in_own_group(&mut command);
        let child = command.spawn()?;

        let (input, said) = mpsc::channel::<String>();
        std::thread::spawn(move || said.iter().try_for_each(|line| writeln!(stdin, "{line}")));
        let (heard, output) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let mut lines = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| heard.send(line))
        });
        Ok(Self {
            child,
            input,
            output,
        })
    }

    /// Sends a line. A program that has stopped listening shows by not answering.
    pub fn say(&self, line: String) {
        let _ = self.input.send(line);
    }

    /// Returns the next line, or `None` if the output ends or the deadline passes first.
    pub fn hear(&self, deadline: Instant) -> Option<Vec<u8>> {
        let patience = deadline.checked_duration_since(Instant::now())?;
        self.output.recv_timeout(patience).ok()
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        self.input = mpsc::channel().0;
        let deadline = Instant::now() + FAREWELL;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            self.output.try_iter().take(16).for_each(drop);
            std::thread::sleep(Duration::from_millis(2));
        }
        // This fails only when the whole group has ended already.
        let _ = self.child.kill();
    }
}
