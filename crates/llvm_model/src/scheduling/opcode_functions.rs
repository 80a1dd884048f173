//! Member functions of the subtarget (`STIPredicate`s) that answer by opcode and machine model.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use td_records::{Record, Records};
use td_source::{Result, bail};

use super::{ModelId, Processors};

#[derive(Clone, PartialEq, Eq)]
pub struct OpcodeAnswer<'r> {
    pub models: BTreeSet<ModelId>,
    /// A bit for each of the `OperandIndices`.
    pub operands: u64,
    pub predicate: Record<'r>,
}

/// Opcodes that have the same answers.
pub struct OpcodeGroup<'r> {
    pub opcodes: Vec<Record<'r>>,
    pub answers: Vec<OpcodeAnswer<'r>>,
}

pub struct OpcodeFunction<'r> {
    /// A `STIPredicateDecl`.
    pub declaration: Record<'r>,
    pub groups: Vec<OpcodeGroup<'r>>,
}

pub(super) fn collect<'r>(
    records: &'r Records,
    processors: &Processors<'r>,
) -> Result<Vec<OpcodeFunction<'r>>> {
    super::require_distinct(&records.defs_of_optional("STIPredicateDecl"), "Name", "subtarget predicate")?;
    for class in records.defs_of_optional("InstructionEquivalenceClass") {
        if class.list("Opcodes")?.is_empty() {
            bail!(class, "this `InstructionEquivalenceClass` lists no opcode");
        }
    }
    let mut definitions: IndexMap<Record, Vec<Record>> = IndexMap::new();
    for definition in records.defs_of_optional("STIPredicate") {
        definitions.entry(definition.def("Declaration")?).or_default().push(definition);
    }
    let function = |(declaration, parts): (_, Vec<_>)| {
        Ok(OpcodeFunction { declaration, groups: group(&parts, processors)? })
    };
    definitions.into_iter().map(function).collect()
}

fn operand_mask(class: Record) -> Result<u64> {
    class.ints("OperandIndices")?.into_iter().try_fold(0, |mask, index| match index {
        0..64 => Ok(mask | 1 << index),
        _ => Err(class
            .field_error("OperandIndices", format!("the operand number {index} is outside 0 to 63"))
            .into()),
    })
}

fn group<'r>(definitions: &[Record<'r>], processors: &Processors<'r>) -> Result<Vec<OpcodeGroup<'r>>> {
    let mut predicates = IndexSet::new();
    let mut by_opcode: IndexMap<Record, Vec<OpcodeAnswer>> = IndexMap::new();
    for &definition in definitions {
        let model = processors.model_of(definition)?;
        for class in definition.defs("Classes")? {
            let (predicate, operands) = (class.def("Predicate")?, operand_mask(class)?);
            predicates.insert(predicate);
            for opcode in class.defs("Opcodes")? {
                let answers = by_opcode.entry(opcode).or_default();
                if answers.iter().any(|answer| answer.models.contains(&model)) {
                    bail!(
                        class,
                        "`{opcode}` already has an answer from this function in `{}`",
                        processors[model].name
                    );
                }
                match answers
                    .iter_mut()
                    .find(|answer| (answer.predicate, answer.operands) == (predicate, operands))
                {
                    Some(answer) => _ = answer.models.insert(model),
                    None => answers.push(OpcodeAnswer { models: [model].into(), operands, predicate }),
                }
            }
        }
    }
    // Brings opcodes with like answers together.
    by_opcode.sort_by_cached_key(|_, answers| {
        let models: BTreeSet<_> = answers.iter().flat_map(|answer| answer.models.iter().copied()).collect();
        let used: BTreeSet<_> =
            answers.iter().map(|answer| predicates.get_index_of(&answer.predicate)).collect();
        (models.len(), models.last().copied(), used.len(), used.last().copied())
    });
    let mut groups: Vec<OpcodeGroup> = Vec::new();
    for (opcode, answers) in by_opcode {
        match groups.last_mut() {
            Some(last) if last.answers == answers => last.opcodes.push(opcode),
            _ => groups.push(OpcodeGroup { opcodes: vec![opcode], answers }),
        }
    }
    Ok(groups)
}
