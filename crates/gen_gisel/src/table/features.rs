//! The features and hardware modes that rules need.

use llvm_model::predicates::FeatureBits;
use td_records::Record;
use td_source::Result;

/// What a rule needs of the subtarget.
pub struct FeatureSet<'r> {
    pub(super) predicates: Vec<Record<'r>>,
    pub(super) mode: Option<usize>,
    pub(super) name: String,
}

/// Every predicate and test of the hardware mode that rules have asked for, numbered in that order.
#[derive(Default)]
pub struct Features<'r> {
    pub(super) bits: FeatureBits<'r>,
    pub(super) modes: indexmap::IndexSet<String>,
    pub(super) sets: Vec<FeatureSet<'r>>,
}

impl<'r> Features<'r> {
    /// The position of a new set; `None` if it would ask for nothing.
    pub fn declare(&mut self, listed: &[Record<'r>], mode_code: &str) -> Result<Option<u32>> {
        let mut set = FeatureSet { predicates: Vec::new(), mode: None, name: "GIFBS".into() };
        for &predicate in listed {
            if !predicate.string("CondString")?.is_empty() {
                self.bits.declare(predicate);
                set.predicates.push(predicate);
                set.name += &format!("_{predicate}");
            }
        }
        if !mode_code.is_empty() {
            let mode = self.modes.insert_full(mode_code.into()).0;
            set.mode = Some(mode);
            set.name += &format!("_HwMode{mode}");
        } else if set.predicates.is_empty() {
            return Ok(None);
        }
        self.sets.push(set);
        Ok(Some(self.sets.len() as u32 - 1))
    }
}
