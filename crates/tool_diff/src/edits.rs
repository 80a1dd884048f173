//! Which edit caused a difference.
//!
//! An edit is blamed for a field if it lies in a `let` that sets the field, or in the arguments that reach one; failing
//! that, if it is in a definition that those name.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_eval::story;
use td_records::store::{Event, StepId};
use td_records::{Record, Records};
use td_source::Span;

use crate::Both;
use crate::pairing::Pair;
use crate::text::{self, Cause, Edit, Text};

/// What may be to blame for a `let`, a declaration, or a parent with its arguments.
#[derive(Clone, Copy, Default)]
struct Suspects {
    /// An edit in it, with that one's block.
    within: Option<(Cause, usize)>,
    /// One that seldom changes a value.
    slight: Option<Cause>,
    /// One in the template arguments of the parent, which have the defaults.
    in_header: Option<Cause>,
    /// One in a definition that it names.
    named: Option<Cause>,
    /// The lowest and the highest bit that it sets, if it spells them out.
    bits: Option<[usize; 2]>,
}

/// The least and the greatest number in `Inst{7-4, 1}`.
fn bit_range(target: &str) -> Option<[usize; 2]> {
    let numbers =
        target.split_once('{')?.1.strip_suffix('}')?.split(['-', '.', ',']).filter(|it| !it.is_empty());
    let numbers: Vec<usize> = numbers.map(|it| it.parse().ok()).collect::<Option<_>>()?;
    Some([*numbers.iter().min()?, *numbers.iter().max()?])
}

type Choice = fn(Suspects) -> Option<Cause>;
const WITHIN: Choice = |it| it.within.map(|(cause, _)| cause);
const SLIGHT: Choice = |it| it.slight;
const IN_HEADER: Choice = |it| it.in_header;
const NAMED: Choice = |it| it.named;

/// One of the two descriptions.
struct Side<'r> {
    records: &'r Records,
    text: Text<'r>,
    /// The first edit in each definition, and in each list of template arguments.
    definitions: FxHashMap<&'r str, Cause>,
    headers: FxHashMap<&'r str, Cause>,
    suspects: RefCell<FxHashMap<Span, Suspects>>,
    /// By block, the first line that makes a record.
    makers: RefCell<FxHashMap<usize, Cause>>,
}

impl<'r> Side<'r> {
    fn new(records: &'r Records, text: Text<'r>) -> Self {
        let by_name = |is_wanted: fn(&Edit) -> bool| {
            let edits = text.edits.iter().flatten().rev().filter(|edit| !edit.is_slight && is_wanted(edit));
            edits.filter_map(|edit| Some((edit.owner.name?, edit.cause))).collect()
        };
        let (definitions, headers) = (by_name(|_| true), by_name(|edit| edit.owner.is_in_header));
        Side { records, text, definitions, headers, suspects: Default::default(), makers: Default::default() }
    }

    fn word(&self, span: Span) -> &'r str {
        self.text.sources.text(span)
    }

    /// The tokens from `span` to the end of its `let`, declaration, or parent with arguments.
    fn extent(&self, span: Span) -> (usize, Range<usize>) {
        let file = self.records.sources().file_index(span);
        let tokens = &self.text.tokens(file).spans;
        let (start, mut depth) = (tokens.partition_point(|token| token.end <= span.start), 0);
        let is_end = |&(index, &token): &(usize, &Span)| {
            let follows_value = index > 0 && !matches!(self.word(tokens[start + index - 1]), "=" | "let");
            match self.word(token) {
                ";" => return true,
                "," | "in" if depth == 0 => return true,
                // A body starts with a keyword or a type, and a range of bits does not.
                "{" if depth == 0 && follows_value && !self.opens_range(&tokens[start + index..]) => {
                    return true;
                }
                "(" | "[" | "<" | "{" => depth += 1,
                ")" | "]" | ">" | "}" => depth -= 1,
                _ => {}
            }
            depth < 0
        };
        let length = tokens[start..].iter().enumerate().find(is_end).map_or(tokens.len() - start, |it| it.0);
        (file, start..start + length)
    }

    fn opens_range(&self, tokens: &[Span]) -> bool {
        tokens
            .get(1)
            .is_some_and(|&next| self.word(next).starts_with(|c: char| c.is_ascii_digit() || c == '!'))
    }

    fn suspects(&self, span: Span) -> Suspects {
        *self.suspects.borrow_mut().entry(span).or_insert_with(|| {
            let (file, extent) = self.extent(span);
            let edits = &self.text.edits[file];
            let later = edits[edits.partition_point(|edit| edit.tokens.end <= extent.start)..].iter();
            let mut within =
                later.take_while(|edit| edit.tokens.start < extent.end + usize::from(edit.tokens.is_empty()));
            // The first is the field or the parent itself.
            let words = &self.text.tokens(file).words[extent.clone()];
            Suspects {
                bits: bit_range(&words.iter().take_while(|&&word| word != "=").join("")),
                within: within.clone().find(|edit| !edit.is_slight).map(|edit| (edit.cause, edit.block)),
                slight: within.next().map(|edit| edit.cause),
                in_header: words.first().and_then(|word| self.headers.get(word)).copied(),
                named: words.iter().skip(1).find_map(|word| self.definitions.get(word)).copied(),
            }
        })
    }

    /// Where the field was set, the last first; and the places that gave arguments to those.
    fn settings(&self, def: Record, field: &str, bits: Option<[usize; 2]>) -> [Vec<Span>; 2] {
        let store = self.records.store();
        let Some(field) = store.symbols.lookup(field) else { return Default::default() };
        let mut settings = story::settings(store, store.record(def.id()).history, field);
        if let Some([low, high]) = bits {
            settings.retain(|it| {
                self.suspects(it.span).bits.is_none_or(|[first, last]| first <= high && low <= last)
            });
        }
        let arguments =
            settings.iter().rev().flat_map(|it| &it.bound_by).map(|&step| store.history.span(step));
        [settings.iter().rev().map(|setting| setting.span).collect(), arguments.unique().collect()]
    }

    /// Every statement that went into a record: its own, the outermost first, and then its classes'.
    fn steps(&self, def: Record) -> Vec<Span> {
        let store = self.records.store();
        let spans = |history: StepId| store.history.walk(history).map(|step| step.span);
        let own = store.history.walk(store.record(def.id()).history);
        let (making, setting): (Vec<_>, Vec<_>) = own.partition(|step| !matches!(step.event, Event::Let(_)));
        let inherited =
            def.ancestors().into_iter().rev().flat_map(|class| spans(store.class(class.id()).history));
        making.into_iter().chain(setting).map(|step| step.span).chain(inherited).collect()
    }

    fn behind(&self, spans: &[Span], choice: Choice) -> Option<Cause> {
        spans.iter().find_map(|&span| choice(self.suspects(span)))
    }

    /// An edit of an `include` that leads to the def.
    fn behind_includes(&self, def: Record) -> Option<Cause> {
        let sources = self.records.sources();
        let includes =
            std::iter::successors(Some(self.origin(def).span), |&span| sources.file_of(span).included_at);
        includes.skip(1).find_map(|include| {
            let file = sources.file_index(include);
            let is_in_it = |edit: &&Edit| {
                let mut tokens = self.text.tokens(file).spans[edit.tokens.clone()].iter();
                tokens.any(|token| token.start < include.end && include.start < token.end)
            };
            self.text.edits[file].iter().find(is_in_it).map(|edit| edit.cause)
        })
    }

    /// The outermost `defm`, or the `def`.
    fn origin(&self, def: Record) -> Cause {
        Cause { is_in_old: self.text.is_old, span: def.spans().pop().unwrap_or(def.span()) }
    }
}

pub struct Edits<'r> {
    sides: Both<Side<'r>>,
    /// If all the edits are on one line.
    only: Option<Cause>,
}

impl<'r> Edits<'r> {
    pub fn new(records: Both<&'r Records>) -> Self {
        let texts = text::compare(records.map(Records::sources));
        let sides = records.zip(texts).map(|(records, text)| Side::new(records, text));
        let mut edits = Edits { sides, only: None };
        let all = [&edits.sides.new, &edits.sides.old]
            .into_iter()
            .flat_map(|side| side.text.edits.iter().flatten());
        edits.only = all.map(|edit| edit.cause).unique_by(|&cause| edits.line_of(cause)).exactly_one().ok();
        edits
    }

    pub fn records(&self, is_old: bool) -> &'r Records {
        if is_old { self.sides.old.records } else { self.sides.new.records }
    }

    /// The same for all the edits of one line.
    pub fn line_of(&self, cause: Cause) -> (bool, u32, usize) {
        let at = self.records(cause.is_in_old).sources().locate(cause.span);
        (cause.is_in_old, at.file.start, at.line)
    }

    /// `part` is the field with the bits that differ.
    pub fn behind_field(&self, pair: Pair, field: &str, part: &str) -> Cause {
        let Both { old, new } = &self.sides;
        let search = || {
            let ([old_lets, old_arguments], [lets, arguments]) = (
                old.settings(pair.old, field, bit_range(part)),
                new.settings(pair.new, field, bit_range(part)),
            );
            let either = |now: &[Span], before: &[Span], choice| {
                new.behind(now, choice).or_else(|| old.behind(before, choice))
            };
            let steps = OnceCell::new();
            let in_steps = |choice| {
                let [now, before] = steps.get_or_init(|| [new.steps(pair.new), old.steps(pair.old)]);
                either(now, before, choice)
            };
            let has_same_lets = lets.len() == old_lets.len();
            (either(&lets, &old_lets, WITHIN).or_else(|| new.behind(&lets, NAMED)))
                .or_else(|| either(&arguments, &old_arguments, WITHIN))
                .or_else(|| new.behind(&arguments, IN_HEADER))
                .or_else(|| new.behind(&arguments, NAMED))
                .or_else(|| either(&lets, &old_lets, SLIGHT))
                .or_else(|| [WITHIN, SLIGHT, NAMED].into_iter().find_map(in_steps))
                .or(lets.first().filter(|_| has_same_lets).map(|&span| Cause { is_in_old: false, span }))
        };
        self.only.or_else(search).unwrap_or_else(|| new.origin(pair.new))
    }

    fn behind_making(&self, side: &Side, def: Record) -> Cause {
        let search = || {
            let steps = side.steps(def);
            // The defs of one block of text are one entry.
            let within = steps.iter().find_map(|&span| side.suspects(span).within);
            (within.map(|(cause, block)| *side.makers.borrow_mut().entry(block).or_insert(cause)))
                .or_else(|| side.behind(&steps, SLIGHT))
                .or_else(|| side.behind(&steps, NAMED))
        };
        let is_edited = !side.text.edits[side.records.sources().file_index(side.origin(def).span)].is_empty();
        let included = || if is_edited { None } else { side.behind_includes(def) };
        self.only.or_else(included).or_else(search).unwrap_or_else(|| side.origin(def))
    }

    pub fn behind_new(&self, def: Record) -> Cause {
        self.behind_making(&self.sides.new, def)
    }

    pub fn behind_old(&self, def: Record) -> Cause {
        self.behind_making(&self.sides.old, def)
    }

    pub fn behind_move(&self, winner: Pair, loser: Pair) -> Cause {
        let new = &self.sides.new;
        let moved = [winner, loser].into_iter().find_map(|pair| new.behind(&pair.new.spans(), SLIGHT));
        let included = || new.behind_includes(winner.new).or_else(|| new.behind_includes(loser.new));
        moved.or_else(included).or(self.only).unwrap_or_else(|| new.origin(winner.new))
    }
}
