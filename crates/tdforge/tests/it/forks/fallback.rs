//! `TDFORGE_FALLBACK`.

use super::{EMITTER, WREN, run, tree, wren};
use crate::run::{Folder, Run};

/// A tree with a changed `-gen-instr-info`, and its tool.
fn fork(tool: &str) -> Folder {
    let folder = tree();
    folder.write(EMITTER, "int ours;");
    folder.write_script("bin/tool", tool);
    folder
}

fn with_tool(folder: &Folder, arguments: &str) -> Run {
    run(folder.command(arguments).env("TDFORGE_FALLBACK", "bin/tool"))
}

#[test]
fn the_tool_gets_the_arguments_and_streams_and_gives_the_status() {
    let folder = fork("printf '<%s>' \"$@\"; cat; echo said >&2; exit 3");
    folder.write("flags", "-gen-instr-info --llvm 22");
    folder.write("input", "def A;");
    for (arguments, wanted) in [
        ("-gen-instr-info -I llvm/include '-Da b'", "<-gen-instr-info><-I><llvm/include><-Da b>"),
        ("-gen-ours a.td", "<-gen-ours><a.td>"),
        ("-gen-emitter -ours 1 a.td", "<-gen-emitter><-ours><1><a.td>"),
        ("-suppress-per-hwmode-duplicates=O3", "<-suppress-per-hwmode-duplicates=O3>"),
        ("@flags -list-corrections -Illvm/include", "<-gen-instr-info><-Illvm/include>"),
    ] {
        let mut command = folder.command(arguments);
        command.stdin(std::fs::File::open(folder.path("input")).unwrap());
        let ran = run(command.env("TDFORGE_FALLBACK", "bin/tool"));
        assert_eq!((ran.status, ran.stdout, &*ran.stderr), (3, format!("{wanted}def A;"), "said\n"));
    }
    assert_eq!(
        with_tool(&folder, &format!("-gen-emitter {WREN}")).output(),
        wren(&folder, "-gen-emitter").output()
    );
}

#[test]
fn its_depfile_gains_the_tool_and_the_compared_files() {
    let folder = fork("echo 'out: a.td' >out.d");
    with_tool(&folder, &format!("-gen-instr-info {WREN} -o out -d out.d")).output();
    let rule = folder.read("out.d");
    assert!(
        rule.starts_with("out: a.td bin/tool ")
            && rule.ends_with(&format!(
                " {EMITTER}
"
            )),
        "{rule}"
    );
    let killed = fork("kill -TERM $$");
    assert_eq!(with_tool(&killed, "-gen-ours -o out -d out.d").status, 128 + 15);
}

#[test]
fn a_batch_mixes_both_tools_in_order() {
    let folder = fork("echo \"$1\"; [ \"$1\" != -gen-broken ]");
    let lines =
        ["-gen-instr-info", "-print-enums -class=Target", "-gen-ours"].map(|call| format!("{call} {WREN}\n"));
    folder.write("jobs", lines.concat());
    assert_eq!(with_tool(&folder, "batch jobs -j 3").output(), "-gen-instr-info\nWren, \n-gen-ours\n");
    let alone = folder.run("batch jobs");
    assert_eq!((alone.status, &*alone.stdout), (1, "Wren, \n"));
    assert!(
        alone.stderr.contains(EMITTER)
            && alone.stderr.contains("jobs:3:1: error: there is no flag `-gen-ours`")
    );
    folder.write("jobs", "-gen-broken a.td");
    assert_eq!(with_tool(&folder, "batch jobs").status, 1);
}

#[test]
fn a_tool_that_is_tdforge_or_is_absent_is_an_error() {
    let tdforge = env!("CARGO_BIN_EXE_tdforge");
    let folder = fork(&format!("exec '{tdforge}' \"$@\""));
    assert!(with_tool(&folder, "-gen-ours").errors().contains("`bin/tool`, which is tdforge itself"));
    let direct = run(folder.command(&format!("-gen-emitter {WREN}")).env("TDFORGE_FALLBACK", tdforge));
    assert!(direct.errors().contains("which is tdforge itself"));
    std::fs::remove_file(folder.path("bin/tool")).unwrap();
    let errors = with_tool(&folder, &format!("-gen-instr-info {WREN}")).errors();
    assert!(errors.contains("cannot run `bin/tool`") && errors.contains(EMITTER), "{errors}");
    with_tool(&folder, &format!("-gen-emitter {WREN}")).output();
}
