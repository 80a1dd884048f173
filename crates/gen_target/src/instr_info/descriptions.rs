//! Plans the `MCInstrDesc` of each opcode, and the operand and register lists that they share.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use llvm_model::Models;
use llvm_model::bounded::within;
use llvm_model::instructions::{Constraint, Flag, Flags, Instruction, Instructions, Operand, Operands, Slot};
use llvm_model::registers::Qualified;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::{Field, Record, Value};
use td_source::{Result, bail, collect_all};

/// Where an `MCID` flag comes from.
enum Source {
    Flag(Flag),
    /// Also set if the target does not allow registers to be renamed.
    Pinning(Flag),
    OptionalDef,
    Variadic,
}

const FLAGS: [(&str, Source); 41] = [
    ("PreISelOpcode", Source::Flag(Flag::PreIselOpcode)),
    ("Pseudo", Source::Flag(Flag::Pseudo)),
    ("Meta", Source::Flag(Flag::Meta)),
    ("Return", Source::Flag(Flag::Return)),
    ("EHScopeReturn", Source::Flag(Flag::EhScopeReturn)),
    ("Branch", Source::Flag(Flag::Branch)),
    ("IndirectBranch", Source::Flag(Flag::IndirectBranch)),
    ("Compare", Source::Flag(Flag::Compare)),
    ("MoveImm", Source::Flag(Flag::MoveImm)),
    ("MoveReg", Source::Flag(Flag::MoveReg)),
    ("Bitcast", Source::Flag(Flag::Bitcast)),
    ("Add", Source::Flag(Flag::Add)),
    ("Trap", Source::Flag(Flag::Trap)),
    ("Select", Source::Flag(Flag::Select)),
    ("Barrier", Source::Flag(Flag::Barrier)),
    ("DelaySlot", Source::Flag(Flag::DelaySlot)),
    ("Call", Source::Flag(Flag::Call)),
    ("FoldableAsLoad", Source::Flag(Flag::FoldableAsLoad)),
    ("MayLoad", Source::Flag(Flag::MayLoad)),
    ("MayStore", Source::Flag(Flag::MayStore)),
    ("MayRaiseFPException", Source::Flag(Flag::MayRaiseFpException)),
    ("Predicable", Source::Flag(Flag::Predicable)),
    ("ConvertibleTo3Addr", Source::Flag(Flag::ConvertibleToThreeAddress)),
    ("Commutable", Source::Flag(Flag::Commutable)),
    ("Terminator", Source::Flag(Flag::Terminator)),
    ("Rematerializable", Source::Flag(Flag::Rematerializable)),
    ("NotDuplicable", Source::Flag(Flag::NotDuplicable)),
    ("HasOptionalDef", Source::OptionalDef),
    ("UsesCustomInserter", Source::Flag(Flag::CustomInserter)),
    ("HasPostISelHook", Source::Flag(Flag::PostIselHook)),
    ("Variadic", Source::Variadic),
    ("UnmodeledSideEffects", Source::Flag(Flag::SideEffects)),
    ("CheapAsAMove", Source::Flag(Flag::AsCheapAsAMove)),
    ("ExtraSrcRegAllocReq", Source::Pinning(Flag::ExtraSrcRegAllocReq)),
    ("ExtraDefRegAllocReq", Source::Pinning(Flag::ExtraDefRegAllocReq)),
    ("RegSequence", Source::Flag(Flag::RegSequence)),
    ("ExtractSubreg", Source::Flag(Flag::ExtractSubreg)),
    ("InsertSubreg", Source::Flag(Flag::InsertSubreg)),
    ("Convergent", Source::Flag(Flag::Convergent)),
    ("VariadicOpsAreDefs", Source::Flag(Flag::VariadicOpsAreDefs)),
    ("Authenticated", Source::Flag(Flag::Authenticated)),
];

/// Lists laid end to end, each stored once, with its offset.
pub struct Lists<T> {
    pub offsets: IndexMap<Vec<T>, usize, FxBuildHasher>,
    pub len: usize,
}

impl<T: std::hash::Hash + Eq> Lists<T> {
    fn new() -> Self {
        Lists { offsets: IndexMap::default(), len: 0 }
    }

    fn add(&mut self, list: Vec<T>) -> usize {
        let (offset, len) = (self.len, list.len());
        *self.offsets.entry(list).or_insert_with(|| {
            self.len += len;
            offset
        })
    }
}

#[derive(Clone, Copy)]
pub struct Implicit {
    pub uses: usize,
    pub defs: usize,
    pub offset: usize,
}

pub struct Row {
    pub operands: usize,
    pub defs: usize,
    pub size: i64,
    pub sched_class: usize,
    pub implicit: Implicit,
    pub operand_offset: usize,
    /// A position in [`Table::flag_texts`].
    pub flags: usize,
    pub target_flags: u64,
}

pub struct Table<'r> {
    /// By opcode.
    pub rows: Vec<Row>,
    pub implicit_registers: Lists<Record<'r>>,
    /// Of positions in `operand_texts`.
    pub operands: Lists<usize>,
    /// The initialiser of each distinct `MCOperandInfo`.
    pub operand_texts: IndexSet<String, FxBuildHasher>,
    /// The expression for each set of `FLAGS` in use.
    pub flag_texts: IndexMap<u64, String, FxBuildHasher>,
}

/// Instructions repeat each other a great deal, so each part is worked out once.
struct Builder<'r> {
    table: Table<'r>,
    namespace: &'r str,
    pins_registers: bool,
    fields: [Field; 4],
    by_operands: FxHashMap<*const Operands<'r>, usize>,
    by_slot: FxHashMap<(Record<'r>, Record<'r>, Constraint), usize>,
    by_registers: FxHashMap<(Value<'r>, Value<'r>), Implicit>,
}

impl<'r> Table<'r> {
    pub fn new(models: &Models<'r>) -> Result<Self> {
        let (instructions, flags, classes) =
            (models.instructions()?, models.inferred_flags()?, models.sched_classes()?);
        let table = Table {
            rows: Vec::new(),
            implicit_registers: Lists::new(),
            operands: Lists::new(),
            operand_texts: IndexSet::default(),
            flag_texts: IndexMap::default(),
        };
        let mut builder = Builder {
            table,
            namespace: instructions.namespace,
            pins_registers: !models.target()?.allows_register_renaming()?,
            fields: ["Uses", "Defs", "Size", "TSFlags"].map(|name| models.records().field(name)),
            by_operands: FxHashMap::default(),
            by_slot: FxHashMap::default(),
            by_registers: FxHashMap::default(),
        };
        // Lists that only a replacement has come after all the others.
        for instruction in instructions.all() {
            builder.implicit(instruction)?;
        }
        let replacements = replacements(instructions)?;
        require_pointer_classes(models, &replacements)?;
        let rows =
            collect_all(instructions.all().iter().map(
                |instruction| match replacements.get(&instruction.def) {
                    Some(replacement) => builder.row(replacement, flags.of(replacement), 0),
                    None => builder.row(
                        instruction,
                        flags.of(instruction),
                        classes.of(instruction.opcode).index(),
                    ),
                },
            ))?;
        Ok(Table { rows, ..builder.table })
    }
}

/// The target's own versions of shared pseudo instructions.
fn replacements<'a, 'r>(
    instructions: &'a Instructions<'r>,
) -> Result<FxHashMap<Record<'r>, &'a Instruction<'r>>> {
    let mut replacements = FxHashMap::default();
    for replacement in instructions.specialized() {
        let shared = instructions[replacement.opcode].def;
        if let Some(first) = replacements.insert(shared, replacement) {
            let error =
                replacement.def.error(format!("the target already has its own version of `{shared}`"));
            return Err(error.note(first.def.span(), "the other one is here").into());
        }
    }
    Ok(replacements)
}

/// LLVM's own instructions leave the class of a pointer to the target, which is to blame if it gives none.
fn require_pointer_classes<'r>(
    models: &Models<'r>,
    replacements: &FxHashMap<Record<'r>, &Instruction<'r>>,
) -> Result<()> {
    let (instructions, placeholder) = (models.instructions()?, models.records().class("PointerLikeRegClass"));
    let has_pointer = |its: &&Instruction| its.operands.iter().any(|operand| operand.def.is(placeholder));
    let lacking = instructions.fixed().iter().filter(has_pointer).map(|instruction| instruction.def);
    let lacking: Vec<Record> = lacking.filter(|def| !replacements.contains_key(def)).collect();
    let Some(first) = lacking.first() else { return Ok(()) };
    let names: Vec<String> = lacking.iter().map(|def| format!("`{def}`")).collect();
    let message = format!("the target gives no register class for the pointers of {}", names.join(", "));
    let place = instructions.specialized().last().map_or(models.target()?.def, |replacement| replacement.def);
    let advice = "`defm : RemapAllTargetPseudoPointerOperands<YourClass>;` gives it its own version of each";
    Err(place
        .error(message)
        .note(first.span(), format!("`{first}` has only a placeholder"))
        .note(None, advice)
        .into())
}

impl<'r> Builder<'r> {
    fn row(&mut self, instruction: &Instruction<'r>, flags: Flags, sched_class: usize) -> Result<Row> {
        let ([_, _, size, target_flags], def, operands) =
            (self.fields, instruction.def, &instruction.operands);
        let Some(target_flags) = def.bits(target_flags)?.to_u64() else {
            return Err(def
                .field_error(target_flags, format!("some bits in `TSFlags` of `{def}` have no value"))
                .into());
        };
        Ok(Row {
            operands: operands.slot_count(),
            defs: operands.outputs().iter().map(|output| output.slots.len()).sum(),
            size: within(def, "Size", def.int(size)?, &(0..=255))?,
            sched_class,
            implicit: self.implicit(instruction)?,
            operand_offset: self.operand_offset(instruction)?,
            flags: self.flags(flags, operands),
            target_flags,
        })
    }

    fn flags(&mut self, flags: Flags, operands: &Operands) -> usize {
        let is_set = |source: &Source| match *source {
            Source::Flag(flag) => flags.has(flag),
            Source::Pinning(flag) => flags.has(flag) || self.pins_registers,
            Source::OptionalDef => operands.has_optional_def,
            Source::Variadic => operands.is_variadic,
        };
        let bits =
            FLAGS.iter().enumerate().fold(0, |bits, (at, entry)| bits | u64::from(is_set(&entry.1)) << at);
        let entry = self.table.flag_texts.entry(bits);
        let position = entry.index();
        entry.or_insert_with(|| {
            let set = FLAGS.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
            set.fold("0".into(), |text: String, (_, (name, _))| text + "|(1ULL<<MCID::" + name + ")")
        });
        position
    }

    fn implicit(&mut self, instruction: &Instruction<'r>) -> Result<Implicit> {
        let key = (instruction.def.value(self.fields[0])?, instruction.def.value(self.fields[1])?);
        if let Some(&known) = self.by_registers.get(&key) {
            return Ok(known);
        }
        let (uses, defs) = (instruction.implicit_uses()?, instruction.implicit_defs()?);
        let implicit = Implicit {
            uses: uses.len(),
            defs: defs.len(),
            offset: self.table.implicit_registers.add([uses, defs].concat()),
        };
        self.by_registers.insert(key, implicit);
        Ok(implicit)
    }

    fn operand_offset(&mut self, instruction: &Instruction<'r>) -> Result<usize> {
        let identity = Arc::as_ptr(&instruction.operands);
        if let Some(&known) = self.by_operands.get(&identity) {
            return Ok(known);
        }
        let mut list = Vec::with_capacity(instruction.operands.slot_count());
        for operand in instruction.operands.iter() {
            for slot in &operand.slots {
                let key = (operand.def, slot.def, slot.constraint);
                list.push(match self.by_slot.get(&key) {
                    Some(&known) => known,
                    None => {
                        let text = self.slot_text(instruction, operand, slot)?;
                        *self.by_slot.entry(key).or_insert(self.table.operand_texts.insert_full(text).0)
                    }
                });
            }
        }
        Ok(*self.by_operands.entry(identity).or_insert(self.table.operands.add(list)))
    }

    fn slot_text(&self, instruction: &Instruction, operand: &Operand, slot: &Slot) -> Result<String> {
        let class = if slot.def.is_a("RegisterOperand") { slot.def.def("RegClass")? } else { slot.def };
        let mut text = if class.is_a("RegClassByHwMode") {
            format!("{}::{class}, 0|(1<<MCOI::LookupRegClassByHwMode)", self.namespace)
        } else if class.is_a("RegisterClass") {
            format!("{}RegClassID, 0", Qualified::of(class)?)
        } else if class.is_a("PointerLikeRegClass") {
            let (def, name) = (instruction.def, operand.name);
            let advice = "use a register class or a `RegClassByHwMode`";
            bail!(def, "`${name}` of `{def}` has the placeholder class `{class}`: {advice}");
        } else {
            "-1, 0".into()
        };
        for (class, flag) in [
            ("PredicateOp", "Predicate"),
            ("OptionalDefOperand", "OptionalDef"),
            ("BranchTargetOperand", "BranchTarget"),
        ] {
            if operand.def.is_a(class) {
                text += &format!("|(1<<MCOI::{flag})");
            }
        }
        let constraint = match slot.constraint {
            Constraint::None => "0".into(),
            Constraint::EarlyClobber => "MCOI_EARLY_CLOBBER".into(),
            Constraint::Tied(output @ 16..) => {
                let (def, name) = (instruction.def, operand.name);
                bail!(
                    def,
                    "`${name}` of `{def}` is tied to output {output}, but LLVM's tables can tie only outputs 0 to 15"
                );
            }
            Constraint::Tied(output) => format!("MCOI_TIED_TO({output})"),
        };
        Ok(format!("{text}, {}::{}, {constraint}", operand.type_namespace, operand.type_name))
    }
}
