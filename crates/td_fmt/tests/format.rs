//! What the formatter mends, what it leaves, and what it never does.

mod checkout;

use expect_test::expect;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use td_syntax::PieceKind;

fn tokens(text: &str) -> Vec<&str> {
    let pieces = td_syntax::pieces(text).into_iter();
    pieces
        .filter(|it| !matches!(it.kind, PieceKind::Space | PieceKind::LineEnd))
        .map(|it| &text[it.range()])
        .collect()
}

/// `None` for a syntax error. It checks that the tokens stay, and that a second run changes nothing.
fn checked(text: &str) -> Option<String> {
    let formatted = td_fmt::apply(text, &td_fmt::edits(text, None).ok()?);
    assert!(tokens(text) == tokens(&formatted), "the tokens have changed:\n{formatted}");
    assert_eq!(td_fmt::edits(&formatted, None).unwrap(), [], "{formatted}");
    Some(formatted)
}

const TIDY: &str = r#"//===-- Toy.td ------------------------------------------------------------===//
include "Base.td"

class Form<bits<4> opcode, dag outs, dag ins, string text,
           list<dag> pattern = []>
    : Base<outs, ins, text # "\t$rd", pattern> {
  // The top of the word.
  let Inst{7-4} = opcode; // A comment that goes
                          // on below.
  let Inst{3...0} = {0,0,1,?};
  code Check = [{
      return  N->isCheap() ;
  }];
}

let Predicates = [HasMul] in {
def MUL   : Form< 1, (outs GPR:$rd), (ins), "mul">;   // One.
def MULHU : Form<10, (outs GPR:$rd), (ins), "mulhu">; // Two.
} // Predicates = [HasMul]

def R1  : Reg<1>;
def R2  : Reg<2>;
def R3  : Reg<3>;

multiclass Pair<int base> {
  foreach i = [0, 1] in
    if !eq(i, base) then {
      def _#i : Form<i, (outs), (ins), text="a">;
    } else {
      let isCheap = 1 in
      def NAME # i : Form<i, (outs), (ins), "b">,
                     Sched<[]>;
    }
}

#ifdef WIDE
def : Pat<(add GPR:$a,
               (mul GPR:$b, GPR:$c)),
          (MAC $a, $b, $c)>;
#else
def : Pat<
  (add GPR:$a, !cast<Node>("b")),
  (ADD $a)
>;
#endif
"#;

#[test]
fn llvms_habits_stay_and_come_back_when_the_indentation_is_lost() {
    assert_eq!(checked(TIDY).unwrap(), TIDY);
    let restored = checked(&checkout::without_indentation(TIDY)).unwrap();
    assert_eq!(restored, TIDY.replace("                          // on below", "  // on below"));
}

#[test]
fn defs_that_draw_a_tree_keep_it() {
    let tree = "def Any : Node<?>;\n  def Named : Node<Any>;\n    def Label : Node<Named>;\n  def Block : Node<Any>;\n";
    assert_eq!(
        checked(&format!("{tree}  def Stray : Node<Label>;\n")).unwrap(),
        format!("{tree}def Stray : Node<Label>;\n")
    );
}

#[test]
fn indentation_and_spacing_are_mended() {
    let text = "class  A < int x ,string y=\"a\" >:B<x>{  \n\tint   z=!add ( x,1 ) ;\n      let w {1}= y . f;\n// Why.\n }\n\
        def Renamed : A<1,\n            \"b\">;\n   let a=1,b=[ {1,0} ] in{\n     def:A<(op  x : $a,(op))>;}\n\n\n";
    expect![[r#"
        class A<int x, string y = "a"> : B<x> {
          int   z = !add(x, 1);
          let w {1} = y.f;
          // Why.
        }
        def Renamed : A<1,
                        "b">;
        let a = 1, b = [ {1,0} ] in {
          def : A<(op x:$a, (op))>; }
    "#]]
    .assert_eq(&checked(text).unwrap());
}

#[test]
fn overlong_lines_are_broken_unless_that_is_no_use_or_they_are_rows_of_a_table() {
    let long = "x".repeat(80);
    let text = format!(
        "def : Pat<(add (mul GPR:$first, GPR:$second), GPR:$third), (MAC GPR:$first, GPR:$second, GPR:$third)>;
def AVeryLongNameForAnInstructionOfThisProcessor : AnEquallyLongNameForItsClass<1, 2>;
let Uses = [Register0, Register1, Register2, Register3, Register4, Register5, Register6] in def A;
def B : C<\"{long}\">;
def D; // {long}
def Short    : Row<1,   \"the first row of a table, which goes on and on and on and on\">;
def VeryLong : Row<100, \"the second row of a table, which goes on and on and on and on\">;\n"
    );
    expect![[r#"
        def : Pat<(add (mul GPR:$first, GPR:$second), GPR:$third),
                  (MAC GPR:$first, GPR:$second, GPR:$third)>;
        def AVeryLongNameForAnInstructionOfThisProcessor
            : AnEquallyLongNameForItsClass<1, 2>;
        let Uses = [Register0, Register1, Register2, Register3, Register4, Register5,
                    Register6] in def A;
        def B : C<"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx">;
        def D; // xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
        def Short    : Row<1,   "the first row of a table, which goes on and on and on and on">;
        def VeryLong : Row<100, "the second row of a table, which goes on and on and on and on">;
    "#]]
    .assert_eq(&checked(&text).unwrap());
}

#[test]
fn directives_and_disabled_text_that_is_not_tablegen_stay() {
    let text = "  #ifdef   A  // a\n  it's  not (code\n #else\n  def  B;\n#endif\n  def  C;\n";
    assert_eq!(
        checked(text).unwrap(),
        "  #ifdef   A  // a\n  it's  not (code\n #else\ndef B;\n#endif\ndef C;\n"
    );
    // For the formatter, the string ends the comment, and its blanks are outside.
    let deceptive = "#ifdef A\nx /*\n#endif\ndef B { string s = \"*/ a   b //\"; }\n";
    assert!(
        td_fmt::edits(deceptive, None).unwrap_err().diagnostics()[0].message.contains("changing its meaning")
    );
}

proptest! {
    #![proptest_config(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(22),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_white_space_gives_a_stable_result_with_the_same_tokens(
        spaces in prop::collection::vec(prop::sample::select(vec![
            " ", " ", " ", " ", "  ", "     ", "\t", "\n", "\n  ", "\r\n     ", " \n\n\t", " /* c */ ", " // c\n ",
        ]), 400),
        share in 1..12usize,
    ) {
        let (pieces, mut text) = (td_syntax::pieces(TIDY), String::new());
        for (at, piece) in pieces.iter().enumerate() {
            text += &TIDY[piece.range()];
            if at % share == 0 && matches!(piece.kind, PieceKind::Token(_)) {
                text += spaces[at % spaces.len()];
            }
        }
        prop_assert!(checked(&text).is_some(), "{}", text);
    }
}

/// `LLVM_SOURCE=/path/to/llvm-project/llvm cargo test -p td_fmt -- --ignored`
#[test]
#[ignore = "needs LLVM's descriptions"]
fn every_file_of_a_checkout_keeps_its_tokens_and_is_stable() {
    let check_all = || {
        let parses = |(path, text): &(std::path::PathBuf, String)| {
            println!("{}", path.display());
            let refusal = td_fmt::edits(text, Some(&[])).is_ok() && checked(text).is_none();
            assert!(!refusal, "it parses, but was refused");
            checked(&checkout::without_indentation(text)).is_some()
        };
        checkout::descriptions().filter(parses).count()
    };
    let count = std::thread::Builder::new().stack_size(256 << 20).spawn(check_all).unwrap().join().unwrap();
    println!("{count} files parse");
    assert!(count > 500);
}
