//! What belongs to the process as a whole: its allocator, and the state that it starts in.

use std::ffi::{c_int, c_void};
use std::process::ExitCode;

#[cfg(unix)]
pub use before_the_runtime::prepare;
#[cfg(unix)]
pub use ctor::declarative::ctor;
pub use mimalloc::MiMalloc;

/// Defines `main` as the whole of tdforge's command line, with these [`Action`](crate::Action)s added.
///
/// It also sets the program's allocator.
#[macro_export]
macro_rules! main {
    ($($action:expr),* $(,)?) => {
        #[global_allocator]
        static ALLOCATOR: $crate::process::MiMalloc = $crate::process::MiMalloc;

        // SAFETY: it calls only the C library and the allocator's options, neither of which needs Rust's runtime.
        #[cfg(unix)]
        $crate::process::ctor! {
            #[ctor(unsafe)]
            fn before_the_runtime() {
                $crate::process::prepare();
            }
        }

        fn main() -> ::std::process::ExitCode {
            $crate::process::main(&[$($action),*])
        }
    };
}

/// It may take over inherited file descriptors, and it may exit the process.
pub fn main(own_actions: &[crate::Action]) -> ExitCode {
    // SAFETY: the handler takes no argument, and does not allocate.
    unsafe { mimalloc::sys::mi_register_error(Some(on_allocator_error), std::ptr::null_mut()) };
    // With a handler, a write past `ulimit -f` fails like any other. Ignoring the signal would be inherited.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(libc::SIGXFSZ, std::sync::Arc::default());
    crate::actions::add(own_actions);
    crate::run(std::env::args_os())
}

extern "C" fn on_allocator_error(error: c_int, _: *mut c_void) {
    if error == libc::ENOMEM {
        driver::memory::exhausted();
    }
}

/// Before `main`, Rust's runtime has allocated, and has put `/dev/null` in the place of each closed stream.
#[cfg(unix)]
mod before_the_runtime {
    use mimalloc::sys::{mi_option_arena_reserve, mi_option_remap_threshold};

    pub fn prepare() {
        keep_closed_streams_unusable();
        if let Some(bytes) = driver::memory::limit() {
            reserve_little(bytes);
        }
    }

    /// An output that nobody gets, or an input that nobody gave, must be an error.
    fn keep_closed_streams_unusable() {
        for (stream, wrong_way) in
            [(libc::STDIN_FILENO, libc::O_WRONLY), (libc::STDOUT_FILENO, libc::O_RDONLY)]
        {
            // SAFETY: the path is a C string. `open` takes the lowest free descriptor, which is `stream`.
            unsafe {
                if libc::fcntl(stream, libc::F_GETFD) < 0 {
                    libc::open(c"/dev/null".as_ptr(), wrong_way);
                }
            }
        }
    }

    /// mimalloc reserves 1 GB at a time, and twice the size of a large vector. glibc takes 64 MB for each thread.
    fn reserve_little(limit: usize) {
        const SMALLEST_ARENA: usize = 64 << 20;
        let arena = Some(limit / 8).filter(|bytes| *bytes >= SMALLEST_ARENA).unwrap_or(0).min(1 << 30);
        mimalloc::option_set(mi_option_arena_reserve, (arena >> 10) as _);
        mimalloc::option_set(mi_option_remap_threshold, 0);
        // SAFETY: it only sets a number.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}
