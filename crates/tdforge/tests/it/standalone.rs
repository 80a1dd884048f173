//! The small actions that need no target. Each fixture is line 1, and what a test adds is line 2.

use crate::run::{Run, run};

/// Compares without line comments and white space.
#[track_caller]
pub fn writes(run: Run, pieces: &[&str]) {
    let squeeze = |text: &str| -> String {
        text.lines().flat_map(|line| line.split("//").next().unwrap().split_whitespace()).collect()
    };
    let output = run.output();
    for piece in pieces {
        assert!(squeeze(&output).contains(&squeeze(piece)), "no `{piece}` in:\n{output}");
    }
}

#[track_caller]
pub fn fails(run: Run, line: usize, message: &str) {
    let errors = run.errors();
    let first = errors.lines().find(|line| line.contains(": error: ")).unwrap();
    assert!(first.starts_with(&format!("test.td:{line}:")) && first.contains(message), "{errors}");
}

fn fixture(arguments: &str, start: &str) -> impl Fn(&str) -> Run + use<> {
    let (arguments, start) = (arguments.to_owned(), start.replace('\n', " "));
    move |more| run(&arguments, &format!("{start}\n{more}"))
}

#[test]
fn tags_include_forward_declarations() {
    let tags = run("-gen-ctags", "class Nest;\ndef Egg;\nclass Nest { int n = 0; }").output();
    assert!(tags.ends_with("/\nEgg\ttest.td\t2\nNest\ttest.td\t1\nNest\ttest.td\t3\n"), "{tags}");
}

#[test]
fn attributes() {
    let attrs = fixture(
        "-gen-attrs",
        "class P; def IntersectMin : P; class A { string AttrString = !tolower(NAME); list<P> Properties = []; }
         class EnumAttr; class TypeAttr; class IntAttr; class ConstantRangeAttr; class ConstantRangeListAttr;
         class StrBoolAttr; class ComplexStrAttr; class CompatRule; class MergeRule;
         def Shy : A, EnumAttr; def Age : A, IntAttr { let Properties = [IntersectMin]; }",
    );
    writes(
        attrs(""),
        &[
            "ATTRIBUTE_ENUM(Shy,shy)",
            "FirstIntAttr = 2, Age = 2,",
            "{ 0, 0 | AttributeProperty::IntersectMin, }",
        ],
    );
    fails(attrs("def Bold : A, EnumAttr { let Properties = [IntersectMin]; }"), 2, "only for an `IntAttr`");
    fails(attrs("class Attr; def Odd : A, Attr;"), 2, "must be of exactly one of");
    fails(attrs("class Attr; def Both : A, Attr, EnumAttr, IntAttr;"), 2, "must be of exactly one of");
}

#[test]
fn value_types() {
    let types = fixture(
        "-gen-vt",
        "class ValueType<int size, bit float> {
           string LLVMName = NAME; int Size = size; int NF = 0; int nElem = 3; ValueType ElementType = ?;
           bit isFP = float; bit isInteger = !not(float); bit isVector = 0; bit isScalable = 0; bit isOverloaded = 0;
           bit isRISCVVecTuple = 0; bit isNormalValueType = 1; bit isCheriCapability = 0; }
         def i24 : ValueType<24, 0>; def f32 : ValueType<32, 1>;
         def v3i24 : ValueType<72, 0> { let isVector = 1; let ElementType = i24; }",
    );
    let vector = "GET_VT_EVT(v3i24, FixedVectorType::get(Type::getIntNTy(Context, 24), 3))";
    writes(
        types(""),
        &[vector, "GET_VT_ATTR(f32, 32, 0, 0, 3, 0,", "FIRST_VALUETYPE = i24, LAST_VALUETYPE = v3i24,"],
    );
    fails(types("def f24 : ValueType<24, 1>;"), 2, "`f24` is out of place");
    fails(types("def i8 : ValueType<8, 0>;"), 2, "would include `f32`");
    let odd_float = "def v3f24 : ValueType<24, 1> { let isVector = 1; let ElementType = v3f24; }";
    fails(types(odd_float), 2, "of 24 bits");
}

#[test]
fn library_functions() {
    let library = fixture(
        "-gen-target-library-info",
        r#"class FuncArgType; def Void : FuncArgType; def Int : FuncArgType;
           class TargetLibCall<string name, FuncArgType result, list<FuncArgType> arguments> {
             string String = name; FuncArgType ReturnType = result; list<FuncArgType> ArgumentTypes = arguments; }
           def sing : TargetLibCall<"sing", Void, [Int]>; def count : TargetLibCall<"count", Int, []>;"#,
    );
    writes(
        library(""),
        &["LibFunc_sing, LibFunc_count,", "Offsets[3] = { 0, 1, 6, }", "SignatureOffset[] = { 3, 0, 1, }"],
    );
    fails(library(&format!("def long : TargetLibCall<\"{}\", Int, []>;", "o".repeat(256))), 2, "256 bytes");
}

#[test]
fn runtime_libcalls() {
    let calls = fixture(
        "-gen-runtime-libcalls",
        r#"def add; class If<string cond> { string Cond = cond; } def Always : If<"">; def Big : If<"big()">;
           class CC { string CallingConv = ""; } def Plain : CC;
           class RuntimeLibcall { string Name = NAME; } def MUL : RuntimeLibcall; def DIV : RuntimeLibcall;
           class RuntimeLibcallImpl<RuntimeLibcall call> { RuntimeLibcall Provides = call;
             string LibCallFuncName = NAME; }
           def times : RuntimeLibcallImpl<MUL>; def over : RuntimeLibcallImpl<DIV>;
           class LibcallImpls<dag members, If test = Always> { dag MemberList = members;
             If AvailabilityPredicate = test; }
           class SystemRuntimeLibrary<dag members> {
             If TriplePred = If<"isWren()">; CC DefaultLibcallCallingConv = Plain;
             LibcallImpls MemberList = LibcallImpls<members>; }"#,
    );
    writes(
        calls("def Wren : SystemRuntimeLibrary<(add times, LibcallImpls<(add over), Big>)>;"),
        &[
            "impl_over = 1, impl_times = 2,",
            "({ 0x00000000000004, })",
            "LibraryCalls_Big[] = { RTLIB::impl_over, }",
        ],
    );
    fails(calls("def Wren : SystemRuntimeLibrary<(add MUL)>;"), 2, "not a `RuntimeLibcallImpl`");
    let nested =
        "def Wren : SystemRuntimeLibrary<(add LibcallImpls<(add LibcallImpls<(add over), Big>), Big>)>;";
    fails(calls(nested), 2, "two sets give `over` a predicate");
}

const FEATURES: &str = r#"
    class SubtargetFeature<string name, list<SubtargetFeature> implies = []> {
      string Name = name; string FieldName = ""; string Value = ""; list<SubtargetFeature> Implies = implies; }
    class Processor<list<SubtargetFeature> features> { string Name = NAME;
      list<SubtargetFeature> Features = features; }"#;

#[test]
fn target_features() {
    let start = r#"class Target; def Wren : Target; def Beak : SubtargetFeature<"z">;
                   def Song : SubtargetFeature<"a", [Beak]>; def chick : Processor<[Song]>;"#;
    let features = fixture("-gen-target-features", &format!("{FEATURES} {start}"));
    writes(features(""), &[r#"KV[] = { { "a", Wren::Song, { { { 0x1ULL,"#, r#"{ "chick", { { { 0x2ULL,"#]);
    fails(features("def Lark : Target;"), 2, "only one def of class `Target`");
}

#[test]
fn arm_target_parser() {
    let start = r#"
        class Extension : SubtargetFeature<NAME> { string ArchExtKindSpelling = "aek_" # NAME;
          string UserVisibleName = NAME;
          string UserVisibleAlias = ""; string ArchFeatureName = ""; string Desc = "a \"fine\" one"; }
        class Architecture64 { int Major = 9; int Minor = 1; string Profile = "a"; list<Extension> DefaultExts = []; }
        class ProcessorModel; class ProcessorAlias<string to> { string Name = NAME; string Alias = to; }
        def beak : Extension; def V91 : SubtargetFeature<"v9.1a">, Architecture64;
        def chick : Processor<[V91, beak]>, ProcessorModel;"#;
    let arm = fixture("-gen-arm-target-def", &format!("{FEATURES} {start}"));
    let processor = r#"{ "chick", ARMV9_1A, AArch64::ExtensionBitset({ AArch64::AEK_BEAK, }) }"#;
    writes(arm(""), &[processor, r#""armv9.1-a""#, r#""a \"fine\" one", "+beak""#]);
    fails(arm("def egg : Processor<[beak]>, ProcessorModel;"), 2, "exactly one `Architecture64`");
    fails(arm(r#"def baby : ProcessorAlias<"chik">;"#), 2, "no processor has that name");
}

#[test]
fn riscv_target_parser() {
    let start = r#"
        class RISCVExtension : SubtargetFeature<NAME> { int MajorVersion = 1; int MinorVersion = 0;
          bit Experimental = 0; }
        class RISCVProcessorModel { string DefaultMarch = ""; int MVendorID = 7; int MArchID = 0; int MImpID = 0; }
        foreach name = ["i", "m", "c", "zba", "zicsr", "xwren"] in def name : RISCVExtension;
        def Wide : SubtargetFeature<"64bit">;"#;
    let riscv = fixture("-gen-riscv-target-def", &format!("{FEATURES} {start}"));
    writes(
        riscv("def chick : Processor<[xwren, zba, zicsr, c, m, i, Wide]>, RISCVProcessorModel;"),
        &[r#"{"rv64i1p0_m1p0_c1p0_zicsr1p0_zba1p0_xwren1p0"}, 0, 0, 0x00000007,"#],
    );
    fails(riscv("def egg : Processor<[i]>, RISCVProcessorModel;"), 2, "`32bit` and `64bit`");
}

#[test]
fn dxil_operations() {
    let dxil = fixture(
        "-gen-dxil-operation",
        "class Version { int Major = 1; int Minor = 2; } def V : Version; class DXILOpClass; def unary : DXILOpClass;
         class DXILOpParamType { int isOverload = 1; } def AnyTy : DXILOpParamType; class DXILAttribute;
         class IntrinArgSelectType; class DXILShaderStage; def pixel : DXILShaderStage;
         class Stages { Version dxil_version = V; list<DXILShaderStage> shader_stages = [pixel]; }
         class DXILOp<int n> { int OpCode = n; DXILOpClass OpClass = unary; DXILOpParamType result = AnyTy;
           list<DXILOpParamType> arguments = [AnyTy]; list<Stages> stages = [Stages<>];
           list<Stages> overloads = []; list<Stages> attributes = []; list<Stages> intrinsics = []; }
         def Blur : DXILOp<9>; def Tint : DXILOp<4>;",
    );
    writes(dxil(""), &["DXIL_OPCODE(4, Tint) DXIL_OPCODE(9, Blur)", "{{{1, 2}, ShaderKind::pixel}}, 1 }"]);
    fails(dxil("def Fade : DXILOp<9>;"), 2, "both have the opcode 9");
    fails(dxil("def Fade : DXILOp<1> { let stages = []; }"), 2, "shader stages");
}

const OPTIONS: &str = r#"
    class Sort { string Name = "Flag"; bit Sentinel = 0; int Precedence = 0; } def Flag : Sort;
    class OptionGroup; class SubCommand;
    class Option<string name> { string Name = name; list<string> Prefixes = ["-"]; Sort Kind = Flag; int NumArgs = 0;
      list<Sort> Flags = []; list<Sort> Visibility = []; list<Sort> HelpTextsForVariants = [];
      list<SubCommand> SubCommands = []; list<string> AliasArgs = []; string HelpText = ?; string Values = ?; }
    def sing : Option<"sing"> { let HelpText = "Pick a tune"; let Values = "low,high"; }
    def singer : Option<"singer"> { let AliasArgs = ["a", "1"]; }"#;

#[test]
fn option_tables_try_longer_names_first() {
    let options = fixture("-gen-opt-parser-defs", OPTIONS);
    writes(
        options(""),
        &["OPTION(1, 3 /* -singer */, singer, Flag,", r#""a\0001\0""#, "OPTION(1, 11 /* -sing */,"],
    );
    fails(options(r#"def again : Option<"sing">;"#), 2, "both the option `-sing`");
}

#[test]
fn option_page() {
    let page = fixture("-gen-opt-rst", OPTIONS);
    assert_eq!(
        page("").output(),
        "OPTIONS\n-------\n\n.. option:: -singer\n\n.. option:: -sing=<value>\n\n \
         Pick a tune. <value> must be 'low' or 'high'.\n\n"
    );
    fails(page(r#"def hum : Option<"hum"> { let Values = ","; }"#), 2, "list no value");
}

const DIRECTIVES: &str = r#"
    class DirectiveLanguage { string name = "Song"; string cppNamespace = "song"; string directivePrefix = "D_";
      string clausePrefix = "C_"; string clauseEnumSetClass = "Set"; string flangClauseBaseClass = "Base";
      bit makeEnumAvailableInNamespace = 1; bit enableBitmaskEnumInNamespace = 0; }
    def Song : DirectiveLanguage;
    class Named<string n> { string name = n; } class Association; class Category; class SourceLanguage;
    def AS_Block : Named<"Block">, Association; def AS_LoopNest : Named<"LoopNest">, Association;
    def AS_Separating : Named<"Separating">, Association; def AS_FromLeaves : Named<"FromLeaves">, Association;
    def Run : Named<"Run">, Category; def C : Named<"C">, SourceLanguage;
    class Range { int minVersion = 0; int maxVersion = 0x7fffffff; }
      class Word<string s> : Range { string spelling = s; }
    class Spelled<string s> { list<Word> spellings = [Word<s>]; bit isDefault = 1; }
    class Clause<string s> : Spelled<s> { list<Word> allowedClauseValues = []; string flangClass = "";
      string clangClass = "";
      bit isValueOptional = 0; bit isValueList = 0; bit skipFlangUnparser = 0; bit isImplicit = 0; }
    def Loud : Clause<"very_loud">; class Use : Range { Clause clause = Loud; }
    class Directive<string s, Association a, list<Directive> leaves = []> : Spelled<s> {
      Association association = a; list<Directive> leafConstructs = leaves; Category category = Run;
      list<SourceLanguage> languages = [C]; list<Use> allowedClauses = [Use<>]; list<Use> allowedOnceClauses = [];
      list<Use> allowedExclusiveClauses = []; list<Use> requiredClauses = []; }
    def Verse : Directive<"verse", AS_Block>; def Round : Directive<"round", AS_LoopNest>;
    def Both : Directive<"verse round", AS_FromLeaves, [Verse, Round]>;"#;

#[test]
fn directive_declarations() {
    let header = fixture("-gen-directive-decl", DIRECTIVES);
    writes(
        header(""),
        &["{ D_verse_round, First_ = D_verse_round, D_round,", "getMaxLeafCount() { return 2; }"],
    );
    let twice = r#"def Echo : Directive<"echo", AS_Block> { let requiredClauses = [Use<>]; }"#;
    fails(header(twice), 2, "in `allowedClauses` and again in `requiredClauses`");
}

#[test]
fn compound_directives_combine_their_leaves() {
    let body = fixture("-gen-directive-impl", DIRECTIVES);
    writes(
        body(""),
        &[
            "case D_verse_round: return Association::LoopNest;",
            "EMPTY_CLASS(VeryLoud);",
            "Ordering[] = { 2, 0, 1, }",
        ],
    );
    let mixed = "def Rest : Directive<\"rest\", AS_Separating>; def Odd : Directive<\"odd\", \
        AS_FromLeaves, [Rest, Verse]>;";
    fails(body(mixed), 2, "associations that conflict");
}
