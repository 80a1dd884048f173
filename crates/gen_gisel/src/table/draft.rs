//! A rule while it is being put together.

use llvm_model::instructions::Instruction;
use smallvec::SmallVec;

use super::actions::{Action, Build, Renderer, TypeRef};
use super::checks::Test;
use super::ids::{ActionId, InstructionId, OperandId};
use super::llt::Llt;

#[doc(alias = "InstructionMatcher")]
pub(super) struct InstructionDraft<'a, 'r> {
    /// The opcode first.
    pub tests: SmallVec<[Test<'a, 'r>; 4]>,
    pub operands: SmallVec<[OperandId; 8]>,
    /// Whether it has exactly the operands that are listed.
    pub lists_all_operands: bool,
    /// If so, the operand that leads to it need not be its first.
    pub has_several_outputs: bool,
    /// How many of the last tests have no say in the order of rules.
    pub unranked_count: usize,
}

#[doc(alias = "OperandMatcher")]
pub struct OperandDraft<'a, 'r> {
    pub instruction: InstructionId,
    pub index: u16,
    /// Whether it stands for all remaining operands.
    pub is_pack: bool,
    pub(super) tests: SmallVec<[Test<'a, 'r>; 3]>,
    /// Whether it is checked to equal an earlier operand, whose tests then hold for it too.
    is_repeat: bool,
    recorded_type: Option<i8>,
}

#[derive(Default)]
pub struct Draft<'a, 'r> {
    pub(super) instructions: Vec<InstructionDraft<'a, 'r>>,
    operands: Vec<OperandDraft<'a, 'r>>,
    pub(super) actions: Vec<Action<'a, 'r>>,
    /// The actions, in the order in which they run.
    pub(super) sequence: Vec<ActionId>,
    /// With the action of each, in the order of addition.
    pub(super) renderers: Vec<(ActionId, Renderer<'a, 'r>)>,
    /// Every type that has been mentioned. It outlasts [`clear`](Self::clear).
    pub types: rustc_hash::FxHashSet<Llt>,
    built_count: u16,
    temporary_count: u16,
    recorded_type_count: i8,
}

impl<'a, 'r> std::ops::Index<OperandId> for Draft<'a, 'r> {
    type Output = OperandDraft<'a, 'r>;

    #[inline]
    fn index(&self, id: OperandId) -> &Self::Output {
        &self.operands[id.0 as usize]
    }
}

impl<'a, 'r> Draft<'a, 'r> {
    /// Starts the next rule.
    pub fn clear(&mut self) {
        self.instructions.clear();
        self.operands.clear();
        self.actions.clear();
        self.sequence.clear();
        self.renderers.clear();
        (self.built_count, self.temporary_count, self.recorded_type_count) = (0, 0, 0);
    }

    /// Whether the table's fields have room for what the rule counts.
    pub fn fits(&self) -> bool {
        self.instructions.len() <= u8::MAX.into()
            && self.operands.len().max(self.actions.len()) <= u16::MAX.into()
            && self.recorded_type_count > i8::MIN
    }

    /// The first is the root.
    pub fn add_instruction(&mut self, lists_all_operands: bool) -> InstructionId {
        self.instructions.push(InstructionDraft {
            tests: SmallVec::new(),
            operands: SmallVec::new(),
            lists_all_operands,
            has_several_outputs: false,
            unranked_count: 0,
        });
        InstructionId((self.instructions.len() - 1) as u16)
    }

    pub fn test_instruction(&mut self, id: InstructionId, test: Test<'a, 'r>) {
        let instruction = &mut self.instructions[usize::from(id.0)];
        instruction.lists_all_operands &= !matches!(test, Test::OperandCount(..));
        instruction.tests.push(test);
    }

    /// Adds a last test that leaves the rule where llvm-tblgen has it, as descriptions are tuned to that order.
    pub fn test_unranked(&mut self, id: InstructionId, test: Test<'a, 'r>) {
        self.test_instruction(id, test);
        self.instructions[usize::from(id.0)].unranked_count += 1;
    }

    /// Records an operand just before the instruction's test at `position`.
    pub fn record_for_code(&mut self, id: InstructionId, position: usize, operand: OperandId, slot: u16) {
        let OperandDraft { instruction, index: operand, .. } = self[operand];
        let record = Test::RecordForCode { instruction, operand, slot };
        self.instructions[usize::from(id.0)].tests.insert(position, record);
    }

    pub fn note_several_outputs(&mut self, id: InstructionId) {
        self.instructions[usize::from(id.0)].has_several_outputs = true;
    }

    /// Whether a nested instruction has tests on the first of several outputs.
    pub fn tests_first_of_several_outputs(&self) -> bool {
        let mut nested = self.instructions.iter().skip(1);
        nested.any(|it| it.has_several_outputs && !self[it.operands[0]].tests.is_empty())
    }

    /// Whether an instruction has a type test on an operand that only its test of the operand count proves to exist.
    pub fn types_optional_operand(&self, id: InstructionId) -> bool {
        let [Test::Opcode(opcode), others @ ..] = self.instruction_tests(id) else { return false };
        let mut optional = self.operands_of(id).iter().skip(opcode.0.operands.len());
        others.iter().any(|test| matches!(test, Test::OperandCount(..)))
            && optional.any(|&operand| self.tested_type(operand).is_some())
    }

    pub fn instruction_ids(&self) -> impl Iterator<Item = InstructionId> {
        (0..self.instructions.len() as u16).map(InstructionId)
    }

    pub fn instruction_tests(&self, id: InstructionId) -> &[Test<'a, 'r>] {
        &self.instructions[usize::from(id.0)].tests
    }

    pub fn operands_of(&self, id: InstructionId) -> &[OperandId] {
        &self.instructions[usize::from(id.0)].operands
    }

    pub fn add_operand(&mut self, instruction: InstructionId, index: usize, is_pack: bool) -> OperandId {
        let id = OperandId(self.operands.len() as u32);
        let (index, tests) = (index as u16, SmallVec::new());
        self.operands.push(OperandDraft {
            instruction,
            index,
            is_pack,
            tests,
            is_repeat: false,
            recorded_type: None,
        });
        self.instructions[usize::from(instruction.0)].operands.push(id);
        id
    }

    /// Adds a test, unless the operand is a pack or repeats another. Returns whether it did.
    #[inline]
    pub fn test(&mut self, id: OperandId, test: Test<'a, 'r>) -> bool {
        let operand = &mut self.operands[id.0 as usize];
        if operand.is_repeat || operand.is_pack {
            return false;
        }
        operand.is_repeat = matches!(test, Test::SameAs { .. });
        operand.tests.push(test);
        if let Test::Type(ty) | Test::Shape(ty) = test {
            self.types.insert(ty);
        }
        true
    }

    /// Requires an operand to equal an earlier one of the same name.
    pub fn test_same(&mut self, id: OperandId, earlier: OperandId, name: u64, ignores_copies: bool) {
        let OperandDraft { instruction, index: operand, .. } = self[earlier];
        self.test(id, Test::SameAs { instruction, operand, ignores_copies, name });
    }

    /// Lets a repeated operand take tests that the earlier one lacks.
    pub fn allow_own_tests(&mut self, id: OperandId) {
        self.operands[id.0 as usize].is_repeat = false;
    }

    /// The operand that this one repeats, or else this one.
    pub fn original(&self, id: OperandId) -> OperandId {
        let Some(&Test::SameAs { instruction, operand, .. }) = self[id].tests.first() else { return id };
        self.operands_of(instruction).iter().copied().find(|&it| self[it].index == operand).unwrap_or(id)
    }

    pub fn tested_type(&self, id: OperandId) -> Option<Llt> {
        self[id].tests.iter().find_map(|test| if let Test::Type(ty) = *test { Some(ty) } else { None })
    }

    /// The instruction that defines an operand; `None` if the operand takes no tests.
    pub fn add_defining(
        &mut self,
        id: OperandId,
        lists_all_operands: bool,
        ignores_copies: bool,
    ) -> Option<InstructionId> {
        let instruction = InstructionId(self.instructions.len() as u16);
        self.test(id, Test::DefinedBy { instruction, ignores_copies })
            .then(|| self.add_instruction(lists_all_operands))
    }

    /// The type that an operand turns out to have.
    pub fn type_of(&mut self, id: OperandId) -> TypeRef {
        let index = self[id].recorded_type.unwrap_or_else(|| {
            self.recorded_type_count = self.recorded_type_count.saturating_sub(1);
            self.test(id, Test::RecordType(self.recorded_type_count));
            self.recorded_type_count
        });
        self.operands[id.0 as usize].recorded_type = Some(index);
        TypeRef::Recorded(index)
    }

    /// Adds an action that runs just before another, or last.
    pub fn insert(&mut self, before: Option<ActionId>, action: Action<'a, 'r>) -> ActionId {
        let id = ActionId::new(self.actions.len());
        self.actions.push(action);
        let position = self.sequence.iter().position(|&other| Some(other) == before);
        self.sequence.insert(position.unwrap_or(self.sequence.len()), id);
        id
    }

    pub fn first_action(&self) -> Option<ActionId> {
        self.sequence.first().copied()
    }

    /// Makes a virtual register. Returns the action and the register's number.
    pub fn add_temporary(&mut self, before: Option<ActionId>, ty: TypeRef) -> (ActionId, u16) {
        let register = self.temporary_count;
        self.temporary_count = register.wrapping_add(1);
        self.note_type(ty);
        (self.insert(before, Action::MakeTemporary(register, ty)), register)
    }

    /// Builds an instruction. Returns the action and the instruction's number.
    pub fn add_build(
        &mut self,
        before: Option<ActionId>,
        instruction: &'a Instruction<'r>,
    ) -> (ActionId, u16) {
        let number = self.built_count;
        self.built_count = number.wrapping_add(1);
        (self.insert(before, Action::Build(Build::new(number, instruction))), number)
    }

    /// The action must be one that [`add_build`](Self::add_build) returned.
    pub fn build_mut(&mut self, id: ActionId) -> &mut Build<'a, 'r> {
        let Action::Build(build) = &mut self.actions[id.index()] else {
            unreachable!("the action builds an instruction")
        };
        build
    }

    /// Gives a new instruction its next operand.
    pub fn render(&mut self, build: ActionId, renderer: Renderer<'a, 'r>) {
        if let Renderer::TypedConstant(ty, _) = renderer {
            self.note_type(ty);
        }
        self.renderers.push((build, renderer));
    }

    fn note_type(&mut self, ty: TypeRef) {
        if let TypeRef::Known(ty) = ty {
            self.types.insert(ty);
        }
    }

    pub(super) fn renderers_of(&self, build: ActionId) -> impl Iterator<Item = &Renderer<'a, 'r>> + Clone {
        self.renderers.iter().filter(move |entry| entry.0 == build).map(|entry| &entry.1)
    }

    /// Lets a new instruction take the place of the root, if it has just the root's operands in their order.
    pub fn try_mutating_root(&mut self, build: ActionId) {
        let copied = self.renderers_of(build).map(|renderer| self.copied_root_operand(renderer));
        let in_order = (0..self.operands_of(InstructionId::ROOT).len()).map(Some);
        self.build_mut(build).mutates_root = copied.eq(in_order);
    }

    /// The index of the root's operand that a renderer copies unchanged.
    fn copied_root_operand(&self, renderer: &Renderer) -> Option<usize> {
        let &Renderer::Copy(id) = renderer else { return None };
        (self[id].instruction == InstructionId::ROOT).then_some(self[id].index.into())
    }
}
