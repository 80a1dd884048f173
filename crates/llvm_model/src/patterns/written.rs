//! The patterns as they are written, with their fragments expanded and their types inferred.

use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use td_records::store::ValueId;
use td_records::{Field, List, Record, RecordId, Value};
use td_source::{Diagnostic, Error, Result};

use super::forest::{Forest, NodeId};
use super::memo;
use super::operands::Uses;
use super::outputs::Outputs;
use super::pairing::Paired;
use super::parse::is_disabled;
use super::roles::Sources;
use super::session::{Outcome, Scratch, Session, Side, Stop};
use super::view::NodeRef;
use super::vocabulary::Vocabulary;
use crate::Models;
use crate::bounded::{ANY_32_BITS, within};
use crate::causes::is_llvms;

/// How many records' patterns share a forest, and a task.
const BATCH_SIZE: usize = 128;

/// For each record, where its patterns differ from llvm-tblgen's.
pub(super) type Corrections = FxHashMap<RecordId, Vec<Diagnostic>>;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Tree {
    pub forest: u32,
    pub root: NodeId,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Written {
    pub record: RecordId,
    pub source: Tree,
    pub result: Tree,
    /// A list.
    pub predicates: ValueId,
    pub added_complexity: i32,
    pub is_ignored_by_gisel: bool,
    pub outputs: Option<Arc<Outputs>>,
}

/// A pattern that no selector gets, because one of its nodes has no type.
#[derive(Clone, Serialize, Deserialize)]
pub struct Untyped {
    pub record: RecordId,
    /// What the description calls that node.
    pub word: String,
    /// Whether the constraints rule out every type, as opposed to naming none.
    pub is_impossible: bool,
}

/// Instructions' patterns in the order of definition, and then the defs of `Pattern` in name order.
pub struct WrittenPatterns<'r> {
    pub(super) vocabulary: Arc<Vocabulary<'r>>,
    pub(super) forests: Vec<Arc<Forest>>,
    pub(super) list: Vec<Written>,
    pub(super) corrections: Corrections,
    pub untyped: Vec<Untyped>,
}

impl<'r> WrittenPatterns<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        models.target()?;
        let key = ("patterns", models.fixed_opcodes()?);
        models.remembered_as(key, || Self::read(models), memo::write, |memo| memo::restore(memo, models))
    }

    fn read(models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let (sources, mut vocabulary) = Sources::with_blank_vocabulary(models)?;
        vocabulary.count_fragment_results(&sources)?;
        let mut all = Gathered::default();
        all.note(vocabulary.read_fragments(&sources, Side::Source));
        all.note(vocabulary.read_defaults(&sources));

        let reader = Reader::new(&sources, records);
        let instructions = sources.instructions.all().iter().chain(sources.instructions.specialized());
        let mut with_patterns: Vec<Record> =
            instructions.map(|its| its.def).filter(|&def| reader.own_list(def).is_some()).collect();
        with_patterns.sort_unstable_by_key(|def| def.serial());
        all.add(reader.read_all(&vocabulary, &with_patterns, Reader::instruction), &mut vocabulary);
        all.note(vocabulary.read_fragments(&sources, Side::Result));
        all.add(
            reader.read_all(&vocabulary, &records.defs_of_optional("Pattern"), Reader::pattern),
            &mut vocabulary,
        );

        all.warnings.into_iter().for_each(|warning| models.warn(warning));
        // A faulty class or operand is reported at its first use only.
        let mut reported = FxHashSet::default();
        all.errors.retain(|error| reported.insert((error.span, error.message.clone())));
        if let Some(cause) = lack_of_types(&all.errors, &vocabulary, &sources) {
            return Err(cause.into());
        }
        Error::if_any(all.errors)?;
        let Gathered { forests, list, corrections, untyped, .. } = all;
        Ok(WrittenPatterns { vocabulary: Arc::new(vocabulary), forests, list, corrections, untyped })
    }

    #[inline]
    pub(super) fn node(&self, tree: Tree) -> NodeRef<'_, 'r> {
        NodeRef::new(&self.vocabulary, &self.forests[tree.forest as usize], tree.root)
    }
}

/// The one cause of all `errors`, if the register classes hold no type that patterns can work on.
fn lack_of_types(errors: &[Diagnostic], vocabulary: &Vocabulary, sources: &Sources) -> Option<Diagnostic> {
    let (universe, files) = (&vocabulary.universe, vocabulary.records.sources());
    if errors.is_empty() || universe.legal.meets(universe.integers) {
        return None;
    }
    let mut places = errors.iter().filter_map(|error| error.span);
    let in_llvms = places.find(|&span| is_llvms(files.file_of(span), files));
    let classes = sources.classes.all().iter().filter_map(|class| class.def);
    let class = classes.min_by_key(|def| def.serial())?;
    let held = universe.legal.iter().map(|id| format!("`{}`", vocabulary.value_type(id).name)).join(", ");
    let error = |kind: &str| {
        class.error(format!("no register class holds {kind}; between them they have only {held}"))
    };
    let advice = "list an integer type such as `i32` among the types of a class";
    match in_llvms {
        Some(span) => {
            Some(error("an integer type").note(span, "LLVM's own fragments, such as this, need one"))
        }
        None if universe.legal.meets(universe.floats | universe.vectors) => None,
        None => {
            let symptom = |cause: Diagnostic, error: &Diagnostic| cause.note(error.span, &error.message);
            Some(errors.iter().take(3).fold(error("a number or a vector"), symptom))
        }
    }
    .map(|error| error.note(None, advice))
}

#[derive(Default)]
struct Batch {
    forest: Forest,
    list: Vec<Written>,
    scopes: Vec<(RecordId, u32)>,
    result_counts: Vec<(RecordId, usize)>,
    corrections: Corrections,
    untyped: Vec<Untyped>,
    warnings: Vec<Diagnostic>,
    errors: Vec<Diagnostic>,
}

#[derive(Default)]
struct Gathered {
    forests: Vec<Arc<Forest>>,
    list: Vec<Written>,
    corrections: Corrections,
    untyped: Vec<Untyped>,
    warnings: Vec<Diagnostic>,
    errors: Vec<Diagnostic>,
}

impl Gathered {
    fn note(&mut self, outcome: Result<()>) {
        self.errors.extend(outcome.err().into_iter().flat_map(Error::into_diagnostics));
    }

    fn add(&mut self, batches: Vec<Batch>, vocabulary: &mut Vocabulary) {
        self.list.reserve(batches.iter().map(|batch| batch.list.len()).sum());
        for batch in batches {
            let forest = self.forests.len() as u32;
            self.forests.push(Arc::new(batch.forest));
            self.list.extend(batch.list.into_iter().map(|mut written| {
                (written.source.forest, written.result.forest) = (forest, forest);
                written
            }));
            batch.scopes.into_iter().for_each(|(owner, count)| vocabulary.count_scopes(owner, count));
            vocabulary.result_counts.extend(batch.result_counts);
            self.corrections.extend(batch.corrections);
            self.untyped.extend(batch.untyped);
            self.warnings.extend(batch.warnings);
            self.errors.extend(batch.errors);
        }
    }
}

struct Reader<'a, 'r> {
    sources: &'a Sources<'a, 'r>,
    /// Scratch space that no thread is using.
    idle: Mutex<Vec<Scratch>>,
    own_pattern: Field,
    source: Field,
    results: Field,
    predicates: Field,
    added_complexity: Field,
    ignored_by_gisel: Field,
}

type ReadOne<'a, 'r> = fn(&Reader<'a, 'r>, &mut Session<'_, 'r>, &mut Batch) -> Outcome;

impl<'a, 'r> Reader<'a, 'r> {
    fn new(sources: &'a Sources<'a, 'r>, records: &td_records::Records) -> Self {
        Reader {
            sources,
            idle: Mutex::default(),
            own_pattern: records.field("Pattern"),
            source: records.field("PatternToMatch"),
            results: records.field("ResultInstrs"),
            predicates: records.field("Predicates"),
            added_complexity: records.field("AddedComplexity"),
            ignored_by_gisel: records.field("GISelShouldIgnore"),
        }
    }

    fn own_list(&self, instruction: Record<'r>) -> Option<List<'r>> {
        instruction.get(self.own_pattern).and_then(Value::as_list).filter(|list| !list.is_empty())
    }

    fn read_all(
        &self,
        vocabulary: &Vocabulary<'r>,
        defs: &[Record<'r>],
        read: ReadOne<'a, 'r>,
    ) -> Vec<Batch> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let read_batch = |defs: &[Record<'r>]| {
            let (mut scratch, mut batch) = (idle().pop().unwrap_or_default(), Batch::default());
            for &def in defs {
                // A disabled pattern need not make sense.
                if let Err(error) =
                    scratch.read((vocabulary, self.sources), def, |session| read(self, session, &mut batch))
                    && !def.get(self.source).or(def.get(self.own_pattern)).is_some_and(is_disabled)
                {
                    batch.errors.extend(error.into_diagnostics());
                }
            }
            idle().push(scratch);
            batch.forest.shrink_to_fit();
            batch
        };
        defs.par_chunks(BATCH_SIZE).map(read_batch).collect()
    }

    fn instruction(&self, session: &mut Session<'_, 'r>, batch: &mut Batch) -> Outcome {
        let def = session.record;
        let (Some(instruction), Some(list)) = (self.sources.instructions.get(def), self.own_list(def)) else {
            return Ok(());
        };
        let (source, result, outputs) = session.own_pattern(instruction, list)?;
        let paired = session.pair(source, result, &outputs.order)?;
        let unusual = session.own_results.filter(|&count| count != instruction.operands.def_count);
        batch.result_counts.extend(unusual.map(|count| (def.id(), count)));
        let outputs = (!outputs.registers.is_empty() || !outputs.order.is_empty()).then(|| Arc::new(outputs));
        self.keep(session, paired, outputs, false, batch)
    }

    fn pattern(&self, session: &mut Session<'_, 'r>, batch: &mut Batch) -> Outcome {
        let def = session.record;
        let source = session.parse(def.dag(self.source)?.to_value(), Side::Source)?;
        let results = def.list(self.results)?;
        let Some(result) = results.get(0) else { return Ok(()) };
        if results.len() > 1 {
            return Err(def.error("a pattern has one result; nest the instructions in a single dag").into());
        }
        let result = session.parse(result, Side::Result).map_err(|stop| match stop {
            Stop::Disabled => {
                def.error("`null_frag` can switch a pattern off only in the DAG that it matches").into()
            }
            stop => stop,
        })?;
        session.find_uses(source, &mut Uses::default())?;
        let paired = session.pair(source, result, &[])?;
        self.keep(session, paired, None, def.optional_bit(self.ignored_by_gisel)? == Some(true), batch)
    }

    fn keep(
        &self,
        session: &Session<'_, 'r>,
        paired: Paired,
        outputs: Option<Arc<Outputs>>,
        is_ignored_by_gisel: bool,
        batch: &mut Batch,
    ) -> Outcome {
        let record = session.record;
        let predicates = record.list(self.predicates)?.to_value().id();
        let added_complexity =
            within(record, "AddedComplexity", record.int(self.added_complexity)?, &ANY_32_BITS)? as i32;
        let mut copy = |root| Tree { forest: 0, root: batch.forest.import(session.forest(), root) };
        let result = copy(paired.result);
        for source in paired.sources {
            let (source, outputs) = (copy(source), outputs.clone());
            batch.list.push(Written {
                record: record.id(),
                source,
                result,
                predicates,
                added_complexity,
                is_ignored_by_gisel,
                outputs,
            });
        }
        batch.untyped.extend(paired.untyped.map(|id| Untyped {
            record: record.id(),
            word: session.word(id),
            is_impossible: session.forest().types_of(id).iter().any(|set| set.is_impossible()),
        }));
        batch.warnings.extend(paired.warnings);
        let mut corrections = session.corrections.clone();
        if session.scratch.solver.met_unlisted_mode {
            corrections.push(Diagnostic::correction("type-of-unlisted-mode", record.span()));
        }
        if !corrections.is_empty() {
            batch.corrections.insert(record.id(), corrections);
        }
        batch.scopes.extend((session.scopes > 0).then_some((record.id(), session.scopes)));
        Ok(())
    }
}
