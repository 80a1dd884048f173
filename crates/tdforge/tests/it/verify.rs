//! `tdforge verify`, against a stand-in for the reference.

#![cfg(unix)]

use crate::run::{Folder, Run, examples, has_program};

/// A build with these commands. None of them is needed by its default target.
pub fn ninja_file(commands: &[String]) -> String {
    let step = |(number, command)| format!("build step{number}: run\n  line = {command}\n");
    let steps: String = commands.iter().enumerate().map(step).collect();
    format!("action = -gen-emitter\nrule run\n  command = $line\n{steps}build all: phony\ndefault all\n")
}

/// A reference that edits tdforge's output with `sed`.
pub fn write_reference(folder: &Folder, edit: &str) {
    let tdforge = env!("CARGO_BIN_EXE_tdforge");
    let script = format!(
        "TDFORGE_VERIFYING=1 '{tdforge}' \"$@\" || exit\nfor out; do :; done\n\
         sed '{edit}' \"$out\" >\"$out.new\" && mv \"$out.new\" \"$out\""
    );
    folder.write_script("reference", &script);
}

/// Verifies a build of two calls.
fn verify(edit: &str, more: &str) -> Run {
    verify_with("", edit, more)
}

fn verify_with(additions: &str, edit: &str, more: &str) -> Run {
    let folder = Folder::with(format!("include \"wren/Wren.td\"\n{additions}"));
    let call = |action: &str, output: &str| {
        let (build, examples) = (folder.path("my build"), examples());
        format!(
            "cd \"{}\" && /opt/bin/llvm-tblgen {action} -I{1} ../test.td \
             --write-if-changed -o {output} -d {output}.d && cmake -E cmake_transform_depfile",
            build.display(),
            examples.display()
        )
    };
    let commands = [call("-gen-emitter", "Emitter.inc"), call("-gen-register-info", "Registers.inc")];
    folder.write("my build/build.ninja", "include more.ninja\n");
    folder.write("my build/more.ninja", ninja_file(&commands));
    write_reference(&folder, edit);
    let mut command = folder.command(&format!("verify 'my build' --reference ./reference {more}"));
    let run = command.env("TMPDIR", folder.path("")).output().unwrap().into();
    assert_eq!(std::fs::read_dir(folder.path("my build")).unwrap().count(), 2);
    run
}

/// In a command, `ARGS` stands for the arguments that lead to Wren.
fn verify_commands(folder: &Folder, commands: &[&str]) -> Run {
    folder.write("args", format!("-I{} test.td", examples().display()));
    let commands: Vec<String> =
        commands.iter().map(|command| command.replace("ARGS", &folder.read("args"))).collect();
    folder.write("test.td", "include \"wren/Wren.td\"");
    folder.write("build.ninja", ninja_file(&commands));
    write_reference(folder, "");
    folder.run("verify . --reference ./reference")
}

#[test]
fn a_call_is_found_in_every_form() {
    if !has_program("ninja") {
        return;
    }
    let folder = Folder::new();
    folder.write("CMakeCache.txt", "LLVM_TABLEGEN:STRING=/opt/generate\n");
    folder.write(
        "CMakeFiles/long.sh",
        "set -e\n\ncd CMakeFiles\ncd ..\n/opt/llvm-tblgen -gen-emitter \\\n @args -o 0.inc\n",
    );
    let calls = [
        "/bin/sh CMakeFiles/long.sh 0123abcd",
        "scripts/wrappers/llvm-tblgen-22 ${action} ARGS -o 1.inc",
        "cd . && ctest --launch --target-name llvm-tblgen -- bin/llvm-min-tblgen $action ARGS -o=2.inc -d=2.d",
        "cmake -E env TDFORGE_LLVM=22 time -p /opt/generate ARGS -o 3.inc",
        "sh -c 'true; tdforge -gen-emitter ARGS > 4.inc'",
    ];
    let others = [
        "c++ a.o -o bin/llvm-tblgen && cmake -E copy bin/llvm-tblgen x && cmake --build . --target llvm-tblgen",
        "bin/mlir-tblgen -gen-directive-decl ARGS -o other.inc",
    ];
    let output = verify_commands(&folder, &[&calls[..], &others].concat()).output();
    assert!(output.contains("5 of 5 calls are equivalent"), "{output}");
}

#[test]
fn a_skipped_call_is_a_failure() {
    if !has_program("ninja") {
        return;
    }
    for (command, reason) in [
        ("./generate.py -gen-emitter ARGS -o a.inc", "its program is neither"),
        ("llvm-tblgen -gen-emitter $$FLAGS ARGS -o a.inc", "only a shell can tell"),
        ("llvm-tblgen -gen-emitter ARGS | sort >a.inc", "only a shell can tell"),
        ("llvm-tblgen -gen-emitter ARGS", "it names no output"),
        ("/bin/sh CMakeFiles/absent.sh", "its script cannot be read"),
    ] {
        let run = verify_commands(&Folder::new(), &["llvm-tblgen -gen-emitter ARGS -o good.inc", command]);
        assert!(
            run.stdout.starts_with("SKIPPED") && run.stdout.contains(reason),
            "{command}: {}",
            run.stdout
        );
        assert!(run.status == 1 && run.stdout.contains("1 of 1 calls are equivalent"));
    }
}

#[test]
fn other_comments_are_equivalent() {
    if !has_program("ninja") {
        return;
    }
    assert!(verify("s|// .*|// reworded|", "").output().contains("2 of 2 calls are equivalent.\n"));
    let output = verify("", "--filter gen-emitter").output();
    assert!(
        output.contains("1 of 1 calls are equivalent.\nThe reference took ")
            && output.ends_with("x the peak memory.\n")
    );
}

#[test]
fn a_changed_table_entry_is_caught() {
    if !has_program("ninja") {
        return;
    }
    // The fixed bits of ADD.
    let run = verify("s/UINT64_C(268435456)/UINT64_C(268435457)/", "");
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!(run.status, 1, "{}{}", run.stdout, run.stderr);
    assert!(lines[0].starts_with("DIFFERENT") && lines[0].ends_with("Emitter.inc"));
    assert!(lines[1].contains("reference/Emitter.inc:") && lines[2].contains("268435457"));
    assert!(lines[3].contains("tdforge/Emitter.inc:") && lines[4].contains("268435456"));
    assert!(run.stdout.contains("1 of 2 calls are equivalent."));
}

#[test]
fn a_correction_is_named_and_is_no_failure() {
    if !has_program("ninja") {
        return;
    }
    let hook = "def Hook { code Body = [{{}}]; }";
    let output = verify_with(hook, "s/UINT64_C(268435456)/UINT64_C(1)/", "").output();
    let lines: Vec<&str> = output.lines().collect();
    assert!(lines[0].starts_with("corrected ") && lines[0].ends_with("Emitter.inc"), "{output}");
    assert_eq!(lines[1], "  code-block-end: ../test.td:2:28");
    assert!(lines[2].starts_with("equivalent") && output.contains("1 corrected"), "{output}");
}
