//! `-gen-pseudo-lowering`: expands each `PseudoInstExpansion` into the one real instruction that it names.

use cpp_writer::{CppWriter, wln};
use gen_api::{Job, Output};
use llvm_model::Models;
use llvm_model::aliases::is_register;
use llvm_model::instructions::{Flag, Instruction};
use td_records::{Record, Value};
use td_source::{Result, collect_all};

use crate::fixed_register;

const FIELD: &str = "ResultInst";

/// What fills one slot of the real instruction.
enum Filling<'r> {
    /// The pseudo instruction's slot with this flat number.
    Copy(usize),
    Immediate(i64),
    /// `None` for `zero_reg`.
    Register(Option<Record<'r>>),
}

struct Expansion<'a, 'r> {
    models: &'a Models<'r>,
    pseudo: &'a Instruction<'r>,
    real: &'a Instruction<'r>,
    fillings: Vec<Filling<'r>>,
}

impl<'a, 'r> Expansion<'a, 'r> {
    fn plan(pseudo: &'a Instruction<'r>, models: &'a Models<'r>) -> Result<Self> {
        let instructions = models.instructions()?;
        let (real, result) = (instructions.operator_of(pseudo.def, FIELD)?, pseudo.def.dag(FIELD)?);
        let mut expansion = Expansion { models, pseudo, real, fillings: Vec::new() };
        let (name, wanted, given) = (real.name, real.operands.len(), result.len());
        if real.is(Flag::Pseudo) || real.is(Flag::CodeGenOnly) {
            expansion.fail(format!("is `{name}`, which is not a real instruction either"))?;
        } else if wanted != given {
            expansion.fail(format!("gives `{name}` {given} operands, but it takes {wanted}"))?;
        }
        for (operand, argument) in real.operands.iter().zip(result.named_args()) {
            let Some(parts) = argument.0.as_dag() else {
                expansion.fill(operand.def, operand.slots.len(), argument)?;
                continue;
            };
            let wanted = if operand.is_compound() { operand.slots.len() } else { 0 };
            if wanted == 0 || parts.len() != wanted {
                expansion.fail(format!(
                    "gives `{parts}` for `{}`, which has {wanted} sub-operands",
                    operand.def
                ))?;
            }
            operand
                .slots
                .iter()
                .zip(parts.named_args())
                .try_for_each(|(slot, part)| expansion.fill(slot.def, 1, part))?;
        }
        Ok(expansion)
    }

    fn fail(&self, problem: String) -> Result<()> {
        Err(self
            .pseudo
            .def
            .field_error(FIELD, format!("the expansion of `{}` {problem}", self.pseudo.name))
            .into())
    }

    /// Fills `slots` slots of type `wanted`.
    fn fill(
        &mut self,
        wanted: Record<'r>,
        slots: usize,
        (value, name): (Value<'r>, Option<&str>),
    ) -> Result<()> {
        let constant = match value.as_def() {
            Some(def) if def.name() == "zero_reg" => Filling::Register(None),
            Some(def) if is_register(def, self.models) => Filling::Register(Some(def)),
            Some(def) if def == wanted => return self.copy(wanted, slots, name.unwrap_or("")),
            _ => match value.to_int() {
                Some(number) => Filling::Immediate(number),
                None => {
                    return self.fail(format!("gives `{}` for an operand of type `{wanted}`", value.brief()));
                }
            },
        };
        if slots != 1 {
            return self.fail(format!(
                "gives the single value `{value}` for `{wanted}`, which has {slots} sub-operands"
            ));
        }
        self.fillings.push(constant);
        Ok(())
    }

    fn copy(&mut self, wanted: Record<'r>, slots: usize, name: &str) -> Result<()> {
        let operands = &self.pseudo.operands;
        let source = &operands
            [operands.position(name).ok_or_else(|| operands.unknown(self.pseudo.def, FIELD, name))?];
        if source.slots.len() != slots {
            return self
                .fail(format!("uses `${name}`, of {} parts, as `{wanted}`, of {slots}", source.slots.len()));
        }
        self.fillings.extend((source.flat..source.flat + slots).map(Filling::Copy));
        Ok(())
    }

    fn write(&self, out: &mut CppWriter) -> Result<()> {
        let Expansion { pseudo, real, .. } = self;
        wln!(out, "  case {}::{}: {{\n    MCOperand MCOp;", pseudo.namespace, pseudo.name);
        wln!(out, "    Inst.setOpcode({}::{});", real.namespace, real.name);
        for (flat, filling) in self.fillings.iter().enumerate() {
            let operand = match filling {
                Filling::Copy(source) => {
                    wln!(out, "    lowerOperand(MI->getOperand({source}), MCOp);");
                    "MCOp".into()
                }
                Filling::Immediate(number) => format!("MCOperand::createImm({})", *number as u64),
                Filling::Register(def) => {
                    format!("MCOperand::createReg({})", fixed_register::or_zero(*def, self.models)?)
                }
            };
            wln!(
                out,
                "    Inst.addOperand({operand}); // ${}",
                cpp_writer::Comment(real.operands[real.operands.locate(flat).operand].name)
            );
        }
        if real.operands.is_variadic {
            wln!(
                out,
                "    for (unsigned i = {}, e = MI->getNumOperands(); i != e; ++i)",
                pseudo.operands.slot_count()
            );
            wln!(out, "      if (lowerOperand(MI->getOperand(i), MCOp))\n        Inst.addOperand(MCOp);");
        }
        wln!(out, "    break;\n  }}");
        Ok(())
    }
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (target, instructions) = (job.models.target()?.name, job.models.instructions()?);
    let pseudos = job
        .records
        .defs_of_optional("PseudoInstExpansion")
        .into_iter()
        .filter_map(|def| instructions.get(def));
    let expansions = collect_all(pseudos.map(|pseudo| Expansion::plan(pseudo, job.models)))?;

    let out = &mut out.main;
    out.banner("Pseudo-instruction expansion", job.records.input_name());
    wln!(out, "bool {target}AsmPrinter::\nlowerPseudoInstExpansion(const MachineInstr *MI, MCInst &Inst) {{");
    if expansions.is_empty() {
        wln!(out, "  return false;\n}}");
        return Ok(());
    }
    wln!(out, "  Inst.clear();\n  switch (MI->getOpcode()) {{\n  default: return false;");
    expansions.iter().try_for_each(|expansion| expansion.write(out))?;
    wln!(out, "  }}\n  return true;\n}}");
    Ok(())
}
