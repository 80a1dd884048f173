//! What is said about a description.

use crate::Span;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
    Note,
    /// See [`Diagnostic::correction`].
    Correction,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
            Severity::Correction => "correction",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub span: Option<Span>,
    pub message: String,
}

/// What an error is about, for a later stage that knows LLVM's classes and can say more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    /// A name that means nothing, met in a record that derives from `classes`.
    Unknown { name: String, classes: Vec<String> },
    /// The class or multiclass whose arguments do not fit.
    Arguments(String),
    /// The id of a record that has no name for the message to give.
    Anonymous(u32),
    /// An earlier error explains it, so it is not reported.
    Consequence,
}

/// A message starts in lower case, has no full stop, and puts the user's names in `backticks`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Option<Span>,
    pub message: String,
    /// Remarks drawn into the excerpt.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<Note>,
    pub subject: Option<Box<Subject>>,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Diagnostic {
            severity,
            span: span.into(),
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            subject: None,
        }
    }

    #[cold]
    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, span, message)
    }

    pub fn warning(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, span, message)
    }

    /// Says that what stands at `span` makes the output differ from llvm-tblgen's, which is wrong there.
    /// `name` is the correction's entry in docs/differences.md. Only `-list-corrections` and `verify` show it.
    #[cold]
    pub fn correction(name: &'static str, span: impl Into<Option<Span>>) -> Self {
        Self::new(Severity::Correction, span, name)
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Adds a note; pass `None` for one without a place.
    #[cold]
    pub fn note(mut self, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        self.notes.push(Note { span: span.into(), message: message.into() });
        self
    }

    /// Marks it as an error about a name that means nothing. See [`Subject::Unknown`].
    #[cold]
    pub fn about_unknown(mut self, name: &str, classes: Vec<String>) -> Self {
        self.subject = Some(Box::new(Subject::Unknown { name: name.into(), classes }));
        self
    }

    #[cold]
    pub fn excused(mut self) -> Self {
        self.subject = Some(Box::new(Subject::Consequence));
        self
    }

    /// Adds "did you mean" if one of the candidates is close to `name`.
    pub fn suggest<'a>(mut self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        if let Some(best) = crate::closest(name, candidates) {
            self.message += &format!("; did you mean `{best}`?");
        }
        self
    }
}

/// One or more diagnostics that stop the work. One word wide, so that a `Result` stays in registers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(clippy::box_collection)]
pub struct Error(Box<Vec<Diagnostic>>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error that has no place in a description.
    pub fn unplaced(message: impl Into<String>) -> Self {
        Diagnostic::error(None, message).into()
    }

    /// `Ok` if there are no `diagnostics`.
    pub fn if_any(diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() { Ok(()) } else { Err(Error(Box::new(diagnostics))) }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    pub fn diagnostics_mut(&mut self) -> &mut [Diagnostic] {
        &mut self.0
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        *self.0
    }

    /// Adds a note to each diagnostic.
    #[cold]
    pub fn note(mut self, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        let note = Note { span: span.into(), message: message.into() };
        self.0.iter_mut().for_each(|diagnostic| diagnostic.notes.push(note.clone()));
        self
    }
}

impl From<Diagnostic> for Error {
    #[cold]
    fn from(diagnostic: Diagnostic) -> Self {
        Error(Box::new(vec![diagnostic]))
    }
}

/// All the values, or all the errors: for reporting every faulty record in one run.
pub fn collect_all<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let results = results.into_iter();
    let mut values = Vec::with_capacity(results.size_hint().0);
    let mut errors = Vec::new();
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => errors.extend(error.into_diagnostics()),
        }
    }
    Error::if_any(errors).map(|()| values)
}

/// Returns an error: `bail!(record, "`{}` has no operands", record.name())` for anything with an `error`
/// method.
#[macro_export]
macro_rules! bail {
    ($at:expr, $($format:tt)+) => {
        return Err($at.error(format!($($format)+)).into())
    };
}

impl Span {
    #[cold]
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self, message)
    }
}
