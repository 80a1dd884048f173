//! Types that may depend on the hardware mode, for a selector that looks them up as it runs.

use rustc_hash::FxHashMap;

use super::view::NodeRef;
use super::vocabulary::Vocabulary;
use crate::hw_modes::ByHwMode;
use crate::value_types::ValueTypeId;

/// A value type, or one of [`ModalTypes`]. Equal if they list the same types for the same modes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModalType(u32);

const VARIES: u32 = 1 << 31;

impl ModalType {
    /// The type, if no mode has one of its own.
    #[inline]
    pub fn fixed(self) -> Option<ValueTypeId> {
        (self.0 & VARIES == 0).then_some(ValueTypeId(self.0))
    }
}

impl From<ValueTypeId> for ModalType {
    #[inline]
    fn from(ty: ValueTypeId) -> Self {
        ModalType(ty.0)
    }
}

/// Each choice of types by mode that a description's patterns have.
pub struct ModalTypes {
    choices: Vec<ByHwMode<ValueTypeId>>,
    /// By the id of a type set.
    of_set: FxHashMap<u32, ModalType>,
}

impl ModalTypes {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let (mut choices, mut known) = (Vec::new(), FxHashMap::default());
        let of_set = vocabulary.universe.sets.iter().map(|(id, contents)| {
            let choice: ByHwMode<ValueTypeId> = contents.first_types().collect();
            let ty = choice.as_uniform().map(|&ty| ty.into()).unwrap_or_else(|| {
                *known.entry(choice).or_insert_with_key(|choice| {
                    choices.push(choice.clone());
                    ModalType(VARIES | (choices.len() - 1) as u32)
                })
            });
            (id, ty)
        });
        ModalTypes { of_set: of_set.collect(), choices }
    }

    /// The type of one of a node's results.
    #[inline]
    pub fn of(&self, node: NodeRef, result: usize) -> ModalType {
        match node.type_sets().get(result) {
            Some(&set) if node.has_all_modes() && !set.is_uniform() => self.of_set[&set.id()],
            Some(&set) => node.vocabulary.universe.sets.first_in_mode(set, node.mode).into(),
            None => ValueTypeId::INVALID.into(),
        }
    }

    /// A mode in which the pattern allows no type is not listed.
    pub fn by_mode(&self, ty: ModalType) -> ByHwMode<ValueTypeId> {
        ty.fixed().map_or_else(|| self.choices[(ty.0 & !VARIES) as usize].clone(), ByHwMode::uniform)
    }
}
