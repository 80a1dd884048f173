//! `tdforge export` and the Rust library, which it is made from.

use expect_test::expect;
use serde_json::Value;

use crate::run::{Folder, examples};
use crate::wren::with;

fn item(document: &Value, list: &str, name: &str) -> String {
    document[list].as_array().unwrap().iter().find(|item| item["name"] == name).unwrap().to_string() + "\n"
}

#[test]
fn an_export_has_the_models_of_a_target() {
    let extra = r#"
        def Either : Predicate<"x">, AssemblerPredicate<(any_of FeatureMul, (not FeatureWide))>;
        def address : Operand<i32> { let MIOperandInfo = (ops GPR:$base, simm16); }
        def ODD : WrenInst<0x70, (outs GPR:$rd), (ins GPR:$old, address:$at), "odd \"$rd\"">, Requires<[Either, HasMul]> {
          bits<4> rd;
          bits<32> SoftFail = 3;
          let Inst{7...0} = {rd{1...0}, rd{3...2}, 0b0101};
          let Constraints = "$rd = $old";
        }
        def PSEUDO : WrenInst<0x71, (outs), (ins), ""> { let isPseudo = 1; }"#;
    let document: Value = with("export", extra).output().parse().unwrap();
    assert_eq!([&document["format"], &document["target"]], ["tdforge-export", "Wren"]);
    assert_eq!(document["version"], 1);
    let items = [
        ("instructions", "ODD"),
        ("instructions", "PSEUDO"),
        ("instructions", "CALL"),
        ("features", "wide"),
        ("registers", "R2_R3"),
        ("register_classes", "PairGPR"),
    ];
    expect![[r#"
        {"assembly":"odd \"$rd\"","condition":{"all_of":[{"any_of":["mul",{"not":"wide"}]},"mul"]},"encodings":[{"fields":[{"name":"rd","operand_bit":2,"position":4,"width":2},{"name":"rd","operand_bit":0,"position":6,"width":2}],"mask":"0xff00000c","match":"0x70000004","soft_mask":"0x3","soft_match":"0x1","width":32}],"name":"ODD","opcode":33,"operands":[{"is_output":true,"kind":"register","name":"rd","register_class":"GPR","type":"GPR"},{"kind":"register","name":"old","register_class":"GPR","tied_to":"rd","type":"GPR"},{"kind":"unknown","name":"at","parts":[{"name":"base","type":"GPR"},{"name":"","type":"simm16"}],"type":"address"}],"predicates":["Either","HasMul"],"size":4}
        {"assembly":"","flags":["isPseudo"],"name":"PSEUDO","opcode":20,"operands":[],"size":4}
        {"assembly":"call $target","encodings":[{"fields":[{"name":"target","operand_bit":0,"position":0,"width":24}],"mask":"0xff000000","match":"0x59000000","width":32}],"flags":["isCall"],"implicit_defs":["R15"],"name":"CALL","opcode":27,"operands":[{"kind":"pcrel","name":"target","type":"label"}],"size":4}
        {"description":"64-bit products in register pairs","implies":["mul"],"name":"wide","record":"FeatureWide"}
        {"assembly":"p2","encoding":2,"name":"R2_R3","number":17,"sub_registers":[{"index":"sub_even","register":"R2"},{"index":"sub_odd","register":"R3"}]}
        {"is_allocatable":true,"name":"PairGPR","registers":["R2_R3","R4_R5","R6_R7","R8_R9","R10_R11","R12_R13"],"size":64,"types":["i64"]}
    "#]].assert_eq(&items.map(|(list, name)| item(&document, list, name)).concat());
}

#[test]
fn a_failed_export_leaves_files_as_they_were() {
    let folder = Folder::with("def A;\n");
    folder.write("out.json", "earlier");
    assert!(folder.run("export test.td -o out.json").errors().contains("`Target`"));
    let source = "include \"wren/Wren.td\"\n";
    folder.write("test.td", source);
    folder.run(&format!("export test.td -I '{}' -o test.td", examples().display())).errors();
    assert_eq!([folder.read("out.json"), folder.read("test.td")], ["earlier", source]);
}

#[test]
fn the_library_reads_typed_values_with_their_places() {
    let description = tdforge::load(examples().join("wren/Instructions.td")).unwrap();
    let records = description.records();
    let load = records.get("LD").unwrap();
    assert_eq!((load.int("Size").unwrap(), load.get("mayLoad")), (4, Some(tdforge::Value::Bit(true))));
    assert_eq!(load.records("SchedRW").unwrap(), [records.get("WriteLoad").unwrap()]);
    assert_eq!(load.dag("InOperandList").unwrap().to_string(), "(ins GPR:$ra, simm16:$imm)");
    assert_eq!(load.bits("Inst").unwrap().iter().nth(17), Some(tdforge::Bit::Field { name: "ra", index: 1 }));
    assert!(load.place_of("Size").unwrap().file.ends_with("Formats.td"));
    let error = load.string("Size").unwrap_err();
    assert_eq!(error.diagnostics()[0].place, Some(load.place()));
    assert!(error.to_string().contains("`Size` of `LD` must be a string"), "{error}");
    assert!(records.defs("Instructoin").unwrap_err().to_string().contains("`Instruction`"));
}

#[test]
fn a_mistake_is_an_error_with_a_place() {
    let folder = Folder::with("def A;\ndef B : Missing;\n");
    let error = tdforge::load(folder.path("test.td")).unwrap_err();
    let place = error.diagnostics()[0].place.clone().unwrap();
    assert_eq!((place.line, place.column), (2, 9));
}
