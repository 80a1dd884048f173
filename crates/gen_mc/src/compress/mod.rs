//! `-gen-compress-inst-emitter`: conversion between instructions and their shorter equivalents.

use std::collections::BTreeSet;
use std::iter::once;

use cpp_writer::{CppWriter, wln};
use gen_api::{Job, Output};
use indexmap::IndexSet;
use itertools::Itertools;
use llvm_model::Models;
use llvm_model::aliases::{RegisterChecker, register_class_of};
use llvm_model::predicates::{FeatureTest, for_assembler};
use llvm_model::registers::RegisterByHwMode;
use td_records::Record;
use td_source::{Diagnostic, Result, collect_all};

use crate::fixed_register;
use llvm_model::compression::{Cell, Content, Pattern, Side};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    Compress,
    Uncompress,
    /// Tests a `MachineInstr`, and builds nothing.
    Check,
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (target, instructions, checker) =
        (job.models.target()?, job.models.instructions()?, RegisterChecker::new(job.models)?);
    let defs = job.records.defs_of("CompressPat")?;
    let patterns = collect_all(defs.into_iter().map(|def| Pattern::read(def, instructions, checker)))?;
    let writer = target.asm_writer(job.options.asm_writer_number)?;
    if writer.int("PassSubtarget")? == 0 {
        let message =
            format!("compression depends on the subtarget, so `{writer}` needs `PassSubtarget = 1`");
        return Err(writer.field_error("PassSubtarget", message).into());
    }

    out.main.banner("Instruction compression", job.records.input_name());
    let by_mode = !job.records.defs_of_optional("RegClassByHwMode").is_empty()
        || !RegisterByHwMode::read_all(job.models)?.is_empty();
    let mut order = patterns.iter().collect_vec();
    for (function, guard) in [
        (Function::Compress, "GEN_COMPRESS_INSTR"),
        (Function::Uncompress, "GEN_UNCOMPRESS_INSTR"),
        (Function::Check, "GEN_CHECK_COMPRESS_INSTR"),
    ] {
        let mut printer =
            Printer { models: job.models, target: target.name, function, validated: IndexSet::new() };
        // Each function's order breaks ties by that of the one before.
        order.sort_by_key(|pattern| printer.sides(pattern).0.instruction.name);
        out.main.section(guard, |out| printer.write(out, &order, by_mode))?;
    }
    Ok(())
}

struct Printer<'m, 'r> {
    models: &'m Models<'r>,
    target: &'r str,
    function: Function,
    /// The operand types whose predicates the function calls.
    validated: IndexSet<Record<'r>>,
}

impl<'r> Printer<'_, 'r> {
    /// The instruction that is matched, and the one that is built.
    fn sides<'p, 'a>(&self, pattern: &'p Pattern<'a, 'r>) -> (&'p Side<'a, 'r>, &'p Side<'a, 'r>) {
        match self.function {
            Function::Uncompress => (&pattern.short, &pattern.long),
            _ => (&pattern.long, &pattern.short),
        }
    }

    fn write(&mut self, out: &mut CppWriter, patterns: &[&Pattern<'_, 'r>], by_mode: bool) -> Result<()> {
        let target = self.target;
        let patterns =
            patterns.iter().filter(|its| !its.compress_only || self.function != Function::Uncompress);
        let patterns = patterns.map(|its| (self.sides(its).0.instruction.name, its)).collect_vec();
        let mut cases = CppWriter::new();
        for group in patterns.chunk_by(|a, b| a.0 == b.0) {
            wln!(cases, "  case {target}::{}: {{", group[0].0);
            group.iter().try_for_each(|(_, pattern)| self.write_pattern(&mut cases, pattern))?;
            wln!(cases, "    break;\n  }}");
        }

        self.write_validator(out)?;
        const CONVERTS: &str = "(MCInst &OutInst, const MCInst &MI, const MCSubtargetInfo &STI) {";
        match self.function {
            Function::Compress => wln!(out, "static bool compressInst{CONVERTS}"),
            Function::Uncompress => wln!(out, "static bool uncompressInst{CONVERTS}"),
            Function::Check => wln!(
                out,
                "static bool isCompressibleInst(const MachineInstr &MI, const {target}Subtarget &STI) {{"
            ),
        }
        if by_mode {
            wln!(
                out,
                "  [[maybe_unused]] unsigned HwModeId = STI.getHwMode(MCSubtargetInfo::HwMode_RegInfo);"
            );
        }
        if !cases.is_empty() {
            wln!(out, "  switch (MI.getOpcode()) {{\n  default: return false;\n{}  }}", *cases);
        }
        wln!(out, "  return false;\n}}");
        Ok(())
    }

    fn write_pattern(&mut self, out: &mut CppWriter, pattern: &Pattern<'_, 'r>) -> Result<()> {
        let (target, (from, to)) = (self.target, self.sides(pattern));
        let mut tests = self.feature_tests(
            &[pattern.def.defs("Predicates")?, to.instruction.def.defs("Predicates")?].concat(),
        )?;
        for flat in 0..from.cells.len() {
            tests.extend(self.match_test(pattern, flat)?);
        }
        let mut operands = Vec::new();
        for (flat, cell) in to.cells.iter().enumerate() {
            operands.push(self.build_operand(self.source_of(pattern, flat), cell, &mut tests)?);
            if cell.narrower_class.is_some() {
                self.models.warn(Diagnostic::correction("compress-operand-class", pattern.def.span()));
            }
        }

        let condition = if tests.is_empty() { "true".into() } else { tests.join(" &&\n        ") };
        wln!(out, "    // To {}.\n    if ({condition}) {{", to.instruction.name);
        if self.function != Function::Check {
            wln!(out, "      OutInst.setOpcode({target}::{});", to.instruction.name);
            operands.iter().for_each(|operand| wln!(out, "      OutInst.addOperand({operand});"));
            wln!(out, "      OutInst.setLoc(MI.getLoc());");
        }
        wln!(out, "      return true;\n    }}");
        Ok(())
    }

    /// The features that are all needed, then the groups of which one is.
    fn feature_tests(&self, predicates: &[Record<'r>]) -> Result<Vec<String>> {
        let (mut all, mut groups) = (BTreeSet::new(), BTreeSet::new());
        for predicate in for_assembler(predicates)? {
            let literals = |parts: &[FeatureTest<'r>]| {
                let names =
                    parts.iter().map(|part| part.as_literal().map(|(negated, def)| (negated, def.name())));
                let too_deep = || FeatureTest::error(predicate, "nests too deeply for a compression pattern");
                names.collect::<Option<BTreeSet<_>>>().ok_or_else(too_deep)
            };
            match FeatureTest::of(predicate)? {
                FeatureTest::AnyOf(parts) => _ = groups.insert(literals(&parts)?),
                FeatureTest::AllOf(parts) => all.extend(literals(&parts)?),
                other => all.extend(literals(&[other])?),
            }
        }
        let test = |&(negated, name): &(bool, &str)| {
            format!("{}STI.getFeatureBits()[{}::{name}]", if negated { "!" } else { "" }, self.target)
        };
        Ok(all
            .iter()
            .map(test)
            .chain(groups.iter().map(|group| format!("({})", group.iter().map(test).join(" || "))))
            .collect())
    }

    /// The test that a slot of the matched instruction holds its constant, or repeats an earlier slot.
    fn match_test(&self, pattern: &Pattern<'_, 'r>, flat: usize) -> Result<Option<String>> {
        let (from, operand) = (self.sides(pattern).0, format!("MI.getOperand({flat})"));
        Ok(Some(match from.cells[flat].content {
            Content::Immediate(number) => format!("{operand}.isImm() && ({operand}.getImm() == {number})"),
            Content::Register(def) => {
                format!("{operand}.isReg() && ({operand}.getReg() == {})", self.register(def)?)
            }
            Content::Variable { name, def } => {
                let Some((earlier, _)) = from.find(name, flat).filter(|_| !from.cells[flat].tied) else {
                    return Ok(None);
                };
                if self.function == Function::Uncompress {
                    self.models.warn(Diagnostic::correction("uncompress-repeated-name", pattern.def.span()));
                }
                let other = format!("MI.getOperand({earlier})");
                let kind = if register_class_of(def)?.is_some() { "Reg" } else { "Imm" };
                format!(
                    "{operand}.is{kind}() && {other}.is{kind}() && ({operand}.get{kind}() == {other}.get{kind}())"
                )
            }
        }))
    }

    /// The slot of the matched instruction that a variable in the built one's slot `flat` comes from.
    fn source_of(&self, pattern: &Pattern<'_, 'r>, flat: usize) -> usize {
        let (from, to) = self.sides(pattern);
        let Content::Variable { name, .. } = to.cells[flat].content else { return 0 };
        let last_in = |side: &Side| side.find(name, usize::MAX).map(|(flat, _)| flat);
        let source = last_in(from).unwrap_or(0);
        // When expanding, llvm-tblgen follows only a name's last use, and takes every other from slot 0.
        if self.function == Function::Uncompress && last_in(to) != Some(flat) {
            if from.find(name, 1).is_some() {
                return 0;
            }
            self.models.warn(Diagnostic::correction("uncompress-repeated-name", pattern.def.span()));
        }
        source
    }

    /// The `MCOperand` for a slot of the built instruction. Adds the tests that it is allowed there.
    fn build_operand(&mut self, source: usize, cell: &Cell<'r>, tests: &mut Vec<String>) -> Result<String> {
        let (target, checks) = (self.target, self.function == Function::Check);
        let def = match cell.content {
            Content::Register(def) => return Ok(format!("MCOperand::createReg({})", self.register(def)?)),
            Content::Immediate(number) => {
                let operand = format!(
                    "{}({number})",
                    if checks { "MachineOperand::CreateImm" } else { "MCOperand::createImm" }
                );
                tests.push(self.validation(&operand, cell.declared));
                return Ok(operand);
            }
            Content::Variable { def, .. } => def,
        };
        let operand = format!("MI.getOperand({source})");
        match register_class_of(def)? {
            Some(_) if cell.tied => {}
            Some(class) => {
                let index = match class.is_a("RegClassByHwMode") {
                    true => format!("{target}RegClassByHwModeTables[HwModeId][{target}::{class}]"),
                    false => format!("{target}::{class}RegClassID"),
                };
                tests.push(format!("{operand}.isReg()"));
                tests.extend(checks.then(|| format!("{operand}.getReg().isPhysical()")));
                for index in
                    once(index).chain(cell.narrower_class.map(|its| format!("{target}::{its}RegClassID")))
                {
                    tests.push(match self.models.release().has_register_class_getter() {
                        true => format!("get{target}MCRegisterClass({index}).contains({operand}.getReg())"),
                        false => format!("{target}MCRegisterClasses[{index}].contains({operand}.getReg())"),
                    });
                }
            }
            None => {
                for operand_type in [def, cell.declared].into_iter().dedup() {
                    tests.extend(checks.then(|| format!("{operand}.isImm()")));
                    tests.push(self.validation(&operand, operand_type));
                }
            }
        }
        Ok(operand)
    }

    fn register(&self, def: Record<'r>) -> Result<String> {
        Ok(fixed_register::by_mode(def, "HwModeId", self.models)?
            .unwrap_or_else(|| format!("{}::{def}", self.target)))
    }

    fn validator(&self) -> String {
        let ending = match self.function {
            Function::Compress => "MCOperandForCompress",
            Function::Uncompress => "MCOperandForUncompress",
            Function::Check => "MachineOperand",
        };
        format!("{}Validate{ending}", self.target)
    }

    fn validation(&mut self, operand: &str, operand_type: Record<'r>) -> String {
        let number = self.validated.insert_full(operand_type).0 + 1;
        let subtarget = if self.function == Function::Check { "&STI" } else { "STI" };
        format!(
            "{}({operand}, {subtarget}, {number} /* {} */)",
            self.validator(),
            cpp_writer::Comment(operand_type.name())
        )
    }

    fn write_validator(&self, out: &mut CppWriter) -> Result<()> {
        if self.validated.is_empty() {
            return Ok(());
        }
        let (name, target) = (self.validator(), self.target);
        let field = if self.function == Function::Check {
            wln!(out, "static bool {name}(const MachineOperand &MO, const {target}Subtarget *Subtarget,");
            wln!(out, "    unsigned PredicateIndex) {{\n  int64_t Imm = MO.getImm();");
            "ImmediateCode"
        } else {
            wln!(out, "static bool {name}(const MCOperand &MCOp, const MCSubtargetInfo &STI,");
            wln!(out, "    unsigned PredicateIndex) {{");
            "MCOperandPredicate"
        };
        wln!(
            out,
            "  switch (PredicateIndex) {{\n  default:\n    llvm_unreachable(\"no such operand predicate\");\n    break;"
        );
        collect_all(self.validated.iter().zip(1..).map(|(def, number)| {
            let missing =
                || def.error(format!("`{def}` is used in a compression pattern, so it needs an `{field}`"));
            wln!(
                out,
                "  case {number}: {{ // {}\n    {}\n  }}",
                cpp_writer::Comment(def.name()),
                def.optional_string(field)?.ok_or_else(missing)?.trim()
            );
            Ok(())
        }))?;
        wln!(out, "  }}\n}}\n");
        Ok(())
    }
}
