//! Trees whose llvm-tblgen is not stock. These have only the files that they change, as a sandbox might.

#![cfg(unix)]

mod acceptance;
mod cmake;
mod data;
mod fallback;

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::run::{Folder, Run, examples};

const OPCODES: &str = "llvm/include/llvm/Support/TargetOpcodes.def";
const EMITTER: &str = "llvm/utils/TableGen/InstrInfoEmitter.cpp";

/// A tree with Wren in `llvm/lib/Wren/Wren.td`.
fn tree() -> Folder {
    let folder = Folder::new();
    folder.write(OPCODES, std::fs::read(examples().join("llvm/Support/TargetOpcodes.def")).unwrap());
    folder.write("llvm/lib/Wren/Wren.td", "include \"wren/Wren.td\"\n");
    symlink(examples(), folder.path("examples")).unwrap();
    folder
}

const WREN: &str = "-I llvm/include -I examples llvm/lib/Wren/Wren.td";

fn wren(folder: &Folder, arguments: &str) -> Run {
    folder.run(&format!("{arguments} {WREN}"))
}

fn append(folder: &Folder, name: &str, text: &str) {
    folder.write(name, folder.read(name) + text);
}

fn run(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

#[test]
fn a_changed_generator_stops_its_own_action_only() {
    let folder = tree();
    let stock = wren(&folder, "-gen-emitter").output();
    folder.write(EMITTER, "int ours;");
    folder.write("out.inc", "old");
    let errors = wren(&folder, "-gen-instr-info -o out.inc").errors();
    assert!(
        errors.starts_with(&format!("tdforge: error: `{EMITTER}` differs from that of LLVM 22.")),
        "{errors}"
    );
    assert!(
        ["tdforge manual cmake", "TDFORGE_FALLBACK=", " --accept"].iter().all(|way| errors.contains(way))
    );
    assert_eq!(folder.read("out.inc"), "old");
    assert_eq!(wren(&folder, "-gen-emitter").output(), stock);
    assert!(wren(&folder, "--llvm=23 -gen-instr-info").errors().contains("LLVM 23.1"));
}

#[test]
fn every_kind_of_file_is_compared() {
    for (file, stopped, spared) in [
        ("utils/TableGen/DAGISelMatcherOpt.cpp", "-gen-dag-isel", "-gen-fast-isel"),
        ("utils/TableGen/CodeGenMapTable.cpp", "-gen-instr-info", "-gen-disassembler"),
        ("utils/TableGen/Common/CodeGenInstruction.h", "-gen-asm-writer", "-print-records"),
        ("utils/TableGen/Basic/VTEmitter.cpp", "-gen-register-info", "-print-records"),
        ("lib/TableGen/JSONBackend.cpp", "-dump-json", "-gen-emitter"),
        ("lib/Support/StringMap.cpp", "-gen-dfa-packetizer", "-gen-emitter"),
        ("lib/Support/RISCVISAUtils.cpp", "-gen-riscv-target-def", "-gen-emitter"),
        ("include/llvm/MC/LaneBitmask.h", "-gen-register-info", "-print-records"),
        ("include/llvm/MC/MCSchedule.h", "-gen-subtarget", "-gen-emitter"),
    ] {
        let folder = tree();
        folder.write(&format!("llvm/{file}"), "int ours;");
        assert!(wren(&folder, stopped).errors().contains(&format!("`llvm/{file}` differs")), "{file}");
        wren(&folder, spared).output();
    }
}

#[test]
fn a_changed_language_is_named_before_its_descriptions_fail() {
    let folder = tree();
    folder.write("llvm/lib/TableGen/TGParser.cpp", "int ours;");
    append(&folder, "llvm/lib/Wren/Wren.td", "defvar x = !ours(1);");
    let errors = wren(&folder, "-print-records").errors();
    assert!(errors.contains("TGParser.cpp` differs") && !errors.contains("!ours"), "{errors}");
}

#[test]
fn a_folder_that_cmake_builds_must_have_and_list_its_sources() {
    let folder = tree();
    folder.write("llvm/lib/TableGen/CMakeLists.txt", "");
    assert!(wren(&folder, "-gen-emitter").errors().contains("` is missing"));
    let folder = tree();
    folder.write("llvm/utils/TableGen/Common/CMakeLists.txt", "add(OurWriterInst.cpp) # AsmWriterInst.cpp");
    let wanted = "Common/CMakeLists.txt` does not build `utils/TableGen/Common/AsmWriterInst.cpp`";
    assert!(wren(&folder, "-gen-asm-writer").errors().contains(wanted));
}

#[test]
fn the_tree_is_found_behind_links_dots_and_an_overlay() {
    let folder = tree();
    folder.write("llvm/utils/TableGen/CMakeLists.txt", "");
    folder.write("overlay/include/llvm/Support/TargetOpcodes.def", folder.read(OPCODES));
    symlink(folder.path("llvm/include"), folder.path("headers")).unwrap();
    for include in ["headers", "llvm/include/llvm/..", "llvm/include/", "overlay/include -I llvm/include"] {
        let errors = folder.run(&format!("-gen-vt -I {include} llvm/lib/Wren/Wren.td")).errors();
        assert!(errors.contains("llvm/utils/TableGen/"), "{include}: {errors}");
    }
    assert!(wren(&folder, "-gen-ours").errors().contains("TDFORGE_FALLBACK"));
}

#[test]
fn a_barred_include_folder_does_not_end_the_search() {
    let folder = tree();
    let stock = wren(&folder, "-gen-instr-info").output();
    symlink("loop", folder.path("loop")).unwrap();
    assert_eq!(wren(&folder, &format!("-gen-instr-info -I loop -I {}", "x".repeat(300))).output(), stock);
}
