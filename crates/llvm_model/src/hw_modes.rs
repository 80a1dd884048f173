//! Hardware modes, and values that differ between them.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use td_records::Record;
use td_source::{Result, bail, collect_all, stored_id_type};

use crate::Models;

stored_id_type! {
    /// 0 is the default mode; the others follow in name order.
    pub HwModeId
}

impl HwModeId {
    pub const DEFAULT: HwModeId = HwModeId(0);
}

const DEFAULT_NAME: &str = "DefaultMode";

/// A subtarget reports its modes as the bits of an `unsigned`.
const MAX_MODES: usize = 32;

#[doc(alias = "CodeGenHwModes")]
pub struct HwModes<'r> {
    /// Without the default mode.
    defs: Vec<Record<'r>>,
    choices: FxHashMap<Record<'r>, Vec<(HwModeId, Record<'r>)>>,
}

impl<'r> HwModes<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let mut defs = models.records().defs_of_optional("HwMode");
        defs.retain(|def| def.name() != DEFAULT_NAME);
        if let Some(extra) = defs.get(MAX_MODES) {
            bail!(extra, "`{extra}` is one hardware mode too many: there is room for {MAX_MODES}");
        }
        let mut modes = HwModes { defs, choices: FxHashMap::default() };
        let selects = models.records().defs_of_optional("HwModeSelect");
        let choices = collect_all(selects.iter().map(|&select| modes.read_choices(select)))?;
        modes.choices = selects.into_iter().zip(choices).collect();
        Ok(modes)
    }

    fn read_choices(&self, select: Record<'r>) -> Result<Vec<(HwModeId, Record<'r>)>> {
        let (modes, objects) = (select.defs("Modes")?, select.defs("Objects")?);
        if modes.len() != objects.len() {
            bail!(select, "`{select}` lists {} modes but {} values for them", modes.len(), objects.len());
        }
        let id = |mode| self.id(mode).ok_or_else(|| select.error(format!("`{mode}` is not a hardware mode")));
        modes.into_iter().zip(objects).map(|(mode, object)| Ok((id(mode)?, object))).collect()
    }

    /// The number of modes, the default included.
    pub fn count(&self) -> usize {
        self.defs.len() + 1
    }

    /// All modes, the default first.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = HwModeId> + Clone + use<> {
        (0..self.count()).map(HwModeId::new)
    }

    pub fn id(&self, mode: Record<'r>) -> Option<HwModeId> {
        if mode.name() == DEFAULT_NAME {
            return Some(HwModeId::DEFAULT);
        }
        self.defs.iter().position(|&def| def == mode).map(|at| HwModeId::new(at + 1))
    }

    /// `None` for the default mode.
    pub fn def(&self, mode: HwModeId) -> Option<Record<'r>> {
        mode.index().checked_sub(1).map(|at| self.defs[at])
    }

    pub fn name(&self, mode: HwModeId) -> &'r str {
        self.def(mode).map_or(DEFAULT_NAME, Record::name)
    }

    /// The conditions under which the mode is in force.
    pub fn predicates(&self, mode: HwModeId) -> Result<Vec<Record<'r>>> {
        self.def(mode).map_or(Ok(Vec::new()), |def| def.defs("Predicates"))
    }

    /// What a def of class `HwModeSelect` lists, in the order written. Empty for any other record.
    pub fn choices(&self, select: Record<'r>) -> &[(HwModeId, Record<'r>)] {
        self.choices.get(&select).map_or(&[], Vec::as_slice)
    }

    /// The choices of every `HwModeSelect`, in no particular order.
    pub fn all_choices(&self) -> impl Iterator<Item = (HwModeId, Record<'r>)> {
        self.choices.values().flatten().copied()
    }

    /// Reads each choice of `select`. A mode that is listed twice is an error.
    pub fn read<T>(
        &self,
        select: Record<'r>,
        mut read: impl FnMut(Record<'r>) -> Result<T>,
    ) -> Result<ByHwMode<T>> {
        let mut values = ByHwMode::default();
        for &(mode, object) in self.choices(select) {
            if values.exactly(mode).is_some() {
                let name = self.name(mode);
                bail!(select, "`{select}` has a second entry for the mode `{name}`: `{object}`");
            }
            values.insert_if_absent(mode, read(object)?);
        }
        Ok(values)
    }
}

/// A value for each of some modes. The default mode's, if there is one, serves for all that are not listed.
///
/// It orders as its list of `(mode, value)` does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "InfoByHwMode")]
pub struct ByHwMode<T>(SmallVec<[(HwModeId, T); 1]>);

impl<T> Default for ByHwMode<T> {
    fn default() -> Self {
        ByHwMode(SmallVec::new())
    }
}

impl<T> ByHwMode<T> {
    /// The same in every mode.
    pub fn uniform(value: T) -> Self {
        ByHwMode(smallvec![(HwModeId::DEFAULT, value)])
    }

    /// The value, if only the default mode is listed.
    pub fn as_uniform(&self) -> Option<&T> {
        if let [(HwModeId::DEFAULT, value)] = &self.0[..] { Some(value) } else { None }
    }

    /// The value listed for this very mode.
    pub fn exactly(&self, mode: HwModeId) -> Option<&T> {
        self.0.iter().find(|entry| entry.0 == mode).map(|entry| &entry.1)
    }

    /// The mode's own value, or else the default mode's.
    pub fn get(&self, mode: HwModeId) -> Option<&T> {
        self.exactly(mode).or_else(|| self.exactly(HwModeId::DEFAULT))
    }

    pub fn insert_if_absent(&mut self, mode: HwModeId, value: T) {
        if let Err(at) = self.0.binary_search_by_key(&mode, |entry| entry.0) {
            self.0.insert(at, (mode, value));
        }
    }

    /// By ascending mode.
    pub fn entries(&self) -> &[(HwModeId, T)] {
        &self.0
    }
}

/// Of two values for one mode, the first stays.
impl<T> FromIterator<(HwModeId, T)> for ByHwMode<T> {
    fn from_iter<I: IntoIterator<Item = (HwModeId, T)>>(entries: I) -> Self {
        let mut values = Self::default();
        entries.into_iter().for_each(|(mode, value)| values.insert_if_absent(mode, value));
        values
    }
}
