//! `printAliasInstr`, and the tables that `MCInstPrinter::matchAliasPatterns` reads.

use std::cmp::Reverse;

use cpp_writer::{Comment, CppWriter, put, w, wln};
use gen_api::Job;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use llvm_model::Models;
use llvm_model::aliases::{Alias, AliasValue, is_implied, register_class_of};
use llvm_model::instructions::{Instruction, note_escaped_bar, select_variant};
use llvm_model::predicates::{FeatureTest, for_assembler};
use llvm_model::qualified_name;
use llvm_model::registers::RegisterByHwMode;
use rustc_hash::FxBuildHasher;
use td_records::Record;
use td_source::{Diagnostic, Result, collect_all, text};

use super::Writer;
use crate::fixed_register;
use crate::template::Template;

/// Indexes are stored plus one in a byte, and 0xFF is a marker.
const MOST_INDEXES: usize = 254;

/// A pattern counts its conditions in a byte.
const MOST_CONDITIONS: usize = 255;

#[doc(alias = "IAPrinter")]
struct Pattern<'a, 'r> {
    def: Record<'r>,
    priority: i64,
    instruction: &'a Instruction<'r>,
    /// As written, for comments.
    text: String,
    /// The inside of a string literal, and the number of bytes that it stands for.
    encoded: (String, usize),
    /// `AliasPatternCond`s, each as what follows `K_`.
    conditions: Vec<String>,
}

/// An operand of the alias: its name, its flat number and its print method's.
type Binding<'r> = (&'r str, usize, Option<usize>);

struct Planner<'a, 'r> {
    models: &'a Models<'r>,
    target: &'r str,
    writer: &'a Writer,
    /// Each with whether it takes the instruction's address.
    print_methods: IndexMap<&'r str, bool, FxBuildHasher>,
    /// Operand types with an `MCOperandPredicate`, and registers that depend on the mode.
    validated: IndexSet<Record<'r>, FxBuildHasher>,
}

impl<'r> Planner<'_, 'r> {
    /// `None` if the alias is never printed: it has more words than the instruction, or a condition that the tables
    /// cannot test.
    fn plan<'a>(
        &mut self,
        alias: &Alias<'r>,
        instruction: &'a Instruction<'r>,
    ) -> Result<Option<Pattern<'a, 'r>>> {
        note_escaped_bar(self.models, alias.def, alias.asm_string);
        let text = select_variant(alias.def, alias.asm_string, self.writer.variant)?;
        let full = select_variant(instruction.def, instruction.asm_string, self.writer.variant)?;
        let blanks = |text: &str| text.bytes().filter(|byte| matches!(byte, b' ' | b'\t')).count();
        if blanks(&text) > blanks(&full) {
            return Ok(None);
        }
        if repeats_immediate(alias)? {
            self.models.warn(Diagnostic::correction("alias-repeated-immediate", alias.def.span()));
            return Ok(None);
        }
        if text.contains("\\|") {
            self.models.warn(Diagnostic::correction("escaped-bar", alias.def.span()));
        }
        let text = text.replace("\\{", "{").replace("\\}", "}").replace("\\|", "|");
        let (mut conditions, bindings) = self.operand_conditions(alias, instruction)?;
        if self.writer.passes_subtarget {
            for predicate in for_assembler(&alias.def.defs("Predicates")?)? {
                self.add_feature_conditions(predicate, &mut conditions)?;
            }
        }
        if conditions.len() > MOST_CONDITIONS {
            return Err(alias
                .error(&format!("needs more than {MOST_CONDITIONS} tests to be printed"))
                .into());
        }
        let (def, priority) = (alias.def, alias.def.int("EmitPriority")?);
        Ok(Some(Pattern {
            def,
            priority,
            instruction,
            encoded: encode(alias, &text, &bindings)?,
            text,
            conditions,
        }))
    }

    fn operand_conditions(
        &mut self,
        alias: &Alias<'r>,
        of: &Instruction<'r>,
    ) -> Result<(Vec<String>, Vec<Binding<'r>>)> {
        let (mut conditions, mut bindings) = (Vec::new(), Vec::<Binding>::new());
        let (target, operands, mut flat) = (self.target, &of.operands, 0);
        for argument in &alias.arguments {
            while flat < operands.slot_count()
                && is_implied(operands, &operands[operands.locate(flat).operand])
            {
                flat += 1;
            }
            conditions.resize(flat.max(conditions.len()), "Ignore, 0".into());
            match argument.value {
                AliasValue::Register(Some(def)) if RegisterByHwMode::is(def, self.models) => {
                    if !self.writer.passes_subtarget {
                        let problem = format!(
                            "has `{def}`, which depends on the subtarget, so the `AsmWriter` needs `PassSubtarget = 1`"
                        );
                        return Err(alias.error(&problem).into());
                    }
                    conditions.push(format!("Custom, {}", self.validated.insert_full(def).0 + 1));
                }
                AliasValue::Register(def) => {
                    conditions.push(format!("Reg, {target}::{}", def.map_or("NoRegister", Record::name)));
                }
                AliasValue::Immediate(number) if i32::try_from(number).is_ok() => {
                    conditions.push(format!("Imm, uint32_t({number})"));
                }
                AliasValue::Immediate(number) => {
                    let message =
                        format!("an alias that is printed can test only 32-bit constants, not {number}");
                    return Err(alias
                        .def
                        .error(message)
                        .note(None, "an `EmitPriority` of 0 keeps it from being printed")
                        .into());
                }
                AliasValue::Named { name, def } => {
                    let binding = (name, flat, self.print_method(def)?);
                    let earlier = bindings.iter().rev().find(|its| its.0 == name);
                    match (register_class_of(def)?, earlier) {
                        (Some(_), Some((_, same, _))) => conditions.push(format!("TiedReg, {same}")),
                        (class, _) => {
                            conditions.extend(self.type_condition(def, class));
                            bindings.push(binding);
                        }
                    }
                    let parts =
                        def.get("MIOperandInfo").and_then(|info| info.as_dag()).map_or(0, |info| info.len());
                    flat += parts.saturating_sub(1);
                }
            }
            flat += 1;
        }
        Ok((conditions, bindings))
    }

    fn type_condition(&mut self, def: Record<'r>, class: Option<Record>) -> Option<String> {
        let target = self.target;
        Some(match class {
            Some(class) if class.is_a("RegClassByHwMode") => format!("RegClassByHwMode, {target}::{class}"),
            Some(class) => format!("RegClass, {target}::{class}RegClassID"),
            None => {
                def.get_set("MCOperandPredicate")?;
                format!("Custom, {}", self.validated.insert_full(def).0 + 1)
            }
        })
    }

    fn print_method(&mut self, def: Record<'r>) -> Result<Option<usize>> {
        let method = def.optional_string("PrintMethod")?.unwrap_or("");
        if matches!(method, "" | "printOperand") {
            return Ok(None);
        }
        let entry = self.print_methods.entry(method);
        let index = entry.index();
        entry.or_insert(def.string("OperandType")? == "OPERAND_PCREL");
        Ok(Some(index))
    }

    fn add_feature_conditions(&self, predicate: Record<'r>, conditions: &mut Vec<String>) -> Result<()> {
        let test = FeatureTest::of(predicate)?;
        let too_long = || FeatureTest::error(predicate, "needs too many tests for an alias that is printed");
        for clause in test.clauses(MOST_CONDITIONS).ok_or_else(too_long)? {
            let any = clause.len() > 1 || matches!(test, FeatureTest::AnyOf(_));
            for (negated, feature) in clause {
                let (or, not) = (if any { "Or" } else { "" }, if negated { "Neg" } else { "" });
                conditions.push(format!("{or}{not}Feature, {}::{feature}", self.target));
            }
            conditions.extend(any.then(|| "EndOrFeatures, 0".into()));
        }
        if !is_flat(&test) {
            self.models.warn(Diagnostic::correction("alias-nested-condition", predicate.span()));
        }
        Ok(())
    }
}

/// Whether it has one of the forms that llvm-tblgen reads rightly.
fn is_flat(test: &FeatureTest) -> bool {
    use FeatureTest::{AllOf, AnyOf, Has, Not};
    let is_plain = |part: &FeatureTest| match part {
        Not(inner) => matches!(**inner, Has(_)),
        other => matches!(other, Has(_)),
    };
    match test {
        AnyOf(parts) => match &parts[..] {
            [_, Not(_)] => false,
            [first, AnyOf(inner)] => is_plain(first) && inner.iter().all(is_plain),
            [first, AllOf(inner)] => is_plain(first) && inner.len() == 1 && is_plain(&inner[0]),
            _ => parts.iter().all(is_plain),
        },
        AllOf(parts) => parts.iter().all(is_plain),
        _ => false,
    }
}

/// Whether the result has one name twice for something other than a register. Only registers can be compared.
fn repeats_immediate(alias: &Alias) -> Result<bool> {
    let mut names = Vec::new();
    for argument in &alias.arguments {
        if let AliasValue::Named { name, def } = argument.value {
            if names.contains(&name) && register_class_of(def)?.is_none() {
                return Ok(true);
            }
            names.push(name);
        }
    }
    Ok(false)
}

/// Of an instruction's aliases with the same conditions, the one of highest priority is printed. If several share that
/// priority, the description prefers none, and the instruction keeps its own text.
fn without_rivals<'p, 'a, 'r>(
    models: &Models,
    patterns: impl Iterator<Item = &'p Pattern<'a, 'r>> + Clone,
) -> Vec<&'p Pattern<'a, 'r>> {
    let key = |pattern: &'p Pattern| (pattern.instruction.opcode, &pattern.conditions);
    let rivals = patterns.clone().into_group_map_by(|&pattern| key(pattern));
    let wins = |&pattern: &&'p Pattern<'a, 'r>| {
        let rivals = &rivals[&key(pattern)];
        let wins = rivals.iter().all(|rival| rival.def == pattern.def || rival.priority < pattern.priority);
        if wins && rivals.len() > 1 {
            models.warn(Diagnostic::correction("alias-priority", pattern.def.span()));
        }
        wins
    };
    patterns.filter(wins).collect()
}

/// Replaces each operand's name by its number, or by 0xFF, its number and its print method's.
fn encode(alias: &Alias, text: &str, bindings: &[Binding]) -> Result<(String, usize)> {
    let (mut out, mut size, mut rest) = (CppWriter::new(), 0, text);
    loop {
        let (plain, after) = rest.split_once('$').map_or((rest, None), |(plain, after)| (plain, Some(after)));
        // A hexadecimal escape would swallow the digit.
        if size > 0 && plain.starts_with(|first: char| first.is_ascii_hexdigit()) {
            out.push_str("\" \"");
        }
        out.push_str(
            &plain.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"),
        );
        size += text::to_bytes(plain).len();
        let Some(after) = after else { return Ok((out.into_string(), size)) };
        let name;
        (name, rest) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').unwrap_or((braced, "")),
            None => after.split_at(
                after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()),
            ),
        };
        let Some(&(_, operand, method)) = bindings.iter().rev().find(|its| its.0 == name) else {
            return Err(alias.unknown_operand(name).into());
        };
        if operand.max(method.unwrap_or(0)) >= MOST_INDEXES {
            let message =
                format!("printed aliases can use at most {MOST_INDEXES} operands and print methods");
            return Err(alias.def.error(message).into());
        }
        match method {
            Some(method) => w!(out, "$\\xFF\\x{:02X}\\x{:02X}", operand + 1, method + 1),
            None => w!(out, "$\\x{:02X}", operand + 1),
        }
        size += if method.is_some() { 4 } else { 2 };
    }
}

pub(super) fn write(job: &Job, writer: &Writer, out: &mut CppWriter) -> Result<()> {
    let instructions = job.models.instructions()?;
    let wanted = collect_all(job.models.aliases()?.iter().map(|(def, alias)| {
        let priority = def.int("EmitPriority")?;
        (priority > 0).then(|| Ok((alias.as_ref().map_err(Clone::clone)?, priority))).transpose()
    }))?;
    // Print methods and predicates are numbered in this order.
    let wanted = wanted.into_iter().flatten().sorted_by_cached_key(|&(alias, priority)| {
        (qualified_name(instructions[alias.opcode].def), Reverse(priority), alias.def.serial())
    });
    let target = job.models.target()?.name;
    let mut planner = Planner {
        models: job.models,
        target,
        writer,
        print_methods: IndexMap::default(),
        validated: IndexSet::default(),
    };
    let patterns = collect_all(wanted.map(|(alias, _)| planner.plan(alias, &instructions[alias.opcode])))?;

    let mut patterns = without_rivals(job.models, patterns.iter().flatten());
    patterns.sort_by_key(|its| its.instruction.opcode);

    let (class, subtarget) = (&writer.class, writer.subtarget_parameter());
    let header = format!(
        "bool {class}::printAliasInstr(const MCInst *MI, uint64_t Address, {subtarget}raw_ostream &OS) {{"
    );
    if patterns.is_empty() {
        wln!(out, "{header}\n  return false;\n}}");
        return Ok(());
    }
    let validates = !planner.validated.is_empty();
    let validator = format!(
        "static bool {class}ValidateMCOperand(const MCOperand &MCOp, const MCSubtargetInfo &STI,\n    \
         unsigned PredicateIndex)"
    );
    if validates {
        wln!(out, "{validator};\n");
    }
    wln!(out, "// Prints the first alias that fits, if any does.\n{header}");
    write_tables(out, &patterns);
    let body = Template::default()
        .value("Validator", if validates { format!("&{class}ValidateMCOperand") } else { "nullptr".into() })
        .value("Subtarget", if writer.passes_subtarget { "&STI" } else { "nullptr" })
        .value("PassSubtarget", writer.subtarget_argument())
        .render(include_str!("print_alias.cpp.in"));
    out.push_str(&body);
    write_print_methods(out, &planner);
    if validates {
        wln!(out, "{validator} {{\n  switch (PredicateIndex) {{");
        wln!(out, "  default:\n    llvm_unreachable(\"no such operand predicate\");\n    break;");
        for (&def, number) in planner.validated.iter().zip(1..) {
            let code = match fixed_register::by_mode(
                def,
                "STI.getHwMode(MCSubtargetInfo::HwMode_RegInfo)",
                job.models,
            )? {
                Some(register) => format!("    return MCOp.isReg() && MCOp.getReg() == {register};"),
                None => def.string("MCOperandPredicate")?.into(),
            };
            wln!(out, "  case {number}: {{ // {}\n{code}\n  }}", Comment(def.name()));
        }
        wln!(out, "  }}\n}}");
    }
    Ok(())
}

fn write_tables(out: &mut CppWriter, patterns: &[&Pattern]) {
    wln!(
        out,
        "  // Opcode, first pattern, number of patterns.\n  static const PatternsForOpcode OpToPatterns[] = {{"
    );
    let mut first = 0;
    for group in patterns.chunk_by(|a, b| a.instruction.opcode == b.instruction.opcode) {
        wln!(out, "    {{{}, {first}, {}}},", qualified_name(group[0].instruction.def), group.len());
        first += group.len();
    }
    wln!(
        out,
        "  }};\n\n  // Offset in AsmStrings, first condition, number of operands, number of conditions."
    );
    wln!(out, "  static const AliasPattern Patterns[] = {{");
    let mut strings: IndexMap<&str, usize, FxBuildHasher> = IndexMap::default();
    let (mut next_offset, mut first) = (0, 0);
    for Pattern { instruction, text, encoded: (encoded, size), conditions, .. } in patterns {
        let offset = *strings.entry(encoded).or_insert_with(|| {
            next_offset += size + 1;
            next_offset - size - 1
        });
        put!(
            out,
            "    {",
            offset,
            ", ",
            first,
            ", ",
            instruction.operands.slot_count(),
            ", ",
            conditions.len()
        );
        put!(out, "}, // ", instruction.name, ": ", Comment(text), "\n");
        first += conditions.len();
    }
    wln!(out, "  }};\n\n  static const AliasPatternCond Conds[] = {{");
    for pattern in patterns {
        put!(out, "    // ", Comment(&pattern.text), "\n");
        pattern
            .conditions
            .iter()
            .for_each(|condition| put!(out, "    {AliasPatternCond::K_", condition, "},\n"));
    }
    wln!(out, "  }};\n\n  static const char AsmStrings[] =");
    strings.iter().for_each(|(encoded, offset)| put!(out, "    /* ", offset, " */ \"", encoded, "\\0\"\n"));
    wln!(out, "  ;\n");
}

fn write_print_methods(out: &mut CppWriter, planner: &Planner) {
    const UNREACHABLE: &str = "llvm_unreachable(\"no such print method\");";
    let writer = planner.writer;
    wln!(out, "void {}::printCustomAliasOperand(const MCInst *MI, uint64_t Address,", writer.class);
    wln!(
        out,
        "    unsigned OpIdx, unsigned PrintMethodIdx, {}raw_ostream &OS) {{",
        writer.subtarget_parameter()
    );
    if planner.print_methods.is_empty() {
        return wln!(out, "  {UNREACHABLE}\n}}\n");
    }
    wln!(out, "  switch (PrintMethodIdx) {{\n  default:\n    {UNREACHABLE}\n    break;");
    for (number, (method, &takes_address)) in planner.print_methods.iter().enumerate() {
        let (address, subtarget) =
            (if takes_address { "Address, " } else { "" }, writer.subtarget_argument());
        wln!(out, "  case {number}:\n    {method}(MI, {address}OpIdx, {subtarget}OS);\n    break;");
    }
    wln!(out, "  }}\n}}\n");
}
