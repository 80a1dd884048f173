//! Which of two rules with the same score has the more particular tests.

use std::cmp::Ordering;

use gen_api::Same;
use llvm_model::instructions::{Instructions, OpcodeId};
use llvm_release::Release;

use super::checks::Test;
use super::draft::Draft;
use super::ids::InstructionId;

/// The shape of a rule's tests, flattened. An instruction is its number of operands, its number of tests, its
/// opcode, the rank of each further test, and then for each operand the number and the ranks of its tests. The
/// instruction that defines an operand follows that test's rank.
#[derive(PartialEq, Eq, Hash)]
pub struct Priority(Box<[u32]>);

impl Priority {
    pub fn of(draft: &Draft, release: Release) -> Self {
        let mut words = smallvec::SmallVec::<[u32; 128]>::new();
        flatten(draft, InstructionId::ROOT, release, &mut |word| words.push(word));
        Priority(words[..].into())
    }

    /// Whether its tests are the more particular.
    #[inline]
    pub fn precedes(&self, other: &Priority, instructions: &Instructions, release: Release) -> bool {
        Comparison { instructions, release, a: &self.0, b: &other.0 }.instruction() == Err(Ordering::Less)
    }
}

fn flatten(draft: &Draft, id: InstructionId, release: Release, push: &mut impl FnMut(u32)) {
    let (tests, operands) = (draft.instruction_tests(id), draft.operands_of(id));
    let ranked = &tests[..tests.len() - draft.instructions[usize::from(id.0)].unranked_count];
    let ranked = ranked.iter().filter(|test| !matches!(test, Test::RecordForCode { .. }));
    push(operands.len() as u32);
    push(ranked.clone().count() as u32);
    ranked.for_each(|test| match *test {
        Test::Opcode(Same(opcode)) | Test::EitherOpcode(Same(&[opcode, _])) => push(opcode.opcode.0),
        _ => push(test.rank().into()),
    });
    for &operand in operands {
        push(draft[operand].tests.len() as u32);
        for test in &draft[operand].tests {
            let Test::DefinedBy { instruction, .. } = *test else {
                let is_first =
                    matches!(test, Test::LeafPredicate(_)) && release.ranks_leaf_predicates_first();
                push(if is_first { 0 } else { test.rank().into() });
                continue;
            };
            let opcode = draft.instruction_tests(instruction).first();
            let is_constant = matches!(opcode, Some(Test::Opcode(Same(it))) if it.name == "G_CONSTANT");
            push(if is_constant { Test::DEFINED_BY_CONSTANT_RANK } else { test.rank() }.into());
            flatten(draft, instruction, release, push);
        }
    }
}

struct Comparison<'c, 'r> {
    instructions: &'c Instructions<'r>,
    release: Release,
    a: &'c [u32],
    b: &'c [u32],
}

/// `Err` holds the outcome as soon as there is one.
type Decided = Result<(), Ordering>;

fn decide(order: Ordering) -> Decided {
    if order.is_eq() { Ok(()) } else { Err(order) }
}

impl Comparison<'_, '_> {
    #[inline]
    fn next(&mut self) -> (u32, u32) {
        let pair = (self.a[0], self.b[0]);
        (self.a, self.b) = (&self.a[1..], &self.b[1..]);
        pair
    }

    /// More comes first. Returns the count if it is the same.
    #[inline]
    fn count(&mut self) -> Result<u32, Ordering> {
        let (a, b) = self.next();
        decide(b.cmp(&a)).map(|()| a)
    }

    /// An instruction's tests are compared only as far as both have some, so this order is not transitive.
    fn instruction(&mut self) -> Decided {
        let operand_count = self.count()?;
        let counts = self.next();
        let ((a, a_rest), (b, b_rest)) =
            (self.a.split_at(counts.0 as usize), self.b.split_at(counts.1 as usize));
        (self.a, self.b) = (a_rest, b_rest);
        if a[0] != b[0] {
            decide(self.instructions[OpcodeId(a[0])].name.cmp(self.instructions[OpcodeId(b[0])].name))?;
        }
        a.iter().zip(b).skip(1).try_for_each(|(a, b)| decide(a.cmp(b)))?;
        for _ in 0..operand_count {
            for _ in 0..self.count()? {
                let (a, b) = self.next();
                decide(a.cmp(&b))?;
                if matches!(a as u8, Test::DEFINED_BY_RANK | Test::DEFINED_BY_CONSTANT_RANK) {
                    self.instruction()?;
                }
            }
        }
        if self.release.ranks_rules_by_test_count() { decide(counts.1.cmp(&counts.0)) } else { Ok(()) }
    }
}
