//! `-gen-macro-fusion-pred`: for each `Fusion`, a function that tells whether two instructions fuse.

use cpp_writer::{CppWriter, w, wln};
use gen_api::{Job, Output};
use llvm_model::Models;
use llvm_model::scheduling::PredicateWriter;
use td_records::Record;
use td_source::{Diagnostic, Result, bail, collect_all};

/// How the generated code names one of the two instructions.
#[derive(Clone, Copy)]
struct Side {
    reference: &'static str,
    member: &'static str,
    pointer: &'static str,
    same_register_class: &'static str,
}

const FIRST: Side = Side {
    reference: "*FirstMI",
    member: "FirstMI->",
    pointer: "FirstMI",
    same_register_class: "FirstInstHasSameReg",
};
const SECOND: Side = Side {
    reference: "SecondMI",
    member: "SecondMI.",
    pointer: "&SecondMI",
    same_register_class: "SecondInstHasSameReg",
};

const ONE_USE: &str = "  {
    Register FirstDest = FirstMI->getOperand(0).getReg();
    if (FirstDest.isVirtual() && !MRI.hasOneNonDBGUse(FirstDest))
      return false;
  }
";

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let (t, out) = (job.models.target()?.name, &mut output.main);
    let fusions = job.records.defs_of("Fusion")?;
    out.banner("Macro fusion", job.records.input_name());
    out.section(&format!("GET_{t}_MACRO_FUSION_PRED_DECL"), |out| {
        out.namespace("llvm", |out| {
            for fusion in &fusions {
                wln!(
                    out,
                    "bool is{fusion}(const TargetInstrInfo &, const TargetSubtargetInfo &, const \
                    MachineInstr *, const MachineInstr &);"
                );
            }
        });
    });
    out.section(&format!("GET_{t}_MACRO_FUSION_PRED_IMPL"), |out| {
        out.namespace("llvm", |out| {
            collect_all(fusions.iter().map(|&fusion| define(job.models, fusion, out))).map(drop)
        })
    })
}

fn define<'r>(models: &Models<'r>, fusion: Record<'r>, out: &mut CppWriter) -> Result<()> {
    wln!(
        out,
        "bool is{fusion}(const TargetInstrInfo &TII, const TargetSubtargetInfo &STI,
    const MachineInstr *FirstMI, const MachineInstr &SecondMI) {{
  [[maybe_unused]] auto &MRI = SecondMI.getMF()->getRegInfo();"
    );
    let checks = Checks { models, fusion, commutes: fusion.bit("IsCommutable")? };
    for check in fusion.defs("Predicates")? {
        let subject = check.def("Target")?;
        let known = match subject.name() {
            "first_fusion_target" => checks.on_first(check, out)?,
            "second_fusion_target" => checks.on_one(check, SECOND, out)?,
            "both_fusion_target" => checks.on_both(check, out)?,
            _ => false,
        };
        if !known {
            bail!(check, "`{fusion}` has a kind of check that cannot be applied to `{subject}`");
        }
    }
    wln!(out, "  return true;\n}}\n");
    Ok(())
}

/// Each `on_` method returns whether it knows the kind of check.
struct Checks<'a, 'r> {
    models: &'a Models<'r>,
    fusion: Record<'r>,
    commutes: bool,
}

impl Checks<'_, '_> {
    fn on_first(&self, check: Record, out: &mut CppWriter) -> Result<bool> {
        if check.is_a("WildcardPred") {
            wln!(out, "  if (!FirstMI)\n    return {};", check.bit("ReturnValue")?);
        } else if check.is_a("OneUsePred") {
            out.push_str(ONE_USE);
        } else {
            return self.on_one(check, FIRST, out);
        }
        Ok(true)
    }

    fn on_one(&self, check: Record, side: Side, out: &mut CppWriter) -> Result<bool> {
        if check.is_a("FusionPredicateWithMCInstPredicate") {
            let mut fails = CppWriter::new();
            PredicateWriter::by_pointer(self.models, false).predicate(
                check.def("Predicate")?,
                true,
                &mut fails,
            )?;
            let unused =
                if self.models.release().marks_fused_instruction_unused() { "[[maybe_unused]] " } else { "" };
            wln!(out, "  {{\n    {unused}const MachineInstr *MI = {};", side.pointer);
            // Predicates expect a pointer to the target's own class, and the parameter is neither.
            if fails.split([' ', '(', '!']).any(|word| word.starts_with("TII->")) {
                self.models.warn(Diagnostic::correction("fusion-instr-info", self.fusion.span()));
                let target = self.models.target()?.name;
                wln!(
                    out,
                    "    const auto *TII = static_cast<const {target}InstrInfo *>(STI.getInstrInfo());"
                );
            }
            wln!(out, "    if ({})\n      return false;\n  }}", *fails);
        } else if check.is_a(side.same_register_class) {
            let (wanted, operand) = (
                format!("{}getOperand({}).getReg()", side.member, check.int("FirstOpIdx")?),
                check.int("SecondOpIdx")?,
            );
            w!(
                out,
                "  if (!{wanted}.isVirtual()) {{\n    if ({wanted} != {}getOperand({operand}).getReg())",
                side.member
            );
            self.on_mismatch(&wanted, side, operand, "    ", out);
            wln!(out, "  }}");
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn on_both(&self, check: Record, out: &mut CppWriter) -> Result<bool> {
        if check.is_a("FusionPredicateWithCode") {
            wln!(out, "{}", check.string("Predicate")?);
        } else if check.is_a("TieReg") {
            let (first, operand) =
                (format!("FirstMI->getOperand({})", check.int("FirstOpIdx")?), check.int("SecondOpIdx")?);
            let second = format!("SecondMI.getOperand({operand})");
            w!(
                out,
                "  if (!({first}.isReg() && {second}.isReg() &&\n        {first}.getReg() == {second}.getReg()))"
            );
            self.on_mismatch(&format!("{first}.getReg()"), SECOND, operand, "  ", out);
        } else {
            return Ok(self.on_one(check, FIRST, out)? && self.on_one(check, SECOND, out)?);
        }
        Ok(true)
    }

    /// The body of an `if` which found that `operand` of `side` is not the `wanted` register.
    fn on_mismatch(
        &self,
        wanted: &str,
        Side { reference, member, .. }: Side,
        operand: i64,
        indent: &str,
        out: &mut CppWriter,
    ) {
        if !self.commutes {
            return wln!(out, "\n{indent}  return false;");
        }
        self.models.warn(Diagnostic::correction("commutable-fusion", self.fusion.span()));
        wln!(
            out,
            " {{
{indent}  // It may be the operand that this one commutes with.
{indent}  if (!{member}getDesc().isCommutable())
{indent}    return false;
{indent}  unsigned SrcOpIdx1 = {operand}, SrcOpIdx2 = TargetInstrInfo::CommuteAnyOperandIndex;
{indent}  if (!TII.findCommutedOpIndices({reference}, SrcOpIdx1, SrcOpIdx2))
{indent}    return false;
{indent}  if ({wanted} != {member}getOperand(SrcOpIdx2).getReg())
{indent}    return false;
{indent}}}"
        );
    }
}
