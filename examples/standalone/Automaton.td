// Seats guests at a table with three chairs. A state is the set of chairs that are taken.
//
//   tdforge -gen-automata examples/standalone/Automaton.td

class GenericAutomaton<string transitions, list<string> symbol> {
  string TransitionClass = transitions;
  list<string> SymbolFields = symbol;
}

class Transition<bits<3> state> { bits<3> NewState = state; }

class Seat<string guest, bits<3> chairs> : Transition<chairs> { string Guest = guest; }

foreach chair = [0b001, 0b010, 0b100] in
  def : Seat<"easy", chair>;
def : Seat<"fussy", 0b001>;
def : Seat<"couple", 0b011>;
def : Seat<"couple", 0b110>;

def Table : GenericAutomaton<"Seat", ["Guest"]>;
