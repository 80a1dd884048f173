//! Loading a description, and the way in to all that it has.

use std::fmt;
use std::path::Path;
use std::sync::Once;

use driver::files::from_os;
use driver::root::{self, Hints};
use driver::{Evaluation, Opened, Sharing};
use llvm_model::Models;
use td_source::text;

use crate::public::{Diagnostic, Error, Feature, Instruction, Record, Register, RegisterClass, Result};
use crate::{feature, guarded, owned, register};

/// Loads the description that `file` is part of. The root, the include path and the release of LLVM are found from
/// the checkout. [`Loader`] can give them.
pub fn load(file: impl AsRef<Path>) -> Result<Description> {
    Loader::new().load(file)
}

/// The settings for [`load`], which are those of the subcommands.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    given: driver::Description,
    root: Option<String>,
    build: Option<String>,
}

fn as_text(path: impl AsRef<Path>) -> String {
    from_os(path.as_ref().as_os_str())
}

impl Loader {
    /// With no settings.
    pub fn new() -> Loader {
        Loader::default()
    }

    /// `-I`: a folder to look for included files in, before those that are found.
    pub fn include(mut self, folder: impl AsRef<Path>) -> Loader {
        self.given.include_path.push(as_text(folder));
        self
    }

    /// `-D`: a macro for `#ifdef`.
    pub fn define(mut self, name: impl Into<String>) -> Loader {
        self.given.defines.push(name.into());
        self
    }

    /// `--llvm`: the major version of LLVM.
    pub fn llvm(mut self, major: u32) -> Loader {
        self.given.llvm = Some(major);
        self
    }

    /// `--root`: the root file, where several include the file to load.
    pub fn root(mut self, file: impl AsRef<Path>) -> Loader {
        self.root = Some(as_text(file));
        self
    }

    /// `--build`: an LLVM build, which gives the root, the include path and a cache.
    pub fn build(mut self, folder: impl AsRef<Path>) -> Loader {
        self.build = Some(as_text(folder));
        self
    }

    fn evaluate(&self, input: String) -> td_source::Result<Evaluation> {
        let hints = Hints { build: self.build.as_deref(), root: self.root.as_deref() };
        let description = root::find(driver::Description { input, ..self.given.clone() }, hints)?.description;
        let cache = root::cache(hints.build, &description)?;
        Ok(Evaluation::load(
            Opened::new(&description, None)?,
            cache.as_ref().map_or(Sharing::None, Sharing::InFolder),
        ))
    }

    /// Evaluates the description that `file` is part of, with the cache if `TDFORGE_CACHE` or the build gives one.
    pub fn load(&self, file: impl AsRef<Path>) -> Result<Description> {
        guarded(|| {
            let evaluation = self.evaluate(as_text(file)).map_err(Error::unplaced)?;
            if evaluation.failed() {
                return Err(Error::placed(evaluation.diagnostics().to_vec(), evaluation.records().sources()));
            }
            // This reads a file, and the working folder may change. Whoever needs it gets its error.
            evaluation.with_models(|models| models.input_files().for_each(|_| _ = models.fixed_opcodes()));
            Ok(Description { evaluation, patterns: Once::new() })
        })
    }
}

/// An evaluated description. It owns the records, and frees them when it is dropped.
pub struct Description {
    evaluation: Evaluation,
    patterns: Once,
}

impl Description {
    /// The way in to its records and models.
    pub fn records(&self) -> Records<'_> {
        Records { evaluation: &self.evaluation, patterns: &self.patterns }
    }
}

impl fmt::Debug for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.records().fmt(f)
    }
}

/// A view of the records of a call's own evaluation.
pub fn with_records<T>(evaluation: &Evaluation, work: impl FnOnce(Records) -> T) -> T {
    work(Records { evaluation, patterns: &Once::new() })
}

/// The records of a [`Description`], and the models of a target, which are built when first asked for.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub(crate) evaluation: &'a Evaluation,
    patterns: &'a Once,
}

impl<'a> Records<'a> {
    pub(crate) fn inner(self) -> &'a td_records::Records {
        self.evaluation.records()
    }

    /// For a model that has been built.
    pub(crate) fn read<T>(self, work: impl FnOnce(&Models) -> td_source::Result<T>) -> Result<T> {
        self.evaluation.with_models(work).map_err(Error::in_records(self.inner()))
    }

    /// For one that may not have been.
    fn build<T>(self, work: impl FnOnce(&Models) -> td_source::Result<T>) -> Result<T> {
        guarded(|| self.read(work))
    }

    /// Patterns are read in parallel. A pool of our own has deep stacks, and is gone before the program can fork.
    pub(crate) fn build_patterns(self) {
        self.patterns.call_once(|| {
            let pool = rayon::ThreadPoolBuilder::new().stack_size(128 << 20).build();
            let work = || _ = self.build(|models| models.inferred_flags().map(drop));
            pool.map_or_else(|_| work(), |pool| pool.install(work));
        });
    }

    /// The def of that name.
    pub fn get(self, name: &str) -> Option<Record<'a>> {
        self.inner().def(&text::from_bytes(name.as_bytes())).map(Record)
    }

    /// Every def, in the byte order of their names.
    pub fn all(self) -> Vec<Record<'a>> {
        self.inner().defs().into_iter().map(Record).collect()
    }

    /// The defs that derive from a class, by name, with `R9` before `R10`. It is an error if there is no such class.
    pub fn defs(self, class: &str) -> Result<Vec<Record<'a>>> {
        let Some(found) = self.inner().class(class) else {
            let error = td_source::Diagnostic::error(None, format!("there is no class `{class}`"));
            return Err(Error::unplaced(error.suggest(class, self.classes()).into()));
        };
        Ok(found.defs().into_iter().map(Record).collect())
    }

    /// The names of all classes, in byte order.
    pub fn classes(self) -> Vec<&'a str> {
        self.inner().classes().into_iter().map(|class| class.name()).collect()
    }

    /// The path of each file that was read, with the root first.
    pub fn files(self) -> Vec<String> {
        self.inner().sources().files().iter().map(|file| owned(file.path())).collect()
    }

    /// What the evaluation had to say: warnings, and the notes of `dump`.
    pub fn diagnostics(self) -> Vec<Diagnostic> {
        Diagnostic::all(self.evaluation.diagnostics(), self.inner().sources())
    }

    /// The major version of LLVM that it was read as.
    pub fn llvm(self) -> u32 {
        self.evaluation.with_models(|models| models.release().major())
    }

    /// The name of its one def of class `Target`.
    pub fn target(self) -> Result<String> {
        self.build(|models| Ok(owned(models.target()?.name)))
    }

    /// In the order of their opcodes, which starts with those that all targets share.
    pub fn instructions(self) -> Result<Vec<Instruction<'a>>> {
        let count = self.build(|models| {
            models.encodings().and(models.hw_modes())?;
            Ok(models.instructions()?.all().len())
        })?;
        Ok((0..count).map(|index| crate::instruction::instruction_at(self, index)).collect())
    }

    /// In the order of their numbers, with those that `RegisterTuples` make.
    pub fn registers(self) -> Result<Vec<Register>> {
        self.build(register::registers)
    }

    /// Those that the description declares, and not those that LLVM infers from them.
    pub fn register_classes(self) -> Result<Vec<RegisterClass>> {
        self.build(register::classes)
    }

    /// The subtarget features, by the names of their defs.
    pub fn features(self) -> Result<Vec<Feature>> {
        self.build(|models| feature::features(models.records()))
    }
}

impl fmt::Debug for Records<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} defs of {}", self.inner().unsorted_defs().count(), owned(self.inner().input_name()))
    }
}
