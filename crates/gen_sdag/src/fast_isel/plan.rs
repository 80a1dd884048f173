//! Finds the patterns that are simple enough for FastISel, and sorts them by what they take and give.

use std::collections::BTreeMap;
use std::sync::Arc;

use gen_api::Job;
use indexmap::IndexSet;
use llvm_model::instructions::{Flag, Instructions};
use llvm_model::patterns::{FragmentId, LeafKind, NodeRef, OperandType, Pattern, Patterns, Test};
use llvm_model::qualified_name;
use llvm_model::registers::{RegClassId, RegisterClasses, Registers};
use llvm_model::value_types::{ValueTypeId, ValueTypes};
use smallvec::{SmallVec, smallvec};
use td_records::Record;
use td_source::{Diagnostic, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OperandKind {
    Register,
    Float,
    /// With the position of its predicate in the plan's list.
    Immediate(Option<usize>),
}

pub type Signature = SmallVec<[OperandKind; 2]>;

pub enum Emit<'r> {
    Instruction(&'r str, RegClassId),
    /// With the index, in C++.
    SubRegister(String),
}

#[doc(alias = "InstructionMemo")]
pub struct Choice<'a, 'r> {
    pub pattern: &'a Pattern<'r>,
    pub condition: &'a str,
    pub emit: Emit<'r>,
    /// For each operand, the physical register that it must be copied to.
    pub registers: SmallVec<[Option<Record<'r>>; 2]>,
}

/// In the order in which they are tried.
pub type ByResultType<'a, 'r> = BTreeMap<ValueTypeId, Vec<Choice<'a, 'r>>>;
pub type ByOperandType<'a, 'r> = BTreeMap<ValueTypeId, ByResultType<'a, 'r>>;
pub type ByOpcode<'a, 'r> = BTreeMap<&'r str, ByOperandType<'a, 'r>>;

#[doc(alias = "FastISelMap")]
pub struct Plan<'a, 'r> {
    pub patterns: &'a Patterns<'r>,
    pub instructions: &'a Instructions<'r>,
    pub types: &'a ValueTypes<'r>,
    pub classes: &'a RegisterClasses<'r>,
    registers: &'a Registers<'r>,
    pub immediate_predicates: IndexSet<FragmentId>,
    pub choices: BTreeMap<Signature, ByOpcode<'a, 'r>>,
    pub corrections: Vec<Diagnostic>,
}

impl<'a, 'r> Plan<'a, 'r> {
    pub fn build(&Job { models, .. }: &Job<'a, 'r>) -> Result<Self> {
        let mut plan = Plan {
            patterns: models.patterns()?,
            instructions: models.instructions()?,
            types: models.value_types()?,
            classes: models.register_classes()?,
            registers: models.registers()?,
            immediate_predicates: IndexSet::new(),
            choices: BTreeMap::new(),
            corrections: Vec::new(),
        };
        for pattern in plan.patterns.all() {
            plan.add(pattern);
        }
        let mut errors = Vec::new();
        let by_type = plan.choices.values_mut().flat_map(BTreeMap::values_mut).flat_map(BTreeMap::values_mut);
        for choices in by_type.flat_map(BTreeMap::values_mut) {
            choices.sort_by_key(|choice| choice.pattern.complexity);
            choices.reverse();
            errors.extend(unreachable_choice(choices));
        }
        Error::if_any(errors).map(|()| plan)
    }

    /// `None` if the pattern is not simple enough.
    fn add(&mut self, pattern: &'a Pattern<'r>) -> Option<()> {
        let (source, result) = (self.patterns.source(pattern), self.patterns.result(pattern));
        let emit = self.emit(result)?;
        let opcode =
            source.sd_node().filter(|_| source.type_count() <= 1 && !source.has_predicates())?.opcode;
        let result_type = source.types().next().or_else(|| self.types.named("isVoid"))?;
        let operand_type = source.child(0).map_or(result_type, NodeRef::ty);
        let (signature, registers) = match source.operator_name() {
            "imm" => (smallvec![OperandKind::Immediate(None)], smallvec![None]),
            "fpimm" => (smallvec![OperandKind::Float], smallvec![None]),
            _ => (self.signature(source, operand_type, &emit)?, physical_inputs(source, result, &emit)?),
        };
        use OperandKind::{Immediate, Register};
        if !matches!(signature[..], [] | [_] | [Register, Register | Immediate(_)]) {
            return None;
        }
        let span = pattern.record.span();
        if !self.builds_the_result(pattern, &emit) {
            self.corrections.push(Diagnostic::correction("fast-isel-operands", span));
            return None;
        } else if !signature.is_empty() && registers.iter().all(Option::is_some) {
            self.corrections.push(Diagnostic::correction("fast-isel-fixed-registers", span));
        }
        self.corrections.extend(self.patterns.corrections(pattern));
        let choice = Choice { pattern, condition: &self.patterns.condition(pattern).code, emit, registers };
        let by_type = self.choices.entry(signature).or_default().entry(opcode).or_default();
        by_type.entry(operand_type).or_default().entry(result_type).or_default().push(choice);
        Some(())
    }

    /// FastISel tests nothing of its operands, hands them on as they are, and adds one result.
    fn builds_the_result(&self, pattern: &Pattern<'r>, emit: &Emit) -> bool {
        let (source, result) = (self.patterns.source(pattern), self.patterns.result(pattern));
        let is_constant = |node: NodeRef| matches!(node.operator_name(), "imm" | "fpimm");
        let is_fixed = |node: NodeRef| node.leaf_kind() == Some(LeafKind::Register);
        let is_passed = |(old, new): (NodeRef, NodeRef)| old.is_named() && old.symbol() == new.symbol();
        let operands: SmallVec<[NodeRef; 2]> =
            if is_constant(source) { smallvec![source] } else { source.children().collect() };
        let counts_uses = |node: &NodeRef| node.predicates().any(|call| call.fragment.tests_any(&Test::USES));
        if matches!(operands[..], [first, second] if is_passed((first, second)))
            || operands.iter().any(counts_uses)
        {
            return false;
        }
        let Some(shape) = result.instruction() else { return false };
        if let Emit::SubRegister(_) = emit {
            let whole = operands.first().copied().filter(|&first| !is_constant(first));
            return whole.zip(result.child(0)).is_some_and(is_passed)
                && !result.child(1).is_some_and(NodeRef::is_named);
        }
        // A target's FastISel appends predicates and optional outputs itself, and no other default.
        let is_appended = |operand: &OperandType| {
            let def = pattern.record.records().record(operand.def);
            operand.has_default && (def.is_a("PredicateOp") || def.is_a("OptionalDefOperand"))
        };
        let needed = |operands: &[Arc<OperandType>]| -> usize {
            operands.iter().filter(|it| !is_appended(it)).map(|it| it.width()).sum()
        };
        let (outputs, inputs) = shape.operands.split_at(shape.def_count);
        let passed = operands.iter().copied().filter(|&operand| !is_fixed(operand));
        passed.clone().count() == result.child_count()
            && passed.zip(result.children()).all(is_passed)
            && needed(outputs) <= 1
            && needed(inputs) <= result.child_count()
            && pattern.result_order().first().is_none_or(|&first| first == 0)
    }

    fn class_of(&self, def: Record<'r>) -> Option<RegClassId> {
        self.classes.id(if def.is_a("RegisterOperand") { def.def("RegClass").ok()? } else { def })
    }

    fn emit(&self, result: NodeRef<'a, 'r>) -> Option<Emit<'r>> {
        if result.children().any(|child| child.instruction().is_some()) {
            return None;
        }
        let instruction = self
            .instructions
            .get(result.instruction()?.def)
            .filter(|it| !it.is(Flag::FastIselShouldIgnore))?;
        let first = instruction.operands.first()?;
        if instruction.name != "EXTRACT_SUBREG" {
            return Some(Emit::Instruction(instruction.name, self.class_of(first.def)?));
        }
        let index = result.child(1)?;
        index
            .leaf()
            .map(|leaf| qualified_name(leaf.def))
            .or(index.int().map(|it| it.to_string()))
            .map(Emit::SubRegister)
    }

    /// All register operands must have one type, and classes within the first's.
    fn signature(&mut self, source: NodeRef<'a, 'r>, ty: ValueTypeId, emit: &Emit) -> Option<Signature> {
        let mut first_class = None;
        let kind = |operand: NodeRef<'a, 'r>| match operand.operator_name() {
            "imm" => self.immediate(operand),
            _ if operand.has_predicates() || operand.type_count() != 1 => None,
            "fpimm" => Some(OperandKind::Float),
            _ => {
                let leaf = operand.leaf().filter(|_| operand.ty() == ty)?;
                let class = match (leaf.kind, emit) {
                    (LeafKind::Register, _) => self.classes.widest_class_of(self.registers.id(leaf.def)?)?,
                    (LeafKind::ValueType(_), &Emit::Instruction(_, class)) => class,
                    _ => self.class_of(leaf.def)?,
                };
                self.classes
                    .has_sub_class(*first_class.get_or_insert(class), class)
                    .then_some(OperandKind::Register)
            }
        };
        source.children().map(kind).collect()
    }

    fn immediate(&mut self, operand: NodeRef) -> Option<OperandKind> {
        let mut calls = operand.predicates();
        let Some(call) = calls.next() else { return Some(OperandKind::Immediate(None)) };
        let is_usable = calls.next().is_none()
            && call.fragment.is_immediate()
            && !call.fragment.uses_operands
            && call.fragment.def.bit("FastIselShouldIgnore") != Ok(true);
        is_usable.then(|| OperandKind::Immediate(Some(self.immediate_predicates.insert_full(call.id).0)))
    }
}

/// `None` unless the result takes the source's other operands in their order.
fn physical_inputs<'r>(
    source: NodeRef<'_, 'r>,
    result: NodeRef,
    emit: &Emit,
) -> Option<SmallVec<[Option<Record<'r>>; 2]>> {
    let mut passed = result.children();
    let inputs = source.children().map(|operand| {
        match operand.leaf().filter(|leaf| leaf.kind == LeafKind::Register) {
            Some(leaf) => Some(Some(leaf.def)),
            None => (passed.next()?.symbol() == operand.symbol()).then_some(None),
        }
    });
    let inputs = inputs.collect::<Option<_>>()?;
    (passed.len() == 0 || matches!(emit, Emit::SubRegister(_))).then_some(inputs)
}

/// A choice after one that has no condition, or the same condition, would never be made.
fn unreachable_choice(choices: &[Choice]) -> Option<Diagnostic> {
    choices.iter().enumerate().find_map(|(index, choice)| {
        let earlier =
            choices[..index].iter().find(|it| it.condition.is_empty() || it.condition == choice.condition)?;
        let why = if earlier.condition == choice.condition { "the same predicates" } else { "no predicates" };
        let message =
            format!("FastISel would never use this pattern: one for the same operation and types has {why}");
        let error =
            choice.pattern.record.error(message).note(earlier.pattern.record.span(), "that pattern is here");
        Some(error.note(None, "set `FastISelShouldIgnore` on one of the two instructions"))
    })
}
