//! The tests that stand for a fragment's predicate.

use gen_api::Same;
use llvm_model::patterns::Test::{self as Builtin, *};
use llvm_model::patterns::{Fragment, NodeRef, PredicateCall};
use rustc_hash::FxHashSet;
use td_records::{Record, Value};
use td_source::Diagnostic;

use super::context::Equivalent;
use super::import::Importer;
use super::rejection::{Imported, skip};
use crate::table::{Bound, InstructionId, Llt, OperandId, Test};

pub const NO_GISEL_CODE: &str = "a fragment has C++ for SelectionDAG, but no `GISelPredicateCode`";

pub const ORDERINGS: [(Builtin, Bound, &&str); 9] = [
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

pub fn address_spaces<'a>(fragment: &'a Fragment) -> Option<&'a Vec<i64>> {
    fragment.address_spaces.as_ref().filter(|spaces| !spaces.is_empty())
}

/// What a fragment's built-in tests come to.
enum Builtins<'a, 'r> {
    Test(Test<'a, 'r>),
    /// The opcode already says it.
    Implied,
    None,
}

impl<'a, 'r> Importer<'a, 'r> {
    /// Rules a pattern out early if its root has a predicate of which nothing can be expressed.
    pub fn check_root(root: NodeRef) -> Imported {
        let is_expressible = |fragment: &Fragment| {
            let describes_access = fragment.memory_type.is_some()
                || address_spaces(fragment).is_some()
                || fragment.min_alignment > 0;
            fragment.is_immediate()
                || !fragment.gisel_code.is_empty()
                || fragment.tests_any(&[NoUse, OneUse, NonTruncating, Truncating])
                || fragment.has_only_address_spaces()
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

    pub fn match_predicate(
        &mut self,
        id: InstructionId,
        call: PredicateCall<'a, 'r>,
        equivalent: Option<&Equivalent>,
    ) -> Imported {
        let fragment = call.fragment;
        if fragment.is_immediate() {
            self.draft.test_instruction(id, Test::ConstantPredicate(Same(fragment)));
            if fragment.gisel_code.is_empty() && !fragment.tests_any(&[NoUse, OneUse]) {
                return Ok(());
            }
            self.corrections.push(Diagnostic::correction("fragment-tests", self.span()));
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
        } else if !fragment.code.is_empty() {
            self.refuse_fragment(fragment, NO_GISEL_CODE);
        }
        Ok(())
    }

    pub fn match_leaf_predicates(&mut self, id: OperandId, leaf: NodeRef<'a, 'r>) -> Imported {
        for fragment in leaf.predicates().map(|call| call.fragment) {
            if fragment.gisel_leaf_code.is_none() {
                return Err(skip(
                    "a leaf has a predicate, but no `GISelLeafPredicateCode`",
                    fragment.def.id(),
                ));
            } else if fragment.tests_any(&[NoUse, OneUse, Load, Store, Atomic]) {
                self.refuse_fragment(fragment, "a leaf has a test that needs an instruction");
            }
            self.draft.test(id, Test::LeafPredicate(Same(fragment)));
        }
        Ok(())
    }

    /// The expanded pattern does not say on which node such a fragment's C++ belongs, so it is left out.
    pub fn check_gisel_only_fragments(&mut self, pattern: Record<'r>) {
        let unmarked = &self.context.gisel_only_fragments;
        if unmarked.is_empty() {
            return;
        }
        let mut pending: Vec<Value> =
            ["PatternToMatch", "Pattern"].iter().filter_map(|&it| pattern.get(it)).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            } else if let Some(list) = value.as_list() {
                pending.extend(list.iter());
            } else if let Some(dag) = value.as_dag() {
                pending.extend(dag.args().chain([dag.operator()]));
            } else if let Some(def) = value.as_def().filter(|def| unmarked.contains(def)) {
                let reason = "a fragment has C++ for GlobalISel, but no `PredicateCode`";
                return self.object(Diagnostic::correction("fragment-tests", self.span()), reason, def.id());
            } else {
                pending.extend(value.as_def().and_then(|def| def.get("Fragments")));
            }
        }
    }

    /// Leaves the pattern out, as only a part of what the fragment asks can be tested.
    pub fn refuse_fragment(&mut self, fragment: &Fragment, reason: &'static str) {
        self.object(Diagnostic::correction("fragment-tests", self.span()), reason, fragment.def.id());
    }

    /// The first test that applies. `complete_access` adds the others, where they are needed.
    fn builtins(
        &self,
        fragment: &'a Fragment<'r>,
        equivalent: Option<&Equivalent>,
    ) -> Imported<Builtins<'a, 'r>> {
        let is_access = fragment.tests_any(&Builtin::ACCESSES);
        let (reads, writes) = (fragment.tests_any(&[Load, Atomic]), fragment.tests(Store));
        let has_own_opcode = equivalent.is_some_and(|equivalent| {
            equivalent.if_sign_extending.is_some() && fragment.tests(SignExtending)
                || equivalent.if_zero_extending.is_some() && fragment.tests(ZeroExtending)
        });
        let is_truncating = writes && fragment.tests(Truncating);
        Ok(Builtins::Test(if let Some(spaces) = address_spaces(fragment) {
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
            let ty = Llt::of(self.context.types, self.context.types.of(def)?, false);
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
