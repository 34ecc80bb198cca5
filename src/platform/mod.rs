//! Everything that differs between Linux, macOS and Windows.

mod core;
mod folder;
mod signals;
pub mod watch;

use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, Metadata, OpenOptions, Permissions};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

#[cfg(unix)]
use std::os::unix::{
    fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    process::ExitStatusExt,
};

use process_wrap::std::CommandWrap;

pub use self::core::Core;
pub use self::folder::OpenFolder;
pub use self::signals::{SignalRelay, on_termination};

pub const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
pub const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };
pub const IS_WINDOWS: bool = cfg!(windows);
pub const IS_MACOS: bool = cfg!(target_os = "macos");

/// The shell, and the flag that gives it a command line.
pub const SHELL: [&str; 2] = if cfg!(windows) {
    ["cmd", "/C"]
} else {
    ["sh", "-c"]
};

/// Returns the spelling under which a variable is looked up: Windows ignores case.
pub fn variable_name(name: &OsStr) -> OsString {
    if IS_WINDOWS {
        name.to_ascii_uppercase()
    } else {
        name.to_owned()
    }
}

/// One of cb's own two folders.
#[derive(Debug, Clone, Copy)]
pub enum AppFolder {
    Data,
    Config,
}

impl AppFolder {
    /// Finds the folder from the home folder and a lookup of path variables.
    pub fn locate(
        self,
        home: Option<&Path>,
        variable: impl Fn(&str) -> Option<PathBuf>,
    ) -> Option<PathBuf> {
        let (xdg, fallback, windows) = match self {
            Self::Data => ("XDG_DATA_HOME", ".local/share", "data"),
            Self::Config => ("XDG_CONFIG_HOME", ".config", "config"),
        };
        if IS_WINDOWS {
            Some(
                variable("APPDATA")?
                    .join(r"context-bridge\context-bridge")
                    .join(windows),
            )
        } else if IS_MACOS {
            Some(home?.join("Library/Application Support/dev.context-bridge.context-bridge"))
        } else {
            let base = variable(xdg).or_else(|| Some(home?.join(fallback)))?;
            Some(base.join("context-bridge"))
        }
    }
}

/// Returns a builder of folders that only their owner can enter.
pub fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    builder.mode(0o700);
    builder
}

/// Returns options that create files which only their owner can read.
pub fn private_files() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).write(true);
    #[cfg(unix)]
    options.mode(0o600);
    options
}

/// Returns the permissions that an ordinary new file asks for, before the umask.
pub fn ordinary_permissions() -> Option<Permissions> {
    cfg_select! {
        unix => Some(Permissions::from_mode(0o666)),
        _ => None,
    }
}

/// Tells whether other users have any access. On Windows the profile's own ACL keeps them out.
pub fn is_open_to_others(metadata: &Metadata) -> bool {
    cfg_select! {
        unix => metadata.mode() & 0o077 != 0,
        _ => { let _ = metadata; false }
    }
}

/// Returns a number that changes when a file is replaced, even with its size and time restored.
pub fn change_mark(metadata: &Metadata) -> u64 {
    cfg_select! {
        unix => metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()).cast_unsigned(),
        _ => { let _ = metadata; 0 }
    }
}

/// Swaps two folders in one step, and tells whether the system and the file system could.
pub fn exchange(one: &Path, other: &Path) -> bool {
    cfg_select! {
        any(target_os = "linux", target_os = "macos") => {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
        }
        _ => { let _ = (one, other); false }
    }
}

/// Waits until a folder's new entries are on the disk. Windows cannot, and journals them itself.
pub fn sync_folder(path: &Path) -> std::io::Result<()> {
    if IS_WINDOWS {
        Ok(())
    } else {
        std::fs::File::open(path)?.sync_all()
    }
}

/// Has the allocator keep a few megabytes that were freed, for a process that repeats its work.
///
/// glibc keeps twice the largest block that was ever freed, and gives the rest back at once.
pub fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
}

/// Tells whether a process is known to have ended.
pub fn has_ended(pid: u32) -> bool {
    cfg_select! {
        unix => unix_pid(pid).is_some_and(|pid| {
            rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH)
        }),
        _ => { let _ = pid; false }
    }
}

#[cfg(unix)]
fn unix_pid(pid: u32) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(pid.try_into().ok()?)
}

/// Makes a command start a group of its own, so that one kill reaches all its descendants.
pub fn in_own_group(command: &mut CommandWrap) {
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
}

/// Lists all below a process, also in other groups, such as `timeout` makes. Only Linux tells.
pub fn descendants(pid: u32) -> Vec<u32> {
    let threads = cfg!(target_os = "linux").then(|| std::fs::read_dir(format!("/proc/{pid}/task")));
    let threads = threads.into_iter().flatten().flatten().flatten();
    let lists = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children")));
    let lists: String = lists.collect();
    let children = lists.split_whitespace().flat_map(str::parse);
    children
        .flat_map(|child| std::iter::once(child).chain(descendants(child)))
        .collect()
}

/// Kills a process, unless it has ended already.
pub fn kill(pid: u32) {
    cfg_select! {
        unix => if let Some(pid) = unix_pid(pid) {
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
        }
        _ => { let _ = pid; }
    }
}

/// Returns a status as a shell reports it: 128 plus the signal, if one ended the process.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = status.signal() {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
