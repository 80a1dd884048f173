//! What one evaluation may use. docs/limits.md lists these beside what LLVM's targets need.

use serde::{Deserialize, Serialize};
use td_records::store::Nodes;
use td_source::{Diagnostic, Error, Result, Span};

use crate::Evaluator;

pub const MAX_BITS: usize = 1 << 16;
pub const MAX_LIST: usize = 1 << 22;
pub const MAX_STRING: usize = 1 << 26;
/// Levels of operators, lists and dags in one value.
pub const MAX_VALUE_DEPTH: u32 = 8000;
/// Elements of one value at all levels, with shared parts counted each time.
pub const MAX_VALUE_WEIGHT: u32 = 1 << 25;
/// Uses of a class as a value, one inside another.
pub const MAX_INSTANCE_DEPTH: usize = 2000;
/// Operators and field references that wait for one another.
pub const MAX_RESOLVE_DEPTH: u32 = 50_000;
/// The ancestors of one class or def, with one that is inherited twice counted twice.
pub const MAX_ANCESTORS: usize = 2000;
/// Loops and conditions around one def, through all multiclasses.
pub const MAX_LOOP_DEPTH: usize = 2000;
/// Records, with the copies in multiclasses and loops.
pub const MAX_RECORDS: u32 = 5_000_000;
/// Fields of all those records together.
pub const MAX_FIELDS: usize = 120_000_000;
/// Declarations in all distinct sequences of fields.
pub const MAX_DECLARATIONS: usize = 4_000_000;
/// Four-byte words of all values together.
pub const MAX_VALUE_WORDS: usize = 50_000_000;
/// Bytes of all distinct strings together.
pub const MAX_STRING_BYTES: usize = 1 << 28;
/// Operators resolved, elements copied and loop iterations.
pub const MAX_STEPS: u64 = 100_000_000;
pub const MAX_ERRORS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub steps: u64,
    pub fields: usize,
    /// Set once a limit is passed. Unlike other errors it is never held back.
    pub exceeded: Option<Error>,
}

impl Evaluator {
    /// Stops evaluation: from now on resolving does nothing, until the error is picked up.
    #[cold]
    pub(crate) fn abort(&mut self, diagnostic: Diagnostic) {
        self.budget.exceeded.get_or_insert_with(|| diagnostic.into());
        self.budget.steps = self.budget.steps.max(MAX_STEPS + 1);
    }

    #[cold]
    pub(crate) fn exceed(&mut self, limit: impl std::fmt::Display, what: &str) {
        self.abort(Diagnostic::error(
            None,
            format!("evaluation stops here, past the limit of {limit} {what}"),
        ));
    }

    /// Counts work, and tells whether evaluation may go on.
    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> bool {
        self.budget.steps += steps as u64;
        if self.budget.steps > MAX_STEPS {
            self.exceed(MAX_STEPS, "steps");
        }
        self.budget.steps <= MAX_STEPS
    }

    /// Fails at `span` if a limit has been passed.
    #[inline]
    pub(crate) fn within_limits(&mut self, span: Span) -> Result<()> {
        if self.store.types.count() > Nodes::MAX_TYPES / 2 {
            self.exceed(Nodes::MAX_TYPES / 2, "types");
        }
        let Some(error) = &mut self.budget.exceeded else { return Ok(()) };
        error.diagnostics_mut()[0].span.get_or_insert(span);
        Err(error.clone())
    }

    /// Numbers a new record that has `fields` fields so far.
    pub(crate) fn count_record(&mut self, fields: usize) -> u32 {
        self.next_serial += 1;
        if self.next_serial > MAX_RECORDS {
            self.exceed(MAX_RECORDS, "records");
        }
        self.count_fields(fields);
        self.next_serial
    }

    pub(crate) fn count_fields(&mut self, fields: usize) {
        self.budget.fields += fields;
        if self.budget.fields > MAX_FIELDS {
            self.exceed(MAX_FIELDS, "fields in all records");
        }
        if self.store.layouts.size() > MAX_DECLARATIONS {
            self.exceed(MAX_DECLARATIONS, "distinct field declarations");
        }
    }
}
