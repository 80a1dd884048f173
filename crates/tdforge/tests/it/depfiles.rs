//! Depfiles, as Make, Ninja and CMake read them. A tool that is not installed is left out.
#![cfg(unix)]

use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::run::{Folder, Run};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tool {
    Make,
    Ninja,
    CMake,
}

fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}

/// How many calls have run after a first build, a second, and one that follows an edit of an included file.
fn calls(tool: Tool, sources: &str, output: &str) -> [usize; 3] {
    let folder = Folder::new();
    folder.write(&format!("{sources}/main.td"), "include \"part.td\"");
    folder.write(&format!("{sources}/part.td"), "def A;");
    folder.write("call.sh", r#"echo >>log; exec "$T" -I "$SOURCES" "$SOURCES/main.td" -o "$OUTPUT" -d deps"#);
    folder.write("Makefile", "-include deps\n%.inc:\n\tsh call.sh\n");
    let for_ninja = output.replace('$', "$$").replace(' ', "$ ").replace(':', "$:");
    let rule = "rule call\n command = sh call.sh\n depfile = deps\n deps = gcc";
    folder.write("build.ninja", format!("{rule}\nbuild {for_ninja}: call\n"));
    let run = |program: &str, argument: Option<&str>| {
        let mut command = Command::new(program);
        command
            .args(argument)
            .current_dir(folder.path(""))
            .env_remove("MAKEFLAGS")
            .env_remove("TDFORGE_CACHE");
        command.env("T", env!("CARGO_BIN_EXE_tdforge")).env("SOURCES", sources).env("OUTPUT", output);
        Run::from(command.output().unwrap()).output();
    };
    if tool == Tool::CMake {
        folder.write(
            "CMakeLists.txt",
            format!(
                "cmake_minimum_required(VERSION 3.20)\nproject(test NONE)\nadd_custom_target(it ALL DEPENDS {output})\n\
                 add_custom_command(OUTPUT {output} COMMAND sh call.sh DEPFILE deps)"
            ),
        );
        run("cmake", Some("-GNinja"));
    }
    let build = || {
        match tool {
            Tool::Make => {
                // On the command line, a goal with a `=` would be an assignment.
                let goal =
                    output.replace(' ', "\\ ").replace(':', "\\:").replace('|', "\\|").replace(';', "\\;");
                folder.write("goal", goal);
                folder.write("GNUmakefile", "all: $(shell cat goal)\ninclude Makefile\n");
                run("make", None);
            }
            _ => run("ninja", None),
        }
        folder.read("log").len()
    };
    let (first, second) = (build(), build());
    let part =
        std::fs::File::options().append(true).open(folder.path(&format!("{sources}/part.td"))).unwrap();
    part.set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
    [first, second, build()]
}

const EXACT: [usize; 3] = [1, 1, 2];
const EVERYWHERE: [&str; 6] = ["a b", "os=linux", "=a", "a%b", "a (b) [c]", "café+{,}@!~"];
/// CMake 3.25 loses their escapes.
const NOT_IN_CMAKE: [&str; 4] = ["a:b", "a#b", "a$b", "a\\ b"];
/// Ninja has no spelling for these, or only its later versions do.
const ONLY_IN_MAKE: [&str; 9] = ["a;b", "a|b", "o'b", "a\"b\"", "a&b", "a\tb", "a\\#b", "a\\;b", "a=b;c:d|e"];

/// Where the tool cannot follow a path, it must repeat the call, and neither fail nor go stale.
fn check(tool: Tool, exact: &[&str], repeated: &[&str]) {
    for sources in exact {
        assert_eq!(calls(tool, sources, "out.inc"), EXACT, "{tool:?} {sources}");
    }
    for sources in repeated {
        let calls = calls(tool, sources, "out.inc");
        assert!(calls == EXACT || calls == [1, 2, 3], "{tool:?} {sources} {calls:?}");
    }
}

#[test]
fn make_follows_every_path() {
    if is_installed("make") {
        check(Tool::Make, &[&EVERYWHERE[..], &NOT_IN_CMAKE, &ONLY_IN_MAKE].concat(), &[]);
        for output in ["a b.inc", "a=b.inc", "a:b.inc", "a;b.inc", "a|b.inc", "a%b.inc", "a#$'b.inc"] {
            assert_eq!(calls(Tool::Make, "sources", output), EXACT, "{output}");
        }
    }
}

#[test]
fn ninja_follows_a_path_or_repeats_the_call() {
    if is_installed("ninja") {
        check(Tool::Ninja, &[&EVERYWHERE[..], &NOT_IN_CMAKE].concat(), &ONLY_IN_MAKE);
        for output in ["a b.inc", "a=b.inc", "a:b.inc", "a;b.inc", "a%b.inc"] {
            assert_eq!(calls(Tool::Ninja, "sources", output), EXACT, "{output}");
        }
    }
}

#[test]
fn cmake_follows_a_path_or_repeats_the_call() {
    if is_installed("cmake") && is_installed("ninja") {
        check(Tool::CMake, &EVERYWHERE, &[&NOT_IN_CMAKE[..], &ONLY_IN_MAKE].concat());
    }
}

#[test]
fn the_spelling_needs_no_tool_to_check() {
    let folder = Folder::with("include \"a=b;c:d|e'.td\"");
    folder.write("a=b;c:d|e'.td", "");
    folder.run("test.td -o 'x=y%|' -d deps").output();
    assert_eq!(folder.read("deps"), "x$(strip =)y\\%|: test.td a=b\\\\\\;c\\:d\\|e'.td\n");
    assert!(folder.run("test.td -o 'x\\' -d deps").errors().contains("ends in a backslash"));
}
