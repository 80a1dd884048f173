//! Renaming, and the reasons for refusing to.

use expect_test::expect;
use serde_json::json;

use super::*;

/// The lines that change, or the reason why none does.
fn renamed(folder: &Folder, file: &str, marked: &str, new: &str) -> String {
    let mut client = start(folder, "--no-check");
    let buffer = client.open_file(&folder.path(&format!("toy/{file}")));
    let answer = client.ask_with("rename", &buffer, marked, json!({ "newName": new }));
    let mut shown = format!("{marked} to {new}\n");
    shown.extend(answer.as_str().map(|reason| format!("  {reason}\n")));
    for (uri, edits) in answer["changes"].as_object().into_iter().flatten() {
        let name = uri.rsplit_once("/toy/").unwrap().1;
        let old = Buffer { text: folder.read(&format!("toy/{name}")), ..buffer.clone() };
        let new = old.edited(edits);
        let changed = new.lines().zip(old.text.lines()).filter(|(new, old)| new != old);
        shown.extend(changed.map(|(line, _)| format!("  {name}: {}\n", line.trim())));
    }
    shown
}

#[test]
fn a_name_changes_in_every_file_and_in_every_description_that_shares_it() {
    let folder = toy();
    folder.write(
        "toy/lib/Other.td",
        "include \"Base.td\"\ndef NOP : Op<0, text = \"nop\"> { let isSlow = 1; }",
    );
    folder.write("toy/lib/Apart.td", "class Op { bit isSlow; }");
    let cases = [
        ("Ops.td", "def N‸EG", "NEGATE"),
        ("Uses.td", "(\"N‸EG\")", "N"),
        ("Ops.td", "let is‸Slow", "isLate"),
        ("lib/Base.td", "= te‸xt", "name"),
        ("Ops.td", ": Pa‸ir", "Two"),
        ("Ops.td", "foreach ‸n", "count"),
    ];
    expect![[]].assert_eq(&cases.map(|(file, at, new)| renamed(&folder, file, at, new)).concat());
}

#[test]
fn a_rename_that_is_in_doubt_is_refused_with_the_reason() {
    let folder = toy();
    let more = "def R2 : Reg<2>; def R3 : Reg<3>; def R4 : Reg<4>; class Kind; defvar far = 1;
        def More { Reg r = !cast<Reg>(\"R\" # 2); bit has = !exists<Reg>(\"R3\"); string Filter = \"Kind\"; }
        class Near<int near> { int x = !add(near, far); } def D { dag d = (R0 $rd); }
        #ifdef NEVER
        def Hidden { Reg r = R4; }
        #endif";
    folder.write("toy/Uses.td", format!("{USES}{more}"));
    let cases = [
        ("Uses.td", "ADD‸_r", "X"),
        ("Ops.td", "defm A‸DD", "X"),
        ("Uses.td", "SH‸L2", "X"),
        ("Uses.td", "def R‸2", "X"),
        ("Uses.td", "def R‸3", "X"),
        ("Uses.td", "def R‸4", "X"),
        ("Uses.td", "class K‸ind", "X"),
        ("Uses.td", "int n‸ear", "far"),
        ("lib/Base.td", "bits<4> r‸d", "X"),
        ("lib/Base.td", "string T‸ext", "isSlow"),
        ("Ops.td", "def N‸EG", "R0"),
        ("Ops.td", "def N‸EG", "two words"),
        ("Ops.td", "def N‸EG", "class"),
    ];
    expect![[]].assert_eq(&cases.map(|(file, at, new)| renamed(&folder, file, at, new)).concat());
}
