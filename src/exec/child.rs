//! Starts a program with a reduced environment, and watches it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::Cancelled;
use super::language::{Language, PATH_VARIABLE, Program, TEXT_VARIABLE};
use crate::env::Env;
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience};
use crate::process::{self, Captured, Ending, Limits, Running};

pub const MOST_OUTPUT: usize = 100 << 20;
/// How often a watcher looks whether its caller has given up.
const POLL: Duration = Duration::from_millis(100);

/// The variables that a program inherits. A final `*` stands for any ending.
const INHERITED: &[&str] = &[
    // The system, and Windows' own.
    "PATH HOME USER LOGNAME SHELL LANG LC_* TZ TMPDIR TMP TEMP XDG_* CLAUDE_PROJECT_DIR",
    "USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT PROGRAM*",
    // Proxies and certificates.
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy",
    "SSL_CERT_* CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_*",
    // Toolchains.
    "CARGO_* RUSTUP_* GOPATH GOROOT GOCACHE GOMODCACHE GOPROXY GOPRIVATE GOFLAGS GOTOOLCHAIN",
    "NODE_PATH NVM_* VOLTA_HOME BUN_INSTALL PNPM_HOME NPM_CONFIG_* npm_config_* NPM_TOKEN",
    "PYTHONPATH PYENV_* VIRTUAL_ENV CONDA_* PIP_* UV_* GEM_HOME GEM_PATH RBENV_* BUNDLE_*",
    "PERL5LIB MIX_HOME R_HOME R_LIBS* JAVA_HOME ASDF_* MISE_* SDKROOT DEVELOPER_DIR",
    // A developer's logins.
    "GH_* GITHUB_TOKEN AWS_* GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT CLOUDSDK_*",
    "AZURE_CONFIG_DIR KUBECONFIG DOCKER_* SSH_AUTH_SOCK SSH_AGENT_PID GIT_SSH* GIT_CONFIG_*",
];

const FIXED: [(&str, &str); 3] = [
    ("NO_COLOR", "1"),
    // Otherwise Python has printed nothing yet when a timeout ends it.
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONUTF8", "1"),
];

/// Agents often start their servers with no locale, and then Ruby, R and Elixir garble all but ASCII.
fn locale(env: &Env) -> Option<(&'static str, &'static str)> {
    let utf8 = match std::env::consts::OS {
        "windows" => return None,
        "macos" => "UTF-8",
        _ => "C.UTF-8",
    };
    let is_set = ["LANG", "LC_CTYPE"]
        .iter()
        .any(|name| env.var_os(name).is_some());
    (!is_set).then_some(("LC_CTYPE", utf8))
}

pub fn inherited(env: &Env) -> impl Iterator<Item = (&OsStr, &OsStr)> {
    env.vars().filter(|(name, _)| {
        let name = name.to_string_lossy();
        let mut patterns = INHERITED.iter().flat_map(|group| group.split(' '));
        patterns.any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == pattern,
        })
    })
}

/// The time and output that are left to one call, over all the programs that it runs.
pub struct Allowance<'a> {
    started: Instant,
    time: Duration,
    bytes: usize,
    cancelled: Cancelled<'a>,
}

impl<'a> Allowance<'a> {
    pub fn new(time: Duration, cancelled: Cancelled<'a>) -> Self {
        Self {
            started: Instant::now(),
            time,
            bytes: MOST_OUTPUT,
            cancelled,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.started.elapsed() >= self.time || self.bytes == 0 || (self.cancelled)()
    }

    fn watch(&mut self, running: &mut Running) -> io::Result<Captured> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut has_exited = false;
        loop {
            let left = self.time.saturating_sub(self.started.elapsed());
            // A slice of time can end between a program's exit and its last output.
            let time = if has_exited { 3 * POLL } else { POLL.min(left) };
            let bytes = self.bytes;
            let mut more = running.collect(Limits { time, bytes })?;
            self.bytes -= more.stdout.len() + more.stderr.len();
            stdout.append(&mut more.stdout);
            stderr.append(&mut more.stderr);
            match more.ending {
                Ending::Exited(_) if !has_exited => has_exited = true,
                Ending::TimedOut if !left.is_zero() && !(self.cancelled)() => {}
                ending => {
                    return Ok(Captured {
                        stdout,
                        stderr,
                        ending,
                    });
                }
            }
        }
    }
}

/// A program and its files. Dropping it kills its whole process group, then removes the files.
pub struct Child {
    running: Running,
    _folder: TempDir,
}

impl Child {
    /// Prepares it to be left alone.
    pub fn muted(mut self) -> Self {
        self.running.discard_output();
        self
    }
}

/// Compiles a program if its language needs that, and runs it until it ends or passes a limit.
pub fn run(
    env: &Env,
    root: &Path,
    program: &Program<'_>,
    merge_streams: bool,
    allowance: &mut Allowance<'_>,
) -> Result<(Child, Captured)> {
    let folder =
        TempDir::with_prefix("cb-exec-").or_cannot("create", "a temporary folder".as_ref())?;
    let private = folder.path().join("work");
    fs::create_folder(&private, Audience::Owner)?;
    let stages = program.prepare(env, &private)?;

    let cwd = if program.language == Language::Shell {
        root
    } else {
        &private
    };
    let reduced = Env::new(inherited(env), cwd.to_owned());
    let mut run_stage = |words: &[OsString]| {
        let mut command = process::command(&reduced, &words[0]);
        command.args(&words[1..]).envs(FIXED).envs(locale(env));
        if let Some(file) = program.file {
            command.env(PATH_VARIABLE, &file.path);
            command.env(TEXT_VARIABLE, Program::text_file(&private));
        }
        Running::start(command, merge_streams)
            .and_then(|mut running| Ok((allowance.watch(&mut running)?, running)))
            .or_cannot("run", words[0].as_ref())
    };
    let (mut captured, mut running) = run_stage(&stages.first)?;
    if let Some(compiled) = stages.then.filter(|_| captured.succeeded()) {
        (captured, running) = run_stage(&[compiled.into()])?;
    }
    let child = Child {
        running,
        _folder: folder,
    };
    Ok((child, captured))
}
