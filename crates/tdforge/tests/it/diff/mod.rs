//! `tdforge diff`.

mod seeded;

use std::path::Path;
use std::process::Command;

use expect_test::expect;
use serde_json::Value;

use crate::run::{Folder, Run, examples};

/// A file of Wren, some of its text, and what replaces that.
type Edit<'a> = (&'a str, &'a str, &'a str);

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn check_out(folder: &Folder, name: &str, edits: &[Edit]) {
    for part in ["llvm", "prelude", "wren"] {
        copy(&examples().join(part), &folder.path(name).join(part));
    }
    for (file, old, new) in edits {
        let path = format!("{name}/wren/{file}.td");
        let text = folder.read(&path);
        assert!(text.contains(old), "{file} has no {old}");
        folder.write(&path, if old.is_empty() { text + new } else { text.replacen(old, new, 1) });
    }
}

fn between(old: &[Edit], new: &[Edit], flags: &str) -> Run {
    let folder = Folder::new();
    check_out(&folder, "old", old);
    check_out(&folder, "new", new);
    folder.run(&format!("diff old new wren/Patterns.td {flags}"))
}

#[track_caller]
fn changed(run: Run) -> String {
    assert_eq!((run.status, &*run.stderr), (1, ""), "{}", run.stdout);
    run.stdout
}

fn report(edits: &[Edit]) -> String {
    changed(between(&[], edits, ""))
}

#[test]
fn a_refactoring_prints_one_line() {
    let jump = "def : Pat<(br bb:$target), (JMP bb:$target)>;\n";
    let refactorings: &[&[Edit]] = &[
        &[],
        &[("Features", "def FeatureMul :", "// A remark.\r\n/* More. */ def\n\tFeatureMul  :")],
        &[("Features", "", "class Spare<int n> { int N = n; }\ndef : Spare<1>;\ndefvar spare = Spare<2>;\n")],
        &[(
            "Formats",
            "class JumpForm<bits<8> opcode, string mnemonic> :",
            "class Jumps;\nclass JumpForm<bits<8> opcode, string mnemonic> : Jumps,",
        )],
        &[("Formats", "  bits<4> rd;\n  bits<4> ra;", "  bits<4> ra;\n  bits<4> rd;")],
        &[("Patterns", "(mul GPR:$a, GPR:$b), (MUL $a, $b)", "(mul GPR:$b, GPR:$x), (MUL $b, $x)")],
        &[("Patterns", "def : Pat<(br", "def Named : Pat<(br")],
        &[("Patterns", jump, ""), ("Patterns", "multiclass Selects", &format!("{jump}multiclass Selects"))],
        &[("Patterns", "[{ return isInt<16>(Imm); }]", "[{\n    return isInt<16>(Imm);\n  }]")],
        &[(
            "Assembly",
            "\"mov $rd, $ra\", (ADD GPR:$rd, GPR:$ra",
            "\"mov $to, $from\", (ADD GPR:$to, GPR:$from",
        )],
        &[(
            "Instructions",
            "let isCall = 1, Defs = [R15] in\n  def CALL : JumpForm<0x59, \"call\">;",
            "def CALL : JumpForm<89, \"ca\" # \"ll\"> { let Defs = [R15]; let isCall = true; }",
        )],
    ];
    for edits in refactorings {
        let output = between(&[], edits, "").output();
        assert!(output.starts_with("No change of meaning") && output.lines().count() == 1, "{edits:?}");
    }
}

#[test]
fn changes_are_told_in_the_users_terms() {
    let edits: &[&[Edit]] = &[
        &[("Instructions", "0x30", "0x32")],
        &[("Instructions", "Requires<[HasMul]>", "Requires<[HasWide]>")],
        &[("Instructions", "let mayLoad = 1, SchedRW = [WriteLoad] in", "let SchedRW = [WriteStore] in")],
        &[("Instructions", "", "def DIV : RegisterForm<0x33, \"div\">, Requires<[HasMul]>;\n")],
        &[("Formats", "  let hasSideEffects = 0;", "  let hasSideEffects = 1;")],
        &[("Patterns", "(MUL $a, $b)", "(MUL $b, $a)")],
        &[("Patterns", "defm : Selects<srl, \"SHR\", unsigned16>;", "")],
        &[("Assembly", "\"nop\"", "\"noop\""), ("Features", ", [FeatureMul]>", ">")],
        &[("Tables", "\"timer\", 16", "\"timer\", 17")],
        &[("Instructions", "[XOR, SUB]", "[XOR]")],
    ];
    expect![[r#"
        new/wren/Instructions.td:32: def MUL : RegisterForm<0x32, "mul">, Requires<[HasMul]>;
          1 instruction changed: MUL
            encoding: Inst{25}: 0 → 1

        In all, 1 instruction changed.
        --------
        new/wren/Instructions.td:32: def MUL : RegisterForm<0x30, "mul">, Requires<[HasWide]>;
          1 instruction changed: MUL
            features: Predicates: [HasMul] → [HasWide]

        In all, 1 instruction changed.
        --------
        new/wren/Instructions.td:37: let SchedRW = [WriteStore] in
          1 instruction changed: LD
            scheduling: SchedRW: [WriteLoad] → [WriteStore]
            flags: mayLoad: 1 → 0

        In all, 1 instruction changed.
        --------
        new/wren/Instructions.td:69: def DIV : RegisterForm<0x33, "div">, Requires<[HasMul]>;
          1 instruction added: DIV
            text: "div $rd, $ra, $rb"
            encoding: 00110011 rd{3-0} ra{3-0} rb{3-0} 000000000000
            features: [HasMul]

        In all, 1 instruction added.
        --------
        new/wren/Formats.td:43: let hasSideEffects = 1;
          24 instructions changed: ADD, ADDI, SUB and 21 more
            flags: hasSideEffects: 0 → 1

        In all, 24 instructions changed.
        --------
        new/wren/Patterns.td:30: def : Pat<(mul GPR:$a, GPR:$b), (MUL $b, $a)>, Requires<[HasMul]>;
          1 pattern changed:
            (mul GPR:$a, GPR:$b) => (MUL $b, $a)
              ResultInstrs: [(MUL $a, $b)] → [(MUL $b, $a)]

        In all, 1 pattern changed.
        --------
        old/wren/Patterns.td:24 (old text): defm : Selects<srl, "SHR", unsigned16>;
          2 patterns removed:
            (srl GPR:$a, GPR:$b) => (SHR $a, $b)
            (srl GPR:$a, unsigned16:$b) => (SHRI $a, imm:$b)

        In all, 2 patterns removed.
        --------
        new/wren/Assembly.td:2: def AliasNop : InstAlias<"noop", (ADD R0, R0, R0), 2>;
          1 alias changed: AliasNop
            AsmString: "nop" → "noop"

        new/wren/Features.td:2: def FeatureWide : SubtargetFeature<"wide", "HasWide", "true", "64-bit products in register pairs">;
          1 feature changed: FeatureWide
            features: Implies: [FeatureMul] → []

        In all, 1 alias changed, 1 feature changed.
        --------
        new/wren/Tables.td:11: def TrapTimer : TrapCause<"timer", 17>;
          1 other record changed: TrapTimer
            Number: 00010000 → 00010001

        In all, 1 other record changed.
        --------
        new/wren/Instructions.td:68: MCReturnStatement<CheckAll<[CheckOpcode<[XOR]>, CheckSameRegOperand<1, 2>]>>>;
          1 other record changed: IsClearing
            Body.Pred.Predicates[0].ValidOpcodes: [XOR, SUB] → [XOR]

        In all, 1 other record changed.
    "#]].assert_eq(&edits.iter().map(|edits| report(edits)).collect::<Vec<_>>().join("--------\n"));
}

#[test]
fn each_edit_gets_its_own_entry() {
    let before =
        [("Formats", "def simm16", "defvar width = 4;\ndef simm16"), ("Formats", "Size = 4", "Size = width")];
    let edits = [
        ("Formats", "width = 4", "width = 8"),
        ("Instructions", "Arithmetic<6, \"shr\"", "Arithmetic<6,\n  \"lsr\""),
        ("Instructions", "  let isMoveImm = 1;\n", ""),
    ];
    let answer: Value = changed(between(&before, &[&before[..], &edits].concat(), "--json")).parse().unwrap();
    let summary = |entry: &Value| {
        let records = entry["changes"][0]["records"].as_array().unwrap();
        let fields = records[0]["fields"].as_array().unwrap().iter().map(|it| it["field"].as_str().unwrap());
        format!("{} {} {:?}", entry["cause"]["source"], records.len(), fields.collect::<Vec<_>>())
    };
    let entries: Vec<String> = answer["entries"].as_array().unwrap().iter().map(summary).collect();
    expect![[r#"
        "defvar width = 8;" 24 ["Size"]
        "\"lsr\", uimm16, false>;" 2 ["AsmString", "Operation"]
        "let isMoveImm = 1;" 1 ["isMoveImm"]"#]]
    .assert_eq(&entries.join("\n"));
}

#[test]
fn an_order_counts_only_if_it_changes_a_winner() {
    let swapped = |file, first: &str, second: &str| {
        between(
            &[(file, "", &format!("{first}\n{second}\n"))],
            &[(file, "", &format!("{second}\n{first}\n"))],
            "",
        )
    };
    let rotate = |source: &str, result| format!("def : Pat<(rotl GPR:$a, {source}), ({result} $a, $a)>;");
    expect![[r#"
        new/wren/Patterns.td:44: def : Pat<(rotl GPR:$a, GPR:$a), (SHR $a, $a)>;
          1 pattern moved ahead of a rival
            (rotl GPR:$a, GPR:$a) => (SHR $a, $a)
              first in the DAG selector, before (rotl GPR:$a, GPR:$a) => (SHL $a, $a)

        In all, 1 pattern moved ahead of a rival.
    "#]]
    .assert_eq(&changed(swapped("Patterns", &rotate("GPR:$a", "SHL"), &rotate("GPR:$a", "SHR"))));
    swapped("Patterns", &rotate("(i32 1)", "SHL"), &rotate("(i32 2)", "SHR")).output();
    let alias = |text: &str, result: &str| format!("def : InstAlias<\"{text} $a\", ({result})>;");
    let (add, or) = ("ADD GPR:$a, R1, R2", "OR GPR:$a, R1, R2");
    assert!(
        changed(swapped("Assembly", &alias("x", add), &alias("x", or))).contains("first in the assembler")
    );
    assert!(
        changed(swapped("Assembly", &alias("x", add), &alias("y", add))).contains("first in the printer")
    );
    swapped("Assembly", &alias("x", add), &alias("y", "ADD GPR:$a, R1, R3")).output();
    let trap = |name: &str, number| format!("def : TrapCause<\"{name}\", {number}>;");
    assert!(changed(swapped("Tables", &trap("a", 7), &trap("b", 7))).contains("first in a table"));
    swapped("Tables", &trap("a", 7), &trap("b", 8)).output();
}

#[test]
fn a_base_class_counts_if_a_table_is_made_from_it() {
    let table =
        ("Features", "", "class Marked;\ndef Marks : GenericEnum { let FilterClass = \"Marked\"; }\n");
    let marked = ("Instructions", "JumpForm<0x59, \"call\">", "JumpForm<0x59, \"call\">, Marked");
    assert!(changed(between(&[table], &[table, marked], "")).contains("base class is new: Marked"));
}

#[test]
fn markdown_and_terminals_get_text_as_text() {
    let edit = [("Instructions", "\"ret\"", "\"`<b>\\n\u{1b}[0m\"")];
    expect![[r#"
        **In all, 1 instruction changed.**

        `new/wren/Instructions.td:55`: `` def RET : WrenInst<0x5a, (outs), (ins), "`<b>\n\u{1b}[0m"> { let Inst{23...0} = 0; } ``

        - 1 instruction changed: `RET`
          - text: `AsmString`: `"ret"` → `` "`<b>\n\u{1b}[0m" ``
    "#]].assert_eq(&changed(between(&[], &edit, "--format markdown")));
    assert!(!changed(between(&[], &edit, "--all")).contains('\u{1b}'));
}

#[test]
fn an_error_has_its_own_status() {
    let broken = [("Instructions", "", "def X : Unknown;")];
    for (run, cause) in [
        (between(&broken, &[], ""), "the old description has errors"),
        (between(&[], &broken, ""), "the new description has errors"),
        (between(&[], &[], "--bogus"), "--bogus"),
        (Folder::new().run("diff . . none.td"), "neither checkout has a file `none.td`"),
        (Folder::with("").run("diff . absent test.td"), "`absent` is not a folder"),
        (Folder::with("").run("diff . test.td"), "takes OLD_ROOT NEW_ROOT FILE"),
    ] {
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn neither_side_reads_the_others_files_from_the_working_folder() {
    let folder = Folder::new();
    check_out(&folder, "old", &[]);
    check_out(&folder, "new", &[("Instructions", "0x30", "0x32")]);
    for (place, arguments) in [
        ("new", "../old . wren/Wren.td"),
        ("old", ". ../new wren/Wren.td -I ."),
        ("new/wren", "../../old .. Tables.td"),
    ] {
        let run =
            folder.command(&format!("diff {arguments}")).current_dir(folder.path(place)).output().unwrap();
        assert!(changed(run.into()).contains("1 instruction changed: MUL"));
    }
}

#[test]
fn a_file_may_be_in_one_checkout_only() {
    let folder = Folder::new();
    check_out(&folder, "old", &[]);
    check_out(&folder, "new", &[("Instructions", "", "include \"wren/Divide.td\"\n")]);
    folder.write("new/wren/Divide.td", "def DIV : RegisterForm<0x33, \"div\">;\n");
    assert!(changed(folder.run("diff old new wren/Divide.td")).contains("1 instruction added: DIV"));
    assert!(changed(folder.run("diff new old wren/Divide.td")).contains("1 instruction removed: DIV"));
}

#[cfg(unix)]
#[test]
fn a_revision_is_compared_with_the_working_tree() {
    if !crate::run::has_program("git") {
        return;
    }
    let folder = Folder::new();
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args("-c user.name=Test -c user.email=test@example.org -c commit.gpgsign=false".split(' '));
        Run::from(command.args(arguments.split(' ')).current_dir(folder.path("")).output().unwrap()).output()
    };
    check_out(&folder, "a b", &[("Instructions", "", "include \"wren/Gone.td\"\n")]);
    folder.write("a b/wren/Gone.td", "def DIV : RegisterForm<0x33, \"div\">;\n");
    for arguments in ["init -q", "add .", "commit -qm first"] {
        git(arguments);
    }
    folder.run("diff --git HEAD 'a b/wren/Tables.td'").output();
    check_out(&folder, "a b", &[("Instructions", "0x30", "0x32")]);
    std::fs::remove_file(folder.path("a b/wren/Gone.td")).unwrap();
    let before = git("status --porcelain");
    let output = changed(folder.run("diff --git HEAD 'a b/wren/Tables.td'"));
    assert!(output.ends_with("In all, 1 instruction removed, 1 instruction changed.\n"), "{output}");
    assert_eq!(git("status --porcelain"), before);
    let unknown = folder.run("diff --git=--all 'a b/wren/Wren.td'");
    assert!(unknown.status == 2 && unknown.stderr.contains("has no revision `--all`"), "{}", unknown.stderr);
}

#[test]
fn comments_and_line_breaks_in_cpp_are_layout() {
    let with = |code: &str| between(&[], &[("Patterns", "return isInt<16>(Imm);", code)], "");
    with("// It fits.\n return /* signed */ isInt<16>(\n    Imm);").output();
    changed(with("// return isInt<16>(Imm);\n return true;"));
    let text = |blanks| [("Patterns", "isInt<16>(Imm)", blanks)];
    changed(between(&text("is(\"a // b\")"), &text("is(\"a // c\")"), ""));
}

#[test]
fn a_declaration_counts_if_a_generator_reads_it() {
    let marked = report(&[("Formats", "  bits<4> rb;", "  field bits<4> rb;")]);
    assert!(marked.contains("rb: bits<4> = ???? → field bits<4> = ????"), "{marked}");
    let column = |text| [("Tables", "  string Name", text)];
    let typed =
        changed(between(&column("  bit On = 1; string Name"), &column("  int On = 1; string Name"), ""));
    assert!(typed.contains("On: bit = 1 → int = 1"), "{typed}");
}

#[test]
fn a_complex_root_or_a_pointer_has_rivals() {
    let swapped = |head: &str, first: &str, second: &str| {
        let text = |a, b| format!("{head}\n{a}\n{b}\n");
        between(&[("Patterns", "", &text(first, second))], &[("Patterns", "", &text(second, first))], "")
    };
    let plain = "def : Pat<(rotl GPR:$a, GPR:$b), (SHL $a, $b)>;";
    let whole = "def : Pat<(i32 Whole:$a), (SHR Whole:$a, R0)>;";
    let rooted = |root: &str| {
        format!("let Complexity = 0 in def Whole : ComplexPattern<i32, 1, \"whole\", [{root}]>;")
    };
    assert!(changed(swapped(&rooted("rotl"), plain, whole)).contains("first in the DAG selector"));
    swapped(&rooted("fadd"), plain, whole).output();
    let node = "def call : SDNode<\"WrenISD::CALL\", SDTypeProfile<1, 1, []>>;";
    let call = |ty: &str, to: &str| format!("def : Pat<(i32 (call ({ty} imm:$a))), ({to} R0, imm:$a)>;");
    changed(swapped(node, &call("iPTR", "ADDI"), &call("i32", "ORI")));
}

#[test]
fn the_line_is_found_among_other_edits() {
    let causes = |old: &[Edit], new: &[Edit], moved: Option<&str>| {
        let folder = Folder::new();
        check_out(&folder, "old", old);
        check_out(&folder, "new", new);
        folder.write("new/wren/Moved.td", moved.unwrap_or_default());
        let answer: Value = changed(folder.run("diff old new wren/Wren.td --json")).parse().unwrap();
        let source = |entry: &Value| entry["cause"]["source"].as_str().unwrap().to_owned();
        answer["entries"].as_array().unwrap().iter().map(source).collect::<Vec<_>>()
    };
    let added = |text| [("Instructions", "", text)];
    let block = "class Spare;\ndef A : RegisterForm<0x70, \"a\">;\ndef B : RegisterForm<0x71, \"b\">;\n";
    assert_eq!(causes(&[], &added(block), None), ["def A : RegisterForm<0x70, \"a\">;"]);

    // A default changes, and a class that the def goes through is renamed.
    let old = "class Base<int n = 1> { int N = n; }\nclass Old : Base;\ndef X : Old;\n";
    let new = "class Base<int n = 2> { int N = n; }\nclass New : Base;\ndef X : New;\n";
    assert_eq!(causes(&added(old), &added(new), None), ["class Base<int n = 2> { int N = n; }"]);

    let old = "def X {\n int A = 1;\n int B = 2;\n}\ndef Y {\n int A = 1;\n int C = 3;\n}\n";
    let shorter = old.replace(" int B = 2;\n", "").replace(" int C = 3;\n", "");
    assert_eq!(causes(&added(old), &added(&shorter), None), ["int B = 2;", "int C = 3;"]);
    let halves =
        |high, low| format!("def X {{ bits<16> B;\nlet B{{15-8}} = {high};\nlet B{{7...0}} = {low};\n}}\n");
    let [before, after] = [halves("1", "1"), halves("2", "0x1")];
    assert_eq!(
        causes(&[("Instructions", "", &before)], &[("Instructions", "", &after)], None),
        ["let B{15-8} = 2;"]
    );
    let moved = old.replace("C = 3", "C = 4");
    assert_eq!(causes(&added(old), &added("include \"wren/Moved.td\"\n"), Some(&moved)), ["int C = 4;"]);
}
