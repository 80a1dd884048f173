//! `verify --accept`.

use super::{WREN, append, run, tree, wren};
use crate::run::{Folder, Run, has_program};
use crate::verify::{ninja_file, write_reference};

const SHARED: &str = "llvm/utils/TableGen/Common/CodeGenInstruction.cpp";
const ACCEPTED: &str = "llvm/tdforge-accepted.json";

/// A tree that changes what many actions share. Its tool is tdforge's output after the `edit` by `sed`.
fn fork(edit: &str) -> Folder {
    let folder = tree();
    folder.write(SHARED, "#include \"Ours.h\"\nstatic int ours = helper();\n");
    folder.write("llvm/utils/TableGen/Ours.h", "#include \"llvm/MC/Ours.def\"\nint helper();");
    folder.write("llvm/utils/TableGen/Ours.cpp", "int helper() { return 1; }");
    folder.write("llvm/include/llvm/MC/Ours.def", "");
    folder.write("llvm/lib/Finch/Finch.td", "include \"wren/Wren.td\"\n");
    let call = |(action, target): (&str, &str)| {
        let call = WREN.replace("Wren", target);
        format!("cd .. && llvm-tblgen -gen-{action} {call} -o build/{target}-{action}.inc")
    };
    let calls = [("emitter", "Wren"), ("asm-writer", "Wren"), ("asm-writer", "Finch")];
    folder.write("build/build.ninja", ninja_file(&calls.map(call)));
    write_reference(&folder, edit);
    folder
}

fn verify(folder: &Folder, more: &str) -> Run {
    run(folder
        .command(&format!("verify build --reference ./reference {more}"))
        .env("TMPDIR", folder.path("")))
}

#[test]
fn a_harmless_change_is_accepted_until_the_next_edit() {
    if !has_program("ninja") {
        return;
    }
    let folder = fork("");
    assert!(verify(&folder, "").output().contains("tdforge refuses 3 of the calls that agree"));
    wren(&folder, "-gen-emitter").errors();
    assert!(
        verify(&folder, "--accept")
            .output()
            .contains("accepted      -gen-asm-writer for Finch/Finch.td, Wren/")
    );
    wren(&folder, "-gen-emitter -o out -d out.d").output();
    assert!([ACCEPTED, SHARED, "Ours.cpp"].iter().all(|file| folder.read("out.d").contains(file)));
    // The build has no such call, so nothing is known about it.
    wren(&folder, "-gen-instr-info").errors();

    for file in [SHARED, ACCEPTED] {
        folder.write(file, format!("\u{FEFF}{}", folder.read(file).replace('\n', " \r\n")));
    }
    append(&folder, SHARED, "// A comment.");
    wren(&folder, "-gen-emitter").output();
    for file in [
        SHARED,
        "llvm/utils/TableGen/Ours.cpp",
        "llvm/include/llvm/MC/Ours.def",
        "llvm/lib/TableGen/Main.cpp",
    ] {
        folder.write(file, std::fs::read_to_string(folder.path(file)).unwrap_or_default() + "\nint later;");
        assert!(
            wren(&folder, "-gen-emitter").errors().contains(&format!("`{file}` has changed since")),
            "{file}"
        );
        verify(&folder, "--accept").output();
        wren(&folder, "-gen-emitter").output();
    }
}

#[test]
fn an_action_that_differs_anywhere_is_not_accepted() {
    if !has_program("ninja") {
        return;
    }
    let folder = fork("");
    verify(&folder, "--accept").output();
    folder.write(
        "llvm/lib/Finch/Finch.td",
        "include \"wren/Wren.td\"\nlet Namespace = \"Wren\" in def Odd : SharedOpcode<(ins)>;",
    );
    write_reference(&folder, "s/^.*Odd.*$/int ours;/");
    let ran = verify(&folder, "--accept");
    assert!(
        ran.status == 1 && ran.stdout.contains("-gen-asm-writer: it differs for Finch/"),
        "{}",
        ran.stdout
    );
    wren(&folder, "-gen-asm-writer").errors();
    wren(&folder, "-gen-emitter").output();
    // A build that has the fork's tool for such calls is right.
    folder.write("build/CMakeCache.txt", "TDFORGE_EXECUTABLE:FILEPATH=tdforge\n");
    assert!(verify(&folder, "").output().contains("1 left to the fork's own tool"));
}

#[test]
fn only_what_was_tried_and_found_equivalent_is_accepted() {
    if !has_program("ninja") {
        return;
    }
    let folder = fork("s/UINT64_C(268435456)/UINT64_C(1)/");
    verify(&folder, "--accept --filter Finch").output();
    assert!(wren(&folder, "-gen-asm-writer").errors().contains("but not for Wren/Wren.td"));
    append(&folder, "llvm/lib/Wren/Wren.td", "def Hook { code Body = [{{}}]; }");
    assert!(verify(&folder, "--accept --filter Wren").output().contains("a correction could hide"));
    wren(&folder, "-gen-emitter").errors();
    assert!(folder.read(ACCEPTED).contains("Finch/Finch.td"));
    verify(&folder, "--accept --accept-corrected").output();
    wren(&folder, "-gen-emitter").output();
}

#[test]
fn the_builds_own_tool_must_be_newer_than_the_change() {
    if !has_program("ninja") {
        return;
    }
    let folder = fork("");
    std::fs::rename(folder.path("reference"), folder.path("build/tool")).unwrap();
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    std::fs::File::open(folder.path(SHARED)).unwrap().set_modified(later).unwrap();
    assert!(folder.run("verify build --reference build/tool --accept").errors().contains("is older than"));
}

#[test]
fn version_1_stays_readable_and_others_are_named() {
    let folder = tree();
    folder.write(SHARED, "#define F(x) x >> 1\nint a = 'b';");
    let stored = r#"{"version": 1, "actions": {"gen-emitter": {"llvm": 22, "descriptions": ["Wren/Wren.td"],
        "files": {"utils/TableGen/Common/CodeGenInstruction.cpp": "fff73b6c06cdb74f",
            "utils/TableGen/Gone.cpp": null}}}}"#;
    folder.write("elsewhere.json", stored);
    run(folder.command(&format!("-gen-emitter {WREN}")).env("TDFORGE_ACCEPTED", "elsewhere.json")).output();
    folder.write(ACCEPTED, r#"{"version": 2}"#);
    assert!(wren(&folder, "-gen-emitter").errors().contains("its format is version 2"));
    folder.write(ACCEPTED, format!("<<<<<<< ours\n{stored}"));
    assert!(wren(&folder, "-gen-emitter").errors().contains("at line 1 column 1; delete it"));
}
