//! A finished rule.

use cpp_writer::{Comment, CppWriter, put};
use gen_api::Same;
use llvm_model::instructions::Instruction;
use llvm_release::Release;
use smallvec::SmallVec;
use td_source::Span;

use super::actions::Ending;
use super::bytes::{Bytes, Names};
use super::checks::{Bound, Check, Test};
use super::draft::Draft;
use super::ids::InstructionId;
use super::priority::Priority;

/// What a rule has besides its tests and actions.
#[derive(Clone, Copy)]
pub struct Header {
    /// Of the pattern or combine rule.
    pub span: Span,
    /// Shown in a comment.
    pub number: u32,
    /// Rules with higher scores are tried first.
    pub score: i32,
    /// A position among the feature sets.
    pub features: Option<u32>,
    /// Whether an option can switch it off, by its number.
    pub is_optional: bool,
    pub ending: Ending,
}

#[doc(alias = "RuleMatcher")]
pub struct Rule<'a, 'r> {
    pub header: Header,
    pub(super) priority: Priority,
    pub(super) opcode: &'a Instruction<'r>,
    pub(super) operand_count: usize,
    /// Those of the root itself, and then those of its operands with the instructions that define them.
    checks: Box<[Check<'a, 'r>]>,
    root_check_count: u32,
    /// Of the checks that can be shared, those before this one have moved to an enclosing group.
    first_kept: u32,
    /// Whether llvm-tblgen keeps its C++ checks out of groups.
    keeps_code: bool,
    /// The same for a comparison with an operand of a nested instruction.
    keeps_nested_comparisons: bool,
    /// How many complex matchers it calls.
    pub complex_count: u32,
    /// The last tests and the actions, as C++, and their size in bytes.
    pub(super) rest: Box<str>,
    pub(super) rest_size: usize,
}

type Checks<'a, 'r> = SmallVec<[Check<'a, 'r>; 64]>;

impl<'a, 'r> Draft<'a, 'r> {
    /// With `optimizes`, the checks are put into the order in which rules are most likely to share them.
    pub fn finish(
        &self,
        header: Header,
        description: &str,
        optimizes: bool,
        names: Names,
        buffer: &mut CppWriter,
    ) -> Rule<'a, 'r> {
        let (mut checks, mut last) = (Checks::new(), Checks::new());
        self.own_checks(InstructionId::ROOT, optimizes, names.release, &mut checks);
        let root_check_count = checks.len() as u32;
        self.operand_checks(InstructionId::ROOT, optimizes, names.release, &mut checks, &mut last);
        last.sort_by_key(|check| (check.instruction, check.operand));
        if names.release.compares_operands_by_position() {
            for check in &mut checks {
                if let Test::SameAs { name, .. } = &mut check.test {
                    *name = 0;
                }
            }
        }

        buffer.clear();
        let mut bytes = Bytes::<true> { names, out: buffer, size: 0 };
        bytes.preconditions(self);
        last.iter().for_each(|check| bytes.check(check));
        put!(bytes.out, "\n  // ", Comment(description));
        bytes.actions(self, header.ending);

        let Some(&Test::Opcode(Same(opcode))) = self.instruction_tests(InstructionId::ROOT).first() else {
            unreachable!("a root's first test is its opcode")
        };
        let is_complex = |check: &&Check| matches!(check.test, Test::Complex { .. });
        let keeps_dependent = names.release.keeps_dependent_checks_in_rules();
        let holds_code_back = |check: &Check| match check.test {
            Test::RecordOperand { .. } => keeps_dependent || check.instruction == InstructionId::ROOT,
            Test::CombinerCode { .. } => keeps_dependent,
            _ => false,
        };
        Rule {
            header,
            priority: Priority::of(self, names.release),
            opcode,
            operand_count: self.operands_of(InstructionId::ROOT).len(),
            root_check_count,
            first_kept: 0,
            keeps_code: checks.iter().any(holds_code_back),
            keeps_nested_comparisons: keeps_dependent,
            complex_count: checks.iter().chain(&last).filter(is_complex).count() as u32,
            checks: checks[..].into(),
            rest_size: bytes.size,
            rest: buffer.as_str().into(),
        }
    }

    fn output_is_tested_as_use(&self, instruction: InstructionId) -> bool {
        instruction != InstructionId::ROOT
            && !self.instructions[usize::from(instruction.0)].has_several_outputs
    }

    /// The operands' tests, each with its place. The only output of a nested instruction has been tested as a
    /// use, so an optimised table does not test it again.
    fn operand_tests(
        &self,
        instruction: InstructionId,
        optimizes: bool,
    ) -> impl Iterator<Item = Check<'a, 'r>> {
        let skipped = usize::from(optimizes && self.output_is_tested_as_use(instruction));
        self.operands_of(instruction).iter().skip(skipped).flat_map(move |&id| {
            self[id].tests.iter().map(move |&test| Check { instruction, operand: self[id].index, test })
        })
    }

    /// The checks that come before those of the operands. Optimising moves intrinsic numbers and types among them.
    fn own_checks(
        &self,
        instruction: InstructionId,
        optimizes: bool,
        release: Release,
        out: &mut Checks<'a, 'r>,
    ) {
        let draft = &self.instructions[usize::from(instruction.0)];
        let own = |test| Check { instruction, operand: 0, test };
        let count = own(Test::OperandCount(Bound::Exactly, draft.operands.len() as u32));
        let Some((&opcode, others)) = draft.tests.split_first().filter(|_| optimizes) else {
            return out.extend(
                draft
                    .lists_all_operands
                    .then_some(count)
                    .into_iter()
                    .chain(draft.tests.iter().copied().map(own)),
            );
        };
        out.push(own(opcode));
        let is_variadic = matches!(opcode, Test::Opcode(Same(opcode)) if opcode.operands.is_variadic);
        if draft.lists_all_operands && is_variadic && !draft.operands.is_empty() {
            out.push(count);
        }
        let counts_early = !draft.lists_all_operands && self.types_optional_operand(instruction);
        let is_early = |test: &Test| counts_early && matches!(test, Test::OperandCount(..));
        out.extend(others.iter().copied().filter(is_early).map(own));
        out.extend(
            self.operand_tests(instruction, false).filter(|check| matches!(check.test, Test::Intrinsic(_))),
        );
        // Its user may have asked only for the shape of a nested instruction's result.
        if release.retests_exact_result_types() && self.output_is_tested_as_use(instruction) {
            let ty = draft.operands.first().and_then(|&output| self.tested_type(output));
            out.extend(ty.filter(|ty| ty.is_exact()).map(Test::Type).map(own));
        }
        out.extend(self.operand_tests(instruction, true).filter(|check| check.test.is_of_type()));
        out.extend(others.iter().copied().filter(|test| !is_early(test)).map(own));
    }

    fn operand_checks(
        &self,
        instruction: InstructionId,
        optimizes: bool,
        release: Release,
        out: &mut Checks<'a, 'r>,
        last: &mut Checks<'a, 'r>,
    ) {
        for check in self.operand_tests(instruction, optimizes) {
            match check.test {
                Test::Intrinsic(_) | Test::Type(_) | Test::Shape(_) if optimizes => {}
                // Complex matchers are slow.
                Test::Complex { .. } if optimizes => last.push(check),
                Test::DefinedBy { instruction: nested, .. } => {
                    out.push(check);
                    let start = out.len();
                    self.own_checks(nested, optimizes, release, out);
                    let code: SmallVec<[Check; 2]> =
                        out[start..].iter().copied().filter(|it| it.test.is_code()).collect();
                    if !code.is_empty() {
                        out.retain(|it| !(it.instruction == nested && it.test.is_code()));
                    }
                    self.operand_checks(nested, optimizes, release, out, last);
                    out.extend(code);
                }
                _ => out.push(check),
            }
        }
    }
}

fn can_be_shared(check: &Check) -> bool {
    check.instruction == InstructionId::ROOT && !matches!(check.test, Test::DefinedBy { .. })
}

impl<'a, 'r> Rule<'a, 'r> {
    /// The next check that could move to an enclosing group.
    #[inline]
    pub(super) fn first_check(&self) -> Option<&Check<'a, 'r>> {
        self.checks.get(self.first_kept as usize)
    }

    /// The next check, if llvm-tblgen would share it.
    #[inline]
    pub(super) fn leading_check(&self) -> Option<&Check<'a, 'r>> {
        self.first_check().filter(|check| match check.test {
            Test::SameAs { instruction, .. } => {
                instruction == InstructionId::ROOT || !self.keeps_nested_comparisons
            }
            test => !(test.is_code() && self.keeps_code),
        })
    }

    /// The next check, if it can run before the rule has recorded anything.
    #[inline]
    pub(super) fn shareable_check(&self) -> Option<&Check<'a, 'r>> {
        let slots = || self.checks.iter().filter_map(|check| check.test.recorded_slot());
        self.leading_check().filter(|check| match check.test {
            Test::SameAs { instruction, .. } => instruction == InstructionId::ROOT,
            Test::CombinerCode { reads_only_root, .. } => reads_only_root,
            Test::FragmentCode(Same(fragment)) => !fragment.uses_operands || slots().next().is_none(),
            // A slot that is filled twice must be filled in order.
            Test::RecordOperand { slot, .. } => slots().filter(|&other| other == slot).count() == 1,
            Test::RecordForCode { .. } => false,
            _ => true,
        })
    }

    pub(super) fn give_up_first_check(&mut self) {
        let later = self.checks.iter().skip(self.first_kept as usize + 1);
        self.first_kept += 1 + later.take_while(|check| !can_be_shared(check)).count() as u32;
    }

    /// Visits the checks that it still makes itself, in the order in which they run.
    #[inline]
    pub(super) fn for_each_check(&self, mut visit: impl FnMut(&Check<'a, 'r>)) {
        let (first_kept, count) = (self.first_kept as usize, self.root_check_count as usize);
        let own = &self.checks[first_kept.min(count)..count];
        own.iter().filter(|check| !check.test.is_code()).for_each(&mut visit);
        let of_operands = self.checks.iter().enumerate().skip(count);
        of_operands
            .filter(|(at, check)| *at >= first_kept || !can_be_shared(check))
            .for_each(|(_, check)| visit(check));
        own.iter().filter(|check| check.test.is_code()).for_each(visit);
    }
}
