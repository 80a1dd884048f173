//! How many threads to use, and their stacks. Every job can be done on the calling thread alone, so a thread that
//! cannot start costs only time.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use jobserver::FromEnvErrorKind;
use td_source::{Error, Result};

use crate::{cleanup, memory};

pub const PANICKED: &str = "this is a fault in tdforge; please report it with the description";

/// Under a limit on address space, each thread needs this much of it: in a batch, each may hold a description.
const BYTES_FOR_A_THREAD: usize = 512 << 20;

enum Jobserver {
    Absent,
    /// Make names one, but has not let this command use it. Other jobs may be running on every core.
    Unreachable,
    Reached(jobserver::Client),
}

pub struct Threads {
    jobserver: Jobserver,
}

/// The threads that may run, for as long as this lives.
pub struct Allowance<'a> {
    pub count: usize,
    threads: &'a Threads,
}

impl Allowance<'_> {
    fn reduce_to(&mut self, count: usize) {
        if count < self.count && matches!(self.threads.jobserver, Jobserver::Reached(_)) {
            cleanup::return_job_slots(count - 1);
        }
        self.count = count;
    }
}

impl Drop for Allowance<'_> {
    fn drop(&mut self) {
        self.reduce_to(1);
    }
}

impl Threads {
    /// Must run before the process opens any file.
    pub fn from_environment() -> Threads {
        // SAFETY: no file has been opened yet, so descriptors that MAKEFLAGS names are the inherited ones.
        let client = unsafe { jobserver::Client::from_env_ext(true) }.client;
        let jobserver = match client.map_err(|error| error.kind()) {
            Ok(client) => Jobserver::Reached(client),
            Err(FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => Jobserver::Absent,
            Err(_) => Jobserver::Unreachable,
        };
        Threads { jobserver }
    }

    /// Starts the pool that backends share, with up to `wanted` threads, or one for each core. Under
    /// `make -j` each thread but the first needs a job slot that is free now. If that comes to one, it is the
    /// calling thread, which must then do all the work.
    pub fn start_pool(&self, wanted: Option<NonZero<usize>>) -> Allowance<'_> {
        self.start(wanted, usize::MAX)
    }

    /// As [`start_pool`](Self::start_pool), for one call that uses up to `most` threads.
    pub fn start_pool_for_call(&self, most: usize) -> Allowance<'_> {
        self.start(None, most)
    }

    fn start(&self, wanted: Option<NonZero<usize>>, most: usize) -> Allowance<'_> {
        let from_environment = || std::env::var("TDFORGE_THREADS").ok()?.parse().ok();
        let cores =
            || if most == 1 { 1 } else { thread::available_parallelism().map_or(1, NonZero::get).min(most) };
        let affordable = memory::limit().map_or(usize::MAX, |bytes| bytes / BYTES_FOR_A_THREAD);
        let wanted = wanted.or_else(from_environment).map_or_else(cores, NonZero::get);
        let count = match (wanted.min(affordable).min(rayon::max_num_threads()), &self.jobserver) {
            (0 | 1, _) | (_, Jobserver::Unreachable) => 1,
            (wanted, Jobserver::Absent) => wanted,
            (wanted, Jobserver::Reached(client)) => 1 + cleanup::take_job_slots(client, wanted - 1),
        };
        let mut allowance = Allowance { count, threads: self };
        allowance.reduce_to(build_pool(count));
        allowance
    }
}

/// Returns the pool's size. rayon has one try at that, so the threads start first.
fn build_pool(wanted: usize) -> usize {
    let start = |_| {
        let (sender, receiver) = mpsc::channel::<rayon::ThreadBuilder>();
        let serve = move || receiver.recv().map(|worker| with_deep_stack(|| worker.run()));
        thread::Builder::new().spawn(serve).ok().map(|_| sender)
    };
    let started: Vec<_> = (0..wanted).take_while(|_| wanted > 1).map_while(start).collect();
    let (count, pool) = (started.len().max(1), rayon::ThreadPoolBuilder::new());
    let hand_over = |worker: rayon::ThreadBuilder| {
        started[worker.index()].send(worker).map_err(|_| std::io::ErrorKind::BrokenPipe.into())
    };
    let _ = match count {
        1 => pool.num_threads(1).use_current_thread().build_global(),
        _ => pool.num_threads(count).spawn_handler(hand_over).build_global(),
    };
    count
}

/// Runs `work` on this thread, with enough stack for evaluation and the backends. A panic becomes an error.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> Result<T> {
    const AMPLE: usize = 4 * td_eval::STACK_BYTES;
    let bytes = memory::limit().map_or(AMPLE, |limit| (limit / 64).clamp(td_eval::STACK_BYTES, AMPLE));
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(bytes - bytes / 16, bytes, work)))
        .map_err(|_| Error::unplaced(PANICKED))
}

/// Runs `work` on this thread and on up to `count - 1` others at once, each [`with_deep_stack`].
pub fn on_deep_stacks(count: usize, work: impl Fn() + Sync) -> Result<()> {
    let work = || with_deep_stack(&work);
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..count).map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        others.into_iter().flat_map(|other| other.join()).fold(work(), Result::and)
    })
}
