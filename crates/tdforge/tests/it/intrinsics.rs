//! `-gen-intrinsic-enums` and `-gen-intrinsic-impl`.

use crate::run::{Run, run};
use crate::standalone::{fails, writes};

fn intrinsics(arguments: &str, more: &str) -> Run {
    let start = r#"
        class IntrinsicProperty { bit IsDefault = 0; }
        def IntrNoMem : IntrinsicProperty; def IntrReadMem : IntrinsicProperty;
        class ImmArg<int n> : IntrinsicProperty { int ArgNo = n; }
        class Shape<list<int> codes> { list<int> TypeSig = codes; list<Shape> Types = []; bit isOverloaded = 0; }
        class Intrinsic<string prefix, list<int> codes, list<IntrinsicProperty> properties = [], string builtin = ""> {
          string TargetPrefix = prefix; string LLVMName = ""; string ClangBuiltinName = builtin;
          Shape TypeInfo = Shape<codes>; list<Shape> RetTypes = []; list<Shape> Properties = [];
          list<IntrinsicProperty> IntrProperties = properties; bit DisableDefaultAttributes = 0;
        }
        def int_yawn : Intrinsic<"", [1, 2]>;
        def int_wren_peck : Intrinsic<"wren", [4, 20], [IntrNoMem, ImmArg<2>], "__wren_peck">;
        def int_wren_hop : Intrinsic<"wren", [20], [IntrReadMem], "__wren_hop">;"#;
    run(arguments, &format!("{}\n{more}", start.replace('\n', " ")))
}

#[test]
fn targets_are_numbered_after_the_shared_intrinsics() {
    writes(intrinsics("-gen-intrinsic-enums", ""), &["yawn = 1, num_intrinsics = 4"]);
    let wren = intrinsics("-gen-intrinsic-enums -intrinsic-prefix=wren", "");
    writes(wren, &["enum WRENIntrinsics : unsigned { wren_hop = 2, wren_peck, };"]);
    fails(intrinsics("-gen-intrinsic-enums -intrinsic-prefix=wern", ""), 1, "prefix `wern`");
}

#[test]
fn types_attributes_and_builtins_share_storage() {
    writes(
        intrinsics("-gen-intrinsic-impl", ""),
        &[
            "IIT_Table[] = { 0x21, (1U<<15) | 1, (1U<<15) | 0, 0 };",
            "{ 0 << 1 | 0, 1 << 1 | 0, 2 << 1 | 1, };",
            "ArgAttrIdTable[] = { /* 0 */ {2, 0}, };",
            "createFromIntValue(1365)",
            "wrenNames[] = { {wren_hop, 1}, {wren_peck, 5}, };",
            r#"{"wren", wrenNames, "__wren_"}"#,
        ],
    );
}

#[test]
fn a_builtin_names_one_intrinsic() {
    let twin = r#"def int_wren_skip : Intrinsic<"wren", [0], [], "__wren_hop">;"#;
    fails(intrinsics("-gen-intrinsic-impl", twin), 2, "both the Clang builtin `__wren_hop`");
}

#[test]
fn a_type_that_the_table_cannot_hold_is_an_error() {
    fails(
        intrinsics("-gen-intrinsic-impl", r#"def int_wide : Intrinsic<"", [300]>;"#),
        2,
        "needs the code 300",
    );
    let with = |results: &str, types: &str| {
        let more = format!(
            "def isVoid : Shape<[]>; def Rest : Shape<[]> {{ Shape VT = isVoid; }} def One : Shape<[]>; \
             def Info : Shape<[1]> {{ let Types = [{types}]; }} \
             def int_log : Intrinsic<\"\", []> {{ let TypeInfo = Info; let RetTypes = [{results}]; }}"
        );
        intrinsics("-gen-intrinsic-impl", &more)
    };
    with("One", "One, One, Rest").output();
    for (results, types) in [("", "Rest, One"), ("", "Rest, Rest"), ("Rest", "Rest")] {
        fails(with(results, types), 2, "only the last parameter");
    }
}
