//! Why a pattern gives no rule.

use td_records::RecordId;
use td_source::Error;

/// Why GlobalISel cannot express a pattern.
pub struct Skip {
    /// The same text for all patterns that are skipped for this reason.
    pub reason: &'static str,
    /// What it applies to.
    pub subject: Option<RecordId>,
}

pub enum Rejection {
    Skipped(Skip),
    Faulty(Error),
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Rejection::Faulty(error)
    }
}

/// The outcome of importing a part of a pattern.
pub type Imported<T = ()> = Result<T, Rejection>;

pub fn skip(reason: &'static str, subject: impl Into<Option<RecordId>>) -> Rejection {
    Rejection::Skipped(Skip { reason, subject: subject.into() })
}
