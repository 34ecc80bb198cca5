//! Spreads independent work over the machine's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

use crate::platform::Core;

/// Returns how many threads are worth running. More than eight only add memory.
pub fn threads() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, |count| count.get().min(8)));
    *COUNT
}

/// Maps items on several threads, and returns the results in the items' order.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    map_if_many(2, items, work)
}

/// Like [`map`], for work so light that fewer than `many` items are not worth a thread.
pub fn map_if_many<'a, T: Sync, R: Send>(
    many: usize,
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    if items.len() < many {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let drain = || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claims
            .map_while(|index| Some((index, work(items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..threads().min(items.len()))
            .map(|_| start(scope, drain))
            .collect();
        let mut results = drain();
        for other in others {
            results.extend(or_resume_panic(other.join()));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Does the first job on another thread, while this one does the second.
pub fn join<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (first, second) = (start(scope, first), second());
        (or_resume_panic(first.join()), second)
    })
}

/// Starts a thread that runs beside this one from its first moment.
fn start<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    let taken = Core::current();
    let thread = scope.spawn(move || {
        taken.leave();
        work()
    });
    // It has to run in order to leave.
    thread::yield_now();
    thread
}

/// Takes a thread's result, and carries its panic on in this thread.
pub fn or_resume_panic<T>(joined: thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Locks a mutex, also one whose holder panicked.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
