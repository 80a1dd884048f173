// Hardware modes let one description cover, say, a 32-bit and a 64-bit variant.

class HwMode<list<Predicate> conditions> {
  list<Predicate> Predicates = conditions;
}
def DefaultMode : HwMode<[]>;

// A choice by mode. Each subclass adds `Objects`, with one entry for each mode.
class HwModeSelect<list<HwMode> modes> {
  list<HwMode> Modes = modes;
}

class ValueTypeByHwMode<list<HwMode> modes, list<ValueType> types>
    : HwModeSelect<modes>, ValueType<0, "INVALID_SIMPLE_VALUE_TYPE"> {
  list<ValueType> Objects = types;
}

// All three are in bits.
class RegInfo<int width, int slotWidth, int slotAlignment> {
  int RegSize = width;
  int SpillSize = slotWidth;
  int SpillAlignment = slotAlignment;
}

class RegInfoByHwMode<list<HwMode> modes, list<RegInfo> sizes> : HwModeSelect<modes> {
  list<RegInfo> Objects = sizes;
}

class SubRegRange<int width, int firstBit = 0> {
  int Size = width;
  int Offset = firstBit;
}

class SubRegRangeByHwMode<list<HwMode> modes, list<SubRegRange> ranges> : HwModeSelect<modes> {
  list<SubRegRange> Objects = ranges;
}
