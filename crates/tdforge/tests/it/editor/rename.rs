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
    expect![[r#"
        def N‸EG to NEGATE
          Ops.td: def NEGATE : Op<0b1111, "neg", R1> {
          Uses.td: list<Op> All = [NEGATE, ADD_r, SHL2, !cast<Op>("NEGATE")];
        ("N‸EG") to N
          Ops.td: def N : Op<0b1111, "neg", R1> {
          Uses.td: list<Op> All = [N, ADD_r, SHL2, !cast<Op>("N")];
        let is‸Slow to isLate
          Ops.td: let isLate = 1;
          lib/Base.td: bit isLate = 0; // Takes two cycles.
          lib/Other.td: def NOP : Op<0, text = "nop"> { let isLate = 1; }
        = te‸xt to name
          lib/Base.td: class Op<bits<4> opcode, string name, Reg fixed = R0> {
          lib/Base.td: string Text = name;
          lib/Other.td: def NOP : Op<0, name = "nop"> { let isSlow = 1; }
        : Pa‸ir to Two
          Ops.td: multiclass Two<bits<3> base, string text> {
          Ops.td: defm ADD : Two<1, "add">;
        foreach ‸n to count
          Ops.td: foreach count = [1, 2] in
          Ops.td: def SHL#count : Op<count, "shl">;
    "#]]
    .assert_eq(&cases.map(|(file, at, new)| renamed(&folder, file, at, new)).concat());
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
    expect![[r#"
        ADD‸_r to X
          cannot rename: the name `ADD_r` is pasted together at Ops.td:10
        defm A‸DD to X
          cannot rename: the names of a `defm`'s records are pasted together from this one
        SH‸L2 to X
          cannot rename: the name `SHL2` is pasted together at Ops.td:12
        def R‸2 to X
          cannot rename: the name `R2` is pasted together at Uses.td:6
        def R‸3 to X
          cannot rename: that would change `has` of `More`
        def R‸4 to X
          cannot rename: `R4` is also at Uses.td:9, in text that is disabled, unused or has an error
        class K‸ind to X
          cannot rename: `Kind` is also at Uses.td:6, in a string that a generator may look up
        int n‸ear to far
          cannot rename: `far` would mean something else at Uses.td:7
        bits<4> r‸d to X
          cannot rename: `rd` is also at Uses.td:7, in an operand that an encoding finds by name
        string T‸ext to isSlow
          cannot rename: that would give an error at Base.td:11: the field `isSlow` has type `string`, but `0` has type `int`
        def N‸EG to R0
          cannot rename: that would give an error at Ops.td:7: there is already a def named `R0`
        def N‸EG to two words
          cannot rename: `two words` cannot be a name
        def N‸EG to class
          cannot rename: `class` cannot be a name
    "#]].assert_eq(&cases.map(|(file, at, new)| renamed(&folder, file, at, new)).concat());
}
