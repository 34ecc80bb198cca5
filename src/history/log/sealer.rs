//! Seals batches on other threads while the reader parses on, and hands them back in order.

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};

use super::batch::{Haste, Open, Sealed};
use crate::parallel;

/// Most sessions are done within this many batches, before threads or haste would pay.
const SEALED_IN_PLACE: usize = 2;
const QUEUE_LENGTH: usize = 16;

#[derive(Default)]
pub struct Sealer {
    /// Whether size counts for more than time, however long the session.
    is_patient: bool,
    workers: Option<Workers>,
    submitted: usize,
    at_work: usize,
    sealed: BTreeMap<u64, Sealed>,
}

struct Workers {
    queue: SyncSender<Open>,
    /// The queue's other end.
    jobs: Arc<Mutex<Receiver<Open>>>,
    done: Receiver<io::Result<Sealed>>,
}

impl Sealer {
    pub fn new(is_patient: bool) -> Self {
        Self {
            is_patient,
            ..Self::default()
        }
    }

    pub fn submit(&mut self, mut batch: Open) -> io::Result<()> {
        self.submitted += 1;
        if self.submitted > SEALED_IN_PLACE && !self.is_patient {
            let is_behind = self.at_work >= QUEUE_LENGTH / 2;
            batch.haste = if is_behind {
                Haste::Rushed
            } else {
                Haste::Hurried
            };
        }
        if self.submitted == SEALED_IN_PLACE + 1 && parallel::threads() > 1 {
            self.workers = Some(Workers::start());
        }
        let left_over = match &self.workers {
            Some(workers) => workers
                .queue
                .try_send(batch)
                .err()
                .map(|refused| match refused {
                    TrySendError::Full(batch) | TrySendError::Disconnected(batch) => batch,
                }),
            None => Some(batch),
        };
        match left_over {
            // With the workers behind, the best use of this thread is to help them.
            Some(batch) => self.keep(batch.seal()?),
            None => self.at_work += 1,
        }
        while let Some(sealed) = (self.workers.as_ref()).and_then(|all| all.done.try_recv().ok()) {
            self.at_work -= 1;
            self.keep(sealed?);
        }
        Ok(())
    }

    /// Seals what no worker has begun, and waits for the rest.
    pub fn finish(&mut self) -> io::Result<()> {
        while let (Some(Workers { jobs, done, .. }), 1..) = (&self.workers, self.at_work) {
            let waiting = jobs.try_lock().ok().and_then(|jobs| jobs.try_recv().ok());
            let sealed = match waiting {
                Some(batch) => batch.seal(),
                None => done.recv().map_err(io::Error::other)?,
            };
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

impl Workers {
    fn start() -> Self {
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
        Self { queue, jobs, done }
    }
}
