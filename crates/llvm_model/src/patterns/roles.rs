//! Works out what a def means in a pattern.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use td_records::{Class, Record, RecordId};
use td_source::{Result, bail, collect_all};

use super::forest::{Forest, FragmentId};
use super::fragments::Fragment;
use super::types::{TypeBits, TypeSet, Universe};
use super::vocabulary::{
    ComplexPattern, InstructionShape, IntrinsicInfo, Leaf, LeafKind, NodeInfo, OperandType, Role, Special,
    Vocabulary,
};
use crate::hw_modes::{HwModeId, HwModes};
use crate::instructions::{Instruction, Instructions};
use crate::intrinsics::{FunctionAttribute, IntrinsicId, Intrinsics, MemoryEffects};
use crate::registers::{DeclaredClasses, Registers};
use crate::sd_nodes::{ConstraintKind, SdNode};
use crate::value_types::{ValueTypeByHwMode, ValueTypeId, ValueTypes};
use crate::{Models, NodeProperties};

/// The nodes that may stand in a result, because they are already operands of machine instructions.
const RESULT_NODES: [&str; 13] = [
    "imm",
    "timm",
    "fpimm",
    "tglobaltlsaddr",
    "tconstpool",
    "tjumptable",
    "tframeindex",
    "texternalsym",
    "tblockaddress",
    "tglobaladdr",
    "bb",
    "vt",
    "mcsym",
];

/// A def may derive from several of these; the first counts.
const LEAF_CLASSES: [(&str, LeafKind); 9] = [
    ("RegisterOperand", LeafKind::RegisterOperand),
    ("RegisterClass", LeafKind::RegisterClass),
    ("RegClassByHwMode", LeafKind::RegisterClassByMode),
    ("Register", LeafKind::Register),
    ("SubRegIndex", LeafKind::SubRegisterIndex),
    ("ValueType", LeafKind::ValueType(ValueTypeId::INVALID)),
    ("CondCode", LeafKind::ConditionCode),
    ("ComplexPattern", LeafKind::Complex),
    ("Operand", LeafKind::Operand),
];

/// The other models, for as long as patterns are being read.
pub(super) struct Sources<'a, 'r> {
    pub types: &'a ValueTypes<'r>,
    pub modes: &'a HwModes<'r>,
    pub instructions: &'a Instructions<'r>,
    pub intrinsics: &'a Intrinsics<'r>,
    registers: &'a Registers<'r>,
    pub classes: &'a DeclaredClasses<'r>,
    pub fragment_ids: FxHashMap<RecordId, FragmentId>,
    leaf_classes: [(Option<Class<'r>>, LeafKind); 9],
    /// By record id.
    operands: Vec<OnceLock<Box<Result<Arc<OperandType>>>>>,
}

impl<'a, 'r> Sources<'a, 'r> {
    pub fn with_blank_vocabulary(models: &'a Models<'r>) -> Result<(Self, Vocabulary<'r>)> {
        let records = models.records();
        let fragment_defs = records.defs_of_optional("PatFrags");
        let sources = Sources::new(models, &fragment_defs)?;
        let vocabulary = Vocabulary {
            records,
            universe: Universe::new(sources.types, &sources.classes.legal_types())?,
            roles: (0..records.id_limit()).map(|_| OnceLock::new()).collect(),
            fragments: collect_all(fragment_defs.into_iter().map(Fragment::read))?,
            forest: Forest::default(),
            defaults: FxHashMap::default(),
            result_counts: FxHashMap::default(),
            scope_bases: FxHashMap::default(),
            scope_count: 0,
        };
        Ok((sources, vocabulary))
    }

    fn new(models: &'a Models<'r>, fragments: &[Record<'r>]) -> Result<Self> {
        let records = models.records();
        Ok(Sources {
            types: models.value_types()?,
            modes: models.hw_modes()?,
            instructions: models.instructions()?,
            intrinsics: models.intrinsics()?,
            registers: models.registers()?,
            classes: models.declared_classes()?,
            fragment_ids: fragments
                .iter()
                .enumerate()
                .map(|(at, def)| (def.id(), FragmentId::new(at)))
                .collect(),
            leaf_classes: LEAF_CLASSES.map(|(name, kind)| (records.class(name), kind)),
            operands: (0..records.id_limit()).map(|_| OnceLock::new()).collect(),
        })
    }

    #[inline]
    pub fn role<'v>(&self, vocabulary: &'v Vocabulary<'r>, def: Record<'r>) -> Result<&'v Role<'r>> {
        let role =
            vocabulary.roles[def.id().index()].get_or_init(|| Box::new(self.read_role(vocabulary, def)));
        Result::as_ref(role).map_err(Clone::clone)
    }

    fn read_role(&self, vocabulary: &Vocabulary<'r>, def: Record<'r>) -> Result<Role<'r>> {
        let universe = &vocabulary.universe;
        Ok(if let Some(instruction) = self.instructions.get(def) {
            Role::Instruction(self.shape(vocabulary, instruction)?)
        } else if let Some(&id) = self.fragment_ids.get(&def.id()) {
            Role::Fragment(id)
        } else if let Some(id) = self.intrinsics.id_of(def) {
            Role::Intrinsic(self.intrinsic(vocabulary, id)?)
        } else if def.is_a("SDNode") {
            Role::Node(self.node(universe, def)?)
        } else if def.is_a("SDNodeXForm") {
            Role::Transform
        } else if let Some(kind) = self.leaf_kind(def) {
            Role::Leaf(self.leaf(universe, def, kind)?)
        } else {
            match def.name() {
                "set" => Role::Set,
                "null_frag" => Role::Disabled,
                _ => Role::Nothing,
            }
        })
    }

    fn leaf_kind(&self, def: Record<'r>) -> Option<LeafKind> {
        Some(match def.name() {
            "node" => LeafKind::Parameter,
            "srcvalue" => LeafKind::SourceValue,
            "zero_reg" => LeafKind::ZeroRegister,
            "immAllOnesV" => LeafKind::AllOnes,
            "immAllZerosV" => LeafKind::AllZeros,
            "undef_tied_input" => LeafKind::UndefinedTiedInput,
            _ => self.leaf_classes.iter().find(|(class, _)| def.is(*class))?.1,
        })
    }

    fn type_named(&self, universe: &Universe, def: Record<'r>) -> Result<TypeSet> {
        Ok(universe.exactly(&self.types.by_mode(def, self.modes)?))
    }

    fn leaf(&self, universe: &Universe, def: Record<'r>, mut kind: LeafKind) -> Result<Leaf<'r>> {
        let named = match kind {
            LeafKind::RegisterOperand | LeafKind::RegisterClass | LeafKind::RegisterClassByMode => {
                self.class_types(universe, def)?
            }
            LeafKind::Register => {
                universe.any_of(&self.classes.types_of_register(self.registers.require(def, def)?))
            }
            LeafKind::SubRegisterIndex => universe.i32,
            LeafKind::ValueType(_) => {
                kind = LeafKind::ValueType(self.types.of(def)?);
                self.type_named(universe, def)?
            }
            LeafKind::ConditionCode => universe.other,
            LeafKind::Complex => self.type_named(universe, def.def("Ty")?)?,
            LeafKind::Operand => self.type_named(universe, def.def("Type")?)?,
            _ => TypeSet::UNKNOWN,
        };
        // Without a name, a class stands for its number and a type for itself.
        let bare = match kind {
            LeafKind::RegisterClass => universe.i32,
            LeafKind::ValueType(_) => universe.other,
            _ => named,
        };
        let complex = if kind == LeafKind::Complex { Some(self.complex(def)?) } else { None };
        let operand_count = match &complex {
            Some(complex) => complex.operand_count,
            None if def.is_a("Operand") => def.dag("MIOperandInfo")?.len().max(1),
            None => 1,
        };
        Ok(Leaf { def, kind, complex, operand_count, named, bare })
    }

    fn complex(&self, def: Record<'r>) -> Result<ComplexPattern<'r>> {
        let Ok(operand_count) = u8::try_from(def.int("NumOperands")?) else {
            bail!(def, "the complex pattern `{def}` must give between 0 and 255 operands");
        };
        let properties = NodeProperties::read(def)?;
        let of_nodes_only = NodeProperties::COMMUTATIVE
            | NodeProperties::ASSOCIATIVE
            | NodeProperties::IN_GLUE
            | NodeProperties::OUT_GLUE;
        if properties.has(of_nodes_only) {
            bail!(
                def,
                "the complex pattern `{def}` cannot be commutative or associative, or require or give glue"
            );
        }
        let roots = def.defs("RootNodes")?.into_iter().map(|node| SdNode::read(node, self.types, self.modes));
        Ok(ComplexPattern {
            def,
            function: def.string("SelectFunc")?,
            operand_count: operand_count.into(),
            root_nodes: roots.collect::<Result<_>>()?,
            complexity: match def.int("Complexity")? {
                -1 => i64::from(operand_count) * 3,
                given => given,
            },
            properties,
            wants_root: def.bit("WantsRoot")?,
            wants_parent: def.bit("WantsParent")?,
        })
    }

    fn held_types(&self, class: Record<'r>) -> Result<Vec<(Record<'r>, ValueTypeByHwMode)>> {
        class
            .defs("RegTypes")?
            .into_iter()
            .map(|def| Ok((def, self.types.by_mode(def, self.modes)?)))
            .collect()
    }

    fn class_types(&self, universe: &Universe, def: Record<'r>) -> Result<TypeSet> {
        let class = if def.is_a("RegisterOperand") { def.def("RegClass")? } else { def };
        if !class.is_a("RegClassByHwMode") {
            return Ok(
                universe.any_of(&self.held_types(class)?.into_iter().map(|it| it.1).collect::<Vec<_>>())
            );
        }
        let mut entries = Vec::new();
        for &(mode, chosen) in self.modes.read(class, Ok)?.entries() {
            let mut bits = TypeBits::default();
            for (type_def, ty) in self.held_types(chosen)? {
                let Some(&id) = ty.get(mode) else {
                    let mode = self.modes.name(mode);
                    let message = format!(
                        "`{class}` is `{chosen}` in `{mode}`, but its type `{type_def}` has no entry for that mode"
                    );
                    return Err(class
                        .error(message)
                        .note(type_def.span(), format!("`{type_def}` is defined here"))
                        .into());
                };
                bits.insert(id);
            }
            entries.push((mode, bits));
        }
        Ok(universe.sets.intern(entries, None))
    }

    fn node(&self, universe: &Universe, def: Record<'r>) -> Result<NodeInfo<'r>> {
        let node = SdNode::read(def, self.types, self.modes)?;
        let constants = node.constraints.iter().map(|constraint| match &constraint.ty {
            Some(ty) => universe.exactly(ty),
            None if constraint.kind == ConstraintKind::Pointer => universe.pointers,
            None => TypeSet::UNKNOWN,
        });
        Ok(NodeInfo {
            constants: constants.collect(),
            node,
            is_immediate: def.name() == "imm",
            is_bitconvert: def.name() == "bitconvert",
            calls_intrinsic: matches!(
                def.name(),
                "intrinsic_void" | "intrinsic_w_chain" | "intrinsic_wo_chain"
            ),
            allowed_in_result: RESULT_NODES.contains(&def.name()),
        })
    }

    fn intrinsic(&self, vocabulary: &Vocabulary<'r>, id: IntrinsicId) -> Result<IntrinsicInfo<'r>> {
        let details = self.intrinsics.details(id)?;
        let types = |defs: &[Record<'r>]| -> Result<Vec<TypeSet>> {
            defs.iter()
                .map(|def| Ok(vocabulary.universe.exactly(&self.types.of(def.def("VT")?)?.into())))
                .collect()
        };
        let node = vocabulary.records.require_def(if details.results.is_empty() {
            "intrinsic_void"
        } else if details.memory != MemoryEffects::NONE || details.has(FunctionAttribute::HasSideEffects) {
            "intrinsic_w_chain"
        } else {
            "intrinsic_wo_chain"
        })?;
        if !node.is_a("SDNode") {
            bail!(node, "`{node}` must be an `SDNode`");
        }
        self.role(vocabulary, node)?;
        Ok(IntrinsicInfo {
            def: self.intrinsics[id].record,
            id,
            node: node.id(),
            results: types(&details.results)?,
            parameters: types(&details.parameters)?,
            details,
        })
    }

    fn operand_types(&self, universe: &Universe, def: Record<'r>) -> Result<TypeSet> {
        if def.is_a("Operand") {
            self.type_named(universe, def.def("Type")?)
        } else if self.leaf_kind(def).is_some_and(LeafKind::is_class) {
            self.class_types(universe, def)
        } else {
            Ok(TypeSet::UNKNOWN)
        }
    }

    fn operand(&self, universe: &Universe, def: Record<'r>) -> Result<Arc<OperandType>> {
        let read = || {
            let info = if def.is_a("Operand") { Some(def.dag("MIOperandInfo")?) } else { None };
            let parts = info.into_iter().flat_map(|info| info.args()).map(|part| match part.as_def() {
                Some(part) => self.operand_types(universe, part),
                None => Ok(TypeSet::UNKNOWN),
            });
            Ok(Arc::new(OperandType {
                def: def.id(),
                has_default: def.is_a("OperandWithDefaultOps") && !def.dag("DefaultOps")?.is_empty(),
                whole: self.operand_types(universe, def)?,
                parts: parts.collect::<Result<_>>()?,
            }))
        };
        Result::clone(self.operands[def.id().index()].get_or_init(|| Box::new(read())))
    }

    fn shape(
        &self,
        vocabulary: &Vocabulary<'r>,
        instruction: &Instruction<'r>,
    ) -> Result<InstructionShape<'r>> {
        let operands =
            instruction.operands.iter().map(|operand| self.operand(&vocabulary.universe, operand.def));
        let operands: Vec<_> = operands.collect::<Result<_>>()?;
        let mut implicit_result = None;
        if let Some(&register) = instruction.implicit_defs()?.first()
            && self.instructions.get(register).is_none()
            && let Role::Leaf(leaf) = self.role(vocabulary, register)?
            && leaf.named.is_single()
            && leaf.named.is_uniform()
            && !leaf.named.means(vocabulary.universe.other)
        {
            implicit_result =
                Some((register.id(), vocabulary.universe.sets.first_in_mode(leaf.named, HwModeId::DEFAULT)));
        }
        let def_count = instruction.operands.def_count;
        let explicit_results = operands[..def_count].iter().filter(|operand| !operand.has_default).count();
        Ok(InstructionShape {
            def: instruction.def,
            operands,
            def_count,
            is_variadic: instruction.operands.is_variadic,
            implicit_result,
            type_count: explicit_results + usize::from(implicit_result.is_some()),
            special: match instruction.name {
                "COPY" => Some(Special::Copy),
                "INSERT_SUBREG" => Some(Special::InsertSubregister),
                "REG_SEQUENCE" => Some(Special::RegisterSequence),
                _ => None,
            },
        })
    }
}
