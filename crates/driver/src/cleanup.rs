//! What the process must not take with it when a signal or a lack of memory ends it: temporary files and job
//! slots. A signal's handler does the work, since a thread for it would cost time and may not start.

use std::ffi::c_int;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering, fence};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};
use std::time::Duration;

use signal_hook::low_level;

struct Held {
    /// Their names are random or the cache's, so it does no harm that most have since been renamed.
    files: Vec<system::Name>,
    job_slots: Vec<jobserver::Acquired>,
}

static HELD: Mutex<Held> = Mutex::new(Held { files: Vec::new(), job_slots: Vec::new() });
/// Shared by the steps that must not be cut short, and taken for good by whoever ends the process.
static RUNNING: RwLock<()> = RwLock::new(());
/// The signal that has come, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);

fn held() -> MutexGuard<'static, Held> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `step`, which must not wait for another process, and puts off any signal until it is done.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    static CATCH: Once = Once::new();
    CATCH.call_once(catch_signals);
    let running = RUNNING.read();
    let result = step();
    drop(running);
    end_if_signalled();
    result
}

/// Call it in the [`uninterrupted`] step that makes the file.
pub fn remove_if_cut_short(file: &Path) {
    uninterrupted(|| held().files.extend(system::name(file)));
}

/// Takes up to `wanted` slots that are free now, and tells how many the process has.
pub(crate) fn take_job_slots(client: &jobserver::Client, wanted: usize) -> usize {
    uninterrupted(|| {
        let slots = &mut held().job_slots;
        slots.extend((0..wanted).map_while(|_| client.try_acquire().ok()?));
        slots.len()
    })
}

pub(crate) fn return_job_slots(kept: usize) {
    uninterrupted(|| held().job_slots.truncate(kept));
}

fn catch_signals() {
    for signal in system::ending_signals() {
        let handler = move || {
            PENDING.store(signal, Ordering::SeqCst);
            end_if_signalled();
        };
        // SAFETY: the handler never waits for a lock, allocates or frees.
        let _ = unsafe { low_level::register(signal, handler) };
    }
}

/// If a step is running, that step comes here again when it is done.
fn end_if_signalled() {
    // Either the handler sees the lock free, or the step sees the signal.
    fence(Ordering::SeqCst);
    let signal: c_int = PENDING.load(Ordering::SeqCst);
    if signal != 0
        && let Ok(_for_good) = RUNNING.try_write()
    {
        give_back();
        let _ = low_level::emulate_default_handler(signal);
    }
}

/// Ends the process as a failure, without allocating.
pub(crate) fn fail() -> ! {
    // The step that is running may be this thread's own.
    let _for_good = (0..200)
        .find_map(|_| RUNNING.try_write().map_err(|_| std::thread::sleep(Duration::from_millis(1))).ok());
    give_back();
    low_level::exit(1)
}

fn give_back() {
    if let Ok(mut held) = HELD.try_lock() {
        held.files.iter().for_each(system::remove);
        // The client outlives its slots, so this only writes to its pipe.
        held.job_slots.clear();
    }
}

#[cfg(unix)]
mod system {
    use std::ffi::{CString, c_int};
    use std::os::unix::ffi::OsStrExt;

    /// `std::fs` would allocate for a long path.
    pub type Name = CString;

    pub fn name(path: &std::path::Path) -> Option<Name> {
        CString::new(path.as_os_str().as_bytes()).ok()
    }

    pub fn remove(name: &Name) {
        let _ = rustix::fs::unlink(name.as_c_str());
    }

    /// Without those that the caller has us ignore, as `nohup` does.
    pub fn ending_signals() -> impl Iterator<Item = c_int> {
        use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
        // SAFETY: zeros are a valid `sigaction`, and a call without a new action only reads.
        let is_ignored = |signal| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        };
        [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU].into_iter().filter(move |its| !is_ignored(*its))
    }
}

/// On Windows a handler has a thread of its own.
#[cfg(windows)]
mod system {
    pub type Name = std::path::PathBuf;

    pub fn name(path: &std::path::Path) -> Option<Name> {
        Some(path.into())
    }

    pub fn remove(name: &Name) {
        let _ = std::fs::remove_file(name);
    }

    pub fn ending_signals() -> [std::ffi::c_int; 2] {
        [signal_hook::consts::SIGINT, signal_hook::consts::SIGBREAK]
    }
}
