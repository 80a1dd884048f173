//! The cost of changing one of X86's instructions and generating all of X86's files again, beside llvm-tblgen's.
//!
//! `LLVM_SOURCE=/path/to/llvm-project/llvm LLVM_TBLGEN=/path/to/llvm-tblgen cargo bench --bench edit_loop`

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use wait4::Wait4;

const EDITED: &str = "X86InstrMisc.td";
/// Each round respells it.
const MNEMONIC: &str = "\"leave\"";
/// Two more come first: one fills the cache, and one leaves a checkpoint before the edited file.
const ROUNDS: usize = 3;

/// The flags of each `tablegen()` in the target's `CMakeLists.txt`.
fn calls(target: &Path) -> io::Result<Vec<Vec<String>>> {
    let listing = fs::read_to_string(target.join("CMakeLists.txt"))?;
    let calls = listing.split("tablegen(LLVM ").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    Ok(calls
        .map(|call| call.split_whitespace().skip(1).map(|flag| flag.replace('"', "")).collect())
        .collect())
}

/// CPU seconds.
fn generate_all(tool: &Path, llvm: &Path, work: &Path) -> io::Result<f64> {
    let (target, mut seconds) = (llvm.join("lib/Target/X86"), 0.0);
    for (number, flags) in calls(&target)?.into_iter().enumerate() {
        let mut command = Command::new(tool);
        for folder in [work, &target, &llvm.join("include"), &llvm.join("lib/Target")] {
            command.arg("-I").arg(folder);
        }
        // As LLVM's CMake does without assertions.
        command.args(flags.contains(&"-gen-dag-isel".into()).then_some("-omit-comments")).args(flags);
        command.arg(target.join("X86.td")).arg("--write-if-changed");
        command
            .arg("-o")
            .arg(work.join(format!("{}{number}.inc", tool.file_name().unwrap_or_default().display())));
        let ended = command.env("TDFORGE_CACHE", work.join("cache")).spawn()?.wait4()?;
        if !ended.status.success() {
            return Err(io::Error::other(format!("{command:?} failed")));
        }
        seconds += (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
    }
    Ok(seconds)
}

fn main() -> io::Result<()> {
    let [Some(llvm), Some(reference)] =
        ["LLVM_SOURCE", "LLVM_TBLGEN"].map(|name| env::var_os(name).map(PathBuf::from))
    else {
        println!("skipped: set LLVM_SOURCE and LLVM_TBLGEN");
        return Ok(());
    };
    let (work, tdforge) = (tempfile::tempdir()?, Path::new(env!("CARGO_BIN_EXE_tdforge")));
    let original = fs::read_to_string(llvm.join("lib/Target/X86").join(EDITED))?;
    if !original.contains(MNEMONIC) {
        return Err(io::Error::other(format!("{EDITED} has no {MNEMONIC}")));
    }
    let mut costs = [0.0; 2];
    for round in 0..2 + ROUNDS {
        // The copy shadows the tree's file.
        fs::write(work.path().join(EDITED), original.replacen(MNEMONIC, &format!("\"leave{round}\""), 1))?;
        let ours = generate_all(tdforge, &llvm, work.path())?;
        if round >= 2 {
            costs = [costs[0] + generate_all(&reference, &llvm, work.path())?, costs[1] + ours];
        }
    }
    let [theirs, ours] = costs.map(|cost| cost / ROUNDS as f64);
    println!("CPU seconds for each edit: llvm-tblgen {theirs:.1}, tdforge {ours:.2} ({:.1}x)", theirs / ours);
    Ok(())
}
