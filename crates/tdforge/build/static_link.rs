//! Links a release binary statically on GNU/Linux. Loading libraries and relocating would otherwise be much
//! of a small call's time.
//!
//! `-C target-feature=+crt-static` would need `--target` on every cargo command, for the sake of procedural
//! macros. So the shared libraries that rustc asks for are shadowed by linker scripts that name the archives.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// For packagers, and for tools that work through `LD_PRELOAD`.
const OPT_OUT: &str = "TDFORGE_LINK_DYNAMICALLY";

const SCRIPTS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(-l:libc.a -l:libgcc_eh.a -l:libgcc.a)"),
    ("libgcc_s.so", "INPUT(-l:libgcc_eh.a)"),
    ("libm.so", "INPUT(-l:libm.a)"),
];

/// Unwinds in a thread, and uses the maths library.
const PROBE: &str = "fn main() {
    let count = std::env::args().count() as f64;
    assert!(std::thread::spawn(move || assert!(count.powf(count) < 0.0)).join().is_err());
}";

/// Whether a program linked with `flags` runs. The system may lack the archives, or have another linker.
fn works(folder: &Path, flags: &[String]) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, PROBE)?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.arg(source).arg("-o").arg(&program);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(flags.iter().map(|flag| format!("-Clink-arg={flag}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(program)))
}

pub fn request() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={OPT_OUT}");
    let setting = |name| env::var(name).unwrap_or_default();
    let applies = setting("PROFILE") == "release"
        && setting("TARGET").ends_with("-linux-gnu")
        && setting("TARGET") == setting("HOST")
        && setting(OPT_OUT).is_empty();
    if !applies {
        return Ok(());
    }
    let folder = PathBuf::from(setting("OUT_DIR")).join("static");
    fs::create_dir_all(&folder)?;
    SCRIPTS.iter().try_for_each(|(name, script)| fs::write(folder.join(name), script))?;
    let flags = [format!("-L{}", folder.display()), "-static".into(), "-no-pie".into()];
    if works(&folder, &flags)? {
        flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
    }
    Ok(())
}
