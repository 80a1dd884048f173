// The command line of a made-up program.
//
//   tdforge -gen-opt-parser-defs examples/standalone/Options.td
//   tdforge -gen-opt-rst examples/standalone/Options.td

// Of two options with one name, the lower `Precedence` is tried first. A sentinel comes before all others.
class OptionKind<int precedence = 0, bit sentinel = 0> {
  string Name = NAME;
  int Precedence = precedence;
  bit Sentinel = sentinel;
}
def Input : OptionKind<1, true>;
def Unknown : OptionKind<2, true>;
def Flag : OptionKind;
def Separate : OptionKind;
def MultiArg : OptionKind;
def Joined : OptionKind<1>;

class OptionFlag;
def HelpHidden : OptionFlag;

class OptionVisibility;
def DefaultVis : OptionVisibility;
def ExpertVis : OptionVisibility;

class HelpFor<list<OptionVisibility> readers, string help> {
  list<OptionVisibility> Visibilities = readers;
  string Text = help;
}

class SubCommand<string word, string help> {
  string Name = word;
  string HelpText = help;
  string Usage = "bird " # word # " FILE";
}
def record : SubCommand<"record", "Save a song">;

class Listed<string spelling, string help> {
  string Name = spelling;
  string EnumName = ?;
  string HelpText = help;
  list<OptionFlag> Flags = [];
  list<OptionVisibility> Visibility = [];
}

class OptionGroup<string title, string help> : Listed<title, help> { OptionGroup Group = ?; }
def Sound : OptionGroup<"sound", "What is heard">;

class Option<list<string> prefixes, string spelling, OptionKind kind, string help = ""> : Listed<spelling, help> {
  list<string> Prefixes = prefixes;
  OptionKind Kind = kind;
  int NumArgs = 0;
  OptionGroup Group = ?;
  let Visibility = [DefaultVis];
  list<HelpFor> HelpTextsForVariants = [];
  list<SubCommand> SubCommands = [];
  string MetaVarName = ?;
  string Values = ?;
  code ValuesCode = ?;
  Option Alias = ?;
  list<string> AliasArgs = [];

  // Where the value is stored, if `KeyPath` is set.
  code KeyPath = ?;
  string MacroPrefix = "";
  code DefaultValue = ?;
  code ImpliedValue = ?;
  code ImpliedCheck = "false";
  code ShouldParse = "true";
  bit ShouldAlwaysEmit = 0;
  code Normalizer = "readValue";
  code Denormalizer = "writeValue";
  code ValueMerger = "keepLast";
  code ValueExtractor = "takeValue";
  code NormalizedValuesScope = "";
  list<code> NormalizedValues = ?;
}

def INPUT : Option<[], "<input>", Input>;
def UNKNOWN : Option<[], "<unknown>", Unknown>;

let Group = Sound in {
  def pitch : Option<["-", "--"], "pitch=", Joined, "Pick a pitch"> {
    let Values = "low,middle,high";
    let KeyPath = "Voice.Pitch";
    let DefaultValue = "Middle";
    let NormalizedValuesScope = "Pitch";
    let NormalizedValues = ["Low", "Middle", "High"];
  }
  def shrill : Option<["-"], "shrill", Flag, "The same as \"-pitch=high\""> {
    let Alias = pitch;
    let AliasArgs = ["high"];
  }
  def duet : Option<["--"], "duet", MultiArg, "Sing with two voices"> {
    let NumArgs = 2;
    let HelpTextsForVariants = [HelpFor<[ExpertVis], "Mix two channels">];
  }
}
def output : Option<["-"], "o", Separate, "Where to save"> {
  let MetaVarName = "<file>";
  let SubCommands = [record];
}
def once : Option<["-"], "once", Flag, "Do not repeat"> { let Flags = [HelpHidden]; }
