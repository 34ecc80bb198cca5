//! Seals batches on other threads while the reader parses on, and hands them back in order.

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};

use super::batch::{Haste, Open, Sealed};
use crate::parallel;

/// Most sessions are done before threads would have paid for themselves.
const SEALED_IN_PLACE: usize = 4;
/// A session with more batches than this takes long enough to read that the wait is felt.
const UNHURRIED: usize = 16;
const QUEUE_LENGTH: usize = 16;

#[derive(Default)]
pub struct Sealer {
    workers: Option<(SyncSender<Open>, Receiver<io::Result<Sealed>>)>,
    submitted: usize,
    at_work: usize,
    sealed: BTreeMap<u64, Sealed>,
}

impl Sealer {
    pub fn submit(&mut self, mut batch: Open) -> io::Result<()> {
        self.submitted += 1;
        if self.submitted > UNHURRIED {
            batch.haste = Haste::Hurried;
        }
        if self.submitted == SEALED_IN_PLACE + 1 && parallel::threads() > 1 {
            self.workers = Some(start_workers());
        }
        let left_over = match &self.workers {
            Some((queue, _)) => queue.try_send(batch).err().map(|refused| match refused {
                TrySendError::Full(batch) | TrySendError::Disconnected(batch) => batch,
            }),
            None => Some(batch),
        };
        match left_over {
            // With the workers behind, the best use of this thread is to help them.
            Some(batch) => self.keep(batch.seal()?),
            None => self.at_work += 1,
        }
        while let Some(sealed) = self
            .workers
            .as_ref()
            .and_then(|(_, done)| done.try_recv().ok())
        {
            self.at_work -= 1;
            self.keep(sealed?);
        }
        Ok(())
    }

    pub fn wait(&mut self) -> io::Result<()> {
        while let (Some((_, done)), 1..) = (&self.workers, self.at_work) {
            let sealed = done.recv().map_err(io::Error::other)?;
            self.at_work -= 1;
            self.keep(sealed?);
        }
        Ok(())
    }

    pub fn waiting(&self) -> usize {
        self.sealed.len()
    }

    /// Takes the sealed batches that follow event `last` without a gap.
    pub fn take_after(&mut self, mut last: u64) -> Vec<Sealed> {
        std::iter::from_fn(|| {
            self.sealed
                .remove(&(last + 1))
                .inspect(|batch| last += batch.count)
        })
        .collect()
    }

    fn keep(&mut self, batch: Sealed) {
        self.sealed.insert(batch.first, batch);
    }
}

fn start_workers() -> (SyncSender<Open>, Receiver<io::Result<Sealed>>) {
    let (queue, jobs) = mpsc::sync_channel::<Open>(QUEUE_LENGTH);
    let (finished, done) = mpsc::channel();
    let jobs = Arc::new(Mutex::new(jobs));
    for _ in 1..parallel::threads().min(4) {
        let (jobs, finished) = (Arc::clone(&jobs), finished.clone());
        std::thread::spawn(move || {
            while let Some(batch) = jobs.lock().ok().and_then(|jobs| jobs.recv().ok()) {
                // A lost batch would leave the reader waiting for ever.
                let sealed = std::panic::catch_unwind(|| batch.seal());
                if finished
                    .send(sealed.unwrap_or_else(|_| Err(io::Error::other("a worker failed"))))
                    .is_err()
                {
                    return;
                }
            }
        });
    }
    (queue, done)
}
