// Just enough of LLVM's classes for generated code to compile and run.

#include <algorithm>
#include <bitset>
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define llvm_unreachable(Why) abort()
#define DEBUG_WITH_TYPE(...)

namespace llvm {

struct StringRef : std::string {
  using std::string::string;
  std::string upper() const { return mapped('a', 'A'); }
  StringRef lower() const { return mapped('A', 'a').c_str(); }

private:
  std::string mapped(char From, char To) const {
    std::string Result = *this;
    for (char &C : Result)
      if (C >= From && C < From + 26)
        C += To - From;
    return Result;
  }
};

template <class T> struct ArrayRef {
  const T *First, *Last;
  ArrayRef(const T *First, const T *Last) : First(First), Last(Last) {}
  template <size_t N> ArrayRef(const T (&Array)[N]) : First(Array), Last(Array + N) {}
  const T *begin() const { return First; }
  const T *end() const { return Last; }
  const T &operator[](size_t Index) const {
    assert(Index < size_t(Last - First));
    return First[Index];
  }
};

template <class Pointer> using iterator_range = ArrayRef<std::remove_const_t<std::remove_pointer_t<Pointer>>>;
template <class T> ArrayRef<T> make_range(const T *First, const T *Last) { return {First, Last}; }

inline bool is_contained(std::initializer_list<unsigned> Set, unsigned Value) {
  return std::count(Set.begin(), Set.end(), Value);
}

struct MCRegister {
  unsigned Id;
  MCRegister(unsigned Id) : Id(Id) {}
  operator unsigned() const { return Id; }
  unsigned id() const { return Id; }
  bool isPhysical() const { return Id; }
  bool isVirtual() const { return false; }
};

struct MCOperand {
  bool IsReg;
  int64_t Value;
  static MCOperand createReg(unsigned Reg) { return {true, Reg}; }
  static MCOperand createImm(int64_t Imm) { return {false, Imm}; }
  bool isReg() const { return IsReg; }
  bool isImm() const { return !IsReg; }
  MCRegister getReg() const { return assert(IsReg), Value; }
  int64_t getImm() const { return assert(!IsReg), Value; }
  bool operator==(MCOperand Other) const { return IsReg == Other.IsReg && Value == Other.Value; }
};

struct MCInst {
  unsigned Opcode = 0;
  std::vector<MCOperand> Operands;
  unsigned getOpcode() const { return Opcode; }
  void setOpcode(unsigned New) { Opcode = New; }
  unsigned getNumOperands() const { return Operands.size(); }
  MCOperand getOperand(unsigned Index) const { return Operands.at(Index); }
  void addOperand(MCOperand Operand) { Operands.push_back(Operand); }
  void clear() { Operands.clear(); }
  int getLoc() const { return 0; }
  void setLoc(int) {}
  bool operator==(const MCInst &Other) const { return Opcode == Other.Opcode && Operands == Other.Operands; }
};

using FeatureBitset = std::bitset<8>;
struct MCSubtargetInfo {};

} // namespace llvm

using namespace llvm;
