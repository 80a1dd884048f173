//! Writes a combiner's file.

use cpp_writer::{CppWriter, Escaped, wln, write_string_switch};
use gen_api::Job;
use td_records::Record;
use td_source::Result;

use super::lowering::Shared;
use crate::table::{CodePredicate, Executor, Features, Llt, Names, Number, PredicateKind, Table};

const DEPENDENCIES: &str = "#include \"llvm/ADT/SparseBitVector.h\"
namespace llvm {
extern cl::OptionCategory GICombinerOptionCategory;
} // namespace llvm
";

fn opcode_filter(class: &str, table: &Table, out: &mut CppWriter) {
    wln!(
        out,
        "// Whether any rule starts with the opcode.\nstatic bool {class}_canMatchOpcode(unsigned Opc) {{"
    );
    if table.root_opcodes().is_empty() {
        return wln!(out, "  (void)Opc;\n  return false;\n}}\n");
    }
    wln!(out, "  switch (Opc) {{");
    table.root_opcodes().iter().for_each(|it| wln!(out, "  case {}::{}:", it.namespace, it.name));
    wln!(out, "    return true;\n  default:\n    return false;\n  }}\n}}\n");
}

#[doc(alias = "GICombinerEmitter")]
pub struct Combiner<'c, 'a, 'r> {
    pub def: Record<'r>,
    /// A rule's number is its position.
    pub rules: &'c [Record<'r>],
    pub features: &'c Features<'r>,
    pub shared: &'c Shared<'a, 'r>,
}

impl Combiner<'_, '_, '_> {
    pub fn write(&self, job: &Job, mut table: Table, out: &mut CppWriter) -> Result<()> {
        let class = self.def.string("Classname")?;
        let executor = Executor { class, target: job.models.target()?.name, features: self.features };
        if table.types.is_empty() {
            // C++ has no empty arrays.
            table.types.push(Llt::Scalar(Number::Any, 1));
        }
        let mut state_initializers = CppWriter::new();
        executor.state_initializers(&table, &mut state_initializers);

        out.banner(&format!("The GlobalISel combiner {class}"), job.records.input_name());
        Executor::guarded("GET_GICOMBINER_DEPS", out, |out| out.push_str(DEPENDENCIES));
        Executor::guarded("GET_GICOMBINER_TYPES", out, |out| {
            self.configuration(&format!("{class}RuleConfig"), out)
        });
        Executor::guarded("GET_GICOMBINER_TYPES", out, |out| executor.bitset_type(out));
        Executor::guarded("GET_GICOMBINER_CLASS_MEMBERS", out, |out| executor.feature_members(out));
        Executor::guarded("GET_GICOMBINER_CLASS_MEMBERS", out, |out| executor.state_members(out));
        Executor::guarded("GET_GICOMBINER_IMPL", out, |out| self.implementation(&executor, table, out))?;
        Executor::guarded("GET_GICOMBINER_CONSTRUCTOR_INITS", out, |out| executor.feature_initializers(out));
        Executor::guarded("GET_GICOMBINER_CONSTRUCTOR_INITS", out, |out| out.push_str(&state_initializers));
        Ok(())
    }

    fn implementation(&self, executor: &Executor, table: Table, out: &mut CppWriter) -> Result<()> {
        let class = executor.class;
        executor.types_and_features(&table, out)?;
        executor.complex_matchers(&[], out);
        let predicates = self.shared.predicates.iter().enumerate();
        let mut predicates = predicates
            .map(|(number, code)| CodePredicate { name: format!("GICombiner{number}").into(), code })
            .collect();
        PredicateKind::ALL
            .into_iter()
            .for_each(|kind| executor.predicates(kind, "", &std::mem::take::<Vec<_>>(&mut predicates), out));

        let switches = (0..self.rules.len()).map(|number| format!("GICXXPred_Simple_IsRule{number}Enabled"));
        Executor::enum_after("GICXXPred_Invalid", switches, out);
        wln!(out, "bool {class}::testSimplePredicate(unsigned Predicate) const {{");
        wln!(out, "  return RuleConfig.isRuleEnabled(Predicate - GICXXPred_Invalid - 1);\n}}\n");
        executor.custom_renderers(&[], out);
        self.entry_point(class, &table, out)?;
        self.actions(class, out);
        executor.match_table(
            table,
            Names {
                records: self.shared.job.records,
                release: self.shared.job.release,
                texts: &self.shared.texts,
            },
            out,
        );
        Ok(())
    }

    /// The method that tries every rule on an instruction.
    fn entry_point(&self, class: &str, table: &Table, out: &mut CppWriter) -> Result<()> {
        let (start, builder, target) = if self.shared.job.release.filters_combiner_opcodes() {
            opcode_filter(class, table, out);
            (
                format!("if (!{class}_canMatchOpcode(I.getOpcode()))\n    return false;"),
                "",
                ["Helper.getTII()", "Helper.getTRI()", "Helper.getRBI()"],
            )
        } else {
            (
                "const TargetSubtargetInfo &ST = MF.getSubtarget();".into(),
                "  B.setInstrAndDebugLoc(I);\n",
                ["*ST.getInstrInfo()", "*MRI.getTargetRegisterInfo()", "*ST.getRegBankInfo()"],
            )
        };
        let (method, [instructions, registers, banks]) = (self.def.string("CombineAllMethodName")?, target);
        wln!(
            out,
            "bool {class}::{method}(MachineInstr &I) const {{
  {start}
  const PredicateBitset AvailableFeatures = getAvailableFeatures();
{builder}  State.MIs.clear();
  State.MIs.push_back(&I);
  if (executeMatchTable(*this, State, ExecInfo, B, getMatchTable(), {instructions}, MRI,
                        {registers}, {banks}, AvailableFeatures,
                        /*CoverageInfo=*/nullptr)) {{
    return true;
  }}

  return false;
}}
"
        );
        Ok(())
    }

    fn actions(&self, class: &str, out: &mut CppWriter) {
        let (actions, name) =
            (&self.shared.actions, |number: usize| format!("GICXXCustomAction_GICombiner{number}"));
        Executor::enum_after("GICXXCustomAction_Invalid", (0..actions.len()).map(name), out);
        wln!(
            out,
            "bool {class}::runCustomAction(unsigned ApplyID, const MatcherState &State, NewMIVector &OutMIs) const {{"
        );
        wln!(out, "  Helper.getBuilder().setInstrAndDebugLoc(*State.MIs[0]);");
        if !actions.is_empty() {
            wln!(out, "  switch (ApplyID) {{");
            actions.iter().enumerate().for_each(|(number, code)| {
                wln!(out, "  case {}: {{\n{code}    return true;\n  }}", name(number))
            });
            wln!(out, "  }}");
        }
        wln!(out, "  llvm_unreachable(\"the match table has no such action\");\n}}\n");
    }

    /// The class that knows which rules are switched off.
    fn configuration(&self, class: &str, out: &mut CppWriter) {
        wln!(
            out,
            "struct {class} {{
  SparseBitVector<> DisabledRules;

  bool isRuleEnabled(unsigned RuleID) const;
  bool parseCommandLineOption();
  bool setRuleEnabled(StringRef RuleIdentifier);
  bool setRuleDisabled(StringRef RuleIdentifier);
}};
"
        );
        self.rule_lookup(out);
        for (state, change) in [("Enabled", "reset"), ("Disabled", "set")] {
            wln!(
                out,
                "bool {class}::setRule{state}(StringRef RuleIdentifier) {{
  auto MaybeRange = getRuleRangeForIdentifier(RuleIdentifier);
  if (!MaybeRange)
    return false;
  for (auto I = MaybeRange->first; I < MaybeRange->second; ++I)
    DisabledRules.{change}(I);
  return true;
}}
"
            );
        }
        self.options(class, out);
    }

    fn rule_lookup(&self, out: &mut CppWriter) {
        wln!(
            out,
            "// A rule is known by its number and, in builds with assertions, by its name.
static std::optional<uint64_t> getRuleIdxForIdentifier(StringRef RuleIdentifier) {{
  uint64_t I;
  bool Parsed = !RuleIdentifier.getAsInteger(0, I);
  if (Parsed)
    return I;

#ifndef NDEBUG"
        );
        let returns: Vec<String> =
            (0..self.rules.len()).map(|number| format!("return {number};\n")).collect();
        write_string_switch(
            out,
            "RuleIdentifier",
            2,
            self.rules.iter().zip(&returns).map(|(rule, code)| (rule.name(), code.as_str())),
        );
        wln!(
            out,
            "#endif

  return std::nullopt;
}}

// Takes a rule, `FIRST-LAST` or `*`. The end of the result is excluded.
static std::optional<std::pair<uint64_t, uint64_t>> getRuleRangeForIdentifier(StringRef RuleIdentifier) {{
  std::pair<StringRef, StringRef> RangePair = RuleIdentifier.split('-');
  if (!RangePair.second.empty()) {{
    const auto First = getRuleIdxForIdentifier(RangePair.first);
    const auto Last = getRuleIdxForIdentifier(RangePair.second);
    if (!First || !Last)
      return std::nullopt;
    if (First >= Last)
      report_fatal_error(\"a range of combiner rules must ascend\");
    return {{{{*First, *Last + 1}}}};
  }}
  if (RangePair.first == \"*\") {{
    return {{{{0, {}}}}};
  }}
  const auto I = getRuleIdxForIdentifier(RangePair.first);
  if (!I)
    return std::nullopt;
  return {{{{*I, *I + 1}}}};
}}
",
            self.rules.len()
        );
    }

    fn options(&self, class: &str, out: &mut CppWriter) {
        let (name, lower) = (self.def.name(), self.def.name().to_ascii_lowercase());
        let (text, flag) = (Escaped(name), Escaped(&lower));
        wln!(
            out,
            "// Rules to switch off and, after a `!`, to switch on again, in the order given.
static std::vector<std::string> {name}Option;
static cl::list<std::string> {name}DisableOption(
    \"{flag}-disable-rule\",
    cl::desc(\"Switch off these rules of {text}\"),
    cl::CommaSeparated, cl::Hidden, cl::cat(GICombinerOptionCategory),
    cl::callback([](const std::string &Str) {{ {name}Option.push_back(Str); }}));
static cl::list<std::string> {name}OnlyEnableOption(
    \"{flag}-only-enable-rule\",
    cl::desc(\"Switch off all but these rules of {text}\"),
    cl::Hidden, cl::cat(GICombinerOptionCategory),
    cl::callback([](const std::string &CommaSeparatedArg) {{
      StringRef Str = CommaSeparatedArg;
      {name}Option.push_back(\"*\");
      do {{
        auto X = Str.split(\",\");
        {name}Option.push_back((\"!\" + X.first).str());
        Str = X.second;
      }} while (!Str.empty());
    }}));

bool {class}::isRuleEnabled(unsigned RuleID) const {{
  return !DisabledRules.test(RuleID);
}}

bool {class}::parseCommandLineOption() {{
  for (StringRef Identifier : {name}Option) {{
    bool Enabled = Identifier.consume_front(\"!\");
    if (Enabled && !setRuleEnabled(Identifier))
      return false;
    if (!Enabled && !setRuleDisabled(Identifier))
      return false;
  }}
  return true;
}}"
        );
    }
}
