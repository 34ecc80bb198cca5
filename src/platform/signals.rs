//! The signals that would end cb: passing them on to a child, or finishing work first.

use std::io;
use std::process::{Child, ExitStatus};

cfg_select! {
    unix => {
        use rustix::process::{Pid, Signal};
        use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
        use signal_hook::iterator::SignalsInfo;
        use signal_hook::iterator::exfiltrator::WithRawSiginfo;

        pub struct SignalRelay(SignalsInfo<WithRawSiginfo>);

        impl SignalRelay {
            /// Starts catching signals. Do it before the child starts, so that none is missed.
            pub fn install() -> io::Result<Self> {
                let caught = unless_ignored([SIGHUP, SIGINT, SIGQUIT, SIGTERM]);
                SignalsInfo::new(caught.chain([SIGCHLD])).map(Self)
            }

            pub fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
                loop {
                    if let Some(status) = child.try_wait()? {
                        return Ok(status);
                    }
                    for received in self.0.wait() {
                        let signal = match received.si_signo {
                            SIGINT | SIGQUIT if came_from_keyboard(received.si_code) => continue,
                            SIGINT => Signal::INT,
                            SIGQUIT => Signal::QUIT,
                            SIGTERM => Signal::TERM,
                            // A closing terminal tells only its session's leader, which may be cb.
                            SIGHUP => Signal::HUP,
                            _ => continue,
                        };
                        // Only this loop reaps the child, so the id is still the child's.
                        let _ = rustix::process::kill_process(Pid::from_child(child), signal);
                    }
                }
            }
        }

        /// The terminal signals its whole foreground group, so the child has had such a signal.
        fn came_from_keyboard(signal_code: i32) -> bool {
            if cfg!(target_os = "linux") {
                // A signal that a process sent has a code of zero or less.
                return signal_code > 0;
            }
            std::fs::File::open("/dev/tty").is_ok_and(|terminal| {
                rustix::termios::tcgetpgrp(terminal) == Ok(rustix::process::getpgrp())
            })
        }

        /// Leaves out the signals that cb was started to ignore, as by `nohup`. Only Linux tells.
        fn unless_ignored(signals: impl IntoIterator<Item = i32>) -> impl Iterator<Item = i32> {
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
            let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
            signals.into_iter().filter(move |signal| ignored.unwrap_or(0) & (1 << (signal - 1)) == 0)
        }
    }
    _ => {
        /// The console sends Ctrl-C to every process in it, so cb only has to outlive it.
        pub struct SignalRelay;

        impl SignalRelay {
            pub fn install() -> io::Result<Self> {
                signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)))?;
                Ok(Self)
            }

            pub fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
                child.wait()
            }
        }
    }
}

/// Runs `then` on a thread of its own when cb is told to end. Windows gives no such notice.
pub fn on_termination(then: impl FnOnce() + Send + 'static) -> io::Result<()> {
    cfg_select! {
        unix => {
            let mut signals = signal_hook::iterator::Signals::new(unless_ignored([SIGHUP, SIGINT, SIGTERM]))?;
            std::thread::spawn(move || signals.forever().next().map(|_| then()));
        }
        _ => drop(then),
    }
    Ok(())
}
