//! Moves a new thread off the core of the one that started it.
//!
//! In a virtual machine, Linux takes a sleeping core for one that the host has withdrawn, and
//! queues a new thread behind its parent. Short work is then over before the two run together.

#[derive(Debug, Clone, Copy)]
pub struct Core(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Core {
    pub fn current() -> Self {
        Self(rustix::thread::sched_getcpu())
    }

    /// Has this thread go on elsewhere, if it is on this core. It stays free to come back.
    pub fn leave(self) {
        use rustix::thread::{sched_getaffinity, sched_setaffinity};
        if Self::current().0 == self.0
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            let _ =
                sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Core {
    pub fn current() -> Self {
        Self()
    }

    pub fn leave(self) {}
}
