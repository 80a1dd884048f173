//! `decode` and `encode` agree with Wren's generated decoder and encoder.

use std::fs::File;

use serde_json::Value;

use super::{Dice, run_cpp};
use crate::run::{Folder, Run, examples, run};

const WREN: &str = "include \"wren/Compact.td\"";

/// Prints the opcode, the operands and the encoder's bits for each of `Words`.
const PROGRAM: &str = r#"
#define LLVM_DEBUG(...)
template <class T, int N> struct SmallVector : std::vector<T> {
  T pop_back_val() { T Last = this->back(); this->pop_back(); return Last; }
};
template <class T> using SmallVectorImpl = std::vector<T>;
struct MCFixup {};
struct Stream { template <class T> Stream &operator<<(T) { abort(); } };
Stream errs() { return {}; }
struct Subtarget { FeatureBitset Bits; const FeatureBitset &getFeatureBits() const { return Bits; } };
#define MCSubtargetInfo Subtarget
struct MCDisassembler { enum DecodeStatus { Fail, SoftFail, Success = 3 }; };
using DecodeStatus = MCDisassembler::DecodeStatus;
enum { OPC_Scope, OPC_SwitchField, OPC_CheckField, OPC_CheckPredicate, OPC_Decode, OPC_SoftFail };
bool Check(DecodeStatus &Out, DecodeStatus In) { return (Out = DecodeStatus(Out & In)); }
uint32_t fieldFromInstruction(uint32_t Word, unsigned Low, unsigned Width) { return Word >> Low & ((1ull << Width) - 1); }
uint64_t decodeULEB128AndIncUnsafe(const uint8_t *&At) {
  uint64_t Byte = *At++;
  return Byte < 128 ? Byte : Byte - 128 + 128 * decodeULEB128AndIncUnsafe(At);
}
#define GET_INSTRINFO_ENUM
#include "instr-info.inc"
#define GET_SUBTARGETINFO_ENUM
#include "subtarget.inc"

// A register is its number here.
#define DECODER(Name, Valid, Value) DecodeStatus Name(MCInst &Inst, uint32_t X, uint64_t, const MCDisassembler *) { \
  Inst.addOperand(MCOperand::createImm(Value)); return Valid ? MCDisassembler::Success : MCDisassembler::Fail; }
DECODER(DecodeGPRRegisterClass, true, X)
DECODER(DecodePairGPRRegisterClass, X % 2 == 0 && X >= 2 && X <= 12, X)
template <int> DECODER(decodeSigned, true, int16_t(X))
DECODER(decodeLabel, true, 4 * X)
#include "disassembler.inc"

struct WrenMCCodeEmitter {
  using Fixups = std::vector<MCFixup>;
  uint64_t getBinaryCodeForInstr(const MCInst &, Fixups &, const Subtarget &) const;
  uint64_t getMachineOpValue(const MCInst &, MCOperand Operand, Fixups &, const Subtarget &) const { return Operand.Value; }
  uint64_t encodeLabel(const MCInst &Inst, int At, Fixups &, const Subtarget &) const { return Inst.getOperand(At).Value / 4; }
  [[noreturn]] static void reportUnsupportedInst(const MCInst &) { abort(); }
};
#include "emitter.inc"

const uint32_t Words[] = {
#include "words.inc"
};

int main() {
  for (bool HasAll : {false, true}) {
    Subtarget STI;
    STI.Bits[Wren::FeatureMul] = STI.Bits[Wren::FeatureWide] = STI.Bits[Wren::FeatureCompact] = HasAll;
    for (uint32_t Word : Words) {
      MCInst Inst;
      std::vector<MCFixup> Fixups;
      bool Short = decodeInstruction(DecoderTable16, Inst, Word >> 16, 0, nullptr, STI);
      if (!Short && !decodeInstruction(DecoderTable32, Inst, Word, 0, nullptr, STI)) {
        puts("invalid");
        continue;
      }
      printf("%u", Inst.Opcode);
      // The text of a short instruction leaves out its tied input.
      for (unsigned At = Short; At < Inst.getNumOperands(); ++At)
        printf(" %d", int(Inst.getOperand(At).Value));
      printf(" %0*x\n", Short ? 4 : 8, unsigned(WrenMCCodeEmitter().getBinaryCodeForInstr(Inst, Fixups, STI)));
    }
  }
}
"#;

fn answers(command: &str, lines: &[String]) -> Vec<Value> {
    let folder = Folder::with(WREN);
    folder.write("input", lines.join("\n"));
    let mut command = folder.command(&format!("{command} --json test.td"));
    let output = command.arg("-I").arg(examples()).stdin(File::open(folder.path("input")).unwrap()).output();
    Run::from(output.unwrap()).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn wren_decodes_and_encodes_as_its_generated_code_does() {
    let mut dice = Dice::new();
    let mut word = || {
        let opcode = dice.pick(&[0x10, 0x10, 0x20, 0x28, 0x30, 0x30, 0x40, 0x50, 0x58, 0x80, 0xf8])
            + dice.below(8) / dice.pick(&[1, 4]);
        opcode << 24 | dice.below(1 << 24) & dice.pick(&[0xffffff, 0xfff000, 0xfff000, 0xf0ffff, 0xff0000, 0])
    };
    let words: Vec<String> = (0..4000).map(|_| format!("{:08x}", word())).collect();
    let actions = ["instr-info", "subtarget", "disassembler", "emitter"];
    let mut files = actions
        .map(|action| (format!("{action}.inc"), run(&format!("-gen-{action}"), WREN).output()))
        .to_vec();
    // `PROGRAM` stands in for LLVM's headers.
    files[2].1 = files[2].1.replace("#include \"llvm/", "// ");
    files.push(("words.inc".into(), words.iter().map(|word| format!("0x{word},\n")).collect()));
    let theirs = run_cpp(PROGRAM, &files.iter().map(|(name, code)| (&**name, &**code)).collect::<Vec<_>>());
    let number_of = |opcode: &str| {
        let line = files[0].1.lines().find(|line| line.split_whitespace().next() == Some(opcode)).unwrap();
        line.split(['=', ',']).nth(1).unwrap().trim().to_owned()
    };

    let (mut theirs, mut opcodes) = (theirs.lines(), std::collections::BTreeSet::new());
    for features in ["", "--features +wide,+compact"] {
        let texts = |flag| {
            let decoded = answers(&format!("decode {features} {flag}"), &words);
            let texts: Vec<String> =
                decoded.iter().map(|its| its["text"].as_str().unwrap_or("-").into()).collect();
            (decoded, answers(&format!("encode {features}"), &texts), texts)
        };
        let ((decoded, encoded, texts), (_, from_aliases, _)) = (texts("--no-aliases"), texts(""));
        for (at, word) in words.iter().enumerate() {
            let ours = decoded[at]["opcode"].as_str().map_or("invalid".into(), |opcode| {
                opcodes.insert(opcode.to_owned());
                let operands =
                    texts[at].split(' ').skip(1).map(|its| its.trim_matches(['[', ']', ',', 'r', 'p']));
                let operands: String = operands.map(|its| format!(" {its}")).collect();
                assert_eq!(
                    (&decoded[at]["exact"], &from_aliases[at]["bytes"]),
                    (&true.into(), &encoded[at]["bytes"])
                );
                format!("{}{operands} {}", number_of(opcode), encoded[at]["bytes"].as_str().unwrap())
            });
            assert_eq!(Some(&*ours), theirs.next(), "{word} `{}` {features}", texts[at]);
        }
    }
    assert_eq!(opcodes.len(), 26, "every instruction is tried: {opcodes:?}");
}
