//! What patterns imply about the instructions that they select.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use td_records::{Record, RecordId};
use td_source::{Diagnostic, Error, Result};

use super::forest::Op;
use super::modes::ModeUse;
use super::view::NodeRef;
use super::written::WrittenPatterns;
use crate::instructions::{Flag, Flags, Instruction, Instructions};
use crate::intrinsics::{FunctionAttribute, MemoryEffects};
use crate::{Models, NodeProperties};

/// A flag that may be left to inference.
struct Inferable {
    flag: Flag,
    unset: Flag,
    field: &'static str,
    property: NodeProperties,
    /// What a DAG with the property does.
    verb: &'static str,
}

/// Each makes the next needless to check: side effects cover stores, and stores cover loads.
const INFERABLE: [Inferable; 3] = [
    Inferable {
        flag: Flag::SideEffects,
        unset: Flag::SideEffectsUnset,
        field: "hasSideEffects",
        property: NodeProperties::SIDE_EFFECT,
        verb: "has side effects",
    },
    Inferable {
        flag: Flag::MayStore,
        unset: Flag::MayStoreUnset,
        field: "mayStore",
        property: NodeProperties::MAY_STORE,
        verb: "stores",
    },
    Inferable {
        flag: Flag::MayLoad,
        unset: Flag::MayLoadUnset,
        field: "mayLoad",
        property: NodeProperties::MAY_LOAD,
        verb: "loads",
    },
];

#[derive(Serialize, Deserialize)]
struct Inferred {
    flags: Flags,
    has_chain: Option<bool>,
    /// The pattern that settled the flags which were left unset.
    from: Option<RecordId>,
}

#[derive(Serialize, Deserialize)]
#[doc(alias = "InstAnalyzer")]
pub struct InferredFlags {
    /// For the instructions that are the whole result of some pattern.
    inferred: FxHashMap<RecordId, Inferred>,
}

/// What one pattern does, and with which instructions.
struct Summary<'r> {
    record: Record<'r>,
    effects: NodeProperties,
    is_bitcast: bool,
    instructions: SmallVec<[RecordId; 2]>,
}

fn effects(node: NodeRef) -> NodeProperties {
    let mut effects = node.properties();
    if node.is_leaf() {
        return effects.without(NodeProperties::HAS_CHAIN | NodeProperties::VARIADIC);
    } else if let Some(details) = node.intrinsic().map(|intrinsic| &intrinsic.details) {
        let has_side_effects =
            details.memory == MemoryEffects::ANY || details.has(FunctionAttribute::HasSideEffects);
        for (applies, inferable) in
            [has_side_effects, details.memory.writes(), details.memory.reads()].into_iter().zip(&INFERABLE)
        {
            if applies {
                effects |= inferable.property;
            }
        }
    }
    effects
}

impl<'r> Summary<'r> {
    fn new(record: Record<'r>, source: NodeRef, result: NodeRef) -> Self {
        let (mut all, mut instructions) = (NodeProperties::default(), SmallVec::new());
        source.walk(|node| all |= effects(node));
        result.walk(|node| {
            if let Op::Instruction(def) = node.op() {
                instructions.push(def);
            }
        });
        let is_bitcast = source.sd_node().is_some_and(|node| {
            (node.opcode, node.result_count, node.operand_count) == ("ISD::BITCAST", 1, Some(1))
                && source.children().all(NodeRef::is_leaf)
                && !INFERABLE.iter().any(|inferable| all.has(inferable.property))
                && !all.has(NodeProperties::VARIADIC)
        });
        Summary { record, effects: all, is_bitcast, instructions }
    }
}

impl InferredFlags {
    pub(crate) fn build(models: &Models) -> Result<Self> {
        models.remembered(("inferred flags", models.fixed_opcodes()?), || Self::of_patterns(models))
    }

    fn of_patterns(models: &Models) -> Result<Self> {
        let (written, instructions): (&WrittenPatterns, _) =
            (models.written_patterns()?, models.instructions()?);
        let records = models.records();
        let summaries: Vec<Summary> = (written.list.par_iter().with_min_len(1024))
            .filter_map(|pattern| {
                let (source, result) = (written.node(pattern.source), written.node(pattern.result));
                ModeUse::of(source, result)
                    .is_viable()
                    .then(|| Summary::new(records.record(pattern.record), source, result))
            })
            .collect();

        let mut all = InferredFlags { inferred: FxHashMap::default() };
        let mut errors = Vec::new();
        for summary in &summaries {
            if let [only] = summary.instructions[..]
                && let Some(instruction) = instructions.get(records.record(only))
            {
                all.infer(instruction, summary, &mut errors);
            }
        }
        if !models.target()?.guesses_instruction_properties()? {
            errors.extend(instructions.all().iter().filter_map(|instruction| all.left_unset(instruction)));
        }
        if errors.is_empty() {
            errors.extend(summaries.iter().filter_map(|summary| all.verify(summary, instructions)));
        }
        errors.dedup();
        Error::if_any(errors).map(|()| all)
    }

    /// An instruction's flags, with `mayLoad`, `mayStore`, `hasSideEffects` and `isBitcast` as inferred.
    #[inline]
    pub fn of(&self, instruction: &Instruction) -> Flags {
        let inferred = self.inferred.get(&instruction.def.id());
        let mut flags = inferred.map_or(instruction.flags, |inferred| inferred.flags);
        // With nothing to go by, an instruction is taken to have side effects.
        if flags.has(Flag::SideEffectsUnset) && inferred.is_none_or(|inferred| inferred.from.is_none()) {
            flags.set(Flag::SideEffects, true);
        }
        flags
    }

    /// Whether the instruction takes a chain, if its own pattern says.
    #[inline]
    pub fn has_chain(&self, instruction: &Instruction) -> Option<bool> {
        self.inferred.get(&instruction.def.id())?.has_chain
    }

    /// The pattern, or the instruction itself, that settled the flags which the instruction leaves unset.
    pub fn inferred_from<'r>(&self, instruction: &Instruction<'r>) -> Option<Record<'r>> {
        self.inferred.get(&instruction.def.id())?.from.map(|id| instruction.def.records().record(id))
    }

    fn infer<'r>(
        &mut self,
        instruction: &Instruction<'r>,
        summary: &Summary<'r>,
        errors: &mut Vec<Diagnostic>,
    ) {
        let (def, record) = (instruction.def, summary.record);
        let inferred = self.inferred.entry(def.id()).or_insert(Inferred {
            flags: instruction.flags,
            has_chain: None,
            from: None,
        });
        if inferred.from.is_some() {
            return;
        }
        inferred.from = instruction.flags.any_unset().then_some(record.id());
        for &Inferable { flag, unset, field, property, verb } in &INFERABLE {
            let (written, implied) = (inferred.flags.has(flag), summary.effects.has(property));
            // An instruction may claim loads or side effects that its pattern lacks, but not a store.
            if !inferred.flags.has(unset) && written != implied && (implied || flag == Flag::MayStore) {
                let does = if implied { verb } else { "does not store" };
                let error = record
                    .error(format!("this pattern {does}, but `{def}` has `{field} = {}`", u8::from(written)));
                errors.push(error.note(def.field_span(field), format!("`{field}` is set here")));
            }
            inferred.flags.set(flag, written || implied);
        }
        if record == def {
            inferred.flags.set(Flag::Bitcast, inferred.flags.has(Flag::Bitcast) || summary.is_bitcast);
            inferred.has_chain =
                Some(inferred.has_chain == Some(true) || summary.effects.has(NodeProperties::HAS_CHAIN));
        }
    }

    fn left_unset(&self, instruction: &Instruction) -> Option<Diagnostic> {
        if !instruction.flags.any_unset() || self.inferred_from(instruction).is_some() {
            return None;
        }
        let unset = INFERABLE.iter().filter(|inferable| instruction.is(inferable.unset));
        let fields: Vec<String> = unset.map(|inferable| format!("`{}`", inferable.field)).collect();
        let message =
            format!("`{}` must set {}: it has no pattern to infer from", instruction.name, fields.join(", "));
        Some(instruction.def.error(message).note(None, "the target's `guessInstructionProperties` is off"))
    }

    fn verify<'r>(&self, summary: &Summary<'r>, all: &Instructions<'r>) -> Option<Diagnostic> {
        let records = summary.record.records();
        let instructions = || summary.instructions.iter().filter_map(|&def| all.get(records.record(def)));
        let implies = |index: usize| summary.effects.has(INFERABLE[index].property);
        let needed = (0..INFERABLE.len())
            .filter(|&index| implies(index) && !index.checked_sub(1).is_some_and(implies));
        let Inferable { field, verb, .. } = needed.map(|index| &INFERABLE[index]).find(|inferable| {
            !summary.instructions.is_empty() && !instructions().any(|its| self.of(its).has(inferable.flag))
        })?;
        let mut error = summary
            .record
            .error(format!("this pattern {verb}, but no instruction in its result has `{field}`"));
        for instruction in instructions() {
            error = error.note(instruction.def.span(), format!("`{}` is defined here", instruction.name));
            if let Some(from) = self
                .inferred_from(instruction)
                .filter(|&from| from != instruction.def && from != summary.record)
            {
                error = error.note(
                    from.span(),
                    format!("the flags of `{}` are inferred from this pattern", instruction.name),
                );
            }
        }
        Some(error)
    }
}
