//! A syntax tree to records, with their provenance on request.
//! It must not know any of LLVM's classes.
//!
//! Each class and multiclass body is checked and folded once, with its arguments symbolic (`lower`). Each
//! use then replaces those variables (`resolve`) and folds what became known (`fold`). The order in which
//! this makes anonymous records is part of the output.

mod build;
pub mod checkpoint;
mod convert;
mod corrections;
mod define;
mod draft;
mod expand;
mod explain;
mod finish;
mod fold;
mod free;
pub mod limits;
mod lower;
pub mod provenance;
mod recent;
mod recovery;
mod resolve;
mod scope;
mod statement;
pub mod story;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_records::store::{LayoutId, Op, Store, TypeId, ValueId};
use td_records::{Pattern, Records};
use td_source::{Diagnostic, Error, Severity, SourceMap, Span, Symbol};
pub use td_syntax::tree::LetMode;
pub use td_syntax::{Dialect, Input};

use crate::checkpoint::{Checkpoint, Progress, Run, Start};
use crate::provenance::Provenance;

/// The stack that [`evaluate`] needs to start with, and that a walk over the deepest value needs. Evaluation takes
/// more by itself when many values wait for one another.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 64 << 20 } else { 16 << 20 };

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub warn_on_unused_template_arguments: bool,
    /// Fill in [`Evaluated::provenance`].
    pub record_provenance: bool,
    /// Leave out of that what only `why` needs, which is most of it: the details of steps, but for the bits set.
    pub omits_details: bool,
    /// Go on to the end after [`limits::MAX_ERRORS`] errors too.
    pub keep_going: bool,
    /// Let the large arrays grow as they fill, which is slower than setting room aside.
    pub saves_address_space: bool,
}

pub struct Evaluated {
    /// After an error, what could be evaluated.
    pub records: Records,
    pub diagnostics: Vec<Diagnostic>,
    /// Empty unless it was asked for.
    pub provenance: Provenance,
}

impl Evaluated {
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

/// Parses and evaluates a description. Run it on a thread with [`STACK_BYTES`] of stack.
pub fn evaluate(input: Input, settings: Settings) -> Evaluated {
    evaluate_and_replay(input, settings, |_| false)
}

/// As [`evaluate`], and fills in [`Provenance::replays`] for the defs whose names are `wanted`.
pub fn evaluate_and_replay(input: Input, settings: Settings, wanted: impl Fn(&str) -> bool) -> Evaluated {
    run(input, settings, None, &mut |_| {}, &mut |_| true, wanted)
}

/// As [`evaluate`], but it may go on from a checkpoint, and it offers each one that it passes to `keep`.
pub fn evaluate_from(
    input: Input,
    settings: Settings,
    start: Option<Start>,
    keep: &mut dyn FnMut(&Checkpoint),
) -> Evaluated {
    run(input, settings, start, keep, &mut |_| true, |_| false)
}

/// As [`evaluate_from`], for an editor. After every few top-level statements, `watch` says whether to go on.
pub fn evaluate_watched(
    input: Input,
    settings: Settings,
    start: Option<Start>,
    keep: &mut dyn FnMut(&Checkpoint),
    watch: &mut dyn FnMut(&Progress) -> bool,
) -> Evaluated {
    run(input, settings, start, keep, watch, |_| false)
}

fn run(
    input: Input,
    settings: Settings,
    start: Option<Start>,
    keep: &mut dyn FnMut(&Checkpoint),
    watch: &mut dyn FnMut(&Progress) -> bool,
    replayed: impl Fn(&str) -> bool,
) -> Evaluated {
    let (evaluator, position, included) = match start {
        Some(Start { evaluator, position, included }) => (evaluator, Some(position), included),
        None => {
            let provenance = settings.record_provenance.then(Provenance::default);
            (Evaluator { provenance, ..Evaluator::default() }, None, Vec::new())
        }
    };
    let mut run = Run { evaluator: Evaluator { settings, dialect: input.dialect, ..evaluator }, keep, watch };
    let (mut sources, from) = (SourceMap::default(), position.as_ref().map(|position| (position, included)));
    if let Err(error) = td_syntax::parse(input, from, &mut sources, &mut run) {
        run.evaluator.diagnostics.extend(error.into_diagnostics());
    }
    run.evaluator.replay(replayed);
    let Evaluator { store, diagnostics, provenance, .. } = run.evaluator;
    Evaluated {
        records: Records::new(store, sources),
        diagnostics,
        provenance: provenance.unwrap_or_default(),
    }
}

/// A checkpoint leaves out what is empty between top-level statements, or only saves time.
#[derive(Default, Serialize, Deserialize)]
struct Evaluator {
    store: Store,
    #[serde(skip)]
    settings: Settings,
    #[serde(skip)]
    dialect: Dialect,
    diagnostics: Vec<Diagnostic>,
    error_count: usize,
    damage: recovery::Damage,
    corrections: corrections::Corrections,
    provenance: Option<Provenance>,
    budget: limits::Budget,

    /// Where in the text evaluation is.
    #[serde(skip)]
    context: statement::Context,
    /// Indexed by class id.
    classes: Vec<define::ClassExtras>,
    multiclasses: Vec<define::Multiclass>,
    multiclass_by_name: FxHashMap<Symbol, usize>,
    globals: FxHashMap<Symbol, scope::Local>,
    type_aliases: FxHashMap<Symbol, (TypeId, Span)>,
    /// By number: the name `anonymous_N`, or the empty name until it is needed.
    anonymous_names: Vec<Symbol>,
    next_serial: u32,

    variables: scope::Variables,
    resolver: resolve::Resolver,
    /// The errors that `Op::Fault` nodes stand for.
    faults: Vec<Error>,
    /// For each `Op::Instance` node: where it was first written, and its record once that is made.
    instances: FxHashMap<ValueId, (Span, Option<ValueId>)>,
    /// How many instances are being made, one inside another.
    instance_depth: usize,
    #[serde(skip)]
    merges: FxHashMap<(LayoutId, LayoutId), draft::Merge>,
    #[serde(skip)]
    slots: recent::Slots,
    /// By a loop's body and an item: the variable's key, and the id of the result.
    #[serde(skip)]
    loop_results: recent::Recent<(u32, u32), 4096>,
    #[serde(skip)]
    operators: FxHashMap<Symbol, Op>,
    #[serde(skip)]
    patterns: FxHashMap<Symbol, Pattern>,
    /// The array of the draft that was finished last. The next one finds it in the processor's cache.
    #[serde(skip)]
    spare_values: Vec<ValueId>,
    /// A buffer for building strings.
    #[serde(skip)]
    text: String,
}

impl Evaluator {
    fn name(&self, symbol: Symbol) -> &str {
        self.store.symbols.get(symbol)
    }

    /// Reports an error that leaves evaluation able to go on.
    fn report(&mut self, error: Error) {
        for diagnostic in error.into_diagnostics() {
            if self.error_count == 0 || !self.is_consequence(&diagnostic) {
                self.count_error(diagnostic);
            }
        }
    }

    fn count_error(&mut self, error: Diagnostic) {
        self.error_count += 1;
        if self.error_count == limits::MAX_ERRORS && !self.settings.keep_going {
            self.abort(Diagnostic::new(Severity::Note, error.span, "stopping here, after too many errors"));
        } else if self.error_count < limits::MAX_ERRORS {
            self.diagnostics.push(error);
        }
    }
}
