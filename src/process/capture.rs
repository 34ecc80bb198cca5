//! Running a program for its output, within limits of time and size.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::platform;

/// How long output is still collected after the program itself has ended.
const LINGER: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// The most output, over both streams.
    pub bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    TimedOut,
    TooMuchOutput,
}

#[derive(Debug)]
pub struct Captured {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub ending: Ending,
}

impl Captured {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

/// Runs a program to its end or to a limit. Nothing that it started outlives this call.
pub fn capture(command: Command, limits: Limits) -> io::Result<Captured> {
    Running::start(command, false)?.collect(limits)
}

/// Like [`capture`], for a program whose output goes straight to a file.
pub fn capture_to(mut command: Command, output: File, limits: Limits) -> io::Result<Captured> {
    let (sender, errors) = mpsc::sync_channel(16);
    let (stderr, stderr_end) = io::pipe()?;
    command.stdout(output).stderr(stderr_end);
    forward(stderr, || Stream::Err, sender);
    Running::spawn(command, errors)?.collect(limits)
}

enum Stream {
    Out,
    Err,
}

/// A program in a process group of its own. Dropping it kills the whole group.
pub struct Running {
    child: Box<dyn ChildWrapper>,
    output: Receiver<(Stream, Vec<u8>)>,
}

impl Running {
    /// Starts a program. With `merge_streams`, its errors arrive as part of its output.
    pub fn start(mut command: Command, merge_streams: bool) -> io::Result<Self> {
        let (sender, output) = mpsc::sync_channel(16);
        let (stdout, stdout_end) = io::pipe()?;
        if merge_streams {
            command.stderr(stdout_end.try_clone()?);
        } else {
            let (stderr, stderr_end) = io::pipe()?;
            command.stderr(stderr_end);
            forward(stderr, || Stream::Err, sender.clone());
        }
        command.stdout(stdout_end);
        forward(stdout, || Stream::Out, sender);
        Self::spawn(command, output)
    }

    fn spawn(command: Command, output: Receiver<(Stream, Vec<u8>)>) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        platform::in_own_group(&mut command);
        Ok(Self {
            child: command.spawn()?,
            output,
        })
    }

    /// Gathers output until the program ends or passes a limit, and leaves it running.
    pub fn collect(&mut self, limits: Limits) -> io::Result<Captured> {
        let started = Instant::now();
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut exited: Option<(Ending, Instant)> = None;
        let mut pause = Duration::from_micros(20);
        let ending = loop {
            let received = self.output.recv_timeout(LINGER);
            let is_closed = matches!(received, Err(RecvTimeoutError::Disconnected));
            if let Ok((stream, bytes)) = &received {
                let room = limits.bytes - stdout.len() - stderr.len();
                let target = match stream {
                    Stream::Out => &mut stdout,
                    Stream::Err => &mut stderr,
                };
                target.extend_from_slice(&bytes[..bytes.len().min(room)]);
                if bytes.len() > room {
                    break Ending::TooMuchOutput;
                }
            }
            if exited.is_none() {
                let status = self.child.try_wait()?;
                exited = status.map(|s| (Ending::Exited(platform::exit_code(s)), Instant::now()));
            }
            let is_late = started.elapsed() >= limits.time;
            match exited {
                // A process left in the background can hold the pipes open for ever.
                Some((ending, at)) if is_closed || is_late || at.elapsed() > 10 * LINGER => {
                    break ending;
                }
                None if is_late => break Ending::TimedOut,
                None if is_closed => {
                    std::thread::sleep(pause);
                    pause = (pause * 2).min(LINGER);
                }
                _ => {}
            }
        };
        Ok(Captured {
            stdout,
            stderr,
            ending,
        })
    }

    /// Throws further output away, so that a program left running never blocks on a full pipe.
    pub fn discard_output(&mut self) {
        self.output = mpsc::sync_channel(0).1;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Once it has been waited for, its id may be another's.
        let is_running = matches!(self.child.try_wait(), Ok(None));
        let descendants = is_running.then(|| platform::descendants(self.child.id()));
        // This fails only when the whole group has ended already.
        let _ = self.child.kill();
        descendants.into_iter().flatten().for_each(platform::kill);
    }
}

fn forward(mut pipe: PipeReader, stream: fn() -> Stream, to: SyncSender<(Stream, Vec<u8>)>) {
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            // With nobody listening, the pipe is still drained.
            let _ = to.send((stream(), buffer[..count].to_vec()));
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run(script: &str, millis: u64) -> Captured {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        capture(
            command,
            Limits {
                time: Duration::from_millis(millis),
                bytes: 100,
            },
        )
        .unwrap()
    }

    #[test]
    fn streams_and_status_are_kept_apart() {
        let captured = run("echo out; echo err >&2; exit 3", 60_000);
        assert_eq!(captured.stdout, b"out\n");
        assert_eq!(captured.stderr, b"err\n");
        assert_eq!(captured.ending, Ending::Exited(3));
    }

    #[test]
    fn limits_end_a_program() {
        assert_eq!(run("sleep 600", 50).ending, Ending::TimedOut);
        let flood = run("yes", 60_000);
        assert_eq!(
            (flood.ending, flood.stdout.len()),
            (Ending::TooMuchOutput, 100)
        );
    }

    #[test]
    fn a_background_process_does_not_hold_up_the_result() {
        assert_eq!(run("sleep 600 & echo done", 600_000).stdout, b"done\n");
    }
}
