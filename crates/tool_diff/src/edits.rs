//! The edits between two texts of a description, and which of them caused a difference.
//!
//! An edit is a run of tokens that changed. It is blamed for a field if it lies in a `let` that sets the field, or in
//! the arguments that reach one; failing that, if it is in a definition that those name.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_eval::story;
use td_records::store::{Event, StepId};
use td_records::{Record, Records};
use td_source::{File, Span};
use td_syntax::{Piece, PieceKind};

use crate::Both;
use crate::pairing::Pair;

/// After this, the difference of two files need not be the shortest.
const PATIENCE: Duration = Duration::from_secs(5);

/// A place in one of the two descriptions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause {
    pub is_in_old: bool,
    pub span: Span,
}

struct Edit {
    /// Positions among the tokens of the file.
    tokens: Range<usize>,
    cause: Cause,
    /// Of the statement that it is in.
    name: Option<String>,
}

/// One of the two descriptions.
struct Side<'r> {
    records: &'r Records,
    is_old: bool,
    /// By file.
    tokens: Vec<OnceCell<Vec<Span>>>,
    edits: Vec<Vec<Edit>>,
    direct: RefCell<FxHashMap<Span, Option<Cause>>>,
    indirect: RefCell<FxHashMap<Span, Option<Cause>>>,
}

impl<'r> Side<'r> {
    fn new(records: &'r Records, is_old: bool) -> Self {
        let files = records.sources().files();
        let (tokens, edits) = files.iter().map(|_| Default::default()).unzip();
        Side { records, is_old, tokens, edits, direct: Default::default(), indirect: Default::default() }
    }

    fn text(&self, span: Span) -> &'r str {
        self.records.sources().text(span)
    }

    fn tokens(&self, file: usize) -> &[Span] {
        self.tokens[file].get_or_init(|| token_spans(&self.records.sources().files()[file]))
    }

    fn words(&self, file: usize) -> Vec<&'r str> {
        self.tokens(file).iter().map(|&span| self.text(span)).collect()
    }

    fn add(&mut self, file: usize, tokens: Range<usize>, cause: Cause) {
        let all = self.tokens(file);
        let before = all[..all.len().min(tokens.start + 1)].iter().rev().map(|&span| self.text(span));
        let is_keyword =
            |word| matches!(word, "class" | "multiclass" | "def" | "defvar" | "defset" | "deftype");
        let name =
            before.tuple_windows().find(|&(_, word)| is_keyword(word)).map(|(name, _)| name.to_owned());
        self.edits[file].push(Edit { tokens, cause, name });
    }

    /// If deleting these tokens at `place` in the new file leaves some of their line: the new position of one that stays.
    fn rest_of_line(&self, file: usize, deleted: &Range<usize>, place: usize) -> Option<usize> {
        let line = |token: usize| Some(self.records.sources().locate(*self.tokens(file).get(token)?).line);
        let stays_before = deleted.start > 0 && line(deleted.start - 1) == line(deleted.start);
        let stays_after = line(deleted.end) == line(deleted.start);
        // Whole statements that look alike may be matched a few tokens off.
        let is_part = line(deleted.end - 1) == line(deleted.start);
        if is_part && stays_before { place.checked_sub(1) } else { stays_after.then_some(place) }
    }

    /// The tokens from `span` to the end of its `let`, declaration, or parent with arguments.
    fn extent(&self, span: Span) -> (usize, Range<usize>) {
        let file = self.records.sources().file_index(span);
        let tokens = self.tokens(file);
        let (start, mut depth) = (tokens.partition_point(|token| token.end <= span.start), 0);
        let is_end = |&(index, &token): &(usize, &Span)| {
            let follows_value = index > 0 && !matches!(self.text(tokens[start + index - 1]), "=" | "let");
            match self.text(token) {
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
            .is_some_and(|&next| self.text(next).starts_with(|c: char| c.is_ascii_digit() || c == '!'))
    }

    fn edit_within(&self, span: Span) -> Option<Cause> {
        if self.edits[self.records.sources().file_index(span)].is_empty() {
            return None;
        }
        *self.direct.borrow_mut().entry(span).or_insert_with(|| {
            let (file, extent) = self.extent(span);
            let edits = &self.edits[file];
            let next = edits.get(edits.partition_point(|edit| edit.tokens.end <= extent.start))?;
            (next.tokens.start < extent.end + usize::from(next.tokens.is_empty())).then_some(next.cause)
        })
    }

    fn edit_named_in(&self, span: Span) -> Option<Cause> {
        *self.indirect.borrow_mut().entry(span).or_insert_with(|| {
            let (file, extent) = self.extent(span);
            // The first is the field or the parent itself.
            let words = self.tokens(file)[extent].iter().skip(1).map(|&token| self.text(token)).collect_vec();
            let is_named = |edit: &&Edit| edit.name.as_ref().is_some_and(|name| words.contains(&&**name));
            self.edits.iter().flatten().find(is_named).map(|edit| edit.cause)
        })
    }

    /// Where the field was set, the last first; and the places that gave arguments to those.
    fn settings(&self, def: Record, field: &str) -> [Vec<Span>; 2] {
        let store = self.records.store();
        let Some(field) = store.symbols.lookup(field) else { return Default::default() };
        let settings = story::settings(store, store.record(def.id()).history, field);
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

    fn behind(&self, spans: &[Span]) -> Option<Cause> {
        spans.iter().find_map(|&span| self.edit_within(span))
    }

    fn named_by(&self, spans: &[Span]) -> Option<Cause> {
        spans.iter().find_map(|&span| self.edit_named_in(span))
    }

    /// An edit of an `include` that leads to the def.
    fn behind_includes(&self, def: Record) -> Option<Cause> {
        let sources = self.records.sources();
        let includes =
            std::iter::successors(Some(self.origin(def).span), |&span| sources.file_of(span).included_at);
        includes.skip(1).find_map(|include| {
            let file = sources.file_index(include);
            let is_in_it = |edit: &&Edit| {
                let mut tokens = self.tokens(file)[edit.tokens.clone()].iter();
                tokens.any(|token| token.start < include.end && include.start < token.end)
            };
            self.edits[file].iter().find(is_in_it).map(|edit| edit.cause)
        })
    }

    /// The outermost `defm`, or the `def`.
    fn origin(&self, def: Record) -> Cause {
        Cause { is_in_old: self.is_old, span: def.spans().pop().unwrap_or(def.span()) }
    }
}

fn token_spans(file: &File) -> Vec<Span> {
    let is_token = |piece: &Piece| matches!(piece.kind, PieceKind::Token(_) | PieceKind::Directive);
    let span = |piece: Piece| Span { start: file.start + piece.start, end: file.start + piece.end };
    td_syntax::pieces(&file.text).into_iter().filter(is_token).map(span).collect()
}

/// For each new file, the old one that it was: of those with its name, the one whose path ends most like its own.
fn counterparts(files: Both<&[File]>) -> Vec<Option<usize>> {
    let mut by_name = files.old.iter().map(File::name).zip(0..).skip(1).into_group_map();
    let likeness = |a: &File, b: &File| {
        a.path().bytes().rev().zip(b.path().bytes().rev()).take_while(|(a, b)| a == b).count()
    };
    let included = files.new.iter().skip(1).map(|file| {
        let left = by_name.get_mut(file.name())?;
        let best =
            left.iter().position_min_by_key(|&&old| std::cmp::Reverse(likeness(&files.old[old], file)))?;
        Some(left.remove(best))
    });
    std::iter::once(Some(0)).chain(included).collect()
}

pub struct Edits<'r> {
    sides: Both<Side<'r>>,
    /// If all the edits are on one line.
    only: Option<Cause>,
}

impl<'r> Edits<'r> {
    pub fn new(records: Both<&'r Records>) -> Self {
        let mut sides = Both { old: Side::new(records.old, true), new: Side::new(records.new, false) };
        let (files, deadline) = (records.map(|records| records.sources().files()), Instant::now() + PATIENCE);
        let pairs = counterparts(files).into_iter().zip(0..).filter_map(|(old, new)| Some((old?, new)));
        for (old, new) in
            pairs.filter(|&(old, new): &(usize, usize)| files.old[old].text != files.new[new].text)
        {
            let words = Both { old: sides.old.words(old), new: sides.new.words(new) };
            let steps = similar::capture_diff_slices_deadline(
                similar::Algorithm::Patience,
                &words.old,
                &words.new,
                Some(deadline),
            );
            for step in steps.into_iter().filter(|step| step.tag() != similar::DiffTag::Equal) {
                let (was, is) = (step.old_range(), step.new_range());
                let written =
                    if is.is_empty() { sides.old.rest_of_line(old, &was, is.start) } else { Some(is.start) };
                let cause = match written {
                    Some(token) => Cause { is_in_old: false, span: sides.new.tokens(new)[token] },
                    None => Cause { is_in_old: true, span: sides.old.tokens(old)[was.start] },
                };
                sides.old.add(old, was, cause);
                sides.new.add(new, is, cause);
            }
        }
        let mut edits = Edits { sides, only: None };
        let causes = edits.sides.new.edits.iter().flatten().map(|edit| edit.cause);
        edits.only = causes.unique_by(|&cause| edits.line_of(cause)).exactly_one().ok();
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

    pub fn behind_field(&self, pair: Pair, field: &str) -> Cause {
        let Both { old, new } = &self.sides;
        let search = || {
            let ([old_lets, old_arguments], [lets, arguments]) =
                (old.settings(pair.old, field), new.settings(pair.new, field));
            let steps = OnceCell::new();
            let steps = || steps.get_or_init(|| new.steps(pair.new));
            (new.behind(&lets).or_else(|| old.behind(&old_lets)).or_else(|| new.named_by(&lets)))
                .or_else(|| new.behind(&arguments).or_else(|| old.behind(&old_arguments)))
                .or_else(|| new.named_by(&arguments))
                .or_else(|| new.behind(steps()).or_else(|| old.behind(&old.steps(pair.old))))
                .or_else(|| new.named_by(steps()))
                .or(lets.first().map(|&span| Cause { is_in_old: false, span }))
        };
        self.only.or_else(search).unwrap_or_else(|| new.origin(pair.new))
    }

    fn behind_making(&self, side: &Side, def: Record) -> Cause {
        let search = || {
            let steps = side.steps(def);
            side.behind(&steps).or_else(|| side.named_by(&steps))
        };
        self.only.or_else(|| side.behind_includes(def)).or_else(search).unwrap_or_else(|| side.origin(def))
    }

    pub fn behind_new(&self, def: Record) -> Cause {
        self.behind_making(&self.sides.new, def)
    }

    pub fn behind_old(&self, def: Record) -> Cause {
        self.behind_making(&self.sides.old, def)
    }

    pub fn behind_move(&self, winner: Pair, loser: Pair) -> Cause {
        let new = &self.sides.new;
        let moved = [winner, loser].into_iter().find_map(|pair| new.behind(&pair.new.spans()));
        let included = || new.behind_includes(winner.new).or_else(|| new.behind_includes(loser.new));
        moved.or_else(included).or(self.only).unwrap_or_else(|| new.origin(winner.new))
    }
}
