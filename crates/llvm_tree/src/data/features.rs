//! `SubtargetFeature.h`: the size of LLVM's `FeatureBitset`.

use td_source::{Error, Result};

use crate::cpp::constants::{constant, lacks};
use crate::cpp::tokens::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeatureLimits {
    pub words: usize,
    /// One less than `MAX_SUBTARGET_FEATURES`.
    pub most_features: usize,
}

impl Default for FeatureLimits {
    fn default() -> Self {
        FeatureLimits { words: 6, most_features: 6 * 64 - 1 }
    }
}

pub(super) fn read(path: &str, code: &[Token]) -> Result<FeatureLimits> {
    const MOST_WORDS: u64 = 1024;
    let value = |name| constant(code, name).ok_or_else(|| lacks(path, name))?;
    let (words, bits) = (value("MAX_SUBTARGET_WORDS")?, value("MAX_SUBTARGET_FEATURES")?);
    if words > MOST_WORDS || !(1..=words * 64).contains(&bits) {
        return Err(Error::unplaced(format!(
            "`{path}` has {bits} features in {words} words; they must fit, in at most {MOST_WORDS} words"
        )));
    }
    Ok(FeatureLimits { words: words as usize, most_features: bits as usize - 1 })
}
