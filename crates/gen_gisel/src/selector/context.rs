//! The description's bridges from SelectionDAG to GlobalISel.

use std::sync::OnceLock;

use gen_api::{Job, Options};
use llvm_model::instructions::{Instruction, Instructions};
use llvm_model::patterns::{Fragment, InferredFlags, Patterns, Test};
use llvm_model::registers::SubRegisters;
use llvm_model::value_types::ValueTypes;
use llvm_release::Release;
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::{Record, RecordId, Records};
use td_source::Result;

use super::classes::Classes;

/// A generic instruction, and what it declares of its first 64 operands.
#[derive(Clone, Copy)]
pub struct Generic<'a, 'r> {
    pub instruction: &'a Instruction<'r>,
    /// Whether a pattern's types give only the shapes of its operands.
    pub ignores_number_kinds: bool,
    pointer_outputs: u64,
    pointer_inputs: u64,
    immediate_inputs: u64,
}

impl<'a, 'r> Generic<'a, 'r> {
    fn new(instruction: &'a Instruction<'r>) -> Result<Self> {
        let mask = |list: &str, property: &str| -> Result<u64> {
            let mut positions = 0..instruction.def.dag(list)?.len().min(64);
            positions.try_fold(0, |mask, at| {
                Ok(mask | u64::from(instruction.typed_operand_has(list, at, property)?) << at)
            })
        };
        Ok(Generic {
            instruction,
            ignores_number_kinds: instruction.def.get("GISelMatchGenericTypes").and_then(|it| it.as_bit())
                == Some(true),
            pointer_outputs: mask("OutOperandList", "IsPointer")?,
            pointer_inputs: mask("InOperandList", "IsPointer")?,
            immediate_inputs: mask("InOperandList", "IsImmediate")?,
        })
    }

    pub fn gives_pointer(&self, output: usize) -> bool {
        output < 64 && self.pointer_outputs >> output & 1 == 1
    }

    pub fn takes_pointer(&self, input: usize) -> bool {
        input < 64 && self.pointer_inputs >> input & 1 == 1
    }

    pub fn takes_immediate(&self, input: usize) -> bool {
        input < 64 && self.immediate_inputs >> input & 1 == 1
    }
}

/// A `GINodeEquiv`: the generic instructions that a node may be.
pub struct Equivalent<'a, 'r> {
    pub usual: Generic<'a, 'r>,
    pub if_float: Option<Generic<'a, 'r>>,
    pub if_convergent: Option<Generic<'a, 'r>>,
    pub if_sign_extending: Option<Generic<'a, 'r>>,
    pub if_zero_extending: Option<Generic<'a, 'r>>,
    pub if_float_extending: Option<Generic<'a, 'r>>,
    pub if_float_truncating: Option<Generic<'a, 'r>>,
    pub is_not_atomic: bool,
    pub is_atomic: bool,
}

impl<'a, 'r> Equivalent<'a, 'r> {
    fn read(def: Record<'r>, instructions: &'a Instructions<'r>, release: Release) -> Result<Self> {
        let generic = |field: &str, its: Record<'r>| match instructions.get(its) {
            Some(instruction) => Generic::new(instruction),
            None => Err(def.field_error(field, format!("`{its}` is not an instruction")).into()),
        };
        let optional = |field: &str| def.optional_def(field)?.map(|its| generic(field, its)).transpose();
        let converting =
            |field: &str| if release.has_converting_accesses() { optional(field) } else { Ok(None) };
        Ok(Equivalent {
            usual: generic("I", def.def("I")?)?,
            if_float: optional("IfFloatingPoint")?,
            if_convergent: optional("IfConvergent")?,
            if_sign_extending: optional("IfSignExtend")?,
            if_zero_extending: optional("IfZeroExtend")?,
            if_float_extending: converting("IfFPExtend")?,
            if_float_truncating: converting("IfFPTrunc")?,
            is_not_atomic: def.bit("CheckMMOIsNonAtomic")?,
            is_atomic: def.bit("CheckMMOIsAtomic")?,
        })
    }
}

fn is_gisel_only(fragment: &Fragment) -> bool {
    (!fragment.gisel_code.is_empty() || fragment.gisel_leaf_code.is_some_and(|code| !code.is_empty()))
        && fragment.code.is_empty()
        && !fragment.is_immediate()
        && !fragment.tests_any(&[Test::Load, Test::Store, Test::Atomic, Test::NoUse, Test::OneUse])
}

pub struct CustomRenderer<'r> {
    pub function: &'r str,
    /// Whether it is given a `timm` operand, not a constant's instruction.
    pub takes_operand: bool,
}

pub struct Context<'a, 'r> {
    pub records: &'r Records,
    pub release: Release,
    pub options: &'a Options,
    pub patterns: &'a Patterns<'r>,
    pub instructions: &'a Instructions<'r>,
    pub flags: &'a InferredFlags,
    pub types: &'a ValueTypes<'r>,
    pub sub_registers: &'a SubRegisters<'r>,
    pub classes: Classes<'a, 'r>,
    pub gisel_flags: Option<td_records::Class<'r>>,
    /// By node.
    pub equivalents: FxHashMap<RecordId, Equivalent<'a, 'r>>,
    /// The `GIComplexOperandMatcher` of each complex pattern.
    pub matchers: FxHashMap<RecordId, RecordId>,
    /// By transform.
    pub renderers: FxHashMap<RecordId, CustomRenderer<'r>>,
    pub vector_builders: Option<[&'a Instruction<'r>; 2]>,
    /// The nodes that some pattern matches with less in memory than in its value. Found on first use.
    pub narrow_accesses: OnceLock<FxHashSet<RecordId>>,
    /// The fragments whose only predicate is for GlobalISel. Expanding one leaves no trace of it.
    pub gisel_only_fragments: FxHashSet<Record<'r>>,
    /// The table's names need no text of their own here.
    pub texts: indexmap::IndexSet<String>,
}

impl<'a, 'r> Context<'a, 'r> {
    pub fn new(&Job { records, models, options, release, .. }: &Job<'a, 'r>) -> Result<Self> {
        let (patterns, instructions) = (models.patterns()?, models.instructions()?);
        let equivalent =
            |def: Record<'r>| Ok((def.def("Node")?.id(), Equivalent::read(def, instructions, release)?));
        let matcher = |def: Record<'r>| Ok((def.def("SelDAGEquivalent")?.id(), def.id()));
        let renderer = |def: Record<'r>| {
            let transform = def.def("SelDAGEquivalent")?;
            let takes_operand = transform.def("Opcode")?.name() == "timm";
            Ok((transform.id(), CustomRenderer { function: def.string("RendererFn")?, takes_operand }))
        };
        let fragments = patterns.vocabulary().fragments().iter();
        Ok(Context {
            records,
            release,
            options,
            patterns,
            instructions,
            flags: models.inferred_flags()?,
            types: models.value_types()?,
            sub_registers: models.sub_registers()?,
            classes: Classes::new(models)?,
            gisel_flags: records.class("GISelFlags"),
            equivalents: records
                .defs_of("GINodeEquiv")?
                .into_iter()
                .map(equivalent)
                .collect::<Result<_>>()?,
            matchers: records
                .defs_of("GIComplexPatternEquiv")?
                .into_iter()
                .map(matcher)
                .collect::<Result<_>>()?,
            renderers: records
                .defs_of("GISDNodeXFormEquiv")?
                .into_iter()
                .map(renderer)
                .collect::<Result<_>>()?,
            vector_builders: instructions
                .named("G_BUILD_VECTOR")
                .zip(instructions.named("G_BUILD_VECTOR_TRUNC"))
                .map(Into::into),
            narrow_accesses: OnceLock::new(),
            gisel_only_fragments: fragments.filter(|it| is_gisel_only(it)).map(|it| it.def).collect(),
            texts: Default::default(),
        })
    }

    /// One of the opcodes that all targets share.
    pub fn shared(&self, name: &str) -> Result<&'a Instruction<'r>> {
        let def = self.records.require_def(name)?;
        self.instructions.get(def).ok_or_else(|| def.error(format!("`{name}` must be an instruction")).into())
    }
}
