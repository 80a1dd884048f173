//! A model that depends on options, kept once for each set of them.

use std::sync::{Mutex, OnceLock, PoisonError};

use td_source::Result;

pub struct PerOptions<Options, Model> {
    /// A model has the position of its options.
    options: Mutex<Vec<Options>>,
    models: boxcar::Vec<OnceLock<Result<Model>>>,
}

impl<Options, Model> Default for PerOptions<Options, Model> {
    fn default() -> Self {
        PerOptions { options: Mutex::default(), models: boxcar::Vec::new() }
    }
}

impl<Options: Clone + PartialEq, Model> PerOptions<Options, Model> {
    /// Models for different options can be built at the same time.
    pub fn get(&self, wanted: &Options, build: impl FnOnce() -> Result<Model>) -> Result<&Model> {
        let mut options = self.options.lock().unwrap_or_else(PoisonError::into_inner);
        let position = options.iter().position(|known| known == wanted).unwrap_or_else(|| {
            options.push(wanted.clone());
            self.models.push(OnceLock::new())
        });
        drop(options);
        self.models[position].get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_set_of_options_has_one_model() {
        let models = PerOptions::default();
        assert_eq!(models.get(&1, || Ok("one")), Ok(&"one"));
        assert_eq!(models.get(&2, || Ok("two")), Ok(&"two"));
        assert_eq!(models.get(&1, || Ok("built again")), Ok(&"one"));
    }
}
