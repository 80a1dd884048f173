//! A model that an earlier call left in the cache must give what building it gives.

use std::fs;

use crate::cache::entries;
use crate::run::{Folder, Run, examples};

const ACTIONS: [&str; 7] =
    ["instr-info", "dag-isel", "global-isel", "fast-isel", "register-info", "asm-matcher", "intrinsic-enums"];
const WREN: &str = "include \"wren/Wren.td\"\n";

/// Compares each action, which finds no outputs in the cache, with a call that has no cache. Returns all the text.
#[track_caller]
fn generate(folder: &Folder, flags: &str) -> String {
    let compare = |action| {
        let run = |cache: &str| {
            let mut command = folder.command(&format!("-gen-{action} {flags} test.td -I"));
            let run = Run::from(command.arg(examples()).env("TDFORGE_CACHE", cache).output().unwrap());
            format!("{}{}{}", run.status, run.stdout, run.stderr)
        };
        let cached = run("cache");
        entries(folder, "outputs").into_iter().for_each(|path| fs::remove_file(path).unwrap());
        assert!(cached == run(""), "{action}");
        cached
    };
    ACTIONS.map(compare).concat()
}

/// The cache replaces a file by another.
fn identities(folder: &Folder) -> Vec<same_file::Handle> {
    let mut paths = entries(folder, "model");
    paths.sort();
    paths.iter().map(|path| same_file::Handle::from_path(path).unwrap()).collect()
}

#[test]
fn each_memo_is_made_once_and_a_damaged_one_again() {
    let folder = Folder::with(include_str!("extras.td"));
    assert!(generate(&folder, "").starts_with('0'));
    let made = identities(&folder);
    assert_eq!(made.len(), 7);
    generate(&folder, "");
    assert!(identities(&folder) == made);

    for path in entries(&folder, "model") {
        let mut bytes = fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    generate(&folder, "");
    assert!(identities(&folder).iter().all(|new| !made.contains(new)));
}

#[test]
fn an_edit_of_the_description_or_of_the_opcodes_outdates_them() {
    let folder = Folder::with(WREN);
    let before = generate(&folder, "");
    folder.write("test.td", format!("def Earlier; {WREN}def : Pat<(rotl GPR:$a, GPR:$b), (ADD $a, $b)>;"));
    let edited = generate(&folder, "");
    assert_ne!(edited, before);
    folder.write("llvm/Support/TargetOpcodes.def", "HANDLE_TARGET_OPCODE(PHI)");
    assert_ne!(generate(&folder, ""), edited);
}

#[test]
fn every_call_gives_the_warnings_and_corrections_of_its_models() {
    let folder = Folder::with(format!("{WREN}def : Pat<(add 7, GPR:$a), (ADDI $a, 7)>;"));
    assert!(generate(&folder, "").matches("warning: ").count() > 1);
    let pattern = "def : Pat<(i32 (trunc PairGPR:$a)), (EXTRACT_SUBREG (COPY (COPY PairGPR:$a)), sub_even)>;";
    let folder = Folder::with(format!("{WREN}{pattern}"));
    generate(&folder, "");
    assert!(generate(&folder, "-list-corrections").contains("correction: "));
}
