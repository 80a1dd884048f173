//! Mistakes in selection patterns.

use crate::wren::{headlines, mistakes, with};
use expect_test::expect;

/// The messages in full. Line numbers inside the example are left out, so that it is free to change.
#[track_caller]
fn explained(additions: &str) -> String {
    let mut in_example = false;
    let mut text = String::new();
    for line in
        with("-gen-dag-isel", additions).errors().lines().filter(|line| !line.contains("included from"))
    {
        let headline = ["error: ", "note: "].iter().filter_map(|kind| line.find(kind)).min();
        in_example = headline.map_or(in_example, |_| !line.starts_with("test.td"));
        match headline {
            Some(at) if in_example => {
                text += &format!("{}: {}\n", line.split(':').next().unwrap(), &line[at..])
            }
            _ if in_example => {}
            _ => text += &format!("{line}\n"),
        }
    }
    text
}

#[test]
fn profile_against_register_class() {
    expect![[r#"
        test.td:2:12: error: `fadd` needs `$a` to be floating-point, but `$a` is i32
          |
        2 | def : Pat<(fadd GPR:$a, GPR:$b), (ADD $a, $b)>;
          |            ^^^^     -- i32
        wren/Registers.td: note: `GPR` holds only i32
        prelude/Nodes.td: note: this is the type profile of `fadd`
    "#]]
    .assert_eq(&explained("def : Pat<(fadd GPR:$a, GPR:$b), (ADD $a, $b)>;"));
}

#[test]
fn operands_that_must_agree() {
    expect![[r#"
        test.td:2:12: error: `add` needs `$a` to have the same type as `$b`, but `$a` is i32 and `$b` is i64
          |
        2 | def : Pat<(add GPR:$a, PairGPR:$b), (ADD $a, $a)>;
          |            ^^^     -- i32      -- i64
        wren/Registers.td: note: `GPR` holds only i32
        wren/Registers.td: note: `PairGPR` holds only i64
        prelude/Nodes.td: note: this is the type profile of `add`
    "#]]
    .assert_eq(&explained("def : Pat<(add GPR:$a, PairGPR:$b), (ADD $a, $a)>;"));
}

#[test]
fn cast_against_register_class() {
    expect![[r#"
        test.td:2:26: error: `$a` is i32, but `$a` is cast to i64
          |
        2 | def : Pat<(rotl (i64 GPR:$a), GPR:$b), (SHL $a, $b)>;
          |                          ^^
        wren/Registers.td: note: `GPR` holds only i32
    "#]]
    .assert_eq(&explained("def : Pat<(rotl (i64 GPR:$a), GPR:$b), (SHL $a, $b)>;"));
}

#[test]
fn operand_of_an_instruction() {
    expect![[r#"
        test.td:2:27: error: `$a` must have one type throughout, but `ADD` takes i32 as its `$ra` and `$a` is i64
          |
        2 | def : Pat<(i32 (trunc i64:$a)), (ADD $a, R0)>;
          |                           ^^     --- i32
        wren/Instructions.td: note: `ADD` declares `$ra` as `GPR`
    "#]].assert_eq(&explained("def : Pat<(i32 (trunc i64:$a)), (ADD $a, R0)>;"));
}

#[test]
fn result_of_another_type() {
    expect![[r#"
        test.td:2:35: error: `MULW` must give the type of the DAG that it replaces, but `$a` is i32 and `MULW` gives i64 as its `$rd`
          |
        2 | def : Pat<(rotl GPR:$a, GPR:$b), (MULW $a, $b)>;
          |                     -- i32        ^^^^
        wren/Registers.td: note: `GPR` holds only i32
        wren/Instructions.td: note: `MULW` declares `$rd` as `PairGPR`
    "#]].assert_eq(&explained("def : Pat<(rotl GPR:$a, GPR:$b), (MULW $a, $b)>;"));
}

#[test]
fn widening_that_does_not_widen() {
    expect![[r#"
        test.td:2:17: error: `zext` needs `$a` to be smaller than its result, but `$a` is i64 and `zext` is cast to i32
          |
        2 | def : Pat<(i32 (zext PairGPR:$a)), (LUI 0)>;
          |                 ^^^^         -- i64
        wren/Registers.td: note: `PairGPR` holds only i64
        prelude/Nodes.td: note: this is the type profile of `zext`
    "#]].assert_eq(&explained("def : Pat<(i32 (zext PairGPR:$a)), (LUI 0)>;"));
}

#[test]
fn conflict_inside_a_fragment() {
    expect![[r#"
        test.td:2:12: error: `add` needs `$a` to have the same type as `$b`, but `$a` is i64 and the fragment `signed16` makes it i32
          |
        2 | def : Pat<(add PairGPR:$a, signed16:$b), (MULW R0, R0)>;
          |            ^^^         -- i64       -- i32
        wren/Registers.td: note: `PairGPR` holds only i64
        wren/Patterns.td: note: `signed16` is defined here
        prelude/Nodes.td: note: this is the type profile of `add`
    "#]].assert_eq(&explained("def : Pat<(add PairGPR:$a, signed16:$b), (MULW R0, R0)>;"));
}

#[test]
fn parameter_of_an_intrinsic() {
    expect![[r#"
        test.td:3:12: error: `int_count` needs `$a` to be i32, but `$a` is i64
          |
        3 | def : Pat<(int_count PairGPR:$a), (LUI 0)>;
          |            ^^^^^^^^^         -- i64
        wren/Registers.td: note: `PairGPR` holds only i64
        test.td:2:5: note: `int_count` is defined here
          |
        2 | def int_count : Intrinsic<[llvm_i32_ty], [llvm_i32_ty], [IntrNoMem]>;
          |     ^^^^^^^^^
    "#]]
    .assert_eq(&explained(
        "def int_count : Intrinsic<[llvm_i32_ty], [llvm_i32_ty], [IntrNoMem]>;
def : Pat<(int_count PairGPR:$a), (LUI 0)>;",
    ));
}

#[test]
fn conflict_in_every_hardware_mode() {
    expect![[r#"
        test.td:4:12: error: `fadd` needs `$a` to be floating-point, but `$a` is i32 in `DefaultMode` and i64 in `Wide`
          |
        4 | def : Pat<(fadd Word:$a, Word:$b), (ADD $a, $b)>;
          |            ^^^^      -- i32 in `DefaultMode` and i64 in `Wide`
        prelude/Nodes.td: note: this is the type profile of `fadd`
    "#]].assert_eq(&explained(
        "def Wide : HwMode<[HasWide]>;
def Word : ValueTypeByHwMode<[DefaultMode, Wide], [i32, i64]>;
def : Pat<(fadd Word:$a, Word:$b), (ADD $a, $b)>;",
    ));
}

#[test]
fn type_that_nothing_decides() {
    expect![[r#"
        test.td:2:25: error: `load` needs a type: it could be i32 or i64
          |
        2 | def : Pat<(store (rotl (load GPR:$a), 1), GPR:$b), (ST $a, $b, 0)>;
          |                         ^^^^
        tdforge: note: choose one with a cast, as in `(i32 ...)`
    "#]]
    .assert_eq(&explained("def : Pat<(store (rotl (load GPR:$a), 1), GPR:$b), (ST $a, $b, 0)>;"));
}

#[test]
fn number_too_large_for_its_type() {
    expect![[r#"
        test.td:2:25: error: the constant 0x123456789 does not fit in its type, i32
          |
        2 | def : Pat<(rotl GPR:$a, 0x123456789), (ADD $a, $a)>;
          |                         ^^^^^^^^^^^
    "#]]
    .assert_eq(&explained("def : Pat<(rotl GPR:$a, 0x123456789), (ADD $a, $a)>;"));
}

#[test]
fn unbound_name() {
    expect![[r#"
        test.td:2:53: error: the result uses `$rigth`, but the DAG that it matches has no such name; did you mean `$right`?
          |
        2 | def : Pat<(rotl GPR:$left, GPR:$right), (SHL $left, $rigth)>;
          |                                                     ^^^^^^
    "#]].assert_eq(&explained("def : Pat<(rotl GPR:$left, GPR:$right), (SHL $left, $rigth)>;"));
}

#[test]
fn fragments_that_refer_to_themselves() {
    expect![[r#"
        test.td:2:5: error: the fragment `again` refers to itself, so it has no end
          |
        2 | def again : PatFrag<(ops node:$x), (add (again node:$x), 1)>;
          |     ^^^^^
    "#]]
    .assert_eq(&explained(
        "def again : PatFrag<(ops node:$x), (add (again node:$x), 1)>;
def : Pat<(again GPR:$a), (ADD $a, $a)>;",
    ));
}

#[test]
fn wrong_numbers_of_operands() {
    expect![[r#"
        test.td:2:12: error: `rotl` takes 2 operands, but it is given 1
        note: `rotl` is defined here

        test.td:2:17: error: `load` takes 1 operand, but it is given 2
        note: `load` is defined here

        test.td:2:35: error: `ADD` takes 2 operands, but it is given 1
        note: `ADD` is defined here

        test.td:2:35: error: `ADD` takes 2 operands, but it is given 3
        note: `ADD` is defined here

        test.td:2:18: error: the cast to `i32` takes one operand, but it is given 2 operands

        test.td:2:69: error: `int_count` takes 1 operand, but it is given 0
        test.td:2:5: note: `int_count` is defined here
    "#]]
    .assert_eq(&mistakes(
        "-gen-dag-isel",
        &[
            "def : Pat<(rotl GPR:$a), (ADD $a, $a)>;",
            "def : Pat<(i32 (load GPR:$a, GPR:$b)), (ADD $a, $b)>;",
            "def : Pat<(rotl GPR:$a, GPR:$b), (ADD $a)>;",
            "def : Pat<(rotl GPR:$a, GPR:$b), (ADD $a, $b, $b)>;",
            "def : Pat<(rotl (i32 GPR:$a, GPR:$b), GPR:$b), (ADD $a, $b)>;",
            "def int_count : Intrinsic<[llvm_i32_ty], [llvm_i32_ty]>; def : Pat<(int_count), (LUI 0)>;",
        ],
    ));
}

#[test]
fn things_out_of_place() {
    expect![[r#"
        test.td:2:12: error: `HasMul` cannot be an operator in a pattern
        note: `HasMul` is defined here

        test.td:2:25: error: `HasMul` cannot be an operand in a pattern
        note: `HasMul` is defined here

        test.td:2:35: error: `rotr` is not an instruction, so a pattern can match it but cannot produce it

        test.td:2:1: error: `"text"` cannot stand in a pattern, which holds only dags, defs and integers

        test.td:2:17: error: the input `GPR` needs a name, as in `GPR:$x`

        test.td:2:39: error: the fragment `half` never uses its operand `$y`

        test.td:2:54: error: `$y` is not one of the operands of the fragment `half`
    "#]]
    .assert_eq(&mistakes(
        "-gen-dag-isel",
        &[
            "def : Pat<(HasMul GPR:$a), (ADD $a, $a)>;",
            "def : Pat<(rotl GPR:$a, HasMul:$b), (ADD $a, $a)>;",
            "def : Pat<(rotl GPR:$a, GPR:$b), (rotr $a, $b)>;",
            "def : Pat<(rotl GPR:$a, \"text\"), (ADD $a, $a)>;",
            "def : Pat<(rotl GPR, GPR:$b), (ADD $b, $b)>;",
            "def half : PatFrag<(ops node:$x, node:$y), (srl node:$x, 1)>;",
            "def half : PatFrag<(ops node:$x), (srl node:$x, node:$y)>;",
        ],
    ));
}

#[test]
fn patterns_of_instructions() {
    let rotate =
        |pattern: &str| format!("def ROT : RegisterForm<0x70, \"rot\"> {{ let Pattern = [{pattern}]; }}");
    let faulty = [
        rotate("(set GPR:$rd, (rotl GPR:$ra, GPR:$other))"),
        rotate("(set GPR:$ra, (rotl GPR:$rd, GPR:$rb))"),
        rotate("(set GPR:$rd, (rotl GPR:$ra, PairGPR:$rb))"),
        rotate("(set GPR:$rd, (load (add GPR:$ra, GPR:$rb)))"),
    ];
    expect![[r#"
        test.td:2:5: error: the pattern of `ROT` gives no value for its operand `$rb`
        test.td:2:43: note: `Pattern` is set here

        test.td:2:63: error: the pattern of `ROT` sets `$ra`, which is not among its first outputs

        test.td:2:91: error: `ROT` declares `$rb` as `GPR`, but its pattern has `PairGPR:$rb`

        test.td:2:5: error: this pattern loads, but `ROT` has `mayLoad = 0`
        note: `mayLoad` is set here
    "#]]
    .assert_eq(&mistakes("-gen-dag-isel", &faulty.each_ref().map(String::as_str)));
}

#[test]
fn malformed_subregister_operations() {
    let faulty = [
        "def : Pat<(i64 (bitconvert i64:$a)), (REG_SEQUENCE PairGPR)>;",
        "def : Pat<(i64 (zext GPR:$a)), (REG_SEQUENCE PairGPR, $a, sub_even, $a)>;",
        "def : Pat<(i64 (zext GPR:$a)), (REG_SEQUENCE $a, $a, sub_even)>;",
        "def : Pat<(i64 (zext GPR:$a)), (REG_SEQUENCE PairGPR, $a, $a)>;",
        "def : Pat<(i64 (zext GPR:$a)), (INSERT_SUBREG (MULW $a, $a), $a)>;",
        "def : Pat<(i64 (zext GPR:$a)), (INSERT_SUBREG (MULW $a, $a), $a, $a)>;",
        "def : Pat<(i32 (trunc PairGPR:$a)), (EXTRACT_SUBREG $a)>;",
        "def : Pat<(i32 (trunc PairGPR:$a)), (EXTRACT_SUBREG PairGPR:$a, GPR)>;",
    ];
    expect![[r#"
        test.td:2:39: error: `REG_SEQUENCE` takes a register class and then pairs of a value and a sub-register index, but it is given 1 operand
        note: `REG_SEQUENCE` is defined here

        test.td:2:33: error: `REG_SEQUENCE` takes a register class and then pairs of a value and a sub-register index, but it is given 4 operands
        note: `REG_SEQUENCE` is defined here

        test.td:2:33: error: `REG_SEQUENCE` needs a register class in place of `$a`
        note: `REG_SEQUENCE` is defined here

        test.td:2:33: error: `REG_SEQUENCE` needs a sub-register index in place of `$a`
        note: `REG_SEQUENCE` is defined here

        test.td:2:33: error: `INSERT_SUBREG` takes 3 operands, but it is given 2
        note: `INSERT_SUBREG` is defined here

        test.td:2:33: error: `INSERT_SUBREG` needs a sub-register index in place of `$a`

        test.td:2:38: error: `EXTRACT_SUBREG` takes 2 operands, but it is given 1
        note: `EXTRACT_SUBREG` is defined here

        test.td:2:38: error: `EXTRACT_SUBREG` needs a sub-register index in place of `GPR`
    "#]].assert_eq(&mistakes("-gen-global-isel", &faulty));
}

#[test]
fn every_faulty_pattern_is_reported_by_every_selector() {
    let faulty = "def : Pat<(fadd GPR:$a, GPR:$b), (ADD $a, $b)>;
def : Pat<(rotr GPR:$a, GPR:$b), (SHR $a, $b)>;
def : Pat<(rotl GPR:$a), (ADD $a, $a)>;
def : Pat<(rotl GPR:$a, GPR:$b), (SHL $a, $c)>;";
    let messages = headlines(&with("-gen-dag-isel", faulty).errors());
    expect![[r#"
        test.td:2:12: error: `fadd` needs `$a` to be floating-point, but `$a` is i32
        note: `GPR` holds only i32
        note: this is the type profile of `fadd`
        test.td:4:12: error: `rotl` takes 2 operands, but it is given 1
        note: `rotl` is defined here
        test.td:5:43: error: the result uses `$c`, but the DAG that it matches has no such name; did you mean `$a`?
    "#]].assert_eq(&messages);
    for action in ["-gen-fast-isel", "-gen-global-isel"] {
        assert_eq!(headlines(&with(action, faulty).errors()), messages);
    }
}

#[test]
fn faulty_intrinsics() {
    let faulty = [
        "def count : Intrinsic<[], []>;",
        "def int_count : Intrinsic<[], []> { let LLVMName = \"count\"; }",
        "def int_count : Intrinsic<[], []> { let TargetPrefix = \"wren\"; }",
        "def int_one : Intrinsic<[], []>; def int_two : Intrinsic<[], []> { let LLVMName = \"llvm.one\"; }",
    ];
    expect![[r#"
        test.td:2:5: error: the name of the intrinsic `count` must start with `int_`

        test.td:2:5: error: the IR name of `int_count` is `count`, but it must start with `llvm.`
        test.td:2:41: note: `LLVMName` is set here

        test.td:2:5: error: `int_count` belongs to the target `wren`, so its IR name `llvm.count` must start with `llvm.wren.`
        test.td:2:41: note: `TargetPrefix` is set here

        test.td:2:38: error: `int_two` is a second intrinsic named `llvm.one`
        test.td:2:5: note: `int_one` is the first
    "#]].assert_eq(&mistakes("-gen-dag-isel", &faulty));
}
