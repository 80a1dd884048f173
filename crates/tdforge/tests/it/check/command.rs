//! The generators' errors, the flags, the comment and the formats.

use std::process::Command;

use expect_test::expect;
use serde_json::Value;

use super::{check, edit, list_generators, places, wren};
use crate::run::Folder;

const SQUARE: &str = "def : InstAlias<\"square $rd, $ra\", (MUL GPR:$rd, GPR:$ra, GPR:$ra)>;";
const REPEAT: &str = "def : Pat<(xor GPR:$x, GPR:$y), (XOR $x, $y)>;";
/// Its last operand has no field, which only the disassembler minds.
const FIELDLESS: &str =
    "def SAR : RegisterForm<0x17, \"sar\"> { let InOperandList = (ins GPR:$ra, GPR:$rb, GPR:$rc); }";

#[test]
fn a_finding_says_what_is_wrong_and_what_to_do() {
    let run =
        wren("let Predicates = [HasMul] in\ndef MULH : RegisterForm<0x32, \"mulh\">, Requires<[HasWide]>;")
            .run("check test.td");
    assert_eq!(run.status, 1);
    expect![[r#"
        test.td:3:5: warning: `MULH` does not require `HasWide` [discarded-requires]
          |
        3 | def MULH : RegisterForm<0x32, "mulh">, Requires<[HasWide]>;
          |     ^^^^                               -------- this list is discarded
        test.td:2:5: note: this comes later, and replaces the list; add `HasWide` here
          |
        2 | let Predicates = [HasMul] in
          |     ^^^^^^^^^^
        tdforge: note: it is used whether or not that holds
        tdforge: 1 finding: 1 discarded-requires
    "#]]
    .assert_eq(&(run.stdout + &run.stderr));
}

#[test]
fn the_generators_and_their_flags_are_those_of_the_build() {
    let folder = wren(FIELDLESS);
    assert_eq!(check(&folder, ""), [""; 0]);
    list_generators(&folder, &["-gen-emitter", "-gen-disassembler", "-gen-disassembler"]);
    assert_eq!(check(&folder, ""), ["test.td:2 error"]);
    list_generators(&folder, &["-gen-disassembler\n  -ignore-non-decodable-operands"]);
    assert_eq!(check(&folder, ""), [""; 0]);
    folder.write(
        "CMakeLists.txt",
        "set(LLVM_TARGET_DEFINITIONS other.td)\ntablegen(LLVM a.inc -gen-disassembler)",
    );
    assert_eq!(check(&folder, ""), [""; 0]);
}

#[test]
fn a_call_that_tdforge_would_not_run_gets_a_note() {
    let folder = wren(&format!("#ifdef ALL\n{REPEAT}\n#endif"));
    list_generators(&folder, &["-gen-ours -DALL", "-gen-emitter -DALL -DMORE", "-gen-instr-info -DALL"]);
    assert_eq!(check(&folder, ""), [":null note", ":null note", "test.td:3 duplicate-pattern"]);
    let run = folder.run("check test.td --allow duplicate-pattern");
    assert_eq!(run.status, 0);
    expect![[r#"
        tdforge: note: the call for `0.inc` is not checked: there is no flag `-gen-ours`; did you mean `-gen-attrs`?
        tdforge: note: the call for `1.inc` is not checked: it needs `-D MORE`
    "#]].assert_eq(&run.stdout);
}

#[test]
fn a_fork_is_checked_with_its_own_constants() {
    let folder = wren("foreach n = 0...99 in def F#n : SubtargetFeature<\"f\"#n, \"F\"#n, \"true\", \"\">;");
    list_generators(&folder, &["-gen-subtarget"]);
    let header = |words: u32| {
        let text = format!(
            "const unsigned MAX_SUBTARGET_WORDS = {words};\nconst unsigned MAX_SUBTARGET_FEATURES = MAX_SUBTARGET_WORDS * 64;"
        );
        folder.write("llvm/TargetParser/SubtargetFeature.h", text)
    };
    header(2);
    assert_eq!(check(&folder, ""), [""; 0]);
    header(1);
    assert!(matches!(&check(&folder, "")[..], [only] if only.ends_with(" error")));
}

#[test]
fn without_a_build_the_models_report_their_errors_and_other_rules_go_on() {
    let wrong = "def : Pat<(rotl GPR:$a, GPR:$b), (SHL $a)>;\ndef : InstAlias<\"x\", (ADD R0)>;";
    assert_eq!(
        check(&wren(&format!("{wrong}\n{SQUARE}")), ""),
        ["test.td:3 error", "test.td:2 error", "test.td:4 alias-lacks-feature"]
    );
    assert_eq!(check(&wren(&format!("def X : Nothing;\n{SQUARE}")), ""), ["test.td:2 error"]);
    assert_eq!(check(&Folder::with("class A; def B;"), ""), [""; 0]);
    assert_eq!(check(&Folder::with("class A; def B;"), "--warn all"), ["test.td:1 unused-class"]);
}

#[test]
fn flags_choose_the_rules() {
    let folder = wren(&format!("{SQUARE}\n{REPEAT}"));
    assert_eq!(check(&folder, "--allow duplicate-pattern"), ["test.td:2 alias-lacks-feature"]);
    assert_eq!(check(&folder, "--warn duplicate-pattern --allow all"), ["test.td:3 duplicate-pattern"]);
    assert_eq!(check(&folder, "--allow duplicate-pattern,alias-lacks-feature"), [""; 0]);
    let error = "tdforge: error: there is no rule `unset-bit`; did you mean `unset-bits`?\n";
    assert_eq!(folder.run("check test.td --warn unset-bit").errors(), error);
    assert_eq!(folder.run("check --explain unset-bit").errors(), error);
    let page = include_str!("../../../../../docs/check.md");
    assert!(page.contains(&folder.run("check --explain unset-bits").output()));
    assert_eq!(folder.run("check --list").output().lines().count(), tool_check::RULES.len());
}

#[test]
fn a_comment_silences_one_place_and_one_rule() {
    let allow = "tdforge: allow(duplicate-pattern)";
    for (text, expected) in [
        (format!("// {allow}\r\n// Why.\r\n\r\n{REPEAT}\r\n{REPEAT}"), &["test.td:6 duplicate-pattern"][..]),
        (format!("{REPEAT} /* {allow} */\n{REPEAT}"), &["test.td:3 duplicate-pattern"]),
        (format!("{SQUARE} // {allow}"), &["test.td:2 alias-lacks-feature"]),
        (format!("//tdforge:allow( alias-lacks-feature , duplicate-pattern )\n{SQUARE} {REPEAT}"), &[]),
        (format!("defvar a = \"// {allow}\"; {REPEAT}"), &["test.td:2 duplicate-pattern"]),
    ] {
        assert_eq!(check(&wren(&text), ""), expected, "{text}");
    }
}

#[test]
fn a_place_has_one_finding_and_a_comment_at_a_defm_takes_out_its_records() {
    let text = "multiclass M { def : InstAlias<NAME # \" $rd\", (MUL GPR:$rd, R0, R0)>; }\ndefm a : M;\ndefm b : M;\ndefm c : M;";
    let counts = |text: &str| -> Vec<u64> {
        let run = wren(text).run("check test.td --json");
        run.stdout
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["count"].as_u64().unwrap())
            .collect()
    };
    assert_eq!(counts(text), [3]);
    assert_eq!(counts(&format!("{text} // tdforge: allow(alias-lacks-feature)")), [2]);
}

#[cfg(unix)]
#[test]
fn since_a_revision_only_new_findings_show() {
    if !crate::run::has_program("git") {
        return;
    }
    let folder = wren(&format!("{SQUARE}\n{REPEAT}"));
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args("-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false".split(' '));
        assert!(
            command
                .args(arguments.split(' '))
                .current_dir(folder.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    ["init", "add wren", "commit -m one", "add .", "commit -m two"].into_iter().for_each(git);
    assert_eq!(check(&folder, "--since HEAD"), [""; 0]);
    assert_eq!(check(&folder, "--since HEAD~").len(), 2);

    // Lines move, anonymous records are renumbered, and a line is laid out anew.
    edit(
        &folder,
        "test.td",
        SQUARE,
        &format!("def : InstAlias<\"zero\", (ADD R1, R0, R0)>;\n\n{}", SQUARE.replace(", (", ",\n(")),
    );
    assert_eq!(check(&folder, "--since HEAD"), [""; 0]);
    // Of two with one message, the new one is that whose line is new.
    edit(&folder, "test.td", REPEAT, &format!("{REPEAT} // New.\n{REPEAT}"));
    assert_eq!(check(&folder, "--since HEAD"), ["test.td:6 duplicate-pattern"]);
    assert!(folder.run("check test.td --since nowhere").errors().contains("no revision `nowhere`"));

    edit(&folder, "test.td", "\"zero\", (ADD R1, R0, R0)", "\"zero\", (ADD R1)");
    git("commit -am three");
    assert_eq!(check(&folder, "--since HEAD"), ["test.td:2 error"]);
}

#[test]
fn the_cache_changes_no_finding() {
    let folder = wren(
        "let Predicates = [HasMul] in\ndef : Pat<(i32 0xffffffff), (ADDI R0, -1)>, Requires<[HasWide]>;",
    );
    list_generators(&folder, &["-gen-dag-isel"]);
    let cached = |arguments| {
        folder.command(arguments).env("TDFORGE_CACHE", folder.path("cache")).output().unwrap().into()
    };
    let _ = cached("-gen-dag-isel -I . test.td -o out.inc");
    for _ in 0..2 {
        assert_eq!(
            places(&cached("check test.td -I . --json --warn corrected-table")),
            ["test.td:3 corrected-table", "test.td:3 discarded-requires"]
        );
    }
}

#[test]
fn sarif_has_the_rules_and_the_places() {
    let folder = wren("include \"a b#.td\"");
    folder.write("a b#.td", format!("/* é */ {}", SQUARE.replace("square", "[a](b)")));
    let log: Value = serde_json::from_str(&folder.run("check test.td --format sarif").stdout).unwrap();
    let run = &log["runs"][0];
    assert_eq!(run["tool"]["driver"]["rules"].as_array().unwrap().len(), tool_check::RULES.len());
    expect![[r#"
        [
          {
            "level": "warning",
            "locations": [
              {
                "physicalLocation": {
                  "artifactLocation": {
                    "uri": "a%20b%23.td"
                  },
                  "region": {
                    "endColumn": 12,
                    "endLine": 1,
                    "startColumn": 9,
                    "startLine": 1
                  }
                }
              }
            ],
            "message": {
              "text": "the alias \"[a\\](b) $rd, $ra\" does not require `HasMul`, as `MUL` does\nthe assembler accepts the alias without that; add `HasMul` to its `Predicates`"
            },
            "relatedLocations": [
              {
                "id": 0,
                "message": {
                  "text": "`MUL` is defined here"
                },
                "physicalLocation": {
                  "artifactLocation": {
                    "uri": "wren/Instructions.td"
                  },
                  "region": {
                    "endColumn": 10,
                    "endLine": 32,
                    "startColumn": 7,
                    "startLine": 32
                  }
                }
              }
            ],
            "ruleId": "alias-lacks-feature"
          }
        ]"#]].assert_eq(&format!("{:#}", run["results"]));
}
