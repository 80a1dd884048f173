//! Operand lists. An operand fills one *slot* of the machine instruction, or one for each entry of its
//! `MIOperandInfo`. A slot's *flat* number counts slots from the first operand on.

use std::ops::Deref;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_records::{Class, Dag, Record, Records, Value};
use td_source::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    None,
    EarlyClobber,
    /// This input is the same register as the output with this flat number.
    Tied(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Slot<'r> {
    /// The entry of `MIOperandInfo`, or the operand's own def if that is empty.
    pub def: Record<'r>,
    /// From `(type $a, $b):$name`; empty otherwise.
    pub name: &'r str,
    /// Empty for the default.
    pub encoder_method: &'r str,
    pub constraint: Constraint,
}

#[derive(Clone, Debug)]
pub struct Operand<'r> {
    /// The operand's type.
    pub def: Record<'r>,
    pub name: &'r str,
    /// The flat number of its first slot.
    pub flat: usize,
    /// Never empty.
    pub slots: SmallVec<[Slot<'r>; 1]>,
    /// `MIOperandInfo`, if the type is an `Operand`. It may be empty.
    pub info: Option<Dag<'r>>,
    pub print_method: &'r str,
    /// In C++ the kind is `type_namespace::type_name`, such as `MCOI::OPERAND_REGISTER`.
    pub type_namespace: &'r str,
    pub type_name: &'r str,
}

impl Operand<'_> {
    /// As [`Self::tied_to`], for an operand of one part only.
    pub fn wholly_tied_to(&self) -> Option<usize> {
        self.tied_to().filter(|_| self.slots.len() == 1)
    }

    /// The flat number of the output that the first tied slot is tied to.
    pub fn tied_to(&self) -> Option<usize> {
        self.slots.iter().find_map(|slot| match slot.constraint {
            Constraint::Tied(output) => Some(output as usize),
            _ => None,
        })
    }

    /// Whether its `MIOperandInfo` has entries, even a single one.
    pub fn is_compound(&self) -> bool {
        self.info.is_some_and(|info| !info.is_empty())
    }

    pub fn is_pc_relative(&self) -> bool {
        self.type_name == "OPERAND_PCREL" && self.type_namespace == "MCOI"
    }
}

/// A slot, as indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlotRef {
    pub operand: usize,
    pub slot: usize,
}

/// The outputs, then the inputs, without `variable_ops`. It derefs to a slice.
#[derive(Debug, Default)]
#[doc(alias = "CGIOperandList")]
pub struct Operands<'r> {
    pub(super) list: Vec<Operand<'r>>,
    /// How many of them are outputs.
    pub def_count: usize,
    pub is_variadic: bool,
    pub has_optional_def: bool,
    pub has_predicate: bool,
}

impl<'r> Deref for Operands<'r> {
    type Target = [Operand<'r>];

    #[inline]
    fn deref(&self) -> &[Operand<'r>] {
        &self.list
    }
}

impl<'r> Operands<'r> {
    pub fn outputs(&self) -> &[Operand<'r>] {
        &self.list[..self.def_count]
    }

    pub fn inputs(&self) -> &[Operand<'r>] {
        &self.list[self.def_count..]
    }

    pub fn slot_count(&self) -> usize {
        self.list.last().map_or(0, |last| last.flat + last.slots.len())
    }

    /// In flat order.
    pub fn slots(&self) -> impl Iterator<Item = &Slot<'r>> {
        self.list.iter().flat_map(|operand| &operand.slots)
    }

    pub fn slot(&self, at: SlotRef) -> &Slot<'r> {
        &self.list[at.operand].slots[at.slot]
    }

    pub fn flat(&self, at: SlotRef) -> usize {
        self.list[at.operand].flat + at.slot
    }

    /// The slot with a flat number, which must be below [`slot_count`](Self::slot_count).
    pub fn locate(&self, flat: usize) -> SlotRef {
        let operand = self.list.partition_point(|operand| operand.flat <= flat) - 1;
        SlotRef { operand, slot: flat - self.list[operand].flat }
    }

    /// The index of the operand of that name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|operand| operand.name == name)
    }

    /// The slot that `(type $a, $b):$name` gives that name.
    pub fn named_slot(&self, name: &str) -> Option<SlotRef> {
        self.list.iter().enumerate().filter(|_| !name.is_empty()).find_map(|(operand, its)| {
            Some(SlotRef { operand, slot: its.slots.iter().position(|slot| slot.name == name)? })
        })
    }

    /// A named slot, or the first slot of a named operand.
    pub fn find(&self, name: &str) -> Option<SlotRef> {
        self.position(name).map(|operand| SlotRef { operand, slot: 0 }).or_else(|| self.named_slot(name))
    }

    /// Reads `$name` or `$name.part`, as written in `field` of `instruction`. Unless `allow_whole`, a bare name
    /// must stand for a single slot.
    pub fn resolve(
        &self,
        instruction: Record,
        field: &str,
        text: &str,
        allow_whole: bool,
    ) -> Result<SlotRef> {
        let fail = |message: String| Err(instruction.field_error(field, message).into());
        let Some(path) = text.strip_prefix('$') else {
            return fail(format!(
                "`{field}` of `{instruction}` has `{text}` where `$name` of an operand belongs"
            ));
        };
        let (name, part) = path.split_once('.').map_or((path, None), |(name, part)| (name, Some(part)));
        let Some(index) = self.position(name) else {
            return match (self.named_slot(name), part) {
                (Some(slot), None) => Ok(slot),
                (Some(_), Some(_)) => {
                    fail(format!("`${name}` of `{instruction}` is a sub-operand, so it has no parts"))
                }
                (None, _) => Err(self.unknown(instruction, field, name).into()),
            };
        };
        let operand = &self.list[index];
        let parts = || operand.info.into_iter().flat_map(|info| info.named_args().map(|(_, name)| name));
        let slot = match part {
            None => (allow_whole || operand.slots.len() == 1).then_some(0),
            Some(_) => parts().position(|name| name == part),
        };
        slot.map(|slot| Ok(SlotRef { operand: index, slot })).unwrap_or_else(|| {
            let choices = parts().flatten().map(|part| format!("`${name}.{part}`")).join(", ");
            let choices =
                if choices.is_empty() { "it has no named parts".into() } else { format!("use {choices}") };
            fail(format!(
                "`{text}` is not a single part of the operand `${name}` of `{instruction}`; {choices}"
            ))
        })
    }

    fn names(&self) -> impl Iterator<Item = &'r str> {
        let of = |operand: &Operand<'r>| operand.slots.iter().map(|slot| slot.name).collect_vec();
        let all = self.list.iter().flat_map(move |operand| std::iter::once(operand.name).chain(of(operand)));
        all.filter(|name| !name.is_empty())
    }

    /// The error for a `name` in `field` of `owner` that is none of these operands.
    #[cold]
    pub fn unknown(&self, owner: Record, field: &str, name: &str) -> Diagnostic {
        let known = self.names().map(|name| format!("`${name}`")).join(", ");
        let known =
            if known.is_empty() { "it has no operands".into() } else { format!("its operands are {known}") };
        owner
            .field_error(
                field,
                format!("`{field}` of `{owner}` uses `${name}`, which is not one of its operands"),
            )
            .suggest(name, self.names())
            .note(None, known)
    }
}

pub(super) struct Reader<'r> {
    variable_ops: Option<Record<'r>>,
    predicate: Option<Class<'r>>,
    optional_def: Option<Class<'r>>,
    /// An unnamed operand of each type seen so far.
    prototypes: FxHashMap<Record<'r>, Operand<'r>>,
}

impl<'r> Reader<'r> {
    pub fn new(records: &'r Records) -> Self {
        Reader {
            variable_ops: records.def("variable_ops"),
            predicate: records.class("PredicateOp"),
            optional_def: records.class("OptionalDefOperand"),
            prototypes: FxHashMap::default(),
        }
    }

    pub fn read(&mut self, instruction: Record<'r>) -> Result<Operands<'r>> {
        let mut operands = Operands::default();
        self.append(instruction, "OutOperandList", "outs", &mut operands)?;
        operands.def_count = operands.len();
        self.append(instruction, "InOperandList", "ins", &mut operands)?;
        Ok(operands)
    }

    fn append(
        &mut self,
        owner: Record<'r>,
        field: &str,
        head: &str,
        operands: &mut Operands<'r>,
    ) -> Result<()> {
        let error = |problem: String| owner.field_error(field, format!("`{field}` of `{owner}` {problem}"));
        let list = owner.dag(field)?;
        if list.operator_def().is_none_or(|operator| operator.name() != head) {
            return Err(error(format!("must start with `{head}`, not `{}`", list.operator().brief())).into());
        }
        operands.list.reserve_exact(list.len());
        for (value, name) in list.named_args() {
            let slot_names = value.as_dag();
            let def = slot_names.map_or(value, Dag::operator).as_def();
            if def.is_some() && def == self.variable_ops {
                operands.is_variadic = true;
                continue;
            }
            let Some(mut operand) = def.map(|def| self.prototype(def)).transpose()?.flatten() else {
                let problem =
                    format!("has `{}`, which is neither a register class nor an operand type", value.brief());
                return Err(error(problem).into());
            };
            operand.flat = operands.slot_count();
            operand.name = name.unwrap_or("");
            if operand.name.is_empty() {
                return Err(
                    error(format!("has an operand without a name; write `{}:$name`", value.brief())).into()
                );
            }
            if let Some(names) = slot_names {
                name_slots(&mut operand, names).map_err(error)?;
            }
            let mut names = std::iter::once(operand.name).chain(operand.slots.iter().map(|slot| slot.name));
            while let Some(name) = names.next().filter(|name| !name.is_empty()) {
                if operands.find(name).is_some() || names.clone().any(|later| later == name) {
                    return Err(error(format!("names a second operand `${name}`")).into());
                }
            }
            if operand.info.is_some() {
                let is_predicate = operand.def.is(self.predicate);
                operands.has_predicate |= is_predicate;
                operands.has_optional_def |= !is_predicate && operand.def.is(self.optional_def);
            }
            operands.list.push(operand);
        }
        Ok(())
    }

    fn prototype(&mut self, def: Record<'r>) -> Result<Option<Operand<'r>>> {
        if let Some(known) = self.prototypes.get(&def) {
            return Ok(Some(known.clone()));
        }
        let slot = |def| Slot { def, name: "", encoder_method: "", constraint: Constraint::None };
        let mut operand = Operand {
            def,
            name: "",
            flat: 0,
            slots: smallvec::smallvec![slot(def)],
            info: None,
            print_method: "printOperand",
            type_namespace: "MCOI",
            type_name: "OPERAND_UNKNOWN",
        };
        let is_register_operand = def.is_a("RegisterOperand");
        if is_register_operand || def.is_a("Operand") {
            if !is_register_operand {
                let info = def.dag("MIOperandInfo")?;
                let parts: Option<SmallVec<_>> = info.args().map(|part| part.as_def().map(slot)).collect();
                let Some(parts) = parts.filter(|_| info.operator_def().is_some_and(|op| op.name() == "ops"))
                else {
                    let message =
                        format!("`MIOperandInfo` of `{def}` must be `(ops TYPE, ...)`, not `{info}`");
                    return Err(def.field_error("MIOperandInfo", message).into());
                };
                if !parts.is_empty() {
                    operand.slots = parts;
                }
                operand.info = Some(info);
            }
            operand.print_method = def.string("PrintMethod")?;
            operand.type_namespace = def.string("OperandNamespace")?;
            operand.type_name = def.string("OperandType")?;
            operand.slots[0].encoder_method = def.string("EncoderMethod")?;
        } else if def.is_a("RegisterClassLike") {
            operand.type_name = "OPERAND_REGISTER";
        } else if !def.is_a("PointerLikeRegClass") && !def.is_a("unknown_class") {
            return Ok(None);
        }
        Ok(Some(self.prototypes.entry(def).or_insert(operand).clone()))
    }
}

/// Applies `(type $a, $b)`. Named slots are encoded one by one, each with its own type's method.
fn name_slots<'r>(operand: &mut Operand<'r>, names: Dag<'r>) -> Result<(), String> {
    let (name, def, parts) = (operand.name, operand.def, operand.info.map_or(0, Dag::len));
    if parts == 0 || names.len() != parts {
        return Err(format!(
            "names {} sub-operands of `${name}`, but its type `{def}` has {parts}",
            names.len()
        ));
    }
    for (slot, (value, slot_name)) in operand.slots.iter_mut().zip(names.named_args()) {
        slot.name = slot_name
            .filter(|name| value.is_unset() && !name.is_empty())
            .ok_or_else(|| format!("must give each sub-operand of `${name}` as a bare `$name`"))?;
        slot.encoder_method = slot.def.get("EncoderMethod").and_then(Value::as_str).unwrap_or("");
    }
    Ok(())
}
