//! What LLVM 23 changes in the actions that need no target. What a test adds is on line 2.

use crate::run::{Run, run};
use crate::standalone::{fails, writes};

fn run_23(action: &str, start: &str, more: &str) -> Run {
    run(&format!("--llvm=23 {action}"), &format!("{}\n{more}\n", start.replace('\n', " ")))
}

const INTRINSICS: &str = r#"class ValueType<int size, bit integer> { int Size = size; bit isInteger = integer; }
    def i8 : ValueType<8, 1>; def f32 : ValueType<32, 0>;
    class LLVMType<ValueType type> { ValueType VT = type; }
    class LLVMAnyType : LLVMType<i8>;
    class LLVMDependentType<int index> : LLVMType<i8> { int OverloadIndex = index; }
    def byte : LLVMType<i8>; def real : LLVMType<f32>; def any : LLVMAnyType;
    class IntrinsicProperty { bit IsDefault = 0; }
    class Usually<int value = ?> { int Value = value; }
    class ImmArg<int position, int value = ?> : IntrinsicProperty {
      int ArgNo = position; Usually Default = Usually<value>; }
    class TypeInfoGen<list<LLVMType> all> {
      list<LLVMType> AllTypes = all;
      list<LLVMType> OverloadTypes = !filter(type, all, !isa<LLVMAnyType>(type));
      list<int> TypeSig = !foreach(type, all, 2);
      bit isOverloaded = !not(!empty(OverloadTypes)); }
    class Intrinsic<list<LLVMType> parameters, list<IntrinsicProperty> traits = []> {
      string LLVMName = ""; string TargetPrefix = ""; string TargetFeatures = "";
      list<LLVMType> RetTypes = [byte];
      TypeInfoGen TypeInfo = TypeInfoGen<!listconcat([byte], parameters)>;
      list<IntrinsicProperty> IntrProperties = traits; list<IntrinsicProperty> Properties = [];
      bit DisableDefaultAttributes = 0; }"#;

fn intrinsic(arguments: &str) -> Run {
    run_23("-gen-intrinsic-impl", INTRINSICS, &format!("def int_peck : Intrinsic<{arguments}>;"))
}

#[test]
fn the_last_parameters_may_have_defaults() {
    // Two values, from parameter 1 on.
    let row = format!("/* 0 */ {}, 7, 255, 0,", 2u64 << 32 | 1);
    writes(
        intrinsic("[real, byte, byte], [ImmArg<3, 255>, ImmArg<2, 7>]"),
        &[&row, "TableOffset[] = { 0, 1, };"],
    );
    for (arguments, message) in [
        ("[byte, byte], [ImmArg<1, 7>]", "parameter 1 of `int_peck` needs a default"),
        ("[byte], [ImmArg<1, 256>]", "not an unsigned number of 8 bits"),
        ("[byte], [ImmArg<1, 1>, ImmArg<1, 2>]", "two default values"),
        ("[real], [ImmArg<1, 1>]", "not an integer type"),
        ("[any, byte], [ImmArg<2, 1>]", "is overloaded"),
    ] {
        fails(intrinsic(arguments), 2, message);
    }
}

#[test]
fn a_dependent_type_needs_its_overloaded_one() {
    writes(intrinsic("[any, LLVMDependentType<0>]"), &["llvm.peck"]);
    fails(intrinsic("[any, LLVMDependentType<1>]"), 2, "has only 1");
}

#[test]
fn a_function_without_builtins_is_closed() {
    let run = run_23("-gen-intrinsic-impl -list-corrections", INTRINSICS, "def int_peck : Intrinsic<[]>;");
    assert!(run.stderr.contains("correction: empty-builtin-map"), "{}", run.stderr);
    let code = run.output();
    assert_eq!(code.matches('{').count(), code.matches('}').count());
}

const BIRDS: &str = r#"include "prelude/Tables.td"
    class Bird<bits<2> code_, string name> { bits<2> Code = code_; string Name = name; }
    class Birds : GenericTable { let FilterClass = "Bird"; let Fields = ["Code", "Name"];
      let PrimaryKey = ["Code"]; let PrimaryKeyName = "birdOf"; bit DisallowSparseTable = 0; }
    def Wren : Bird<2, "wren">; def Owl : Bird<0, "owl">;"#;

#[test]
fn a_narrow_key_is_the_position_in_its_table() {
    let table = |more: &str| run_23("-gen-searchable-tables", BIRDS, more);
    let rows = r#"All[] = { { 0x0, 1 /* "owl" */ }, { 0x0, {} }, { 0x2, 5 /* "wren" */ }, { 0x0, {} }, };"#;
    writes(table("def All : Birds;"), &[rows, "return Entry->Code == Code ? Entry : nullptr;"]);
    fails(table(r#"def All : Birds; def Zebra : Bird<2, "finch">;"#), 1, "both have the key 2");
    let sorted = r#"def All : Birds { let DisallowSparseTable = 1; } def Zebra : Bird<2, "finch">;"#;
    writes(table(sorted), &["std::lower_bound"]);
    let keyed_by = |key| run_23("-gen-searchable-tables", &BIRDS.replace("Code", key), "def All : Birds;");
    writes(keyed_by("Key"), &["birdOf(uint8_t Key)"]);
    writes(keyed_by("Entry"), &["return Entry->Entry == EntryWanted ?"]);
}

const TUNING: &str = r#"include "standalone/RiscvProcessors.td"
    class RISCVTuneFeature<string flag, list<SubtargetFeature> implied = []> : Flag<flag, implied> {
      string PositiveDirectiveName = flag; string NegativeDirectiveName = "no-" # flag; }
    def Hop : RISCVTuneFeature<"hop">;"#;

#[test]
fn tuning_features_have_directives() {
    let parser = |more: &str| run_23("-gen-riscv-target-def", TUNING, more);
    // The strings are "", "hop", "no-hop", "skip" and "no-skip".
    writes(
        parser(r#"def Skip : RISCVTuneFeature<"skip", [Hop]>;"#),
        &["TuneFeatures[] = { { 1, 5, 1 }, { 12, 17, 12 }, };", "ImpliedTuneFeatures[] = { { 12, 1 }, };"],
    );
    fails(parser(r#"def Skip : RISCVTuneFeature<"no-hop">;"#), 2, "`no-hop` of `Skip` is taken");
    fails(parser(r#"def Skip : RISCVTuneFeature<"skip", [Wide]>;"#), 2, "must be a `RISCVTuneFeature` too");
}
