// The causes of a trap, to be found by number or by name.

class TrapCause<string spelling, bits<8> number> {
  string Name = spelling;
  bits<8> Number = number;
}

def TrapReset : TrapCause<"reset", 0>;
def TrapIllegal : TrapCause<"illegal", 1>;
def TrapMisaligned : TrapCause<"misaligned", 2>;
def TrapTimer : TrapCause<"timer", 16>;

def TrapCauses : GenericTable {
  let FilterClass = "TrapCause";
  let Fields = ["Name", "Number"];
  let PrimaryKey = ["Number"];
  let PrimaryKeyName = "lookupTrapByNumber";
}

def lookupTrapByName : SearchIndex {
  let Table = TrapCauses;
  let Key = ["Name"];
}
