//! Actions that a fork adds to ours.

use std::fmt;

use api::public::{Error, Records, Result};
use driver::Evaluation;
use gen_api::Output;
use td_source::{FileSystem, text};

/// Appends the content of the output file to the string.
pub type Backend = fn(&Job, &mut String) -> Result<()>;

/// A backend with its flag, for [`main!`](crate::main!).
///
/// The cache keeps its output for as long as the program and the files that it read are the same. So a backend must
/// depend on nothing but its [`Job`].
#[derive(Clone, Copy, Debug)]
pub struct Action {
    pub(crate) flag: &'static str,
    pub(crate) help: &'static str,
    pub(crate) backend: Backend,
}

impl Action {
    /// `flag` is without its dash, such as `gen-my-table`. If tdforge has an action with that flag, this replaces it.
    pub const fn new(flag: &'static str, help: &'static str, backend: Backend) -> Action {
        Action { flag, help, backend }
    }
}

/// What a backend is given.
pub struct Job<'a> {
    pub(crate) records: Records<'a>,
    pub(crate) files: &'a dyn FileSystem,
}

impl<'a> Job<'a> {
    /// The description of the call.
    pub fn records(&self) -> Records<'a> {
        self.records
    }

    /// A text file, found as an `include` is. The depfile and the cache then know it as an input.
    pub fn read(&self, name: &str) -> Result<String> {
        let unreadable = |why: &dyn fmt::Display| Error::new(format!("cannot read `{name}`: {why}"));
        let found = self.files.find(name).map_err(|error| unreadable(&error))?;
        let bytes = found.ok_or_else(|| unreadable(&"it is not on the include path"))?.bytes;
        Ok(text::lossy(&text::of_listing(bytes).map_err(|error| unreadable(&error))?).into_owned())
    }
}

impl fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.records.fmt(f)
    }
}

pub(crate) fn run(
    backend: Backend,
    evaluation: &Evaluation,
    files: &dyn FileSystem,
    out: &mut Output,
) -> td_source::Result<()> {
    let mut text = String::new();
    let result =
        api::internal::with_records(evaluation, |records| backend(&Job { records, files }, &mut text));
    out.main.push_str(&text::from_bytes(text.as_bytes()));
    result.or_else(|error| {
        td_source::Error::if_any(api::internal::diagnostics_of(error, evaluation.records().sources()))
    })
}
