//! One description, evaluated: the value that a call, a server or a library holds and drops.

use std::collections::BTreeSet;

use llvm_model::Models;
use llvm_release::Release;
use td_eval::provenance::Provenance;
use td_eval::{Evaluated, Input, Settings};
use td_records::Records;
use td_source::{Diagnostic, Result};

use crate::Description;
use crate::cache::{self, Folder};
use crate::files::read_main;
use crate::lookups::{Guard, Lookups};
use crate::release::{self, Finding};

struct Owner {
    description: Description,
    evaluated: Evaluated,
    lookups: Lookups,
    finding: Option<Finding>,
    was_cached: bool,
}

self_cell::self_cell! {
    struct Cell {
        owner: Owner,
        #[not_covariant]
        dependent: Models,
    }
}

fn usual_settings() -> Settings {
    Settings { saves_address_space: crate::memory::is_tight(), ..Settings::default() }
}

/// The records, the files that they came from, and the models, which are built as they are asked for.
/// Make one inside [`with_deep_stack`](crate::threads::with_deep_stack).
pub struct Evaluation(Cell);

impl Evaluation {
    /// For generators: it stops at the first error, and uses the cache if that is on.
    pub fn load(description: &Description, guard: Option<Guard>) -> Result<Self> {
        let warn_on_unused_template_arguments = !description.quiet_about_unused_arguments;
        let settings = Settings { warn_on_unused_template_arguments, ..usual_settings() };
        let (main, mut lookups) =
            (read_main(&description.input)?, Lookups::new(&description.include_path, guard));
        let finding = release::find(description, &main, &lookups)?;
        let dialect = release::dialect(finding.as_ref().map_or(Release::DEFAULT, Finding::release));
        let evaluate = |main, files: &Lookups| {
            td_eval::evaluate(Input { dialect, main, defines: &description.defines, files }, settings)
        };
        let (evaluated, was_cached) = match Folder::from_environment()?.filter(|_| description.input != "-") {
            Some(folder) => cache::evaluate(&folder, &(description, &finding), main, &mut lookups, evaluate),
            None => (evaluate(main, &lookups), false),
        };
        Ok(Self::own(Owner { description: description.clone(), evaluated, lookups, finding, was_cached }))
    }

    /// For questions: it goes on after an error. See [`td_eval::evaluate_and_replay`] for `replayed`.
    pub fn explore(
        description: Description,
        record_provenance: bool,
        replayed: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let settings = Settings { record_provenance, keep_going: true, ..usual_settings() };
        let (main, lookups) = (read_main(&description.input)?, Lookups::new(&description.include_path, None));
        let finding = release::find(&description, &main, &lookups)?;
        let dialect = finding.as_ref().map(|finding| release::dialect(finding.release())).unwrap_or_default();
        let input = Input { dialect, main, defines: &description.defines, files: &lookups };
        let evaluated = td_eval::evaluate_and_replay(input, settings, replayed);
        Ok(Self::own(Owner { description, evaluated, lookups, finding, was_cached: false }))
    }

    fn own(owner: Owner) -> Self {
        let release = owner.finding.as_ref().map_or(Release::DEFAULT, Finding::release);
        Evaluation(Cell::new(owner, |owner| Models::new(&owner.evaluated.records, &owner.lookups, release)))
    }

    pub fn description(&self) -> &Description {
        &self.0.borrow_owner().description
    }

    pub fn records(&self) -> &Records {
        &self.0.borrow_owner().evaluated.records
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.borrow_owner().evaluated.diagnostics
    }

    /// Empty unless it was asked for.
    pub fn provenance(&self) -> &Provenance {
        &self.0.borrow_owner().evaluated.provenance
    }

    pub fn failed(&self) -> bool {
        self.0.borrow_owner().evaluated.failed()
    }

    /// The error for a generator, if the description is for a release that is not served.
    pub fn unserved(&self) -> Option<Diagnostic> {
        self.0.borrow_owner().finding.as_ref()?.refusal()
    }

    pub fn was_cached(&self) -> bool {
        self.0.borrow_owner().was_cached
    }

    pub fn lookups(&self) -> &Lookups {
        &self.0.borrow_owner().lookups
    }

    pub fn with_models<T>(&self, work: impl FnOnce(&Models) -> T) -> T {
        self.0.with_dependent(|_, models| work(models))
    }

    /// Every file that the records and the models depend on, whichever models have been built so far.
    pub fn inputs(&self) -> BTreeSet<String> {
        self.with_models(|models| models.input_files().for_each(|name| self.lookups().ensure(name)));
        let main = Some(self.description().input.clone()).filter(|input| input != "-");
        self.lookups().found().into_iter().chain(main).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_moves_between_threads_and_knows_what_was_not_found() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).display().to_string();
        std::fs::write(path("main.td"), "include \"part.td\"\ninclude \"absent.td\"").unwrap();
        std::fs::write(path("part.td"), "def Part;").unwrap();
        let description =
            Description { input: path("main.td"), include_path: vec![path("")], ..Default::default() };
        let made = crate::threads::with_deep_stack(|| Evaluation::explore(description, false, |_| false));
        let evaluation = made.unwrap().unwrap();
        assert!(
            evaluation.failed() && evaluation.with_models(|models| models.records().def("Part").is_some())
        );
        assert_eq!(evaluation.inputs(), [path("main.td"), path("part.td")].into());
        assert!(evaluation.lookups().made().iter().any(|its| its.name == "absent.td" && its.path.is_none()));
    }
}
