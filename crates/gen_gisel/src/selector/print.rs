//! Writes the selector's file.

use cpp_writer::{CppWriter, wln};
use gen_api::Job;
use llvm_model::patterns::{Fragment, ImmediateKind};
use td_source::Result;

use super::context::Context;
use crate::table::{CodePredicate, Executor, Features, Names, PredicateKind, Table};

const INSTRUCTION_LOCALS: &str = "  const MachineFunction &MF = *MI.getParent()->getParent();
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  const auto &Operands = State.RecordedOperands;
  (void)Operands;
  (void)MRI;
";

const OPERAND_LOCALS: &str = "  const auto &Operands = State.RecordedOperands;
  Register Reg = MO.getReg();
  (void)Operands;
  (void)Reg;
";

const SELECT: &str = "selectImpl(MachineInstr &I, CodeGenCoverage &CoverageInfo) const {
  const PredicateBitset AvailableFeatures = getAvailableFeatures();
  MachineIRBuilder B(I);
  State.MIs.clear();
  State.MIs.push_back(&I);

  if (executeMatchTable(*this, State, ExecInfo, B, getMatchTable(), TII, MF->getRegInfo(), TRI, RBI,
                        AvailableFeatures, &CoverageInfo)) {
    return true;
  }

  return false;
}
";

pub fn file(
    job: &Job,
    context: &Context,
    features: &Features,
    table: Table,
    out: &mut CppWriter,
) -> Result<()> {
    let target = job.models.target()?.name;
    let executor = Executor { class: &format!("{target}InstructionSelector"), target, features };
    out.banner(&format!("The GlobalISel instruction selector of {target}"), job.records.input_name());
    Executor::guarded("GET_GLOBALISEL_PREDICATE_BITSET", out, |out| executor.bitset_type(out));
    Executor::guarded("GET_GLOBALISEL_TEMPORARIES_DECL", out, |out| executor.state_members(out));
    Executor::guarded("GET_GLOBALISEL_TEMPORARIES_INIT", out, |out| executor.state_initializers(&table, out));
    Executor::guarded("GET_GLOBALISEL_IMPL", out, |out| implementation(context, &executor, table, out))?;
    Executor::guarded("GET_GLOBALISEL_PREDICATES_DECL", out, |out| executor.feature_members(out));
    Executor::guarded("GET_GLOBALISEL_PREDICATES_INIT", out, |out| executor.feature_initializers(out));
    Ok(())
}

/// A fragment's code of one kind; empty if it has none.
fn code<'r>(fragment: &Fragment<'r>, kind: PredicateKind) -> &'r str {
    match (kind, fragment.immediate_kind) {
        (PredicateKind::Instruction, _) => fragment.gisel_code,
        (PredicateKind::Operand, _) => fragment.gisel_leaf_code.unwrap_or_default(),
        (PredicateKind::Int64, ImmediateKind::Int64)
        | (PredicateKind::ApFloat, ImmediateKind::ApFloat)
        | (PredicateKind::ApInt, ImmediateKind::ApInt) => fragment.immediate_code,
        _ => "",
    }
}

fn implementation(context: &Context, executor: &Executor, table: Table, out: &mut CppWriter) -> Result<()> {
    let (records, class) = (context.records, executor.class);
    executor.types_and_features(&table, out)?;
    let matchers = records
        .defs_of("GIComplexOperandMatcher")?
        .into_iter()
        .map(|def| Ok((def.name(), def.string("MatcherFn")?)));
    let mut matchers = matchers.collect::<Result<Vec<_>>>()?;
    matchers.sort_unstable();
    executor.complex_matchers(&matchers, out);

    for (kind, locals) in PredicateKind::ALL.into_iter().zip([INSTRUCTION_LOCALS, OPERAND_LOCALS, "", "", ""])
    {
        let fragments = context.patterns.vocabulary().fragments().iter();
        let predicates = fragments
            .map(|fragment| CodePredicate { name: fragment.def.name().into(), code: code(fragment, kind) });
        executor.predicates(
            kind,
            locals,
            &predicates.filter(|it| !it.code.is_empty()).collect::<Vec<_>>(),
            out,
        );
    }
    wln!(out, "bool {class}::testSimplePredicate(unsigned) const {{");
    wln!(out, "  llvm_unreachable(\"a selector's rules cannot be switched off\");\n  return false;\n}}\n");

    let renderers =
        records.defs_of("GICustomOperandRenderer")?.into_iter().map(|def| def.string("RendererFn"));
    let mut renderers = renderers.collect::<Result<Vec<_>>>()?;
    renderers.sort_unstable();
    renderers.dedup();
    executor.custom_renderers(&renderers, out);

    wln!(out, "bool {class}::{SELECT}");
    wln!(out, "bool {class}::runCustomAction(unsigned, const MatcherState &, NewMIVector &) const {{");
    wln!(out, "  llvm_unreachable(\"a selector's rules have no actions in C++\");\n}}\n");
    executor.match_table(table, Names { records, release: context.release, texts: &context.texts }, out);
    Ok(())
}
