// A made-up language of directives, in the form of OpenMP's.
//
//   tdforge -gen-directive-decl examples/standalone/Directives.td
//   tdforge -gen-directive-impl examples/standalone/Directives.td

class DirectiveLanguage {
  string name = NAME;
  string cppNamespace = !tolower(NAME);
  string directivePrefix = "D_";
  string clausePrefix = "C_";
  string clauseEnumSetClass = NAME # "ClauseSet";
  string flangClauseBaseClass = NAME # "Clause";
  bit makeEnumAvailableInNamespace = 1;
  bit enableBitmaskEnumInNamespace = 1;
}
def Song : DirectiveLanguage;

class Named<string text> { string name = text; }
class Association;
class Category;
class SourceLanguage;
foreach kind = ["None", "Block", "LoopNest", "Separating", "FromLeaves"] in
  def "AS_" # kind : Named<kind>, Association;
def Performed : Named<"Performed">, Category;
def InC : Named<"C">, SourceLanguage;
def InFortran : Named<"Fortran">, SourceLanguage;

class Versions<int first, int last> {
  int minVersion = first;
  int maxVersion = last;
}
class Spelling<string text, int first = 1, int last = 0x7fffffff> : Versions<first, last> { string spelling = text; }
class Spelled<string text> {
  list<Spelling> spellings = [Spelling<text>];
  // What an unknown word is read as.
  bit isDefault = 0;
}

class Choice<string text, int number> : Spelled<text> {
  int value = number;
  bit isUserValue = 1;
}
def Slow : Choice<"slow", 1>;
def Brisk : Choice<"brisk", 2>;
def NoTempo : Choice<"none", 3> {
  let isDefault = 1;
  let isUserValue = 0;
}

class Clause<string text> : Spelled<text> {
  string clangClass = "";
  string clangAccSpelling = "";
  string flangClass = "";
  string enumClauseValue = "";
  list<Choice> allowedClauseValues = [];
  string defaultValue = "";
  list<string> aliases = [];
  string prefix = "";
  bit isPrefixOptional = 1;
  bit isValueOptional = 0;
  bit isValueList = 0;
  bit isImplicit = 0;
  bit skipFlangUnparser = 0;
}
def NoClause : Clause<"unknown"> {
  let isDefault = 1;
  let isImplicit = 1;
}
def Loud : Clause<"very_loud"> { let clangClass = "LoudClause"; }
def Tempo : Clause<"tempo"> {
  let flangClass = "TempoClause";
  let enumClauseValue = "TempoKind";
  let allowedClauseValues = [Slow, Brisk, NoTempo];
}
def Voices : Clause<"voices"> {
  let flangClass = "Name";
  let isValueList = 1;
  let aliases = ["parts"];
}
def Times : Clause<"times"> {
  let flangClass = "ScalarIntExpr";
  let isValueOptional = 1;
  let prefix = "count";
}

class Takes<Clause taken, int first = 1, int last = 0x7fffffff> : Versions<first, last> { Clause clause = taken; }

class Directive<string text, Association appliesTo> : Spelled<text> {
  Association association = appliesTo;
  Category category = Performed;
  list<SourceLanguage> languages = [InC, InFortran];
  list<Directive> leafConstructs = [];
  list<Takes> allowedClauses = [];
  list<Takes> allowedOnceClauses = [];
  list<Takes> allowedExclusiveClauses = [];
  list<Takes> requiredClauses = [];
}
def NoDirective : Directive<"unknown", AS_None> { let isDefault = 1; }
def Verse : Directive<"verse", AS_Block> {
  let allowedClauses = [Takes<Voices>];
  let allowedOnceClauses = [Takes<Tempo, 20>];
}
def Round : Directive<"round", AS_LoopNest> {
  let spellings = [Spelling<"round", 1, 29>, Spelling<"canon", 30>];
  let requiredClauses = [Takes<Times>];
}
def Rest : Directive<"rest", AS_Separating> { let languages = [InC]; }
def VerseRound : Directive<"verse round", AS_FromLeaves> {
  let leafConstructs = [Verse, Round];
  let allowedExclusiveClauses = [Takes<Loud, 1, 40>, Takes<Tempo>];
}
