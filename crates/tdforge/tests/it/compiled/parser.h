// An assembly parser for a target with two registers and two kinds of optional number.

#include <tuple>

namespace T {
enum { NoRegister, A, B, NUM_TARGET_REGS, I };
}

struct TOperand : MCOperand {
  bool IsMnemonic = false;
  bool isToken() const { return IsMnemonic; }
  StringRef getToken() const { return "go"; }
  bool isLow() const { return isImm() && Value < 10; }
  bool isHigh() const { return isImm() && Value >= 10; }
  void addRegOperands(MCInst &Inst, unsigned) const { Inst.addOperand(*this); }
  void addLowOperands(MCInst &Inst, unsigned) const { Inst.addOperand(*this); }
  void addHighOperands(MCInst &Inst, unsigned) const { Inst.addOperand(*this); }
  void setMCOperandNum(unsigned) {}
  void setConstraint(const char *) {}
};
using MCParsedAsmOperand = TOperand;

struct OperandVector : std::vector<TOperand *> {
  TOperand *operator[](size_t Index) const { return at(Index); }
};

struct SmallBitVector {
  std::vector<char> Bits;
  SmallBitVector(size_t Size) : Bits(Size) {}
  void reset() { Bits.assign(Bits.size(), false); }
  void set(size_t Index) { Bits.at(Index) = true; }
  void set(size_t From, size_t To) {
    while (From < To)
      set(From++);
  }
  bool test(size_t Index) const { return Bits.at(Index); }
  bool operator[](size_t Index) const { return test(Index); }
};

struct DiagnosticPredicate {
  bool Matches;
  DiagnosticPredicate(bool Matches) : Matches(Matches) {}
  bool isMatch() const { return Matches; }
};

struct NearMissInfo {
  enum { NearMissTooFewOperands = 1 };
  int Kind;
  int getKind() const { return Kind; }
  static NearMissInfo getSuccess() { return {}; }
  static NearMissInfo getMissedOperand(unsigned, unsigned, unsigned, unsigned) { return {}; }
  static NearMissInfo getTooFewOperands(unsigned, unsigned) { return {NearMissTooFewOperands}; }
  static NearMissInfo getMissedFeature(FeatureBitset) { return {}; }
  static NearMissInfo getMissedPredicate(unsigned) { return {}; }
};
template <class Item> struct SmallVectorImpl : std::vector<Item> {
  void append(const SmallVectorImpl &More) { this->insert(this->end(), More.begin(), More.end()); }
};
template <class Item, unsigned> using SmallVector = SmallVectorImpl<Item>;

struct MCTargetAsmParser {
  enum {
    Match_Success,
    Match_InvalidOperand,
    Match_InvalidTiedOperand,
    Match_MissingFeature,
    Match_MnemonicFail,
    Match_NearMisses
  };
  MCSubtargetInfo Subtarget, *STI = &Subtarget;
  TOperand Defaults[2] = {{{false, 0}}, {{false, 99}}};
  TOperand *defaultLowOperands() { return &Defaults[0]; }
  TOperand *defaultHighOperands() { return &Defaults[1]; }
  FeatureBitset getAvailableFeatures() const { return {}; }
  unsigned validateTargetOperandClass(TOperand &, unsigned) { return Match_InvalidOperand; }
  unsigned checkEarlyTargetMatchPredicate(MCInst &, const OperandVector &) { return Match_Success; }
  unsigned checkTargetMatchPredicate(MCInst &) { return Match_Success; }
  bool areEqualRegs(const TOperand &Left, const TOperand &Right) const { return Left == Right; }
  virtual void convertToMapAndConstraints(unsigned, const OperandVector &) = 0;
};

template <class Parser, bool NearMisses> void tryAll() {
  TOperand Go{{true, 0}, true}, A{{true, T::A}}, B{{true, T::B}}, Low{{false, 5}}, High{{false, 50}};
  const OperandVector Statements[] = {
      {{&Go, &Low, &A, &High, &B}}, {{&Go, &A, &High, &B}}, {{&Go, &Low, &A, &B}}, {{&Go, &A, &B}},
      {{&Go, &Low, &A}},            {{&Go, &A, &B, &B}},    {{&Go, &Low, &A, &High, &B, &B}},
  };
  for (const OperandVector &Operands : Statements) {
    MCInst Inst;
    std::conditional_t<NearMisses, SmallVectorImpl<NearMissInfo> *, uint64_t> Complaint{};
    if (Parser().MatchInstructionImpl(Operands, Inst, Complaint, false) != Parser::Match_Success)
      printf("refused");
    for (MCOperand Operand : Inst.Operands)
      printf("%d,", int(Operand.Value));
    printf(" ");
  }
  puts("");
}
