//! Expanding a compressed instruction gives the original back, and the reverse.

use std::fmt::Write;

use super::{Dice, run_cpp};
use crate::machine_code::bare_with;

const TYPES: &str = r#"def First : RegisterClass<"T", [i32], 32, (add A)>;
    def AnyOperand : RegisterOperand<GR32>; def FirstOperand : RegisterOperand<First>;
    def number : Operand<i32> {
      let MCOperandPredicate = "return MCOp.isImm();"; code ImmediateCode = "return true;"; }
"#;

const PROGRAM: &str = r#"
struct Class {
  unsigned Last;
  bool contains(unsigned Reg) const { return Reg >= T::A && Reg <= Last; }
} const TMCRegisterClasses[] = {{T::B}, {T::A}};
#define GEN_COMPRESS_INSTR
#define GEN_UNCOMPRESS_INSTR
#include "Compress.inc"

// `Slots` has a letter for each operand: any register, the first only, a number, or a repeat of operand 0.
std::vector<MCInst> every(unsigned Opcode, std::string Slots) {
  if (Slots.empty())
    return {{Opcode, {}}};
  std::vector<MCInst> All;
  for (MCInst Start : every(Opcode, Slots.substr(0, Slots.size() - 1)))
    for (unsigned Value : {T::A, T::B}) {
      if (Value == T::B && (Slots.back() == 'f' || Slots.back() == 't'))
        continue;
      All.push_back(Start);
      All.back().addOperand(Slots.back() == 't' ? Start.getOperand(0) : MCOperand{Slots.back() != 'n', Value});
    }
  return All;
}

// Prints the number of instructions that convert. Each must become a legal one, and come back as it was.
template <class Function> void check(Function There, Function Back, std::vector<MCInst> From, std::vector<MCInst> To) {
  int Converted = 0;
  for (MCInst Original : From) {
    MCInst Middle, Again;
    if (!There(Middle, Original, {}))
      continue;
    ++Converted;
    if (!std::count(To.begin(), To.end(), Middle) || !Back(Again, Middle, {}) || !(Again == Original))
      printf("wrong ");
  }
  printf("%d\n", Converted);
}
"#;

/// An instruction that uses each of `names` at least once, and its letters and its dag. Only `$n` is a number.
fn side(dice: &mut Dice, name: &str, size: usize, names: &[&str], narrow: &mut Vec<String>) -> [String; 3] {
    let mut given = names.to_vec();
    given.extend((0..dice.below(3)).map(|_| dice.pick(names)).filter(|&its| its != "n" || size == 2));
    given.extend((dice.below(3) == 0).then_some("B"));
    for at in 0..given.len() {
        let other = dice.below(at + 1);
        given.swap(at, other);
    }
    let (mut letters, mut operands, mut arguments) = (String::new(), Vec::new(), Vec::new());
    for (at, &its) in given.iter().enumerate() {
        let (letter, declared, argument) = match its {
            "n" => ('n', "number", "number:$n".into()),
            "B" => ('r', "AnyOperand", "B".into()),
            _ if dice.below(6) == 0 => ('f', "FirstOperand", format!("AnyOperand:${its}")),
            _ => ('r', "AnyOperand", format!("AnyOperand:${its}")),
        };
        narrow.extend((letter == 'f').then(|| its.to_owned()));
        letters.push(letter);
        operands.push(format!("{declared}:$o{at}"));
        arguments.push(argument);
    }
    let mut constraint = "";
    if letters.starts_with('r') && dice.below(2) == 0 {
        letters.insert(1, 't');
        operands.insert(1, "AnyOperand:$tied".into());
        constraint = "$tied = $o0";
    }
    let (output, inputs) = (&operands[0], operands[1..].join(", "));
    let def = format!(
        r#"let Size = {size}, Constraints = "{constraint}" in def {name} : Op<"x", (ins {inputs}), (outs {output})>;"#
    );
    [def, letters, format!("({name} {})", arguments.join(", "))]
}

#[test]
fn compression_and_expansion_undo_each_other() {
    let (mut dice, mut description) = (Dice::new(), TYPES.to_owned());
    let (mut opcodes, mut checks, mut wanted) = (String::new(), String::new(), String::new());
    for at in 0..60 {
        let (names, mut narrow) =
            (dice.pick(&[&["x"][..], &["x", "y"], &["x", "n"], &["x", "y", "n"]]), Vec::new());
        let [long, long_slots, input] = side(&mut dice, &format!("L{at}"), 4, names, &mut narrow);
        let [short, short_slots, output] = side(&mut dice, &format!("S{at}"), 2, names, &mut narrow);
        writeln!(description, "{long}\n{short}\ndef : CompressPat<{input}, {output}>;").unwrap();
        write!(opcodes, "L{at}, S{at}, ").unwrap();
        let (long, short) =
            (format!("every(T::L{at}, \"{long_slots}\")"), format!("every(T::S{at}, \"{short_slots}\")"));
        writeln!(checks, "check(compressInst, uncompressInst, {long}, {short});").unwrap();
        writeln!(checks, "check(uncompressInst, compressInst, {short}, {long});").unwrap();
        let count = 1 << names.iter().filter(|&&name| !narrow.iter().any(|its| its == name)).count();
        writeln!(wanted, "{count}\n{count}").unwrap();
    }
    let code = bare_with("-gen-compress-inst-emitter", "T", "PassSubtarget = 1", "", &description).output();
    let program = format!(
        "namespace T {{ enum {{ GR32RegClassID, FirstRegClassID }}; enum {{ A = 1, B, {opcodes} }}; }}
         {PROGRAM} int main() {{ {checks} }}"
    );
    assert_eq!(run_cpp(&program, &[("Compress.inc", &code)]), wanted);
}
