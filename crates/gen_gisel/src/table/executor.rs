//! The C++ that LLVM's table executor needs around a table.

use cpp_writer::{CppWriter, put, w, wln};
use itertools::Itertools;
use llvm_model::predicates::write_from_subtarget;
use td_source::Result;

use super::bytes::Names;
use super::features::{FeatureSet, Features};
use super::tree::Table;

#[derive(Clone, Copy)]
pub enum PredicateKind {
    Instruction,
    Operand,
    Int64,
    ApFloat,
    ApInt,
}

impl PredicateKind {
    /// In the order of their functions.
    pub const ALL: [Self; 5] = [Self::Instruction, Self::Operand, Self::Int64, Self::ApFloat, Self::ApInt];

    /// Its part of an enumerator's name, and its function up to the end of the parameters.
    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Instruction => (
                "MI",
                "testMIPredicate_MI(unsigned PredicateID, const MachineInstr &MI, const MatcherState &State)",
            ),
            Self::Operand => (
                "MO",
                "testMOPredicate_MO(unsigned PredicateID, const MachineOperand &MO, const MatcherState &State)",
            ),
            Self::Int64 => ("I64", "testImmPredicate_I64(unsigned PredicateID, int64_t Imm)"),
            Self::ApFloat => {
                ("APFloat", "testImmPredicate_APFloat(unsigned PredicateID, const APFloat &Imm)")
            }
            Self::ApInt => ("APInt", "testImmPredicate_APInt(unsigned PredicateID, const APInt &Imm)"),
        }
    }
}

pub struct CodePredicate<'c> {
    pub name: std::borrow::Cow<'c, str>,
    pub code: &'c str,
}

const ENCODING_MACROS: &str = "// These split a number into bytes, in the host's order.
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define GIMT_Encode2(Val) uint8_t(Val), uint8_t((Val) >> 8)
#define GIMT_Encode4(Val) uint8_t(Val), uint8_t((Val) >> 8), uint8_t((Val) >> 16), uint8_t((Val) >> 24)
#define GIMT_Encode8(Val) uint8_t(Val), uint8_t((Val) >> 8), uint8_t((Val) >> 16), uint8_t((Val) >> 24), \\
  uint8_t(uint64_t(Val) >> 32), uint8_t(uint64_t(Val) >> 40), uint8_t(uint64_t(Val) >> 48), uint8_t(uint64_t(Val) >> 56)
#else
#define GIMT_Encode2(Val) uint8_t((Val) >> 8), uint8_t(Val)
#define GIMT_Encode4(Val) uint8_t((Val) >> 24), uint8_t((Val) >> 16), uint8_t((Val) >> 8), uint8_t(Val)
#define GIMT_Encode8(Val) uint8_t(uint64_t(Val) >> 56), uint8_t(uint64_t(Val) >> 48), uint8_t(uint64_t(Val) >> 40), \\
  uint8_t(uint64_t(Val) >> 32), uint8_t((Val) >> 24), uint8_t((Val) >> 16), uint8_t((Val) >> 8), uint8_t(Val)
#endif
";

/// Each method writes one piece; the front end puts them under its own guards.
#[doc(alias = "GlobalISelMatchTableExecutorEmitter")]
pub struct Executor<'e, 'r> {
    /// The C++ class that runs the table.
    pub class: &'e str,
    pub target: &'e str,
    pub features: &'e Features<'r>,
}

impl Executor<'_, '_> {
    pub fn bitset_type(&self, out: &mut CppWriter) {
        wln!(
            out,
            "const unsigned MAX_SUBTARGET_PREDICATES = {};",
            self.features.bits.len() + self.features.modes.len()
        );
        wln!(out, "using PredicateBitset = llvm::Bitset<MAX_SUBTARGET_PREDICATES>;");
    }

    pub fn state_members(&self, out: &mut CppWriter) {
        let class = self.class;
        wln!(
            out,
            "  mutable MatcherState State;
  typedef ComplexRendererFns({class}::*ComplexMatcherMemFn)(MachineOperand &) const;
  typedef void({class}::*CustomRendererFn)(MachineInstrBuilder &, const MachineInstr &, int) const;
  const ExecInfoTy<PredicateBitset, ComplexMatcherMemFn, CustomRendererFn> ExecInfo;
  static {class}::ComplexMatcherMemFn ComplexPredicateFns[];
  static {class}::CustomRendererFn CustomRenderers[];"
        );
        let declare = |out: &mut CppWriter, kinds: &[PredicateKind]| {
            kinds.iter().for_each(|kind| wln!(out, "  bool {} const override;", kind.spelling().1));
        };
        declare(out, &[PredicateKind::Int64, PredicateKind::ApInt, PredicateKind::ApFloat]);
        wln!(out, "  const uint8_t *getMatchTable() const override;");
        declare(out, &[PredicateKind::Instruction, PredicateKind::Operand]);
        wln!(out, "  bool testSimplePredicate(unsigned PredicateID) const override;");
        wln!(
            out,
            "  bool runCustomAction(unsigned FnID, const MatcherState &State, NewMIVector &OutMIs) const override;"
        );
    }

    pub fn state_initializers(&self, table: &Table, out: &mut CppWriter) {
        let renderers = table.rules().iter().map(|rule| rule.complex_count).max().unwrap_or(0);
        wln!(out, ", State({renderers}),");
        wln!(
            out,
            "ExecInfo(TypeObjects, NumTypeObjects, FeatureBitsets, ComplexPredicateFns, CustomRenderers)"
        );
    }

    pub fn feature_members(&self, out: &mut CppWriter) {
        let target = self.target;
        wln!(
            out,
            "PredicateBitset AvailableModuleFeatures;
mutable PredicateBitset AvailableFunctionFeatures;
PredicateBitset getAvailableFeatures() const {{
  return AvailableModuleFeatures | AvailableFunctionFeatures;
}}
PredicateBitset computeAvailableModuleFeatures(const {target}Subtarget *Subtarget) const;
PredicateBitset computeAvailableFunctionFeatures(const {target}Subtarget *Subtarget, const MachineFunction *MF) const;
void setupGeneratedPerFunctionState(MachineFunction &MF) override;"
        );
    }

    pub fn feature_initializers(&self, out: &mut CppWriter) {
        wln!(
            out,
            "AvailableModuleFeatures(computeAvailableModuleFeatures(&STI)),\nAvailableFunctionFeatures()"
        );
    }

    pub fn types_and_features(&self, table: &Table, out: &mut CppWriter) -> Result<()> {
        wln!(out, "// The types that the table mentions.\nenum {{");
        table.types.iter().for_each(|ty| put!(out, "  ", ty, ",\n"));
        wln!(
            out,
            "}};\nconst static size_t NumTypeObjects = {};\nconst static LLT TypeObjects[] = {{",
            table.types.len()
        );
        table.types.iter().for_each(|ty| wln!(out, "  {},", ty.constructor(table.release)));
        wln!(out, "}};\n");
        self.feature_functions(out)?;
        self.feature_sets(table, out);
        Ok(())
    }

    fn feature_functions(&self, out: &mut CppWriter) -> Result<()> {
        let Executor { class, target, features } = *self;
        let modes: Vec<(String, usize)> = features.modes.iter().cloned().zip(0..).sorted().collect();
        features.bits.write_enum(out, &modes);
        let (mut per_module, mut per_function) = (Vec::new(), Vec::new());
        for predicate in features.bits.predicates() {
            let varies = predicate.optional_bit("RecomputePerFunction")? == Some(true);
            if varies { &mut per_function } else { &mut per_module }.push(predicate);
        }
        let subtarget = format!("const {target}Subtarget *");
        write_from_subtarget(
            out,
            &format!("{class}::computeAvailableModuleFeatures({subtarget}Subtarget)"),
            per_module,
            &modes,
        )?;
        wln!(out, "void {class}::setupGeneratedPerFunctionState(MachineFunction &MF) {{");
        wln!(
            out,
            "  AvailableFunctionFeatures = computeAvailableFunctionFeatures(({subtarget})&MF.getSubtarget(), &MF);"
        );
        wln!(out, "}}\n");
        let signature = format!(
            "{class}::computeAvailableFunctionFeatures({subtarget}Subtarget, const MachineFunction *MF)"
        );
        write_from_subtarget(out, &signature, per_function, &[])
    }

    fn feature_sets(&self, table: &Table, out: &mut CppWriter) {
        let mut is_used = vec![false; self.features.sets.len()];
        table
            .rules()
            .iter()
            .filter_map(|rule| rule.header.features)
            .for_each(|set| is_used[set as usize] = true);
        let mut sets: Vec<&FeatureSet> =
            self.features.sets.iter().zip(is_used).filter(|it| it.1).map(|it| it.0).collect();
        sets.sort_by_cached_key(|set| {
            (set.predicates.len(), set.predicates.iter().map(|it| it.name()).collect_vec(), set.mode)
        });
        sets.dedup_by_key(|set| (&set.predicates, set.mode));
        wln!(out, "// The sets of features that rules need.\nenum {{\n  GIFBS_Invalid,");
        sets.iter().for_each(|set| wln!(out, "  {},", set.name));
        wln!(out, "}};\nconstexpr static PredicateBitset FeatureBitsets[] {{\n  {{}},");
        for set in sets {
            w!(out, "  {{");
            set.predicates.iter().for_each(|predicate| w!(out, "Feature_{predicate}Bit, "));
            set.mode.iter().for_each(|mode| w!(out, "Feature_HwMode{mode}Bit, "));
            wln!(out, "}},");
        }
        wln!(out, "}};\n");
    }

    /// Each is a name and the member function that it stands for.
    pub fn complex_matchers(&self, matchers: &[(&str, &str)], out: &mut CppWriter) {
        self.function_table("GICP", "ComplexMatcherMemFn", "ComplexPredicateFns", matchers, out);
    }

    pub fn custom_renderers(&self, functions: &[&str], out: &mut CppWriter) {
        let entries = functions.iter().map(|&function| (function, function)).collect_vec();
        self.function_table("GICR", "CustomRendererFn", "CustomRenderers", &entries, out);
    }

    fn function_table(
        &self,
        prefix: &str,
        ty: &str,
        array: &str,
        entries: &[(&str, &str)],
        out: &mut CppWriter,
    ) {
        let class = self.class;
        wln!(out, "// Positions in {array}.\nenum {{\n  {prefix}_Invalid,");
        entries.iter().for_each(|(name, _)| wln!(out, "  {prefix}_{name},"));
        wln!(out, "}};\n{class}::{ty} {class}::{array}[] = {{\n  nullptr,");
        entries.iter().for_each(|(_, function)| wln!(out, "  &{class}::{function},"));
        wln!(out, "}};\n");
    }

    /// An enum that counts up from just after `invalid`; nothing if there are no names.
    pub fn enum_after(invalid: &str, mut names: impl Iterator<Item = String>, out: &mut CppWriter) {
        if let Some(first) = names.next() {
            wln!(out, "enum {{\n  {first} = {invalid} + 1,");
            names.for_each(|name| wln!(out, "  {name},"));
            wln!(out, "}};");
        }
    }

    /// `locals` declares what the predicates' code may use.
    pub fn predicates(
        &self,
        kind: PredicateKind,
        locals: &str,
        predicates: &[CodePredicate],
        out: &mut CppWriter,
    ) {
        let (infix, signature) = kind.spelling();
        let enumerator =
            |predicate: &CodePredicate| format!("GICXXPred_{infix}_Predicate_{}", predicate.name);
        Self::enum_after("GICXXPred_Invalid", predicates.iter().map(enumerator), out);
        w!(out, "bool {}::{signature} const {{\n{locals}", self.class);
        if !predicates.is_empty() {
            wln!(out, "  switch (PredicateID) {{");
            for predicate in predicates {
                wln!(out, "  case {}: {{\n    {}", enumerator(predicate), predicate.code);
                if !predicate.code.trim_start().starts_with("return") {
                    wln!(out, "    llvm_unreachable(\"this predicate's code must return a value\");");
                }
                wln!(out, "  }}");
            }
            wln!(out, "  }}");
        }
        wln!(out, "  llvm_unreachable(\"the match table has no such predicate\");\n  return false;\n}}\n");
    }

    pub fn match_table(&self, table: Table, names: Names, out: &mut CppWriter) {
        out.push_str(ENCODING_MACROS);
        w!(
            out,
            "const uint8_t *{}::getMatchTable() const {{\n  constexpr static uint8_t MatchTable0[] = {{",
            self.class
        );
        let size = table.write(names, &self.features.sets, out);
        wln!(out, "\n  }}; // {size} bytes\n  return MatchTable0;\n}}");
        wln!(out, "#undef GIMT_Encode2\n#undef GIMT_Encode4\n#undef GIMT_Encode8");
    }

    /// Unlike most guards, these stay defined.
    pub fn guarded<T>(guard: &str, out: &mut CppWriter, body: impl FnOnce(&mut CppWriter) -> T) -> T {
        wln!(out, "#ifdef {guard}");
        let result = body(out);
        wln!(out, "#endif // {guard}\n");
        result
    }
}
