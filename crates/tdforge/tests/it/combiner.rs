//! GlobalISel's combiners.

use crate::wren::{excerpt, headlines, with};
use expect_test::expect;

/// A combiner called `Test` of the given rules, each on a line of its own.
fn combiner(rules: &[&str]) -> crate::run::Run {
    let defs: String = rules
        .iter()
        .enumerate()
        .map(|(at, rule)| format!("def rule{at} : GICombineRule<{rule}>;\n"))
        .collect();
    let names: Vec<_> = (0..rules.len()).map(|at| format!("rule{at}")).collect();
    with(
        "-gen-global-isel-combiner -combiners=Test",
        &format!("{defs}def Test : GICombiner<\"TestImpl\", [{}]>;", names.join(", ")),
    )
}

#[test]
fn rule_follows_an_operand_to_its_definition() {
    let output =
        combiner(&["(defs root:$d), (match (G_ZEXT $wide, $x), (G_TRUNC $d, $wide)), (apply (COPY $d, $x))"])
            .output();
    expect![[r#"
          constexpr static uint8_t MatchTable0[] = {
        /*0*/ GIM_Try, GIMT_Encode4(32), // Rule 0
          GIM_CheckSimplePredicate, GIMT_Encode2(GICXXPred_Simple_IsRule0Enabled),
          GIM_CheckOpcode, /*MI*/0, GIMT_Encode2(TargetOpcode::G_TRUNC),
          GIM_RecordInsnIgnoreCopies, /*As*/1, /*MI*/0, /*Op*/1,
          GIM_CheckOpcode, /*MI*/1, GIMT_Encode2(TargetOpcode::G_ZEXT),
          GIM_CheckIsSafeToFold, 1,
          // rule0
          GIR_BuildRootMI, GIMT_Encode2(TargetOpcode::COPY),
          GIR_RootToRootCopy, /*Op*/0,
          GIR_Copy, /*New*/0, /*MI*/1, /*Op*/1,
          GIR_EraseRootFromParent_Done,
          GIM_Reject,
          };
    "#]]
    .assert_eq(&excerpt(&output, "MatchTable0[] = {", "};"));
}

#[test]
fn cpp_code_has_its_names_filled_in() {
    let output = with("-gen-global-isel-combiner -combiners=WrenCombiner", "").output();
    expect![[r#"
        bool WrenCombinerImpl::runCustomAction(unsigned ApplyID, const MatcherState &State, NewMIVector &OutMIs) const {
          Helper.getBuilder().setInstrAndDebugLoc(*State.MIs[0]);
          switch (ApplyID) {
          case GICXXCustomAction_GICombiner0: {
            unsigned GIMatchData_shift;
            if (![&]() {
              return Helper.matchCombineMulToShl(*State.MIs[0], GIMatchData_shift);
            }()) {
              return false;
            }
            Helper.applyCombineMulToShl(*State.MIs[0], GIMatchData_shift);
            return true;
          }
          }
          llvm_unreachable("the match table has no such action");
        }
    "#]].assert_eq(&excerpt(&output, "::runCustomAction", "\n}"));
}

#[test]
fn every_faulty_rule_gets_its_own_error() {
    let errors = combiner(&[
        "(defs), (match (G_ADD $d, $x, $x)), (apply (COPY $d, $x))",
        "(defs root:$e), (match (G_ADD $d, $x, $x)), (apply (COPY $d, $x))",
        "(defs root:$d), (match (G_ADD $d, $x)), (apply (COPY $d, $x))",
        "(defs root:$d), (match (G_ADD $d, $x, $x)), (apply (COPY $d, $y))",
        "(defs root:$d), (match (G_ADD $d, $x, $x), (G_SUB $far, $y, $y)), (apply (COPY $d, $x))",
        "(defs root:$d), (match (G_ADD $d, i32:$x, i64:$x)), (apply (COPY $d, $x))",
        "(defs root:$d), (match (G_ADD $d, $x, $x)), (apply (COPY $t, $x))",
        "(defs root:$d), (match (doubling $d)), (apply (COPY $d, $d))",
        "(defs root:$d), (match (G_ADD $d, $x, $x)), (apply [{ use(${missing}); }])",
    ])
    .errors();
    expect![[r#"
        test.td:2:5: error: `rule0` must start with `(defs root:$name, ...)`, with exactly one root
        test.td:3:5: error: the root `$e` names no pattern or operand that `rule1` matches
        test.td:4:5: error: `G_ADD` takes 3 operands, outputs included, but it is given 2
        test.td:5:5: error: `COPY` reads `$y`, which is neither matched nor defined
        test.td:6:5: error: nothing leads from the root of `rule4` to `(G_SUB $far, $y, $y)`: no pattern reads its outputs
        test.td:7:5: error: `$x` has the type `i32` in one place and `i64` in another
        test.td:8:5: error: `rule6` erases the instruction that defines `$d`, so an `apply` pattern must define it anew
        test.td:9:5: error: `doubling` takes 2 operands, outputs included, but it is given 1
        test.td:10:5: error: the C++ of `rule8` uses `${missing}`, which the rule does not bind
        test.td:11:5: note: the faulty rules belong to `Test`
    "#]].assert_eq(&headlines(&errors));
}

#[test]
fn the_combiner_must_be_named_and_exist() {
    let messages = ["", "-combiners=WrenCombinr"]
        .map(|flag| with(&format!("-gen-global-isel-combiner {flag}"), "").errors());
    expect![[r#"
        test.td:1:1: error: this action needs `-combiners=NAME`, to say which combiner to write
          |
        1 | include "wren/Wren.td"
          | ^
        tdforge: note: the description has `WrenCombiner`
        test.td:1:1: error: `-combiners` names `WrenCombinr`, which is not a def; did you mean `WrenCombiner`?
          |
        1 | include "wren/Wren.td"
          | ^
    "#]]
    .assert_eq(&messages.concat());
}
