//! Instructions, in opcode order.

mod asm_string;
mod constraints;
pub mod fixed_opcodes;
mod flags;
mod memo;
mod operands;

use std::ops::Index;
use std::sync::Arc;

use llvm_tree::data::FixedOpcodes;
use rustc_hash::FxHashMap;
use td_records::{Field, Record, Records, Value};
use td_source::{Result, bail, collect_all, stored_id_type};

pub use asm_string::{note_escaped_bar, select_variant, variant_of};
pub use flags::{Flag, Flags};
pub use operands::{Constraint, Operand, Operands, Slot, SlotRef};

use crate::Models;

/// The namespace of the opcodes that all targets share.
pub const SHARED_NAMESPACE: &str = "TargetOpcode";

stored_id_type! {
    /// An instruction's number in the generated enum.
    pub OpcodeId
}

#[doc(alias = "CodeGenInstruction")]
pub struct Instruction<'r> {
    pub def: Record<'r>,
    pub name: &'r str,
    /// For a target's own version of a shared pseudo instruction, that instruction's.
    pub opcode: OpcodeId,
    pub namespace: &'r str,
    /// With all its variants; see [`select_variant`].
    pub asm_string: &'r str,
    /// Shared between instructions with the same lists and constraints.
    pub operands: Arc<Operands<'r>>,
    /// As written. What patterns imply is in the pattern model.
    pub flags: Flags,
}

/// What makes the assembler warn about an instruction.
#[derive(Clone, Copy)]
pub enum Deprecation<'r> {
    /// A subtarget feature.
    Feature(Value<'r>),
    /// The X of a C++ function `getXDeprecationInfo`.
    Predicate(&'r str),
}

impl<'r> Instruction<'r> {
    #[inline]
    pub fn is(&self, flag: Flag) -> bool {
        self.flags.has(flag)
    }

    pub fn implicit_defs(&self) -> Result<Vec<Record<'r>>> {
        self.def.defs("Defs")
    }

    pub fn implicit_uses(&self) -> Result<Vec<Record<'r>>> {
        self.def.defs("Uses")
    }

    pub fn deprecation(&self) -> Result<Option<Deprecation<'r>>> {
        if self.def.get("ComplexDeprecationPredicate").is_some() {
            let name = self.def.string("ComplexDeprecationPredicate")?;
            return Ok((!name.is_empty()).then_some(Deprecation::Predicate(name)));
        }
        Ok(self.def.get_set("DeprecatedFeatureMask").map(Deprecation::Feature))
    }

    /// Whether an entry of `OutOperandList` or `InOperandList` is a `TypedOperand` that has `property`, such as
    /// `IsPointer` or `IsImmediate`.
    pub fn typed_operand_has(&self, list: &str, index: usize, property: &str) -> Result<bool> {
        match self.def.dag(list)?.arg(index).and_then(Value::as_def) {
            Some(operand) if operand.is_a("TypedOperand") => operand.bit(property),
            _ => Ok(false),
        }
    }
}

pub struct Instructions<'r> {
    /// Those with opcodes, then the specialised ones.
    list: Vec<Instruction<'r>>,
    fixed_end: usize,
    pseudo_end: usize,
    numbered_end: usize,
    /// Indexes into `list`, by record id.
    positions: Vec<u32>,
    /// That of the first instruction of the target's own; empty if there is none.
    pub namespace: &'r str,
}

impl<'r> Index<OpcodeId> for Instructions<'r> {
    type Output = Instruction<'r>;

    #[inline]
    fn index(&self, opcode: OpcodeId) -> &Instruction<'r> {
        &self.list[opcode.index()]
    }
}

impl<'r> Instructions<'r> {
    /// In opcode order: the fixed opcodes, the target's pseudo instructions by name, then the rest by name.
    pub fn all(&self) -> &[Instruction<'r>] {
        &self.list[..self.numbered_end]
    }

    /// The opcodes that all targets share.
    pub fn fixed(&self) -> &[Instruction<'r>] {
        &self.list[..self.fixed_end]
    }

    /// All but the fixed opcodes.
    pub fn own(&self) -> &[Instruction<'r>] {
        &self.list[self.fixed_end..self.numbered_end]
    }

    /// The target's own that are not pseudo instructions.
    pub fn real(&self) -> &[Instruction<'r>] {
        &self.list[self.pseudo_end..self.numbered_end]
    }

    /// The defs of `TargetSpecializedStandardPseudoInstruction`, which have no opcodes of their own.
    pub fn specialized(&self) -> &[Instruction<'r>] {
        &self.list[self.numbered_end..]
    }

    /// `None` if `def` is not an instruction.
    #[inline]
    pub fn get(&self, def: Record) -> Option<&Instruction<'r>> {
        self.list.get(self.positions[def.id().index()] as usize)
    }

    pub fn named(&self, name: &str) -> Option<&Instruction<'r>> {
        self.get(self.list.first()?.def.records().def(name)?)
    }

    /// The instruction that is the operator of a dag in `owner`'s `field`.
    pub fn operator_of(&self, owner: Record<'r>, field: &str) -> Result<&Instruction<'r>> {
        let operator = owner.dag(field)?.operator();
        operator.as_def().and_then(|def| self.get(def)).ok_or_else(|| {
            let message =
                format!("`{field}` must start with an instruction, but `{}` is not one", operator.brief());
            owner.field_error(field, message).into()
        })
    }

    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let key = ("instructions", models.fixed_opcodes()?);
        models.remembered_as(
            key,
            || Self::read(models),
            memo::write,
            |memo| memo::restore(memo, models.records()),
        )
    }

    fn read(models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let class = records.require_class("Instruction")?;
        // Creation order is memory order, and the order in which errors are best read.
        let mut defs: Vec<Record> = records.unsorted_defs().filter(|def| def.is(class)).collect();
        defs.sort_by_key(|def| def.serial());
        let mut reader = Reader::new(records);
        let mut list = collect_all(defs.into_iter().map(|def| reader.read(def)))?;

        let FixedOpcodes { names: fixed, inactive } = models.fixed_opcodes()?;
        let fixed_ranks: FxHashMap<&str, usize> = fixed.iter().map(String::as_str).zip(0..).collect();
        if let Some(name) = fixed.iter().find(|name| !records.def(name).is_some_and(|def| def.is(class))) {
            return Err(fixed_opcodes::missing(models, name).into());
        }
        let specialized = records.class("TargetSpecializedStandardPseudoInstruction");
        let (fixed_end, pseudo, real, unnumbered) =
            (fixed.len(), fixed.len(), fixed.len() + 1, fixed.len() + 2);
        let rank = |instruction: &Instruction<'r>| match fixed_ranks.get(instruction.name) {
            Some(&rank) => rank,
            None if instruction.def.is(specialized) => unnumbered,
            // `Target.td` cannot follow an `#if` of the list, so it defines the opcodes of every branch.
            None if instruction.namespace == SHARED_NAMESPACE && inactive.contains(instruction.name) => {
                unnumbered + 1
            }
            None if instruction.is(Flag::Pseudo) => pseudo,
            None => real,
        };
        list.sort_by_cached_key(|instruction| (rank(instruction), instruction.name));
        let pseudo_end = list.partition_point(|instruction| rank(instruction) <= pseudo);
        let numbered_end = list.partition_point(|instruction| rank(instruction) <= real);
        list.truncate(list.partition_point(|instruction| rank(instruction) <= unnumbered));
        if let Some(stray) =
            list[fixed_end..numbered_end].iter().find(|its| its.namespace == SHARED_NAMESPACE)
        {
            let (name, path) = (stray.name, fixed_opcodes::PATH);
            bail!(
                stray.def,
                "`{name}` is in the namespace `{SHARED_NAMESPACE}`, but {path} does not list it"
            );
        }

        let mut positions = vec![u32::MAX; records.id_limit()];
        for (index, instruction) in list.iter_mut().enumerate() {
            positions[instruction.def.id().index()] = index as u32;
            instruction.opcode = OpcodeId::new(index);
        }
        for instruction in &mut list[numbered_end..] {
            let base = instruction.def.optional_def("Instruction")?;
            let position = base.map(|base| positions[base.id().index()]);
            instruction.opcode = OpcodeId(position.filter(|&at| (at as usize) < numbered_end).unwrap_or(0));
        }
        let namespace = list[fixed_end..numbered_end].first().map_or("", |first| first.namespace);
        Ok(Instructions { list, fixed_end, pseudo_end, numbered_end, positions, namespace })
    }
}

fn read_operands<'r>(reader: &mut operands::Reader<'r>, def: Record<'r>) -> Result<Arc<Operands<'r>>> {
    let mut operands = reader.read(def)?;
    constraints::apply(def, &mut operands)?;
    Ok(Arc::new(operands))
}

struct Reader<'r> {
    namespace: Field,
    asm_string: Field,
    operand_fields: [Field; 3],
    flags: flags::Reader,
    operands: operands::Reader<'r>,
    shared: FxHashMap<[Option<Value<'r>>; 3], Arc<Operands<'r>>>,
}

impl<'r> Reader<'r> {
    fn new(records: &'r Records) -> Self {
        Reader {
            namespace: records.field("Namespace"),
            asm_string: records.field("AsmString"),
            operand_fields: ["OutOperandList", "InOperandList", "Constraints"]
                .map(|name| records.field(name)),
            flags: flags::Reader::new(records),
            operands: operands::Reader::new(records),
            shared: FxHashMap::default(),
        }
    }

    fn read(&mut self, def: Record<'r>) -> Result<Instruction<'r>> {
        let key = self.operand_fields.map(|field| def.get(field));
        let operands = match self.shared.get(&key) {
            Some(known) => Arc::clone(known),
            None => {
                let operands = read_operands(&mut self.operands, def)?;
                Arc::clone(self.shared.entry(key).or_insert(operands))
            }
        };
        Ok(Instruction {
            def,
            name: def.name(),
            opcode: OpcodeId(0),
            namespace: def.string(self.namespace)?,
            asm_string: def.string(self.asm_string)?,
            flags: self.flags.read(def, operands.has_predicate)?,
            operands,
        })
    }
}
