//! Which hardware modes a pattern serves, and the conditions under which it applies.

use rustc_hash::FxHashMap;
use td_records::{List, Record, sort_by_name};
use td_source::{Result, id_type};

use super::types::modes_in;
use super::view::NodeRef;
use crate::hw_modes::{HwModeId, HwModes};
use crate::predicates::code_condition;

pub(super) const DEFAULT_ONLY: u64 = 1 << HwModeId::DEFAULT.0;

/// Bit sets of modes.
#[derive(Clone, Copy)]
pub(super) struct ModeUse {
    /// Those that some type of the pattern names.
    listed: u64,
    /// Those in which every node has a type.
    viable: u64,
}

impl ModeUse {
    pub fn of(source: NodeRef, result: NodeRef) -> Self {
        let mut modes = ModeUse { listed: 0, viable: !0 };
        for &set in source.tree_type_sets().iter().chain(result.tree_type_sets()) {
            if set.is_uniform() && !set.is_impossible() {
                modes.listed |= DEFAULT_ONLY;
            } else {
                let contents = &source.vocabulary.universe.sets[set];
                modes.listed |= contents.listed_modes;
                modes.viable &= contents.viable_modes;
            }
        }
        modes
    }

    /// Whether its types are the same in every mode.
    pub fn is_uniform(self) -> bool {
        self.listed & !DEFAULT_ONLY == 0
    }

    pub fn is_viable(self) -> bool {
        self.is_uniform() || self.listed & self.viable != 0
    }

    /// The modes that get a copy of the pattern, the default last.
    pub fn served(self) -> impl Iterator<Item = HwModeId> {
        let served = self.listed & self.viable;
        modes_in(served & !DEFAULT_ONLY).chain(modes_in(served & DEFAULT_ONLY))
    }

    /// The test for the copy of one mode: the default's is that no other listed mode is in force.
    pub fn test(self, mode: HwModeId) -> ModeTest {
        if mode == HwModeId::DEFAULT {
            ModeTest::NoneOf(self.listed & !DEFAULT_ONLY)
        } else {
            ModeTest::Is(mode)
        }
    }
}

/// Whether the source can match in one of `modes` in which the result builds a value that has no type at all.
pub(super) fn builds_untyped_value(source: NodeRef, result: NodeRef, modes: u64) -> bool {
    fn typed_modes(node: NodeRef) -> u64 {
        if node.is_named() {
            return !0;
        }
        let own = node.type_sets().iter().map(|&set| node.vocabulary.universe.sets[set].viable_modes);
        // The selector takes the default's type in a mode that has none.
        let own = own.map(|modes| if modes & DEFAULT_ONLY == 0 { modes } else { !0 });
        own.chain(node.children().map(typed_modes)).fold(!0, |all, modes| all & modes)
    }
    modes & ModeUse::of(source, source).viable & !typed_modes(result) != 0
}

/// Whether a source has a literal that is another number in some modes, as 0xffffffff is in 32 bits and in 64.
pub(super) fn has_literal_by_mode(node: NodeRef, modes: ModeUse) -> bool {
    if node.int().is_some() {
        let mut values = modes.served().map(|mode| NodeRef { mode, ..node }.signed_int());
        return values.next().is_some_and(|first| values.any(|other| other != first));
    }
    let tested = if node.mask().is_some() { 1 } else { node.child_count() };
    node.children().take(tested).any(|child| has_literal_by_mode(child, modes))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ModeTest {
    Is(HwModeId),
    NoneOf(u64),
}

id_type! {
    /// A position in [`Patterns::conditions`](super::Patterns::conditions).
    pub ConditionId
}

/// What must hold of the subtarget for a pattern to apply.
pub struct Condition<'r> {
    /// In name order.
    pub predicates: Vec<Record<'r>>,
    /// C++ that tests the hardware mode; empty if any will do.
    pub mode_code: String,
    /// C++ that tests the predicates and the mode; empty if it always holds.
    pub code: String,
    /// Whether it asks for the absence of a mode that has no condition, which llvm-tblgen writes as `!()`.
    pub(super) never_holds: bool,
}

pub(super) struct Conditions<'a, 'r> {
    modes: &'a HwModes<'r>,
    ids: FxHashMap<(List<'r>, ModeTest), ConditionId>,
    pub list: Vec<Condition<'r>>,
}

impl<'a, 'r> Conditions<'a, 'r> {
    pub fn new(modes: &'a HwModes<'r>) -> Self {
        Conditions { modes, ids: FxHashMap::default(), list: Vec::new() }
    }

    pub fn id(&mut self, listed: List<'r>, test: ModeTest) -> Result<ConditionId> {
        if let Some(&id) = self.ids.get(&(listed, test)) {
            return Ok(id);
        }
        let mut predicates: Vec<Record> = listed.iter().filter_map(|value| value.as_def()).collect();
        sort_by_name(&mut predicates);
        predicates.dedup();
        let of_mode = |mode| code_condition(&self.modes.predicates(mode)?);
        let mut never_holds = false;
        let mode_code = match test {
            ModeTest::Is(mode) => of_mode(mode)?,
            ModeTest::NoneOf(others) => modes_in(others)
                .map(|mode| {
                    let code = of_mode(mode)?;
                    never_holds |= code.is_empty();
                    Ok(if code.is_empty() { "false".into() } else { format!("!({code})") })
                })
                .collect::<Result<Vec<_>>>()?
                .join(" && "),
        };
        let mut code = code_condition(&predicates)?;
        code += if code.is_empty() || mode_code.is_empty() { "" } else { " && " };
        code += &mode_code;
        self.list.push(Condition { predicates, mode_code, code, never_holds });
        Ok(*self.ids.entry((listed, test)).or_insert(ConditionId::new(self.list.len() - 1)))
    }
}
