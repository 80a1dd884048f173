// Set expressions, as in the members of a register class.
//
//   tdforge -print-sets examples/standalone/Sets.td

foreach operator = ["add", "sub", "and", "shl", "trunc", "rotl", "rotr", "decimate", "interleave", "sequence"] in
  def operator;

foreach number = 0...7 in
  def Egg # number;

class Set<dag members> { dag Elements = members; }

def All : Set<(sequence "Egg%u", 0, 7)>;
def Even : Set<(decimate All, 2)>;
def Odd : Set<(sub All, Even)>;
def Middle : Set<(trunc (shl All, 2), 4)>;
def OddMiddle : Set<(and Odd, Middle)>;
def Shuffled : Set<(interleave (rotl Odd, 1), (rotr Even, 1))>;
def LastFirst : Set<(add Egg7, All)>;
