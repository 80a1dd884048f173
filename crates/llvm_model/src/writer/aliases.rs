//! The aliases that are printed in place of an instruction's own text, and when.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use td_records::Record;
use td_source::{Diagnostic, Result, collect_all};

use super::WriterSettings;
use crate::aliases::{Alias, AliasValue, is_implied, register_class_of};
use crate::instructions::{Instruction, OpcodeId, note_escaped_bar, select_variant};
use crate::predicates::{FeatureTest, for_assembler};
use crate::registers::RegisterByHwMode;
use crate::{Models, qualified_name};

/// Indexes are stored plus one in a byte, and 0xFF is a marker.
const MOST_INDEXES: usize = 254;

/// A pattern counts its conditions in a byte.
const MOST_CONDITIONS: usize = 255;

/// A test of the next operand of the `MCInst`, or of a feature.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition<'r> {
    Any,
    /// `None` for no register.
    Register(Option<Record<'r>>),
    /// The same register as the operand with this flat number.
    SameRegister(usize),
    Class(Record<'r>),
    ClassByMode(Record<'r>),
    Immediate(i32),
    /// An index into [`PrintedAliases::validated`].
    Validated(usize),
    /// It must hold, unless it is one of several alternatives.
    Feature {
        def: Record<'r>,
        negated: bool,
        alternative: bool,
    },
    /// One of the alternatives since the last of these must hold.
    EndOfAlternatives,
}

pub enum AliasPiece {
    Text(String),
    /// With an index into [`PrintedAliases::print_methods`], unless it has the usual one.
    Operand {
        flat: usize,
        method: Option<usize>,
    },
}

#[doc(alias = "IAPrinter")]
pub struct PrintedAlias<'r> {
    pub def: Record<'r>,
    priority: i64,
    pub opcode: OpcodeId,
    /// As written.
    pub text: String,
    pub pieces: Vec<AliasPiece>,
    /// Those for the operands come first, by flat number.
    pub conditions: Vec<Condition<'r>>,
}

pub struct PrintedAliases<'r> {
    /// By opcode, and then in the order in which they are tried.
    pub list: Vec<PrintedAlias<'r>>,
    /// Each with whether it takes the instruction's address.
    pub print_methods: IndexMap<&'r str, bool, FxBuildHasher>,
    /// Operand types with an `MCOperandPredicate`, and registers that depend on the mode.
    pub validated: IndexSet<Record<'r>, FxBuildHasher>,
}

impl<'r> PrintedAliases<'r> {
    pub(crate) fn build(models: &Models<'r>, number: usize) -> Result<Self> {
        let instructions = models.instructions()?;
        let wanted = collect_all(models.aliases()?.iter().map(|(def, alias)| {
            let priority = def.int("EmitPriority")?;
            (priority > 0).then(|| Ok((alias.as_ref().map_err(Clone::clone)?, priority))).transpose()
        }))?;
        // Print methods and predicates are numbered in this order.
        let wanted = wanted.into_iter().flatten().sorted_by_cached_key(|&(alias, priority)| {
            (qualified_name(instructions[alias.opcode].def), Reverse(priority), alias.def.serial())
        });
        let mut planner = Planner {
            models,
            writer: WriterSettings::read(models, number)?,
            print_methods: IndexMap::default(),
            validated: IndexSet::default(),
        };
        let planned = collect_all(wanted.map(|(alias, _)| planner.plan(alias, &instructions[alias.opcode])))?;
        let mut list = without_rivals(models, planned.into_iter().flatten().collect());
        list.sort_by_key(|its| its.opcode);
        Ok(PrintedAliases { list, print_methods: planner.print_methods, validated: planner.validated })
    }

    pub fn of(&self, opcode: OpcodeId) -> &[PrintedAlias<'r>] {
        let start = self.list.partition_point(|its| its.opcode < opcode);
        &self.list[start..self.list.partition_point(|its| its.opcode <= opcode)]
    }
}

/// An operand of the alias: its name, its flat number and its print method's.
type Binding<'r> = (&'r str, usize, Option<usize>);

struct Planner<'a, 'r> {
    models: &'a Models<'r>,
    writer: WriterSettings<'r>,
    print_methods: IndexMap<&'r str, bool, FxBuildHasher>,
    validated: IndexSet<Record<'r>, FxBuildHasher>,
}

impl<'r> Planner<'_, 'r> {
    /// `None` if the alias is never printed: it has more words than the instruction, or a condition that the tables
    /// cannot test.
    fn plan(&mut self, alias: &Alias<'r>, instruction: &Instruction<'r>) -> Result<Option<PrintedAlias<'r>>> {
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
        Ok(Some(PrintedAlias {
            def,
            priority,
            opcode: instruction.opcode,
            pieces: pieces(alias, &text, &bindings)?,
            text,
            conditions,
        }))
    }

    fn operand_conditions(
        &mut self,
        alias: &Alias<'r>,
        of: &Instruction<'r>,
    ) -> Result<(Vec<Condition<'r>>, Vec<Binding<'r>>)> {
        let (mut conditions, mut bindings) = (Vec::new(), Vec::<Binding>::new());
        let (operands, mut flat) = (&of.operands, 0);
        for argument in &alias.arguments {
            while flat < operands.slot_count()
                && is_implied(operands, &operands[operands.locate(flat).operand])
            {
                flat += 1;
            }
            conditions.resize(flat.max(conditions.len()), Condition::Any);
            match argument.value {
                AliasValue::Register(Some(def)) if RegisterByHwMode::is(def, self.models) => {
                    if !self.writer.passes_subtarget {
                        let problem = format!(
                            "has `{def}`, which depends on the subtarget, so the `AsmWriter` needs `PassSubtarget = 1`"
                        );
                        return Err(alias.error(&problem).into());
                    }
                    conditions.push(Condition::Validated(self.validated.insert_full(def).0));
                }
                AliasValue::Register(def) => conditions.push(Condition::Register(def)),
                AliasValue::Immediate(number) if i32::try_from(number).is_ok() => {
                    conditions.push(Condition::Immediate(number as i32));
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
                        (Some(_), Some((_, same, _))) => conditions.push(Condition::SameRegister(*same)),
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

    fn type_condition(&mut self, def: Record<'r>, class: Option<Record<'r>>) -> Option<Condition<'r>> {
        Some(match class {
            Some(class) if class.is_a("RegClassByHwMode") => Condition::ClassByMode(class),
            Some(class) => Condition::Class(class),
            None => {
                def.get_set("MCOperandPredicate")?;
                Condition::Validated(self.validated.insert_full(def).0)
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

    fn add_feature_conditions(
        &self,
        predicate: Record<'r>,
        conditions: &mut Vec<Condition<'r>>,
    ) -> Result<()> {
        let test = FeatureTest::of(predicate)?;
        let too_long = || FeatureTest::error(predicate, "needs too many tests for an alias that is printed");
        for clause in test.clauses(MOST_CONDITIONS).ok_or_else(too_long)? {
            let alternative = clause.len() > 1 || matches!(test, FeatureTest::AnyOf(_));
            conditions.extend(clause.into_iter().map(|(negated, def)| Condition::Feature {
                def,
                negated,
                alternative,
            }));
            conditions.extend(alternative.then_some(Condition::EndOfAlternatives));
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
fn without_rivals<'r>(models: &Models, aliases: Vec<PrintedAlias<'r>>) -> Vec<PrintedAlias<'r>> {
    let rivals = aliases.iter().into_group_map_by(|alias| (alias.opcode, &alias.conditions));
    let wins = aliases.iter().map(|alias| {
        let rivals = &rivals[&(alias.opcode, &alias.conditions)];
        let wins = rivals.iter().all(|rival| rival.def == alias.def || rival.priority < alias.priority);
        if wins && rivals.len() > 1 {
            models.warn(Diagnostic::correction("alias-priority", alias.def.span()));
        }
        wins
    });
    let wins = wins.collect_vec();
    aliases.into_iter().zip(wins).filter_map(|(alias, wins)| wins.then_some(alias)).collect()
}

/// Splits the text at its operands.
fn pieces(alias: &Alias, text: &str, bindings: &[Binding]) -> Result<Vec<AliasPiece>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    loop {
        let (plain, after) = rest.split_once('$').map_or((rest, None), |(plain, after)| (plain, Some(after)));
        pieces.extend((!plain.is_empty()).then(|| AliasPiece::Text(plain.into())));
        let Some(after) = after else { return Ok(pieces) };
        let name;
        (name, rest) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').unwrap_or((braced, "")),
            None => after.split_at(
                after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()),
            ),
        };
        let Some(&(_, flat, method)) = bindings.iter().rev().find(|its| its.0 == name) else {
            return Err(alias.unknown_operand(name).into());
        };
        if flat.max(method.unwrap_or(0)) >= MOST_INDEXES {
            let message =
                format!("printed aliases can use at most {MOST_INDEXES} operands and print methods");
            return Err(alias.def.error(message).into());
        }
        pieces.push(AliasPiece::Operand { flat, method });
    }
}
