//! `tdforge verify`, against a stand-in for the reference.

#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use crate::run::{Folder, Run, examples};

/// Verifies a build of two calls against a reference that edits tdforge's output with `sed`.
fn verify(edit: &str, more: &str) -> Run {
    verify_with("", edit, more)
}

fn verify_with(additions: &str, edit: &str, more: &str) -> Run {
    let folder = Folder::with(format!("include \"wren/Wren.td\"\n{additions}"));
    let call = |action: &str, output: &str| {
        let (build, examples) = (folder.path("my build"), examples());
        format!(
            "build {output}: CUSTOM_COMMAND\n  COMMAND = cd \"{}\" && /opt/bin/llvm-tblgen {action} -I{1} ../test.td \
             --write-if-changed -o {output} -d {output}.d && cmake -E cmake_transform_depfile\n",
            build.display(),
            examples.display()
        )
    };
    folder.write(
        "my build/build.ninja",
        call("-gen-emitter", "Emitter.inc") + "include more.ninja\n  COMMAND = cc -o x x.c\n",
    );
    folder.write("my build/more.ninja", call("-gen-register-info", "Registers.inc"));
    let tdforge = env!("CARGO_BIN_EXE_tdforge");
    let script = format!(
        "#!/bin/sh\n'{tdforge}' \"$@\" || exit\nfor out; do :; done\n\
         sed '{edit}' \"$out\" >edited && mv edited \"$out\"\n"
    );
    folder.write("reference", script.replace("edited", "\"$out.new\""));
    std::fs::set_permissions(folder.path("reference"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = folder.command(&format!("verify 'my build' --reference ./reference {more}"));
    let run = command.env("TMPDIR", folder.path("")).output().unwrap().into();
    assert_eq!(std::fs::read_dir(folder.path("my build")).unwrap().count(), 2);
    run
}

#[test]
fn other_comments_are_equivalent() {
    assert!(verify("s|// .*|// reworded|", "").output().contains("2 of 2 calls are equivalent.\n"));
    let output = verify("", "--filter gen-emitter").output();
    assert!(
        output.contains("1 of 1 calls are equivalent.\nThe reference took ")
            && output.ends_with("x the peak memory.\n")
    );
}

#[test]
fn a_changed_table_entry_is_caught() {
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
    let hook = "def Hook { code Body = [{{}}]; }";
    let output = verify_with(hook, "s/UINT64_C(268435456)/UINT64_C(1)/", "").output();
    let lines: Vec<&str> = output.lines().collect();
    assert!(lines[0].starts_with("corrected ") && lines[0].ends_with("Emitter.inc"), "{output}");
    assert_eq!(lines[1], "  code-block-end: ../test.td:2:28");
    assert!(lines[2].starts_with("equivalent") && output.contains("1 corrected"), "{output}");
}
