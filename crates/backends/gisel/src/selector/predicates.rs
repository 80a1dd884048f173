//! The tests that stand for a fragment's predicate.

use backend::Same;
use target::patterns::Test::{self as Builtin, *};
use target::patterns::{Fragment, NodeRef, PredicateCall};

use super::context::Equivalent;
use super::import::{Importer, Step, skip};
use crate::table::{Bound, InstructionId, Llt, Test};

const NO_GISEL_CODE: &str = "a fragment has C++ for SelectionDAG, but no `GISelPredicateCode`";

const ORDERINGS: [(Builtin, Bound, &&str); 9] = [
    (Monotonic, Bound::Exactly, &"Monotonic"),
    (Acquire, Bound::Exactly, &"Acquire"),
    (Release, Bound::Exactly, &"Release"),
    (AcquireRelease, Bound::Exactly, &"AcquireRelease"),
    (SequentiallyConsistent, Bound::Exactly, &"SequentiallyConsistent"),
    (AcquireOrStronger, Bound::AtLeast, &"Acquire"),
    (WeakerThanAcquire, Bound::Below, &"Acquire"),
    (ReleaseOrStronger, Bound::AtLeast, &"Release"),
    (WeakerThanRelease, Bound::Below, &"Release"),
];

fn address_spaces<'a>(fragment: &'a Fragment) -> Option<&'a Vec<i64>> {
    fragment.address_spaces.as_ref().filter(|spaces| !spaces.is_empty())
}

/// Rules a pattern out early if its root has a predicate of which nothing can be expressed.
pub fn check_root(root: NodeRef) -> Step {
    let is_expressible = |fragment: &Fragment| {
        let describes_access = fragment.memory_type.is_some()
            || address_spaces(fragment).is_some()
            || fragment.min_alignment > 0;
        fragment.is_immediate()
            || !fragment.gisel_code.is_empty()
            || fragment.tests_any(&[NoUse, OneUse, NonTruncating, Truncating])
            || fragment.tests_any(&Builtin::EXTENSIONS)
            || fragment.tests_any(&Builtin::ACCESSES) && describes_access
            || fragment.tests_any(&[Load, Store]) && fragment.tests(Unindexed)
            || fragment.tests(Atomic) && fragment.tests_any(&Builtin::ORDERINGS)
    };
    match root.predicates().find(|call| !is_expressible(call.fragment)) {
        Some(call) => Err(skip(NO_GISEL_CODE, call.fragment.def.id())),
        None => Ok(()),
    }
}

/// What a fragment's built-in tests come to.
enum Builtins<'a, 'r> {
    Test(Test<'a, 'r>),
    /// The opcode already says it.
    Implied,
    None,
}

impl<'a, 'r> Importer<'a, 'r> {
    pub fn match_predicate(
        &mut self,
        id: InstructionId,
        call: PredicateCall<'a, 'r>,
        equivalent: Option<&Equivalent>,
    ) -> Step {
        let fragment = call.fragment;
        if fragment.is_immediate() {
            self.draft.test_instruction(id, Test::ConstantPredicate(Same(fragment)));
            return Ok(());
        }
        let builtins = self.builtins(fragment, equivalent)?;
        if let Builtins::Test(test) = builtins {
            self.draft.test_instruction(id, test);
        }
        for (_, test) in
            [(NoUse, Test::NoUse), (OneUse, Test::OneUse)].into_iter().filter(|it| fragment.tests(it.0))
        {
            self.draft.test_instruction(id, test);
        }
        if !fragment.gisel_code.is_empty() {
            if let Some(scope) = call.scope {
                self.unrecorded = fragment.parameters.len();
                self.operand_slots.extend(fragment.parameters.iter().map(|&name| (scope, name)).zip(0..));
            }
            self.draft.test_instruction(id, Test::FragmentCode(Same(fragment)));
        } else if matches!(builtins, Builtins::None) && !fragment.tests_any(&[NoUse, OneUse]) {
            return Err(skip(NO_GISEL_CODE, fragment.def.id()));
        }
        Ok(())
    }

    /// A fragment gives one test at most, as in LLVM's tables: the first that applies.
    fn builtins(
        &self,
        fragment: &'a Fragment<'r>,
        equivalent: Option<&Equivalent>,
    ) -> Step<Builtins<'a, 'r>> {
        let is_access = fragment.tests_any(&Builtin::ACCESSES);
        let (reads, writes) = (fragment.tests_any(&[Load, Atomic]), fragment.tests(Store));
        let has_own_opcode = equivalent.is_some_and(|equivalent| {
            equivalent.if_sign_extending.is_some() && fragment.tests(SignExtending)
                || equivalent.if_zero_extending.is_some() && fragment.tests(ZeroExtending)
        });
        let is_truncating = writes && fragment.tests(Truncating);
        Ok(Builtins::Test(if let Some(spaces) = address_spaces(fragment).filter(|_| is_access) {
            Test::AddressSpaces(spaces)
        } else if is_access && fragment.min_alignment > 0 {
            Test::Alignment(fragment.min_alignment)
        } else if reads && fragment.tests(NonExtending) || writes && fragment.tests(NonTruncating) {
            Test::MemorySizeOfValue(Bound::Exactly)
        } else if reads && fragment.tests(AnyExtending) || is_truncating && fragment.memory_type.is_none() {
            Test::MemorySizeOfValue(Bound::Below)
        } else if has_own_opcode || fragment.tests(NonTruncating) {
            return Ok(Builtins::Implied);
        } else if let Some(def) = fragment.memory_type.filter(|_| is_access) {
            let ty = Llt::of(self.context.types, self.context.types.of(def)?);
            Test::MemorySize(
                ty.ok_or(skip("a type in memory has no low-level type", def.id()))?.size().div_ceil(8),
            )
        } else if fragment.tests_any(&[Load, Store]) && fragment.tests(Unindexed) {
            return Ok(Builtins::Implied);
        } else {
            let applies =
                |test, bound| fragment.tests(test) && (fragment.tests(Atomic) || bound != Bound::Exactly);
            match ORDERINGS.iter().find(|&&(test, bound, _)| applies(test, bound)) {
                Some(&(_, bound, name)) => Test::Ordering(bound, name),
                None => return Ok(Builtins::None),
            }
        }))
    }
}
