//! Knows whether anything in some folders has changed, without looking at their files.
//!
//! Only Linux queues a change before the call that made it returns. Elsewhere, and on file systems
//! that other machines write to, the answer is always that something may have changed.

pub use self::system::Watch;

#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    /// ext, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs.
    const LOCAL_FILE_SYSTEMS: [u32; 8] = [
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0x0102_1994,
        0x794C_7630,
        0x2FC1_2FC1,
        0xF2F5_2010,
        0xCA45_1A4E,
    ];
    /// Watches are a resource that all of a user's programs share.
    const MOST_FOLDERS: i32 = 8_192;

    /// The default sees nothing, and so is never quiet.
    #[derive(Debug, Default)]
    pub struct Watch(Option<OwnedFd>);

    impl Watch {
        pub fn start() -> Self {
            Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok())
        }

        /// Watches a folder's own entries. Call it before reading them.
        pub fn add(&mut self, folder: &Path) {
            let changes = WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MODIFY
                | WatchFlags::ATTRIB
                | WatchFlags::MOVE;
            self.0.take_if(|queue| {
                let kind = rustix::fs::statfs(folder).map(|system| system.f_type as u32);
                !(kind.is_ok_and(|kind| LOCAL_FILE_SYSTEMS.contains(&kind))
                    && inotify::add_watch(&*queue, folder, changes)
                        .is_ok_and(|n| n <= MOST_FOLDERS))
            });
        }

        /// Tells whether it is certain that nothing has changed since the last call.
        pub fn is_quiet(&mut self) -> bool {
            self.0.as_ref().is_some_and(|queue| {
                let mut is_quiet = true;
                while let Ok(1..) = rustix::io::read(queue, &mut [0; 4096]) {
                    is_quiet = false;
                }
                is_quiet
            })
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    #[derive(Debug, Default)]
    pub struct Watch(());

    impl Watch {
        pub fn start() -> Self {
            Self(())
        }

        pub fn add(&mut self, _folder: &std::path::Path) {}

        pub fn is_quiet(&mut self) -> bool {
            false
        }
    }
}
