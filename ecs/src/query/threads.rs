//! Splitting rows over threads, when that pays.

use core::ops::Range;

use crate::error::Result;

/// How many pieces one split has at most.
pub const MAX_PIECES: usize = 65;

/// Where parallel work goes.
#[derive(Clone)]
pub enum Workers {
    /// The current rayon pool.
    Current,
    /// Nowhere: it stays on the calling thread.
    None,
    #[cfg(feature = "parallel")]
    Pool(alloc::sync::Arc<rayon_core::ThreadPool>),
}

/// The threads that a schedule asks for. Clones share one pool, which the first to need it starts.
#[derive(Clone, Default)]
pub struct ThreadSettings {
    count: Option<usize>,
    stack_size: Option<usize>,
    /// `Some` once either is set.
    #[cfg(feature = "parallel")]
    pool: Option<alloc::sync::Arc<std::sync::Mutex<Option<Workers>>>>,
}

impl ThreadSettings {
    fn new(count: Option<usize>, stack_size: Option<usize>) -> Self {
        Self {
            count,
            stack_size,
            #[cfg(feature = "parallel")]
            pool: Some(alloc::sync::Arc::default()),
        }
    }

    pub fn with_count(&self, count: usize) -> Self {
        Self::new(Some(count), self.stack_size)
    }

    pub fn with_stack_size(&self, bytes: usize) -> Self {
        Self::new(self.count, Some(bytes))
    }

    /// Whether systems may run side by side, and not only the rows of one system.
    pub fn has_count(&self) -> bool {
        self.count.is_some()
    }

    #[cfg(not(feature = "parallel"))]
    #[expect(clippy::unnecessary_wraps, reason = "with threads it can fail")]
    pub fn workers(&self) -> Result<Workers> {
        Ok(Workers::None)
    }

    /// Starts the pool, unless it is running.
    #[cfg(feature = "parallel")]
    pub fn workers(&self) -> Result<Workers> {
        let Some(pool) = &self.pool else { return Ok(Workers::Current) };
        match &mut *pool.lock().unwrap_or_else(std::sync::PoisonError::into_inner) {
            Some(workers) => Ok(workers.clone()),
            none => Ok(none.insert(Workers::start(self.count.unwrap_or(0), self.stack_size)?).clone()),
        }
    }
}

/// Carries pointers to other threads.
pub struct AssertSync<T>(T);

// SAFETY: `new` requires that what the threads do through the value does not conflict.
unsafe impl<T> Sync for AssertSync<T> {}

impl<T> AssertSync<T> {
    /// # Safety
    /// What the threads do through `value` does not conflict.
    pub unsafe fn new(value: T) -> Self {
        Self(value)
    }

    pub fn get(&self) -> &T {
        &self.0
    }
}

#[cfg(not(feature = "parallel"))]
impl Workers {
    pub fn has_pool(&self) -> bool {
        false
    }

    pub fn split(&self, rows: usize, work: &(dyn Fn(usize, Range<usize>) + Sync)) {
        work(0, 0..rows);
    }

    pub fn spread(&self, jobs: Range<usize>, job: &(dyn Fn(usize) + Sync), here: Option<&dyn Fn()>) {
        jobs.for_each(job);
        here.into_iter().for_each(|here| here());
    }
}

/// What a main thread usually has, or more if the standard library's variable asks for it.
#[cfg(feature = "parallel")]
fn default_stack_size() -> usize {
    let asked = std::env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    asked.unwrap_or(0).max(8 << 20)
}

/// The size of the current rayon pool. Where asking would start the global pool, with rayon's small
/// stacks, it is started here with larger ones.
#[cfg(feature = "parallel")]
fn current_threads() -> usize {
    static GLOBAL_POOL: std::sync::Once = std::sync::Once::new();
    if rayon_core::current_thread_index().is_none() {
        // It fails if the program has started that pool itself, whose settings then hold.
        GLOBAL_POOL.call_once(|| {
            _ = rayon_core::ThreadPoolBuilder::new().stack_size(default_stack_size()).build_global()
        });
    }
    rayon_core::current_num_threads()
}

#[cfg(feature = "parallel")]
impl Workers {
    /// `threads` of them, or with 0 as many as rayon chooses.
    fn start(threads: usize, stack_size: Option<usize>) -> Result<Self> {
        if threads == 1 || cfg!(target_family = "wasm") {
            return Ok(Self::None);
        }
        let builder = rayon_core::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(stack_size.unwrap_or_else(default_stack_size))
            .thread_name(|n| alloc::format!("ecs-{n}"));
        let refused = |error| crate::error::Error::Unsupported {
            message: alloc::format!("cannot start threads: {error}"),
        };
        builder.build().map(|pool| Self::Pool(pool.into())).map_err(refused)
    }

    pub fn has_pool(&self) -> bool {
        matches!(self, Self::Pool(_))
    }

    /// Calls `work` with ranges that cover `0..rows`. Pieces are numbered in the order of their
    /// rows, below [`MAX_PIECES`]; the ranges of one piece come in order, on one thread.
    pub fn split(&self, rows: usize, work: &(dyn Fn(usize, Range<usize>) + Sync)) {
        use core::time::Duration;
        /// So many rows are worth waking threads for, whatever the body.
        const MANY: usize = 1 << 17;
        if matches!(self, Self::None) || cfg!(target_family = "wasm") {
            return work(0, 0..rows);
        }
        // Begin here, in growing steps, until the work proves slow and enough of it is left.
        let patience = Duration::from_micros(if rows < 256 { 1_000 } else { 50 });
        let (stopwatch, mut done) = (crate::support::Stopwatch::start(), 0);
        while rows < MANY && done < rows {
            let end = rows.min(done + done.max(rows / 64).max(1));
            work(0, done..end);
            done = end;
            let elapsed = stopwatch.elapsed();
            if elapsed > patience && elapsed * (rows - done) as u32 > patience * 2 * done as u32 {
                break;
            }
        }
        let left = rows - done;
        let threads = match self {
            _ if left < 2 => 1,
            Self::Pool(pool) => pool.current_num_threads(),
            _ => current_threads(),
        };
        if threads == 1 {
            return work(0, done..rows);
        }
        let size = left.div_ceil((threads * 16).min(MAX_PIECES - 1));
        let piece = |n: usize| work(n + 1, done + n * size..rows.min(done + (n + 1) * size));
        self.spread(0..left.div_ceil(size), &piece, None);
    }

    /// Runs each job on a worker, and `here` on this thread meanwhile. A panic in any of them
    /// arrives here once all have ended.
    pub fn spread(&self, jobs: Range<usize>, job: &(dyn Fn(usize) + Sync), here: Option<&dyn Fn()>) {
        fn halve(jobs: Range<usize>, job: &(dyn Fn(usize) + Sync)) {
            if jobs.len() < 2 {
                return jobs.for_each(job);
            }
            let middle = jobs.start + jobs.len() / 2;
            rayon_core::join(|| halve(jobs.start..middle, job), || halve(middle..jobs.end, job));
        }
        match (self, here) {
            (Self::Pool(pool), None) => pool.install(|| halve(jobs, job)),
            (Self::Pool(pool), Some(here)) => pool.in_place_scope(|scope| {
                scope.spawn(|_| halve(jobs, job));
                here();
            }),
            _ => {
                halve(jobs, job);
                here.into_iter().for_each(|here| here());
            }
        }
    }
}
