//! Going on from a checkpoint of the evaluator must give what a whole evaluation gives.

use std::fs;

use crate::cache::entries;
use crate::run::{Folder, Run};

/// Only a checkpoint after much text is kept.
fn padded(text: &str) -> String {
    format!("/*{}*/\n{text}", " ".repeat(300 << 10))
}

const SHARED: &str = r#"#ifndef SHARED
#define SHARED
class Part<int n, int spare = 0> { int N = n; }
class Box<int n> { Part Inner = Part<!add(n, 1)>; }
multiclass Pair<int n> { def _a : Part<n>; foreach i = [1, 2] in def _#i : Box<!mul(n, i)>; }
defvar base = 7;
def : Box<1>;
#endif
"#;

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("late/shared.td", padded(SHARED));
    folder.write("one.td", "include \"shared.td\"\ndefm One : Pair<base>;");
    folder.write(
        "two.td",
        "// Longer.\n\ninclude \"shared.td\" include \"shared.td\"\ndef : Box<1>; def : Box<2>;",
    );
    folder
}

/// Compares a call with one that has no cache, and tells how many included files a checkpoint spared it.
#[track_caller]
fn spared(folder: &Folder, root: &str) -> Option<usize> {
    let arguments = format!("-print-detailed-records -Iearly -Ilate {root} -o out -d deps");
    let results = |run: Run| {
        let said: Vec<_> =
            run.stderr.lines().filter(|line| !line.contains(" took ")).map(str::to_owned).collect();
        (run.status, said, (run.status == 0).then(|| (folder.read("out"), folder.read("deps"))))
    };
    let mut command = folder.command(&arguments);
    let cached = Run::from(command.arg("-time-phases").env("TDFORGE_CACHE", "cache").output().unwrap());
    let after =
        cached.stderr.split_once("checkpoint after ").map(|(_, rest)| rest.split(' ').next().unwrap());
    let files = after.map(|count| count.parse().unwrap());
    assert_eq!(results(cached), results(folder.run(&arguments)));
    files
}

#[test]
fn roots_share_their_opening_while_its_files_are_the_same() {
    let folder = project();
    assert_eq!([spared(&folder, "one.td"), spared(&folder, "two.td")], [None, Some(1)]);
    assert_eq!(spared(&folder, "two.td -DSHARED"), None);
    folder.write("guarded.td", "#define OTHER\ninclude \"shared.td\"\n#ifdef OTHER\ndef Other;\n#endif");
    assert_eq!(spared(&folder, "guarded.td"), None);
    folder.write("wrong.td", "\n\ninclude \"shared.td\"\ndef : Box<\"text\">;");
    spared(&folder, "wrong.td");

    folder.write("early/shared.td", padded(&SHARED.replace('7', "8")));
    assert_eq!([spared(&folder, "one.td"), spared(&folder, "two.td")], [None, Some(1)]);
}

#[test]
fn a_batch_shares_an_opening_without_a_cache() {
    let folder = project();
    folder.write("jobs", "-Ilate one.td\n-Ilate two.td -time-phases");
    let run = folder.run("batch -j1 jobs");
    assert!(run.stderr.contains("from a checkpoint"));
    assert_eq!(run.output(), folder.run("-Ilate one.td").output() + &folder.run("-Ilate two.td").output());
}

#[test]
fn an_if_that_the_root_may_continue_ends_no_opening() {
    let folder = project();
    folder.write("late/shared.td", padded(&format!("{SHARED}if 0 then def Never;")));
    folder.write("two.td", "include \"shared.td\" else def Otherwise;");
    assert_eq!([spared(&folder, "one.td"), spared(&folder, "two.td")], [None, None]);
}

#[test]
fn a_damaged_checkpoint_is_recomputed() {
    let folder = project();
    spared(&folder, "one.td");
    let path = entries(&folder, "checkpoint").remove(0);
    let mut bytes = fs::read(&path).unwrap();
    let name = bytes.windows(5).position(|found| found == b"Inner").unwrap();
    bytes[name] = b'W';
    fs::write(path, bytes).unwrap();
    assert_eq!(spared(&folder, "two.td"), None);
    folder.write("one.td", "include \"shared.td\" def Last;");
    assert_eq!(spared(&folder, "one.td"), Some(1));
}

#[test]
fn a_second_edit_of_a_file_starts_just_before_it() {
    let folder = project();
    folder.write("one.td", "include \"shared.td\"\ndef Root;\n#ifndef NO\ninclude \"outer.td\"\n#endif");
    folder.write("outer.td", padded("def Outer;\ninclude \"edited.td\"\ndef After;"));
    let after_edit = |n| {
        folder.write("edited.td", format!("defm Edited : Pair<{n}>;"));
        spared(&folder, "one.td")
    };
    assert_eq!([0, 1, 2].map(after_edit), [None, Some(1), Some(2)]);
    folder.write("one.td", folder.read("one.td") + "\ndef Later;");
    assert_eq!(after_edit(3), Some(2));
    folder.write("one.td", folder.read("one.td").replace("Root", "Stem"));
    assert_eq!(after_edit(4), Some(1));
}

#[test]
fn random_edits_give_what_no_cache_gives() {
    let mut state = 0x2545_F491_4F6C_DD1D_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    let (folder, mut resumed) = (project(), 0);
    // File 0 is the root, and file `n` includes `2n + 1` and `2n + 2`.
    let mut files: Vec<Vec<String>> = (0..7)
        .map(|n| {
            (2 * n + 1..=2 * n + 2).filter(|it| *it < 7).map(|it| format!("include \"{it}.td\"")).collect()
        })
        .collect();
    let save = |n: usize, lines: &[String]| {
        let text = lines.join("\n") + "\n";
        folder.write(
            &format!("{n}.td"),
            if n == 0 { format!("include \"shared.td\"\n{text}") } else { padded(&text) },
        );
    };
    files.iter().enumerate().for_each(|(n, lines)| save(n, lines));
    let mut edited = 0;
    for edit in 0..120 {
        // People stay in one file for a while.
        if random(3) == 0 {
            edited = random(files.len());
        }
        let line = match random(8) {
            0 => format!("def : Box<{}>;", random(5)),
            1 => format!("defm M{edit} : Pair<{}>;", random(5)),
            2 => format!("#define M{}", random(3)),
            3 => format!("#ifdef M{}\ndef Seen{edit};\n#endif", random(3)),
            4 => format!("class C{edit}<int unused>;"),
            5 => format!("if {} then def If{edit};", random(2)),
            6 => format!("let N = {edit} in {{ def Let{edit} : Part<base>; }}"),
            _ => "def : Missing;".into(),
        };
        let (lines, is_wrong) = (&mut files[edited], line.contains("Missing"));
        let at = random(lines.len() + 1);
        lines.insert(at, line);
        save(edited, lines);
        resumed += usize::from(spared(&folder, "0.td") > Some(1));
        if is_wrong || random(4) == 0 {
            lines.remove(at);
            save(edited, lines);
            spared(&folder, "0.td");
        }
    }
    assert!(resumed > 30, "{resumed}");
}
