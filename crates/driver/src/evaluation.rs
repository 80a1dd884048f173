//! One description, evaluated: the value that a call, a server or a library holds and drops.

use std::collections::BTreeSet;
use std::fmt::Debug;

use llvm_model::Models;
use td_eval::provenance::Provenance;
use td_eval::{Evaluated, Input, Settings};
use td_records::Records;
use td_source::Diagnostic;

use crate::cache::{self, Folder, Memory, ModelMemos, Product, Reuse};
use crate::lookups::Lookup;
use crate::opened::usual_settings;
use crate::{Description, Lookups, Opened};

struct Owner {
    opened: Opened,
    evaluated: Evaluated,
    reuse: Reuse,
    memos: Option<ModelMemos>,
}

/// Where an evaluation looks for earlier work, and leaves its own.
#[derive(Clone, Copy)]
pub enum Sharing<'a> {
    None,
    InMemory(&'a Memory),
    InFolder(&'a Folder),
    /// With the models too. Those then list no corrections.
    AllInFolder(&'a Folder),
}

self_cell::self_cell! {
    struct Cell {
        owner: Owner,
        #[not_covariant]
        dependent: Models,
    }
}

/// The records, the files that they came from, and the models, which are built as they are asked for.
/// Make one inside [`with_deep_stack`](crate::threads::with_deep_stack).
pub struct Evaluation(Cell);

impl Evaluation {
    /// For generators: it stops at the first error.
    pub fn load(mut opened: Opened, sharing: Sharing) -> Self {
        opened.lookups.hashes_content |= !matches!(sharing, Sharing::None);
        let task = &opened.task();
        let (evaluated, reuse, memos) = match sharing {
            Sharing::None => (task.evaluate(None, &mut |_| {}), Reuse::Nothing, None),
            Sharing::InMemory(memory) => {
                let (evaluated, reuse) = cache::checkpoints::in_memory(memory, task);
                (evaluated, reuse, None)
            }
            Sharing::InFolder(folder) | Sharing::AllInFolder(folder) => {
                cache::records::evaluate(folder, task)
            }
        };
        let memos = memos.filter(|_| matches!(sharing, Sharing::AllInFolder(_)));
        Self::own(Owner { opened, evaluated, reuse, memos })
    }

    /// For questions: it goes on after an error. See [`td_eval::evaluate_and_replay`] for `replayed`.
    pub fn explore(opened: Opened, record_provenance: bool, replayed: impl Fn(&str) -> bool) -> Self {
        let settings = Settings { record_provenance, keep_going: true, ..usual_settings() };
        let dialect = opened.dialect();
        let (main, files) = (opened.root.clone(), &opened.lookups);
        let input = Input { dialect, main, defines: &opened.description.defines, files };
        let evaluated = td_eval::evaluate_and_replay(input, settings, replayed);
        Self::own(Owner { opened, evaluated, reuse: Reuse::Nothing, memos: None })
    }

    fn own(mut owner: Owner) -> Self {
        llvm_model::causes::trace(&mut owner.evaluated.diagnostics, &owner.evaluated.records);
        Evaluation(Cell::new(owner, |Owner { opened, evaluated, memos, .. }| {
            Models::new(&evaluated.records, &opened.lookups, opened.release())
                .with_memos(memos.as_ref().map(|memos| memos as _))
        }))
    }

    pub fn opened(&self) -> &Opened {
        &self.0.borrow_owner().opened
    }

    pub fn description(&self) -> &Description {
        &self.opened().description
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

    pub fn reuse(&self) -> Reuse {
        self.0.borrow_owner().reuse
    }

    pub fn lookups(&self) -> &Lookups {
        &self.opened().lookups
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

    /// Whether `other`, which differs at most in its include path, reads the same files for the same release.
    pub fn serves(&self, other: &Opened) -> bool {
        let own = self.opened();
        self.inputs();
        let made = self.lookups().made()[own.first_lookups..].to_vec();
        let finds_the_same =
            |lookup: &Lookup| other.lookups.place(&lookup.name).is_ok_and(|path| path == lookup.path);
        own.found_release_as(other) && made.iter().all(finds_the_same)
    }

    /// Keeps a product for [`Opened::recall`]. It must come after [`inputs`](Self::inputs), from an evaluation that
    /// was shared. `own` are the generator's lookups.
    pub fn remember(&self, folder: &Folder, call: impl Debug, own: &Lookups, product: &Product) {
        let mut lookups = self.lookups().made()[self.opened().first_lookups..].to_vec();
        lookups.extend_from_slice(&own.made());
        let evaluated = (self.records().sources(), self.diagnostics());
        cache::outputs::remember(folder, &self.opened().task(), call, &lookups, evaluated, product);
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
        let opened = Opened::new(&description, None).unwrap();
        let evaluation =
            crate::threads::with_deep_stack(|| Evaluation::explore(opened, false, |_| false)).unwrap();
        assert!(
            evaluation.failed() && evaluation.with_models(|models| models.records().def("Part").is_some())
        );
        assert_eq!(evaluation.inputs(), [path("main.td"), path("part.td")].into());
        assert!(evaluation.lookups().made().iter().any(|its| its.name == "absent.td" && its.path.is_none()));
    }
}
