// Other ways to write, encode and expand instructions.

// Stands for "no register" in the results below.
def zero_reg;

// The assembler accepts `text` for `result`. The printer prefers it too, unless `priority` is 0.
class InstAlias<string text, dag result, int priority = 1> {
  string AsmString = text;
  dag ResultInst = result;
  int EmitPriority = priority;
  list<Predicate> Predicates = [];
  string AsmVariantName = "";
  bit UseInstAsmMatchConverter = 1;
}

class MnemonicAlias<string written, string meant> {
  string FromMnemonic = written;
  string ToMnemonic = meant;
  list<Predicate> Predicates = [];
  string AsmVariantName = "";
}

class TokenAlias<string written, string meant> {
  string FromToken = written;
  string ToToken = meant;
}

// Mix this into a pseudo instruction that always becomes `result`.
class PseudoInstExpansion<dag result> {
  dag ResultInst = result;
}

// `long` can be encoded as `short`.
class CompressPat<dag long, dag short> {
  dag Input = long;
  dag Output = short;
  list<Predicate> Predicates = [];
  bit isCompressOnly = 0;
}

// More bits that the disassembler reads as `instruction`.
class AdditionalEncoding<Instruction instruction> : InstructionEncoding {
  Instruction AliasOf = instruction;
}

// The operators of a variable-length `dag Inst`.
def ascend;
def descend;
def operand;
def slice;
def encoder;
def decoder;
