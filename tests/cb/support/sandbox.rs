//! A throwaway home and repository, in which the real binary runs with nothing inherited.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox {
    _folder: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// A git repository on `main` with one commit. Commands run here.
    pub repo: PathBuf,
    /// First on `PATH`, and the only place where a test finds an agent.
    pub bin: PathBuf,
}

impl Sandbox {
    #[expect(
        clippy::new_without_default,
        reason = "it creates folders and runs git"
    )]
    pub fn new() -> Self {
        #[cfg(unix)]
        stop_ignoring_signals();
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let sandbox = Self {
            _folder: folder,
            home: root.join("home"),
            repo: root.join("shop"),
            bin: root.join("bin"),
            root,
        };
        sandbox.write(
            sandbox.home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        fs::create_dir(&sandbox.bin).unwrap();
        sandbox.new_repo("shop");
        sandbox
    }

    /// Creates a repository with one commit, at a path relative to the sandbox.
    pub fn new_repo(&self, name: &str) -> PathBuf {
        let repo = self.root.join(name);
        fs::create_dir_all(&repo).unwrap();
        self.git_in(&repo, &["init", "-q", "-b", "main"]);
        // It is older than any session that a test writes.
        let mut commit = self.command("git");
        commit
            .current_dir(&repo)
            .env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
        Finished::of(commit.args(["commit", "-q", "--allow-empty", "-m", "Start"])).ok();
        repo
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.join("data")
    }

    /// Prepares any program to run in the repository.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let git = which::which("git").expect("the tests need git");
        let mut path = vec![self.bin.clone(), "/usr/bin".into(), "/bin".into()];
        path.extend(git.parent().map(Path::to_owned));
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.repo)
            .stdin(Stdio::null());
        command.env("PATH", std::env::join_paths(path).unwrap());
        command
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home)
            .env("TMPDIR", &self.root);
        command
            .env("APPDATA", &self.home)
            .env("TEMP", &self.root)
            .envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        command
            .env("CB_DATA_DIR", self.data_dir())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("TZ", "UTC");
        // An agent installed for the whole machine must never be the one that a test launches.
        for agent in context_bridge::agents::names() {
            command.env(
                format!("CB_AGENT_{}_EXECUTABLE", agent.to_uppercase()),
                self.bin.join(agent),
            );
        }
        command
    }

    /// Prepares `cb`, for a test that changes its folder or environment.
    pub fn cb(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_cb"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        Finished::of(&mut self.cb(arguments))
    }

    /// Runs `cb`, which must succeed, and returns its output.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).ok()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[&["--json"], arguments].concat()).json()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        self.git_in(&self.repo, arguments)
    }

    #[track_caller]
    pub fn git_in(&self, folder: &Path, arguments: &[&str]) -> String {
        Finished::of(self.command("git").current_dir(folder).args(arguments)).ok()
    }

    /// Writes a file, at an absolute path or one relative to the repository.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn append(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let mut file = fs::File::options()
            .append(true)
            .open(self.repo.join(path))
            .unwrap();
        file.write_all(content.as_ref()).unwrap();
    }

    /// Writes the user's own config file.
    pub fn configure(&self, toml: &str) {
        let env = context_bridge::env::Env::new(
            [("HOME", &self.home), ("APPDATA", &self.home)],
            self.repo.clone(),
        );
        self.write(context_bridge::config::user_file(&env).unwrap(), toml);
    }

    /// Puts a shell script on `PATH`.
    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // A file that this process had open for writing can be "busy" in a test that forks meanwhile.
        let draft = self.write(
            self.root.join(format!("{name}.draft")),
            format!("#!/bin/sh\n{body}\n"),
        );
        let path = self.bin.join(name);
        Finished::of(self.command("install").arg("-m755").arg(draft).arg(&path)).ok();
        path
    }
}

/// A run in the background or under `nohup` ignores signals, and its children would too. They do not
/// inherit a handler, so one that acts as the default gives them the default.
#[cfg(unix)]
fn stop_ignoring_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT};
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        for signal in [SIGHUP, SIGINT, SIGQUIT] {
            signal_hook::flag::register_conditional_default(
                signal,
                std::sync::Arc::new(true.into()),
            )
            .unwrap();
        }
    });
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: context_bridge::platform::exit_code(output.status),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Expects a failure that comes with a hint, and returns what it said.
    #[track_caller]
    pub fn error(self) -> String {
        assert_ne!(self.code, 0, "{}", self.stdout);
        assert_has(&self.stderr, &["error: ", "hint: "]);
        self.stderr
    }
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &[&str]) {
    for part in unwanted {
        assert!(!text.contains(part), "`{part}` should not be in:\n{text}");
    }
}
