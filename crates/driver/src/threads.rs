//! How many threads to use, and their stacks.

use std::num::NonZero;
use std::thread::{self, Scope, ScopedJoinHandle};

use td_source::{Error, Result};

pub const PANICKED: &str = "this is a fault in tdforge; please report it with the description";

/// Backends recurse over values, whose depth evaluation limits.
pub const BACKEND_STACK_BYTES: usize = 64 << 20;

pub struct Threads {
    jobserver: Option<jobserver::Client>,
}

/// The threads that may run, for as long as this lives.
pub struct Allowance {
    pub count: usize,
    _tokens: Vec<jobserver::Acquired>,
}

impl Threads {
    /// Must run before the process opens any file.
    pub fn from_environment() -> Threads {
        // SAFETY: no file has been opened yet, so descriptors that MAKEFLAGS names are the inherited ones.
        let jobserver = unsafe { jobserver::Client::from_env_ext(true) }.client.ok();
        Threads { jobserver }
    }

    /// Starts the pool that backends share, with up to `wanted` threads, or one for each core. Under
    /// `make -j` each thread but the first needs a job slot that is free now.
    pub fn start_pool(&self, wanted: Option<NonZero<usize>>) -> Allowance {
        let allowance = self.allowance(wanted, usize::MAX);
        // If the pool cannot start, rayon reports that to the first backend that needs it.
        let _ = pool_of(&allowance).build_global();
        allowance
    }

    /// As [`start_pool`](Self::start_pool), for one call that uses up to `most` threads. If that comes to
    /// one, it is the calling thread.
    pub fn start_pool_for_call(&self, most: usize) -> Allowance {
        let allowance = self.allowance(None, most);
        let pool = pool_of(&allowance);
        let _ = if allowance.count == 1 { pool.use_current_thread() } else { pool }.build_global();
        allowance
    }

    fn allowance(&self, wanted: Option<NonZero<usize>>, most: usize) -> Allowance {
        let from_environment = || std::env::var("TDFORGE_THREADS").ok()?.parse().ok();
        let cores =
            || if most == 1 { 1 } else { thread::available_parallelism().map_or(1, NonZero::get).min(most) };
        let wanted = wanted.or_else(from_environment).map_or_else(cores, NonZero::get);
        let free_slots = |client: &jobserver::Client| {
            (1..wanted).map_while(|_| client.try_acquire().ok()?).collect::<Vec<_>>()
        };
        let tokens = self.jobserver.as_ref().map(free_slots);
        Allowance {
            count: tokens.as_ref().map_or(wanted, |tokens| tokens.len() + 1),
            _tokens: tokens.unwrap_or_default(),
        }
    }
}

fn pool_of(allowance: &Allowance) -> rayon::ThreadPoolBuilder {
    rayon::ThreadPoolBuilder::new().num_threads(allowance.count).stack_size(BACKEND_STACK_BYTES)
}

/// Runs `work` on a thread with enough stack for evaluation.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| joined(spawn_deep(scope, work)?))
}

/// Runs `work` on `count` such threads at once.
pub fn on_deep_stacks(count: usize, work: impl Fn() + Sync) -> Result<()> {
    thread::scope(|scope| {
        let workers: Vec<_> = (0..count).map(|_| spawn_deep(scope, &work)).collect();
        td_source::collect_all(workers.into_iter().map(|worker| joined(worker?))).map(drop)
    })
}

fn spawn_deep<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let spawned = thread::Builder::new().stack_size(td_eval::STACK_BYTES).spawn_scoped(scope, work);
    spawned.map_err(|error| Error::unplaced(format!("cannot reserve a stack: {error}")))
}

fn joined<T>(worker: ScopedJoinHandle<T>) -> Result<T> {
    worker.join().map_err(|_| Error::unplaced(PANICKED))
}
