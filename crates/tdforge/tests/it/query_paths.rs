//! Paths, ranges of bits and whole records in `query`, and partly overridden bits in `why`.

use expect_test::expect;

use crate::run::{Folder, run};
use crate::wren::with;

fn query(arguments: &str) -> String {
    with(&format!("query --class WrenInst {arguments}"), "").output()
}

#[test]
fn a_path_goes_through_lists_and_dags() {
    let fields = "--fields Predicates.AssemblerCondDag,Predicates.AssemblerCondDag.Name,OutOperandList.rd,InOperandList[1],InOperandList.Size";
    expect![[r#"
        NAME  Predicates.AssemblerCondDag  Predicates.AssemblerCondDag.Name  OutOperandList.rd  InOperandList[1]  InOperandList.Size
        MUL   [(all_of FeatureMul)]        [["mul"]]                         GPR                GPR               [0, 0]
        MULW  [(all_of FeatureWide)]       [["wide"]]                        PairGPR            GPR               [0, 0]
    "#]].assert_eq(&query(&format!("--where NAME~^MUL {fields}")));
    assert_eq!(query("--where Predicates.AssemblerCondDag.Implies=FeatureMul"), "NAME\nMULW\n");
    assert_eq!(query("--where 'InOperandList.$imm.OperandType=OPERAND_PCREL'"), "NAME\nBEQ\nBNE\n");
    assert_eq!(query("--where InOperandList.OperandType~PCREL --where isCall=1"), "NAME\nCALL\n");
    assert!(
        query("--where NAME=MUL --fields Predicates.CondString --json")
            .contains(r#"["Subtarget->hasMul()"]"#)
    );
}

#[test]
fn a_range_of_bits_is_a_field() {
    let fields = "--fields 'Inst{31-24},Inst{24...31},Inst{17,24},Size{2}'";
    expect![[r#"
        NAME,Inst{31-24},Inst{24...31},"Inst{17,24}",Size{2}
        MUL,48,12,"{ ra{1}, 0 }",1
        MULW,49,140,"{ ra{1}, 1 }",1
    "#]]
    .assert_eq(&query(&format!("--where 'Inst{{31-25}}=0b0011000' {fields} --format csv")));
    assert_eq!(query("--where 'Inst{31...28}>4' --where 'Inst{3-0}=0'"), "NAME\nRET\n");
    assert!(query("--where NAME=MULW --fields 'Inst{25-23}' --json").contains(r#""var":"rd"},1,0]"#));
}

#[test]
fn a_faulty_path_is_an_error() {
    let paths = [
        "Predicates.CondStrin",
        "InOperandList.im",
        "Inst{32}",
        "Inst{99999999999-0}",
        "Inst{a}",
        "Defs[5]",
        "Size.",
    ];
    let errors = paths.map(|path| with(&format!("query --class WrenInst --fields '{path}'"), "").errors());
    expect![[r#"
        tdforge: error: none of these defs has a field `Predicates.CondStrin`; nearest: `CondString`, `PredicateName`
        tdforge: error: none of these defs has a field `InOperandList.im`; nearest: `imm`, `ra`, `rb`, `rd`, `Size`
        tdforge: error: none of these defs has the bits `Inst{32}`
        tdforge: error: none of these defs has the bits `Inst{99999999999-0}`
        tdforge: error: `Inst{a}` is not a path such as `Size`, `Predicates[0].CondString` or `Inst{6-0}`
        tdforge: error: none of these defs has an item `Defs[5]`
        tdforge: error: `Size.` is not a path such as `Size`, `Predicates[0].CondString` or `Inst{6-0}`
    "#]].assert_eq(&errors.concat());
}

#[test]
fn whole_records_come_in_each_format() {
    let description =
        "class A { int N = 1; }\ndef X : A { string S = \"s\"; }\ndef Y : A { list<A> L = [X]; }\n";
    let answers = ["table", "csv", "json"]
        .map(|format| run(&format!("query --all-fields --format {format}"), description).output());
    expect![[r#"
        def X : A {
          int N = 1;
          string S = "s";
        }

        def Y : A {
          int N = 1;
          list<A> L = [X];
        }
        NAME,N,S,L
        X,1,s,
        Y,1,,[X]
        {"complete":true,"defs":[{"name":"X","fields":{"N":1,"S":"s"}},
        {"name":"Y","fields":{"N":1,"L":[{"def":"X","kind":"def","printable":"X"}]}}]}
    "#]]
    .assert_eq(&answers.concat());
}

#[test]
fn why_says_which_bits_of_a_let_survive() {
    let folder = Folder::with(
        "class A {\nbits<8> B;\nlet B{7...2} = 0;\nlet B{1...0} = 0;\n}\ndef X : A {\nlet B{5...4} = 3;\nlet B{1} = 1;\n}\n",
    );
    let text = folder.run("why X.B test.td").output();
    let verdicts: Vec<&str> = text.lines().filter(|line| line.ends_with(')')).collect();
    expect![[r#"
        test.td:2:9: declaration in class A (overridden)
        test.td:3:5: let in class A (partly overridden; bits 7...6, 3...2 survive)
        test.td:4:5: let in class A (partly overridden; bit 0 survives)
        test.td:7:5: let (wins)
        test.td:8:5: let (wins)"#]]
    .assert_eq(&verdicts.join("\n"));
    assert!(
        folder
            .run("why X.B test.td --json")
            .output()
            .contains(r#""won":true,"surviving_bits":[[7,6],[3,2]]"#)
    );
}
