//! The functions that look at an instruction: which variant it takes, and the subtarget's own predicates.

use cpp_writer::{CppWriter, put, w, wln};
use itertools::Itertools;
use llvm_model::scheduling::{OpcodeAnswer, OpcodeFunction, PredicateWriter, SchedClassId, Transition};
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Diagnostic, Result, bail};

use super::Plan;

/// A scheduling predicate as C++.
struct Condition {
    always_true: bool,
    /// Whether the MC layer can evaluate it.
    portable: bool,
    /// On its own, and as an operand of `&&`.
    text: [String; 2],
}

impl Condition {
    fn new(def: Record, plan: &Plan, for_mc: bool) -> Result<Self> {
        let mut condition = Condition {
            always_true: llvm_model::scheduling::always_holds(def)?,
            portable: true,
            text: Default::default(),
        };
        for nested in [false, true] {
            let mut out = CppWriter::new();
            condition.portable = write_condition(
                def,
                plan.target,
                PredicateWriter::by_pointer(plan.models, for_mc),
                nested,
                &mut out,
            )?;
            condition.text[usize::from(nested)] = out.into_string();
        }
        Ok(condition)
    }
}

/// Returns whether the MC layer can evaluate it.
fn write_condition(
    def: Record,
    target: &str,
    writer: PredicateWriter,
    nested: bool,
    out: &mut CppWriter,
) -> Result<bool> {
    let (open, close) = if nested { ("(", ")") } else { ("", "") };
    let writer = writer.inside(def, out)?;
    if def.is_a("MCSchedPredicate") {
        writer.predicate(def.def("Pred")?, false, out)?;
        return Ok(true);
    }
    if def.is_a("FeatureSchedPredicate") {
        w!(
            out,
            "{}hasFeature({target}::{})",
            if writer.for_mc { "STI." } else { "this->" },
            def.def("Feature")?
        );
        return Ok(true);
    }
    if !def.is_a("SchedPredicateCombiner") {
        w!(out, "{open}{}{close}", def.string("Predicate")?);
        return Ok(false);
    }
    let parts = def.defs("Predicates")?;
    let operator = match parts[..] {
        [] => bail!(def, "`{def}` combines no predicates"),
        _ if def.is_a("AllOfSchedPreds") => " && ",
        _ if def.is_a("AnyOfSchedPreds") => " || ",
        [only] if def.is_a("NotSchedPred") => {
            out.push('!');
            if only.is_a("MCSchedPredicate") {
                return writer.operand_of_not(only.def("Pred")?, out).map(|()| true);
            }
            return write_condition(only, target, writer, true, out);
        }
        _ => bail!(
            def,
            "`{def}` must be an `AllOfSchedPreds`, an `AnyOfSchedPreds`, or a `NotSchedPred` of one predicate"
        ),
    };
    let mut portable = true;
    for (at, &part) in parts.iter().enumerate() {
        out.push_str(if at == 0 { open } else { operator });
        portable &= write_condition(part, target, writer, parts.len() > 1, out)?;
    }
    out.push_str(close);
    Ok(portable)
}

/// Writes the choices among a class's variants, for one layer.
struct VariantPrinter<'p, 'a, 'r> {
    plan: &'p Plan<'a, 'r>,
    for_mc: bool,
    conditions: FxHashMap<Record<'r>, Condition>,
}

impl<'p, 'a, 'r> VariantPrinter<'p, 'a, 'r> {
    fn new(plan: &'p Plan<'a, 'r>, for_mc: bool) -> Result<Self> {
        let transitions = plan.schedule.transitions.iter().flatten();
        let predicates = transitions.flat_map(|transition| transition.predicates.iter().copied()).unique();
        let conditions =
            predicates.map(|predicate| Ok((predicate, Condition::new(predicate, plan, for_mc)?)));
        Ok(VariantPrinter { plan, for_mc, conditions: conditions.collect::<Result<_>>()? })
    }

    /// The MC layer leaves out what it cannot test.
    fn is_usable(&self, transition: &Transition<'r>) -> bool {
        !self.for_mc || transition.predicates.iter().all(|predicate| self.conditions[predicate].portable)
    }

    fn write_class(&self, out: &mut CppWriter, class: usize, transitions: &[Transition<'r>]) {
        wln!(out, "  case {class}: // {}", self.plan.short_name(SchedClassId::new(class)));
        let sorted = transitions.iter().sorted_by_key(|transition| transition.model).collect_vec();
        sorted.chunk_by(|a, b| a.model == b.model).for_each(|group| self.write_model(out, group));
        if class >= self.plan.classes.all().len() {
            wln!(out, "    return {class};");
        }
        wln!(out, "    break;");
    }

    /// The transitions of one model. One that tests nothing comes last.
    fn write_model(&self, out: &mut CppWriter, transitions: &[&Transition<'r>]) {
        let (model, mut fallback) = (transitions[0].model, None);
        let current = if self.for_mc { "CPUID" } else { "SchedModel->getProcessorID()" };
        wln!(out, "    if ({current} == {}) {{ // {}", model.index(), self.plan.processors[model].name);
        for transition in transitions.iter().filter(|transition| self.is_usable(transition)) {
            let conditions = transition.predicates.iter().map(|predicate| &self.conditions[predicate]);
            let tests = conditions.filter(|condition| !condition.always_true).collect_vec();
            if tests.is_empty() {
                fallback = Some(transition.to);
                continue;
            }
            out.push_str("      if (");
            out.join(&tests, " &&\n          ", |out, test| {
                out.push_str(&test.text[usize::from(tests.len() > 1)])
            });
            out.push_str(")\n  ");
            self.write_return(out, transition.to);
        }
        fallback.into_iter().for_each(|class| self.write_return(out, class));
        out.push_str("    }\n");
    }

    fn write_return(&self, out: &mut CppWriter, class: SchedClassId) {
        put!(out, "      return ", class.index(), "; // ", self.plan.short_name(class), '\n');
    }
}

/// A `switch` that returns the class which a variant class turns into. It falls through if there is none.
pub fn variant_switch(plan: &Plan, for_mc: bool, out: &mut CppWriter) -> Result<()> {
    let printer = VariantPrinter::new(plan, for_mc)?;
    let classes = plan.schedule.transitions.iter().enumerate();
    let classes =
        classes.filter(|(_, all)| all.iter().any(|transition| printer.is_usable(transition))).collect_vec();
    if !classes.is_empty() {
        wln!(out, "  switch (SchedClass) {{");
        classes.into_iter().for_each(|(class, transitions)| printer.write_class(out, class, transitions));
        wln!(out, "  }};");
    }
    Ok(())
}

/// The functions that a layer has, each with its name and parameters.
fn signatures<'a, 'r>(plan: &Plan<'a, 'r>, for_mc: bool) -> Result<Vec<(&'a OpcodeFunction<'r>, String)>> {
    let (instruction, model) =
        if for_mc { ("MCInst &", ", unsigned ProcessorID") } else { ("MachineInstr *", "") };
    let mut signatures = Vec::new();
    for function in &plan.schedule.opcode_functions {
        let declaration = function.declaration;
        if !for_mc || declaration.bit("ExpandForMC")? {
            let mask = if declaration.bit("UpdatesOpcodeMask")? { ", APInt &Mask" } else { "" };
            signatures.push((
                function,
                format!("{}(const {instruction}MI{mask}{model}) const", declaration.string("Name")?),
            ));
        }
    }
    Ok(signatures)
}

pub fn declare_opcode_functions(plan: &Plan, for_mc: bool, out: &mut CppWriter) -> Result<()> {
    for (function, signature) in signatures(plan, for_mc)? {
        let overrides = if function.declaration.bit("OverridesBaseClassMember")? { " override" } else { "" };
        wln!(out, "  bool {signature}{overrides};");
    }
    Ok(())
}

pub fn define_opcode_functions(plan: &Plan, for_mc: bool, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    let (class, writer) = match for_mc {
        true => ("MCInstrAnalysis", PredicateWriter::by_reference(plan.models, true)),
        false => ("GenSubtargetInfo", PredicateWriter::by_pointer(plan.models, false)),
    };
    for (function, signature) in signatures(plan, for_mc)? {
        let has_mask = function.declaration.bit("UpdatesOpcodeMask")?;
        wln!(out, "bool {t}{class}::{signature} {{");
        for delegate in function.declaration.defs("Delegates")? {
            let (mask, model) =
                (if has_mask { ", Mask" } else { "" }, if for_mc { ", ProcessorID" } else { "" });
            wln!(out, "  if ({}(MI{mask}{model}))\n    return true;", delegate.string("Name")?);
        }
        if !for_mc {
            wln!(out, "  unsigned ProcessorID = getSchedModel().getProcessorID();");
        }
        wln!(out, "  switch ({}getOpcode()) {{\n  default:\n    break;", writer.member());
        for group in &function.groups {
            group.opcodes.iter().for_each(|opcode| wln!(out, "  case {t}::{opcode}:"));
            if has_mask && group.answers.iter().any(|answer| answer.operands != 0) {
                plan.models.warn(Diagnostic::correction("operand-mask-sign", function.declaration.span()));
            }
            group.answers.iter().try_for_each(|each| answer(each, has_mask, writer, out))?;
            wln!(out, "    break;");
        }
        out.push_str("  }\n  return ");
        writer.predicate(function.declaration.def("DefaultReturnValue")?, false, out)?;
        wln!(out, ";\n}}\n");
    }
    Ok(())
}

fn answer(answer: &OpcodeAnswer, has_mask: bool, writer: PredicateWriter, out: &mut CppWriter) -> Result<()> {
    let models = answer.models.iter().map(|model| format!("ProcessorID == {}", model.index()));
    wln!(out, "    if ({}) {{", models.format(" || "));
    match answer.operands {
        _ if !has_mask => {}
        0 => wln!(out, "      Mask.clearAllBits();"),
        mask => wln!(out, "      Mask = {mask}{};", if mask >> 63 == 1 { "ULL" } else { "" }),
    }
    out.push_str("      return ");
    writer.predicate(answer.predicate, false, out)?;
    wln!(out, ";\n    }}");
    Ok(())
}
