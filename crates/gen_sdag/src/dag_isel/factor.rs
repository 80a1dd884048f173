//! Merges matchers into a tree that makes each shared test once, without changing which one wins.

use std::collections::VecDeque;
use std::mem::{discriminant, take};
use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use llvm_model::patterns::{ModalType, ModalTypes};
use llvm_model::value_types::{ValueTypeId, ValueTypes};
use llvm_release::Release;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::Diagnostic;

use super::context::Context;
use super::step::{ChoiceKind, Matcher, MatcherOp};

/// Scopes with this many arms are worth a hash table.
const LARGE: usize = 32;

/// Scopes with this many arms are worth other threads.
const HUGE: usize = 4096;

/// Arms with equal first steps.
enum Group<'a, 'r> {
    One(Matcher<'a, 'r>),
    Several(Vec<Matcher<'a, 'r>>),
}

#[doc(alias = "FactorNodes")]
pub struct Factoring<'a, 'r> {
    types: &'a ValueTypes<'r>,
    modal_types: &'a ModalTypes,
    release: Release,
    pointer: Option<ValueTypeId>,
    capability_pointer: Option<ValueTypeId>,
    /// Places where llvm-tblgen takes two different tests for one.
    corrections: Mutex<Vec<Diagnostic>>,
}

impl<'a, 'r> Factoring<'a, 'r> {
    pub fn new(context: &'a Context<'a, 'r>) -> Self {
        let (types, modal_types, release) = (context.types, &context.modal_types, context.release);
        let (pointer, capability_pointer) = (types.named("iPTR"), types.named("cPTR"));
        Factoring { types, modal_types, release, pointer, capability_pointer, corrections: Mutex::default() }
    }

    pub fn into_corrections(self) -> Vec<Diagnostic> {
        self.corrections.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes an arm that ends a group, if llvm-tblgen would go on. It compares neither the results whose types
    /// are checked nor the operands that a predicate gets.
    fn note_end_of_group(&self, head: &MatcherOp<'a, 'r>, arm: &Matcher<'a, 'r>) {
        if !matches!(head, MatcherOp::CheckType(..) | MatcherOp::CheckPredicate(_, Some(_))) {
            return;
        }
        let alike = find_movable(arm, |step| discriminant(step) == discriminant(head));
        let span = || arm.first_pattern().map(|pattern| pattern.record.span());
        let correction = match (head, alike.map(|at| &arm.reversed[at])) {
            (&MatcherOp::CheckType(a, x), Some(&MatcherOp::CheckType(b, y)))
                if x != y
                    && (a == b || !self.release.selector_lets_results_differ() && self.differ(a, b)) =>
            {
                Diagnostic::correction("type-check-of-other-result", span())
            }
            (MatcherOp::CheckPredicate(a, _), Some(MatcherOp::CheckPredicate(b, _))) if a == b => {
                Diagnostic::correction("predicate-of-other-operands", span())
            }
            _ => return,
        };
        self.corrections.lock().unwrap_or_else(PoisonError::into_inner).push(correction);
    }

    /// A matcher that does what trying each of `arms` in turn does.
    pub fn scope(&self, mut arms: Vec<Matcher<'a, 'r>>) -> Matcher<'a, 'r> {
        let mut prefix = Vec::new();
        if arms.iter().any(Matcher::ends_in_scope) {
            arms = self.flatten(arms);
        } else {
            while arms.len() > 1
                && arms[0].head().is_some()
                && arms[1..].iter().all(|arm| arm.head() == arms[0].head())
            {
                prefix.extend(pop_heads(&mut arms));
            }
            if !prefix.is_empty() && arms[0].head().is_none() && arms[0].choice.is_none() {
                arms.truncate(1);
            }
        }
        let is_huge = arms.len() >= HUGE;
        let groups = self.group(arms);
        let arms = match is_huge {
            true => groups.into_par_iter().map(|group| self.share(group)).collect(),
            false => groups.into_iter().map(|group| self.share(group)).collect(),
        };
        let mut matcher = self.choose(arms);
        matcher.reversed.extend(prefix.into_iter().rev());
        matcher
    }

    /// Lifts the arms of a scope that stands alone. Some releases first factor each scope that an arm ends in.
    fn flatten(&self, arms: Vec<Matcher<'a, 'r>>) -> Vec<Matcher<'a, 'r>> {
        let mut flat = Vec::with_capacity(arms.len());
        for mut arm in arms {
            if !self.release.selector_keeps_inner_scopes()
                && let Some(inner) = arm.take_scope()
            {
                let before = take(&mut arm.reversed);
                arm = self.scope(inner);
                arm.reversed.extend(before);
            }
            match arm.head().is_none().then(|| arm.take_scope()).flatten() {
                Some(inner) => flat.extend(inner),
                None => flat.push(arm),
            }
        }
        flat
    }

    /// Each arm gathers the later ones that start as it does, as far as they pass only arms that cannot match with it.
    fn group(&self, mut arms: Vec<Matcher<'a, 'r>>) -> Vec<Group<'a, 'r>> {
        let (mut groups, mut start, mut cases) = (Vec::new(), 0, Cases::default());
        loop {
            if arms.len() >= LARGE {
                start += cases.take_from(&mut arms[start..]);
            }
            let (leader, mut members) = match (cases.pop_first(), arms.get_mut(start)) {
                (Some(case), _) => case,
                (None, Some(arm)) => {
                    start += 1;
                    (take(arm), Vec::new())
                }
                (None, None) => return groups,
            };
            let (known, mut passed, mut next) = (members.len(), start, start);
            while let Some((head, arm)) = leader.head().zip(arms.get_mut(next)) {
                if arm.head() == Some(head) {
                    members.push(take(arm));
                } else if arm.head().is_some_and(|other| self.exclude_each_other(head, other)) {
                    arms.swap(passed, next);
                    passed += 1;
                } else if self.bring_forward(arm, head) {
                    continue;
                } else {
                    self.note_end_of_group(head, arm);
                    break;
                }
                next += 1;
            }
            if members.is_empty() {
                groups.push(Group::One(leader));
            } else {
                // The arms that were passed close up on those that were not reached.
                arms[start..next].rotate_right(members.len() - known);
                start += members.len() - known;
                members.insert(0, leader);
                groups.push(Group::Several(members));
            }
        }
    }

    /// Moves a test to the front of an arm, if that settles how the arm relates to `wanted`.
    fn bring_forward(&self, arm: &mut Matcher<'a, 'r>, wanted: &MatcherOp<'a, 'r>) -> bool {
        let found = wanted
            .is_test()
            .then(|| find_movable(arm, |step| discriminant(step) == discriminant(wanted)))
            .flatten();
        let settles =
            |&at: &usize| arm.reversed[at] == *wanted || self.exclude_each_other(&arm.reversed[at], wanted);
        let Some(at) = found.filter(|&at| at + 1 < arm.reversed.len()).filter(settles) else { return false };
        arm.reversed[at..].rotate_left(1);
        true
    }

    fn exclude_each_other(&self, a: &MatcherOp, b: &MatcherOp) -> bool {
        use MatcherOp::*;
        match (a, b) {
            (CheckOpcode(a), CheckOpcode(b)) => a != b,
            (CheckOpcode(opcode), &CheckType(ty, result)) | (&CheckType(ty, result), CheckOpcode(opcode)) => {
                let fixed = opcode.result_type.0;
                result >= opcode.result_count.0
                    || result == 0 && fixed != ValueTypeId::INVALID && self.differ(fixed.into(), ty)
            }
            (&CheckType(a, x), &CheckType(b, y)) => x == y && self.differ(a, b),
            (&CheckChildType(x, a), &CheckChildType(y, b)) => x == y && self.differ(a, b),
            (CheckInteger(a), CheckInteger(b)) => a != b,
            (CheckChildInteger(x, a), CheckChildInteger(y, b)) => x == y && a != b,
            (CheckValueType(a), CheckValueType(b)) => a != b,
            (CheckConditionCode(a), CheckConditionCode(b))
            | (CheckChild2ConditionCode(a), CheckChild2ConditionCode(b)) => a != b,
            (CheckAllOnes, CheckAllZeros) | (CheckAllZeros, CheckAllOnes) => true,
            _ => false,
        }
    }

    /// Whether no value can have both types, in any hardware mode.
    #[inline]
    fn differ(&self, a: ModalType, b: ModalType) -> bool {
        match a.fixed().zip(b.fixed()) {
            Some((a, b)) => self.differ_in_one_mode(a, b),
            None => a != b && self.differ_in_each_mode(a, b),
        }
    }

    /// A mode that only one of them serves counts as a doubt, as in llvm-tblgen.
    fn differ_in_each_mode(&self, a: ModalType, b: ModalType) -> bool {
        let (a, b) = (self.modal_types.by_mode(a), self.modal_types.by_mode(b));
        let differ =
            |mode| a.get(mode).zip(b.get(mode)).is_some_and(|(&a, &b)| self.differ_in_one_mode(a, b));
        a.entries().iter().chain(b.entries()).all(|entry| differ(entry.0))
    }

    /// A pointer may turn out to be any scalar integer, or any capability.
    #[inline]
    fn differ_in_one_mode(&self, a: ValueTypeId, b: ValueTypeId) -> bool {
        let may_be = |stand_in: ValueTypeId, other: ValueTypeId| {
            let other = &self.types[other];
            Some(stand_in) == self.pointer && other.is_integer && !other.is_vector
                || Some(stand_in) == self.capability_pointer && other.is_capability
        };
        a != b && !may_be(a, b) && !may_be(b, a)
    }

    fn share(&self, group: Group<'a, 'r>) -> Matcher<'a, 'r> {
        let mut arms = match group {
            Group::One(arm) => return arm,
            Group::Several(arms) => arms,
        };
        let shared = pop_heads(&mut arms);
        let is_finished = arms[0].head().is_none() && arms[0].choice.is_none();
        let mut matcher = if is_finished { Matcher::default() } else { self.scope(arms) };
        matcher.reversed.extend(shared);
        matcher
    }

    /// The cheapest way to choose among arms that have nothing more to share.
    fn choose(&self, mut arms: Vec<Matcher<'a, 'r>>) -> Matcher<'a, 'r> {
        if arms.len() <= 1 {
            return arms.pop().unwrap_or_default();
        }
        let opcode = |arm: &Matcher| {
            if let Some(MatcherOp::CheckOpcode(opcode)) = arm.head() { Some(opcode.name) } else { None }
        };
        if let Some(opcodes) = arms.iter().map(opcode).collect::<Option<Vec<u32>>>() {
            pop_heads(&mut arms);
            return Matcher::choose(ChoiceKind::Opcode(opcodes), arms);
        }
        match arms.iter().map(|arm| self.switchable_type(arm)).collect::<Option<Vec<_>>>() {
            Some(checks) => self.switch_on_type(arms, checks),
            None => Matcher::choose(ChoiceKind::Scope, arms),
        }
    }

    /// The place and the type of an arm's first type check, if a switch can do it instead.
    fn switchable_type(&self, arm: &Matcher) -> Option<(usize, ValueTypeId)> {
        let at = find_movable(arm, |step| matches!(step, MatcherOp::CheckType(..)))?;
        let MatcherOp::CheckType(ty, 0) = arm.reversed[at] else { return None };
        let ty = ty.fixed()?;
        (![self.pointer, self.capability_pointer].contains(&Some(ty))).then_some((at, ty))
    }

    fn switch_on_type(
        &self,
        arms: Vec<Matcher<'a, 'r>>,
        checks: Vec<(usize, ValueTypeId)>,
    ) -> Matcher<'a, 'r> {
        let mut cases = IndexMap::<ValueTypeId, Vec<Matcher>, FxBuildHasher>::default();
        for (mut arm, (at, ty)) in arms.into_iter().zip(checks) {
            arm.reversed.remove(at);
            let case = cases.entry(ty).or_default();
            let inner = (case.is_empty() && arm.head().is_none()).then(|| arm.take_scope()).flatten();
            match inner {
                Some(inner) => *case = inner,
                None => case.push(arm),
            }
        }
        let types: Vec<ValueTypeId> = cases.keys().copied().collect();
        let finish = |mut case: Vec<Matcher<'a, 'r>>| match case.len() > 1 {
            true => self.scope(case),
            false => case.pop().unwrap_or_default(),
        };
        let mut arms: Vec<Matcher> = cases.into_values().map(finish).collect();
        match (&types[..], arms.first_mut()) {
            (&[only], Some(arm)) => {
                arm.reversed.push(MatcherOp::CheckType(only.into(), 0));
                take(arm)
            }
            _ => Matcher::choose(ChoiceKind::Type(types), arms),
        }
    }
}

/// Removes each arm's first step, and returns the first arm's.
fn pop_heads<'a, 'r>(arms: &mut [Matcher<'a, 'r>]) -> Option<MatcherOp<'a, 'r>> {
    let (first, rest) = arms.split_first_mut()?;
    rest.iter_mut().for_each(|arm| drop(arm.reversed.pop()));
    first.reversed.pop()
}

/// The place in `reversed` of the first step that passes `test`, if it could run first.
#[inline]
fn find_movable<'a, 'r>(arm: &Matcher<'a, 'r>, test: impl Fn(&MatcherOp<'a, 'r>) -> bool) -> Option<usize> {
    let at = arm.reversed.iter().rposition(|step| test(step) || !step.lets_tests_pass())?;
    test(&arm.reversed[at]).then_some(at)
}

/// What a first step asks and the answer it wants, for the steps of which one answer rules out all others.
fn case_of(arm: &Matcher) -> Option<(u8, i64)> {
    match *arm.head()? {
        MatcherOp::CheckChildInteger(child, value) => Some((child, value)),
        MatcherOp::CheckInteger(value) => Some((u8::MAX - 1, value)),
        MatcherOp::CheckOpcode(opcode) => Some((u8::MAX, opcode.name.into())),
        _ => None,
    }
}

/// The arms at the front of a scope that ask one question, by their answers. Each would pass all the others one by one.
#[derive(Default)]
struct Cases<'a, 'r> {
    /// The first arm with each answer, and the later ones.
    waiting: VecDeque<(Matcher<'a, 'r>, Vec<Matcher<'a, 'r>>)>,
    /// By answer: its place in `waiting`, if none had been `popped`.
    places: FxHashMap<(u8, i64), usize>,
    popped: usize,
}

impl<'a, 'r> Cases<'a, 'r> {
    /// Takes the first of `arms` while they ask the same question, and tells how many that was.
    fn take_from(&mut self, arms: &mut [Matcher<'a, 'r>]) -> usize {
        for (count, arm) in arms.iter_mut().enumerate() {
            let first = self.waiting.front().and_then(|(first, _)| case_of(first));
            let Some(case) = case_of(arm).filter(|case| first.is_none_or(|first| first.0 == case.0)) else {
                return count;
            };
            let place = *self.places.entry(case).or_insert(self.popped + self.waiting.len());
            match self.waiting.get_mut(place - self.popped) {
                Some((_, later)) => later.push(take(arm)),
                None => self.waiting.push_back((take(arm), Vec::new())),
            }
        }
        arms.len()
    }

    fn pop_first(&mut self) -> Option<(Matcher<'a, 'r>, Vec<Matcher<'a, 'r>>)> {
        let first = self.waiting.pop_front()?;
        self.places.remove(&case_of(&first.0)?);
        self.popped += 1;
        Some(first)
    }
}
