//! How the server's thread gets work done on the game's.
//!
//! The game never waits for the server: it takes jobs from a bounded queue, and each result goes into a
//! channel that has room for it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::{Semaphore, oneshot};

use crate::scene::Scene;

const MOST_WAITING: usize = 256;
/// How long a request waits for the game.
const PATIENCE: Duration = Duration::from_secs(10);

type Job = Box<dyn FnOnce(&mut Scene<'_>) + Send>;

/// Why a job has no result.
#[derive(Debug)]
pub enum Unanswered {
    QueueFull,
    /// The game did not begin it in time, and now never will.
    TimedOut,
    GameEnded,
    /// The game's own code panicked, with this message.
    Panicked(String),
}

impl From<Box<dyn Any + Send>> for Unanswered {
    fn from(panic: Box<dyn Any + Send>) -> Self {
        let text =
            panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Self::Panicked(text.unwrap_or("no message").into())
    }
}

#[derive(Clone)]
pub struct Link {
    jobs: mpsc::SyncSender<Job>,
    /// One permit, for the work that copies the manager or reads all of it.
    pub heavy_work: Arc<Semaphore>,
}

pub struct Jobs(mpsc::Receiver<Job>);

pub fn open() -> (Link, Jobs) {
    let (jobs, receiver) = mpsc::sync_channel(MOST_WAITING);
    (Link { jobs, heavy_work: Arc::new(Semaphore::new(1)) }, Jobs(receiver))
}

impl Link {
    /// Queues `job` at once, so that jobs run in the order of the calls. It is skipped if nobody waits for it any more.
    pub fn ask<T: Send + 'static, F: FnOnce(&mut Scene<'_>) -> T + Send + 'static>(
        &self,
        job: F,
    ) -> impl Future<Output = Result<T, Unanswered>> + Send + use<T, F> {
        let (sender, result) = oneshot::channel();
        let queued = self.jobs.try_send(Box::new(move |scene| {
            if !sender.is_closed() {
                // A manager is consistent after a panic.
                _ = sender.send(catch_unwind(AssertUnwindSafe(|| job(scene))));
            }
        }));
        let is_full = matches!(queued, Err(mpsc::TrySendError::Full(_)));
        let deadline = tokio::time::Instant::now() + PATIENCE;
        async move {
            match tokio::time::timeout_at(deadline, result).await {
                _ if is_full => Err(Unanswered::QueueFull),
                Ok(Ok(result)) => Ok(result?),
                Ok(Err(_)) => Err(Unanswered::GameEnded),
                Err(_) => Err(Unanswered::TimedOut),
            }
        }
    }
}

impl Jobs {
    #[inline]
    pub fn next(&self, patience: Duration) -> Option<Job> {
        if patience.is_zero() { self.0.try_recv().ok() } else { self.0.recv_timeout(patience).ok() }
    }
}
