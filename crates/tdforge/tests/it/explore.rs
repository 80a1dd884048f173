//! `xref`, `why`, `query` and `browse`. crates/tools/browser.test.mjs tries the site in a browser.

use expect_test::expect;
use serde_json::Value;

use crate::run::{Folder, examples};

const FORMATS: &str = r#"class Op<bits<4> code_, int spare = 0> {
  bits<8> Inst;
  bits<3> Rd;
  let Inst{7...4} = code_;
  let Inst{3} = 1;
  let Inst{2...0} = Rd;
  int Cost = 1;
  string Text = "a, \"b\"";
}
class Slow<bits<4> code_, int cost = 3> : Op<code_> { let Cost = cost; }
class Other { int Cost = 0; }
multiclass Sized<bits<4> base> {
  foreach width = [8, 16] in
    def width#r : Slow<base>;
  def _alias { Op Of = !cast<Op>(NAME # "8r"); }
}
multiclass Never { def x; }
"#;

fn project() -> Folder {
    let main = "include \"formats.td\"\ndefvar unused = 1;\ndefm ADD : Sized<5>;\nlet Cost = 9 in\n  \
        def MUL : Slow<6>;\n\
                defm SUB : Sized<7>;\ndef X : Other { let Cost = 2; Op Uses = ADD16r; }\n";
    let folder = Folder::with(main);
    folder.write("formats.td", FORMATS);
    folder
}

fn answers(commands: &[&str]) -> String {
    let folder = project();
    commands
        .iter()
        .map(|command| format!("$ {command}\n{}", folder.run(&format!("{command} test.td")).output()))
        .collect()
}

#[test]
fn xref_follows_scope_not_spelling() {
    expect![[r#"
        $ xref Op.Cost
        field Op.Cost
        formats.td
              7  definition  class Op    | int Cost = 1;
             10  override    class Slow  | class Slow<bits<4> code_, int cost = 3> : Op<code_> { let Cost = cost; }
        test.td
              4  override    | let Cost = 9 in
        $ xref Op
        class Op
        formats.td
              1  definition  class Op                      | class Op<bits<4> code_, int spare = 0> {
             10  parent      class Slow                    | class Slow<bits<4> code_, int cost = 3> : Op<code_> { let Cost = cost; }
             15  type        multiclass Sized, def _alias  | def _alias { Op Of = !cast<Op>(NAME # "8r"); }
             15  type        multiclass Sized, def _alias  | def _alias { Op Of = !cast<Op>(NAME # "8r"); }
        test.td
              7  type  def X  | def X : Other { let Cost = 2; Op Uses = ADD16r; }
        derived classes (1):
          Slow
        instances (5):
          ADD8r ADD16r MUL SUB8r SUB16r
        $ xref ADD16r
        def ADD16r
        formats.td
             14  definition  multiclass Sized, def width#r  | def width#r : Slow<base>;
        test.td
              3  definition  defm ADD  | defm ADD : Sized<5>;
              7  value       def X     | def X : Other { let Cost = 2; Op Uses = ADD16r; }
        $ xref Sized
        multiclass Sized
        formats.td
             12  definition  multiclass Sized  | multiclass Sized<bits<4> base> {
        test.td
              3  parent  defm ADD  | defm ADD : Sized<5>;
              6  parent  defm SUB  | defm SUB : Sized<7>;
        instances (6):
          ADD8r ADD16r ADD_alias SUB8r SUB16r SUB_alias
        $ xref Slow.code_
        template argument Slow.code_
        formats.td
             10  definition  class Slow  | class Slow<bits<4> code_, int cost = 3> : Op<code_> { let Cost = cost; }
             10  argument    class Slow  | class Slow<bits<4> code_, int cost = 3> : Op<code_> { let Cost = cost; }
    "#]].assert_eq(&answers(&[
        "xref Op.Cost",
        "xref Op",
        "xref ADD16r",
        "xref Sized",
        "xref Slow.code_",
    ]));
}

#[test]
fn a_later_parent_that_declares_a_field_overrides_it() {
    let folder = project();
    folder.write("test.td", "include \"formats.td\"\ndef Both : Op<1>, Other;");
    assert!(folder.run("xref Op.Cost test.td").output().contains("11  override    class Other"));
}

#[test]
fn xref_goes_from_a_place_to_every_definition() {
    expect![[r#"
        $ xref --at formats.td:10:66
        template argument Slow.cost
        formats.td
             10  definition  class Slow  | class Slow<bits<4> code_, int cost = 3> : Op<code_> { let Cost = cost; }
        $ xref --at formats.td:15:25
        def ADD8r
        formats.td
             14  definition  multiclass Sized, def width#r  | def width#r : Slow<base>;
        test.td
              3  definition  defm ADD  | defm ADD : Sized<5>;

        def SUB8r
        formats.td
             14  definition  multiclass Sized, def width#r  | def width#r : Slow<base>;
        test.td
              6  definition  defm SUB  | defm SUB : Sized<7>;
        $ xref --unreferenced
        formats.td
              1  template argument  Op.spare  | class Op<bits<4> code_, int spare = 0> {
             17  multiclass         Never     | multiclass Never { def x; }
        test.td
              2  defvar  unused  | defvar unused = 1;
    "#]].assert_eq(&answers(&[
        "xref --at formats.td:10:66",
        "xref --at formats.td:15:25",
        "xref --unreferenced",
    ]));
}

#[test]
fn why_tells_how_records_and_fields_came_about() {
    expect![[r#"
        $ why ADD16r
        def ADD16r : Slow

        test.td:3:12: defm, which expands multiclass Sized
            | defm ADD : Sized<5>;
            with Sized::base = { 0, 1, 0, 1 }  (from test.td:3:18)
            with Sized::NAME = "ADD"  (from test.td:3:12)
        formats.td:13:3: foreach
            | foreach width = [8, 16] in
            with width = 16  (from formats.td:13:3)
        formats.td:14:9: def
            | def width#r : Slow<base>;

        Its name:
            ADD  test.td:3:12, as Sized::NAME
            16   formats.td:13:3, as width
            r    formats.td:14:9
        $ why MUL.Cost
        int MUL.Cost = 9

        formats.td:7:7: declaration in class Op (overridden)
            | int Cost = 1;
            gives 1
        formats.td:10:59: let in class Slow (overridden)
            | class Slow<bits<4> code_, int cost = 3> : Op<code_> { let Cost = cost; }
            with Slow:cost = 3  (the default at formats.td:10:31)
            gives 3
        test.td:4:5: let (wins)
            | let Cost = 9 in
            gives 9
        $ why SUB8r.Inst
        bits<8> SUB8r.Inst = { 0, 1, 1, 1, 1, Rd{2}, Rd{1}, Rd{0} }

        formats.td:2:11: declaration in class Op (overridden)
            | bits<8> Inst;
        formats.td:4:7: let in class Op (wins)
            | let Inst{7...4} = code_;
            with Op:code_ = Slow:code_  (from formats.td:10:46)
            with Slow:code_ = Sized::base  (from formats.td:14:24)
            with Sized::base = { 0, 1, 1, 1 }  (from test.td:6:18)
        formats.td:5:7: let in class Op (wins)
            | let Inst{3} = 1;
        formats.td:6:7: let in class Op (wins)
            | let Inst{2...0} = Rd;

         7    4 3   2         0
        +------+---+-----------+
        | 0111 | 1 | Rd{2...0} |
        +------+---+-----------+

            7...4  0111       formats.td:4:7
                3  1          formats.td:5:7
            2...0  Rd{2...0}  formats.td:6:7
    "#]]
    .assert_eq(&answers(&["why ADD16r", "why MUL.Cost", "why SUB8r.Inst"]));
}

#[test]
fn query_filters_and_formats() {
    expect![[r#"
        $ query --class Op --where 'Cost<9' --where NAME~16 --fields Cost,Inst
        NAME    Cost  Inst
        ADD16r  3     { 0, 1, 0, 1, 1, Rd{2}, Rd{1}, Rd{0} }
        SUB16r  3     { 0, 1, 1, 1, 1, Rd{2}, Rd{1}, Rd{0} }
        $ query --where Of.Cost=3 --fields Of,Of.Text --format csv
        NAME,Of,Of.Text
        ADD_alias,ADD8r,"a, ""b"""
        SUB_alias,SUB8r,"a, ""b"""
        $ query --class Other --fields Cost,Uses --json
        {"complete":true,"defs":[{"name":"X","fields":{"Cost":2,"Uses":{"def":"ADD16r","kind":"def","printable":"ADD16r"}}}]}
    "#]].assert_eq(&answers(&[
        "query --class Op --where 'Cost<9' --where NAME~16 --fields Cost,Inst",
        "query --where Of.Cost=3 --fields Of,Of.Text --format csv",
        "query --class Other --fields Cost,Uses --json",
    ]));
}

#[test]
fn unknown_names_get_the_nearest() {
    let folder = project();
    let commands = [
        "xref ADD61r",
        "xref Op.Cots",
        "why MUL.Int",
        "why Slow",
        "query --class Slwo",
        "query --fields Txet",
    ];
    expect![[r#"
        tdforge: error: nothing is named `ADD61r`; nearest: `ADD16r`, `ADD8r`, `SUB16r`, `Never`, `Other`
        tdforge: error: `Op` has no field or template argument `Cots`; nearest: `Cost`, `Inst`, `code_`, `Rd`, `Text`
        tdforge: error: `MUL` has no field `Int`; nearest: `Inst`, `Cost`, `Rd`, `Text`
        tdforge: error: there is no def `Slow`, only a class, which `tdforge xref` can show; nearest: `MUL`, `SUB8r`, `X`, `ADD8r`, `SUB16r`
        tdforge: error: there is no class `Slwo`; nearest: `Slow`, `Op`, `Other`
        tdforge: error: none of these defs has a field `Txet`; nearest: `Text`, `Cost`, `Inst`, `Uses`, `Of`
    "#]]
        .assert_eq(&commands.map(|command| folder.run(&format!("{command} test.td")).errors()).concat());
}

#[test]
fn a_description_with_errors_still_answers() {
    let folder = project();
    folder.write("test.td", "include \"formats.td\"\ndef Bad : Missing;\ndef After : Slow<1>;\ndef {{");
    let run = folder.run("why After.Cost test.td --json");
    assert!(
        run.stderr.contains("there is no class `Missing`") && run.stderr.contains("what could be evaluated")
    );
    let answer: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.status, &answer["complete"], &answer["value"]), (1, &false.into(), &"3".into()));
    for command in ["query --class Slow", "xref Slow", "browse -o site"] {
        let run = folder.run(&format!("{command} test.td"));
        assert!(run.status == 1 && !run.stdout.is_empty(), "{command}");
    }
    assert!(!folder.read("site/data/file1.js").contains("unreferenced"));
    folder.run("xref --unreferenced test.td").errors();
}

#[test]
fn query_compares_exactly() {
    let folder = Folder::with(
        r#"class R<bits<72> b, int i, list<string> l> { bits<72> B = b; int I = i; list<string> L = l; }
           def Small : R<4, -1, ["ab", "c"]>; def High : R<0x8000000000000000, 4, ["b"]>;
           def Wide : R<0, 0, []> { let B{64} = 1; } def Part : R<0, 0, []> { let B{0} = ?; }
             def Unset : R<?, ?, []>;"#,
    );
    for (condition, wanted) in [
        ("B>200", "High Wide"),
        ("B<200", "Small"),
        ("B=9223372036854775808", "High"),
        ("B=1", ""),
        ("B>=0x10000000000000000", "Wide"),
        ("B=?", "Unset"),
        ("I>?", ""),
        ("I<0x8000000000000000", "High Part Small Wide"),
        ("I=0xFFFFFFFFFFFFFFFF", "Small"),
        ("I<=-0x1", "Small"),
        ("L~^b$", "High"),
        ("L~b.*c", ""),
    ] {
        let output = folder.run(&format!("query test.td --where '{condition}'")).output();
        assert_eq!(output.lines().skip(1).collect::<Vec<_>>().join(" "), wanted, "{condition}");
    }
}

#[test]
fn csv_text_is_no_formula() {
    let folder =
        Folder::with(r#"def "@P" { string A = "=1+1"; string B = "-2,x"; int C = -2; string D = " +a"; }"#);
    let output = folder.run("query test.td --fields A,B,C,D --format csv").output();
    assert_eq!(output, "NAME,A,B,C,D\n'@P,'=1+1,\"'-2,x\",-2,' +a\n");
}

#[test]
fn a_build_leads_from_an_included_file_to_its_description() {
    let folder = project();
    std::fs::create_dir(folder.path("include")).unwrap();
    std::fs::rename(folder.path("formats.td"), folder.path("include/formats.td")).unwrap();
    folder.write("other.td", "def Unrelated;");
    let entry = |main| {
        let [main, includes] = [main, "include"].map(|name| folder.path(name).display().to_string());
        format!("--- !FileInfo:\n  filepath: \"{main}\"\n  includes: \"{includes};/missing\"\n")
    };
    folder.write("build/tablegen_compile_commands.yml", entry("other.td") + &entry("test.td"));
    assert_eq!(folder.run("query --build build --class Other include/formats.td").output(), "NAME\nX\n");
    let unused = folder.run("xref --build build --unreferenced include/formats.td").output();
    assert!(unused.contains("Never") && !unused.contains("unused"));
}

#[test]
fn query_agrees_with_the_json_dump() {
    let run = |arguments: &str| -> Value {
        let output = Folder::new()
            .command(arguments)
            .arg("-I")
            .arg(examples())
            .arg(examples().join("wren/Wren.td"))
            .output();
        serde_json::from_slice(&output.unwrap().stdout).unwrap()
    };
    let (dump, query) = (
        run("-dump-json"),
        run("query --class Instruction --where mayStore=0 --fields Size,Inst,Pattern --json"),
    );
    let mut expected: Vec<&Value> = dump["!instanceof"]["Instruction"].as_array().unwrap().iter().collect();
    expected.retain(|name| dump[name.as_str().unwrap()]["mayStore"] == 0);
    let defs = query["defs"].as_array().unwrap();
    assert!(defs.len() > 10 && defs.len() == expected.len());
    for def in defs {
        assert!(expected.contains(&&def["name"]));
        for field in ["Size", "Inst", "Pattern"] {
            assert_eq!(def["fields"][field], dump[def["name"].as_str().unwrap()][field]);
        }
    }
}

/// Each step's value is worked out anew from the recorded history, apart from the evaluation of the record.
#[test]
fn why_ends_on_the_value_of_every_field_of_the_example() {
    struct Examples;
    impl td_source::FileSystem for Examples {
        fn find(&self, name: &str) -> std::io::Result<Option<td_source::Found>> {
            let bytes = std::fs::read(examples().join(name))
                .or_else(|_| std::fs::read(examples().join("wren").join(name)))?;
            Ok(Some(td_source::Found { path: name.into(), bytes }))
        }
    }
    let main = td_source::FileSystem::find(&Examples, "wren/Wren.td").unwrap().unwrap();
    let settings = td_eval::Settings { record_provenance: true, ..Default::default() };
    let evaluated = td_eval::evaluate_and_replay(
        td_eval::Input { dialect: Default::default(), main, defines: &[], files: &Examples },
        settings,
        |_| true,
    );
    let (records, provenance) = (&evaluated.records, &evaluated.provenance);
    assert!(!evaluated.failed() && records.defs().len() > 100);
    for (def, field) in records.unsorted_defs().flat_map(|def| def.fields().map(move |field| (def, field))) {
        let Ok(td_index::why::Answer::Field(story)) =
            td_index::why::why(records, provenance, &format!("{def}.{}", field.name))
        else {
            panic!("no answer for {def}.{}", field.name);
        };
        let last = story.steps.last().unwrap();
        assert!(last.won);
        assert_eq!(last.value, story.value, "{def}.{}", field.name);
        assert_eq!(
            story.value.replace("\\t", "\t").replace("\\n", "\n"),
            field.value.to_string().replace("\\t", "\t").replace("\\n", "\n")
        );
    }
}
