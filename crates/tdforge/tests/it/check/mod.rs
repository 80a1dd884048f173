//! `tdforge check`.

mod command;
mod llvm;
mod rules;

use serde_json::Value;

use crate::run::{Folder, Run, examples};

/// A folder with a copy of the examples, and `test.td`, which adds to Wren. The additions start on line 2.
fn wren(additions: &str) -> Folder {
    let folder = Folder::with(format!("include \"wren/Wren.td\"\n{additions}\n"));
    for part in ["wren", "prelude", "llvm/Support"] {
        for entry in examples().join(part).read_dir().unwrap().map(Result::unwrap) {
            let name = format!("{part}/{}", entry.file_name().display());
            folder.write(&name, std::fs::read(entry.path()).unwrap());
        }
    }
    folder
}

#[track_caller]
fn edit(folder: &Folder, name: &str, old: &str, new: &str) {
    let text = folder.read(name);
    assert!(text.contains(old), "no `{old}` in {name}");
    folder.write(name, text.replacen(old, new, 1));
}

fn list_generators(folder: &Folder, calls: &[&str]) {
    let calls = calls.iter().enumerate().map(|(at, flags)| format!("tablegen(LLVM {at}.inc {flags})\n"));
    folder.write(
        "CMakeLists.txt",
        calls.fold("set(LLVM_TARGET_DEFINITIONS test.td)\n".into(), |all: String, it| all + &it),
    );
}

/// `FILE:LINE RULE` for each finding of a run with `--json`, without the file's folder.
#[track_caller]
fn places(run: &Run) -> Vec<String> {
    let place = |line: &str| {
        let finding: Value = serde_json::from_str(line).unwrap();
        let (location, rule) =
            (&finding["location"], finding["rule"].as_str().or(finding["severity"].as_str()));
        let file = location["file"].as_str().unwrap_or_default().rsplit(['/', '\\']).next().unwrap();
        format!("{file}:{} {}", location["line"], rule.unwrap())
    };
    let places: Vec<String> = run.stdout.lines().map(place).collect();
    assert_eq!(run.status, i32::from(places.iter().any(|it| !it.ends_with(" note"))), "{}", run.stderr);
    places
}

#[track_caller]
fn check(folder: &Folder, flags: &str) -> Vec<String> {
    places(&folder.run(&format!("check test.td -I . --json {flags}")))
}
