// An assembler and a disassembler for Wren, around its generated code.
//
//   wren assemble|disassemble FEATURES
//
// Each line of input gets one line of output. Bytes are in hexadecimal, with
// the most significant first.

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDecoder.h"
#include "llvm/MC/MCDecoderOps.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCParser/MCParsedAsmOperand.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include <iostream>

#define DEBUG_TYPE "wren"

using namespace llvm;
using namespace llvm::MCD;

#define GET_REGINFO_ENUM
#define GET_REGINFO_MC_DESC
#include "register-info.inc"

#define GET_INSTRINFO_ENUM
#define GET_INSTRINFO_MC_DESC
#define GET_INSTRINFO_MC_HELPER_DECLS
#define GET_INSTRINFO_MC_HELPERS
#include "instr-info.inc"

#define GET_SUBTARGETINFO_ENUM
#define GET_SUBTARGETINFO_MC_DESC
#include "subtarget.inc"

// The matcher.

struct WrenOperand : MCParsedAsmOperand {
  StringRef Token;
  // Not valid for a token.
  MCOperand Value;

  bool isToken() const override { return !Value.isValid(); }
  bool isImm() const override { return Value.isImm(); }
  bool isReg() const override { return Value.isReg(); }
  bool isMem() const override { return false; }
  StringRef getToken() const { return Token; }
  MCRegister getReg() const override { return Value.getReg(); }
  SMLoc getStartLoc() const override { return {}; }
  SMLoc getEndLoc() const override { return {}; }
  void print(raw_ostream &OS, const MCAsmInfo &) const override { OS << Token; }
  void addRegOperands(MCInst &Inst, unsigned) const { Inst.addOperand(Value); }
  void addImmOperands(MCInst &Inst, unsigned) const { Inst.addOperand(Value); }
};

struct WrenAsmParser : MCTargetAsmParser {
  WrenAsmParser(const MCSubtargetInfo &STI, const MCInstrInfo &MII)
      : MCTargetAsmParser(MCTargetOptions(), STI, MII) {
    setAvailableFeatures(ComputeAvailableFeatures(STI.getFeatureBits()));
  }

  // Returns the complaint, which is empty if Inst was filled in.
  std::string match(StringRef Line, MCInst &Inst);

#define GET_ASSEMBLER_HEADER
#include "asm-matcher.inc"

  // LLVM's own lexer and streamer would call these.
  bool parseRegister(MCRegister &, SMLoc &, SMLoc &) override { abort(); }
  ParseStatus tryParseRegister(MCRegister &, SMLoc &, SMLoc &) override {
    abort();
  }
  bool parseInstruction(ParseInstructionInfo &, StringRef, SMLoc,
                        OperandVector &) override {
    abort();
  }
  bool matchAndEmitInstruction(SMLoc, unsigned &, OperandVector &, MCStreamer &,
                               uint64_t &, bool) override {
    abort();
  }
};

#define GET_REGISTER_MATCHER
#define GET_SUBTARGET_FEATURE_NAME
#define GET_MATCHER_IMPLEMENTATION
#define GET_MNEMONIC_SPELL_CHECKER
#include "asm-matcher.inc"

std::string WrenAsmParser::match(StringRef Line, MCInst &Inst) {
  SmallVector<std::unique_ptr<MCParsedAsmOperand>, 8> Operands;
  for (StringRef Rest = Line; !Rest.empty(); Rest = Rest.ltrim(" ,")) {
    auto Operand = std::make_unique<WrenOperand>();
    size_t Length = std::max<size_t>(Rest.find_first_of(" ,[]"), 1);
    Operand->Token = Rest.take_front(Length);
    Rest = Rest.substr(Length);
    if (MCRegister Reg = MatchRegisterName(Operand->Token))
      Operand->Value = MCOperand::createReg(Reg);
    else if (int64_t Number; !Operand->Token.getAsInteger(0, Number))
      Operand->Value = MCOperand::createImm(Number);
    Operands.push_back(std::move(Operand));
  }

  uint64_t Culprit;
  FeatureBitset Missing;
  switch (MatchInstructionImpl(Operands, Inst, Culprit, Missing, false)) {
  case Match_Success:
    return "";
  case Match_MnemonicFail:
    return "unknown mnemonic" + WrenMnemonicSpellCheck(Line.split(' ').first,
                                                       getAvailableFeatures(),
                                                       /*VariantID=*/0);
  case Match_InvalidOperand:
    return "bad operand " + utostr(Culprit);
  case Match_MissingFeature: {
    std::string Complaint = "needs";
    for (unsigned Bit = 0; Bit < Missing.size(); ++Bit)
      if (Missing[Bit])
        Complaint += std::string(" ") + getSubtargetFeatureName(Bit);
    return Complaint;
  }
  default:
    return "refused";
  }
}

// The encoder.

constexpr unsigned BytesPerWord = 4;

struct WrenMCCodeEmitter : MCCodeEmitter {
  const MCInstrInfo &MII;
  const MCRegisterInfo &MRI;

  WrenMCCodeEmitter(const MCInstrInfo &MII, const MCRegisterInfo &MRI)
      : MII(MII), MRI(MRI) {}

  void encodeInstruction(const MCInst &Inst, SmallVectorImpl<char> &Bytes,
                         SmallVectorImpl<MCFixup> &Fixups,
                         const MCSubtargetInfo &STI) const override {
    uint64_t Bits = getBinaryCodeForInstr(Inst, Fixups, STI);
    for (unsigned Byte = MII.get(Inst.getOpcode()).getSize(); Byte--;)
      Bytes.push_back(Bits >> 8 * Byte);
  }

  uint64_t getBinaryCodeForInstr(const MCInst &, SmallVectorImpl<MCFixup> &,
                                 const MCSubtargetInfo &) const;

  uint64_t getMachineOpValue(const MCInst &, const MCOperand &Operand,
                             SmallVectorImpl<MCFixup> &,
                             const MCSubtargetInfo &) const {
    return Operand.isReg() ? MRI.getEncodingValue(Operand.getReg())
                           : Operand.getImm();
  }

  uint64_t encodeLabel(const MCInst &Inst, unsigned Index,
                       SmallVectorImpl<MCFixup> &,
                       const MCSubtargetInfo &) const {
    return Inst.getOperand(Index).getImm() / BytesPerWord;
  }
};

#include "emitter.inc"

// The decoder.

using DecodeStatus = MCDisassembler::DecodeStatus;

template <unsigned ClassID>
static DecodeStatus decodeRegister(MCInst &Inst, uint64_t Field, uint64_t,
                                   const MCDisassembler *Decoder) {
  const MCRegisterInfo &MRI = *Decoder->getContext().getRegisterInfo();
  for (MCRegister Reg : MRI.getRegClass(ClassID)) {
    if (MRI.getEncodingValue(Reg) == Field) {
      Inst.addOperand(MCOperand::createReg(Reg));
      return MCDisassembler::Success;
    }
  }
  return MCDisassembler::Fail;
}

constexpr auto DecodeGPRRegisterClass = decodeRegister<Wren::GPRRegClassID>;
constexpr auto DecodePairGPRRegisterClass =
    decodeRegister<Wren::PairGPRRegClassID>;

template <unsigned Width>
static DecodeStatus decodeSigned(MCInst &Inst, uint64_t Field, uint64_t,
                                 const MCDisassembler *) {
  Inst.addOperand(MCOperand::createImm(SignExtend64<Width>(Field)));
  return MCDisassembler::Success;
}

static DecodeStatus decodeLabel(MCInst &Inst, uint64_t Field, uint64_t,
                                const MCDisassembler *) {
  Inst.addOperand(MCOperand::createImm(Field * BytesPerWord));
  return MCDisassembler::Success;
}

#include "disassembler.inc"

struct WrenDisassembler : MCDisassembler {
  using MCDisassembler::MCDisassembler;

  // Bytes holds exactly one instruction.
  DecodeStatus getInstruction(MCInst &Inst, uint64_t &Size,
                              ArrayRef<uint8_t> Bytes, uint64_t Address,
                              raw_ostream &) const override {
    uint32_t Bits = 0;
    for (uint8_t Byte : Bytes)
      Bits = Bits << 8 | Byte;
    Size = Bytes.size();
    const uint8_t *Table = Size == 2 ? DecoderTable16 : DecoderTable32;
    return decodeInstruction(Table, Inst, Bits, Address, this, STI);
  }
};

// The writer.

struct WrenInstPrinter : MCInstPrinter {
  using MCInstPrinter::MCInstPrinter;

  void printInst(const MCInst *Inst, uint64_t Address, StringRef,
                 const MCSubtargetInfo &STI, raw_ostream &OS) override {
    if (!printAliasInstr(Inst, Address, STI, OS))
      printInstruction(Inst, Address, STI, OS);
  }

  void printOperand(const MCInst *Inst, unsigned Index, const MCSubtargetInfo &,
                    raw_ostream &OS) {
    const MCOperand &Operand = Inst->getOperand(Index);
    if (Operand.isReg())
      OS << getRegisterName(Operand.getReg());
    else
      OS << Operand.getImm();
  }

  void printOperand(const MCInst *Inst, uint64_t Address, unsigned Index,
                    const MCSubtargetInfo &, raw_ostream &OS) {
    OS << Address + Inst->getOperand(Index).getImm();
  }

  std::pair<const char *, uint64_t> getMnemonic(const MCInst &) const override;
  static const char *getRegisterName(MCRegister);
  void printInstruction(const MCInst *, uint64_t, const MCSubtargetInfo &,
                        raw_ostream &);
  bool printAliasInstr(const MCInst *, uint64_t, const MCSubtargetInfo &,
                       raw_ostream &);
  void printCustomAliasOperand(const MCInst *, uint64_t, unsigned, unsigned,
                               const MCSubtargetInfo &, raw_ostream &);
};

#define PRINT_ALIAS_INSTR
#include "asm-writer.inc"

static void assemble(StringRef Line, const MCContext &Context,
                     const MCInstrInfo &MII) {
  const MCSubtargetInfo &STI = *Context.getSubtargetInfo();
  MCInst Inst;
  std::string Complaint = WrenAsmParser(STI, MII).match(Line, Inst);
  if (!Complaint.empty()) {
    outs() << Complaint;
    return;
  }
  SmallString<4> Bytes;
  SmallVector<MCFixup> Fixups;
  WrenMCCodeEmitter(MII, *Context.getRegisterInfo())
      .encodeInstruction(Inst, Bytes, Fixups, STI);
  outs() << toHex(Bytes, /*LowerCase=*/true);
}

static void disassemble(StringRef Line, MCContext &Context,
                        const MCInstrInfo &MII) {
  const MCSubtargetInfo &STI = *Context.getSubtargetInfo();
  std::string Bytes = fromHex(Line);
  MCInst Inst;
  uint64_t Size;
  DecodeStatus Status = WrenDisassembler(STI, Context).getInstruction(
      Inst, Size, arrayRefFromStringRef(Bytes), /*Address=*/0, nulls());
  if (Status != MCDisassembler::Success) {
    outs() << "invalid";
    return;
  }
  WrenInstPrinter(*Context.getAsmInfo(), MII, *Context.getRegisterInfo())
      .printInst(&Inst, /*Address=*/0, "", STI, outs());
}

int main(int Count, char **Arguments) {
  if (Count != 3)
    return 2;
  // A context needs a known object format.
  Triple System("unknown-unknown-unknown-elf");
  MCAsmInfo MAI;
  MCRegisterInfo MRI;
  InitWrenMCRegisterInfo(&MRI, Wren::R15);
  MCInstrInfo MII;
  InitWrenMCInstrInfo(&MII);
  std::unique_ptr<MCSubtargetInfo> STI(createWrenMCSubtargetInfoImpl(
      System, "generic", "generic", Arguments[2]));
  MCContext Context(System, &MAI, &MRI, STI.get());

  for (std::string Line; std::getline(std::cin, Line); outs() << '\n') {
    if (StringRef(Arguments[1]) == "assemble")
      assemble(Line, Context, MII);
    else
      disassemble(Line, Context, MII);
  }
}
