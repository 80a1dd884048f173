//! The limit on address space, and the end of a process that runs out of memory.

use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

static MESSAGE: OnceLock<String> = OnceLock::new();

/// The bytes that `ulimit -v` and `ulimit -d` allow. Both count memory that is reserved and never used.
#[cfg(unix)]
pub fn limit() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};
    let limits = [Resource::As, Resource::Data].into_iter().filter_map(|its| getrlimit(its).current);
    limits.min()?.try_into().ok()
}

#[cfg(not(unix))]
pub fn limit() -> Option<usize> {
    None
}

/// Whether address space that is only set aside could be missed elsewhere.
pub fn is_tight() -> bool {
    limit().is_some_and(|bytes| bytes < 1 << 30)
}

/// Makes the message for [`exhausted`] while there is memory for it. `render` gives an error its printed form.
pub fn prepare_for_exhaustion(render: impl FnOnce(String) -> String) {
    let cause = match limit() {
        Some(bytes) => format!("out of memory: `ulimit -v` or `ulimit -d` allows {} MB", bytes >> 20),
        None => "out of memory".into(),
    };
    let _ = MESSAGE.set(render(cause));
    // stacker and the standard library panic with `ENOMEM` when they cannot map a stack.
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.payload().downcast_ref::<String>().is_some_and(|text| text.contains("(os error 12)")) {
            exhausted();
        }
        usual(panic);
    }));
}

/// Says that memory has run out, and ends the process. It does not allocate.
pub fn exhausted() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    while IS_ENDING.swap(true, Ordering::Relaxed) {
        std::thread::sleep(std::time::Duration::MAX);
    }
    let message = MESSAGE.get().map_or("tdforge: error: out of memory\n", String::as_str);
    let _ = std::io::stderr().write_all(message.as_bytes());
    crate::cleanup::fail()
}
