//! Where a name is written, in one description.

use std::collections::BTreeSet;

use itertools::Itertools;
use td_eval::provenance::{DefinitionKind, Target};
use td_index::Index;
use td_source::{SourceMap, Span};
use td_syntax::{Kind, PieceKind};

use super::{Checked, Edits};
use crate::snapshot::{Snapshot, made_by, makers, uses};
use crate::syntax::Syntax;

pub struct Subject {
    pub name: String,
    pub kind: DefinitionKind,
    /// The path of the file that defines it, and the offset there.
    pub definition: (String, usize),
    /// Whether only one statement can name it.
    pub is_local: bool,
    pub edits: Edits,
}

fn file_and_line(sources: &SourceMap, span: Span) -> String {
    let at = sources.locate(span);
    format!("{}:{}", at.file.name(), at.line)
}

/// Where a mention has the whole name: alone, in quotes, or as the string of a `!cast`.
fn spelling(text: &str, name: &str) -> Option<usize> {
    let tokens =
        td_syntax::pieces(text).into_iter().filter(|it| matches!(it.kind, PieceKind::Token(_))).collect_vec();
    let is = |token: &td_syntax::Piece, kind| token.kind == PieceKind::Token(kind);
    let word = match &tokens[..] {
        [only] => only,
        [.., open, only, _]
            if text.starts_with("!cast") && is(open, Kind::OpenParen) && is(only, Kind::Text) =>
        {
            only
        }
        _ => return None,
    };
    (text[word.range()].trim_matches('"') == name)
        .then_some(word.start as usize + usize::from(is(word, Kind::Text)))
}

/// A def with the `def` that spells it, and a field with those that one `let` sets too.
fn related(index: &Index, start: impl Iterator<Item = Target>) -> BTreeSet<Target> {
    let (mut all, mut waiting) = (BTreeSet::new(), start.collect_vec());
    while !waiting.is_empty() {
        let (mut spans, before) = (BTreeSet::new(), all.clone());
        for target in waiting
            .drain(..)
            .flat_map(|target| made_by(index, target))
            .filter(|target| !before.contains(target))
        {
            all.insert(target);
            if index.kind(target) == DefinitionKind::Field {
                spans.extend(index.uses(target).into_iter().map(|(span, _)| span));
            }
        }
        waiting.extend(
            index.provenance.references.iter().filter(|it| spans.contains(&it.span)).map(|it| it.target),
        );
        waiting
            .extend(spans.into_iter().map(Target::Definition).filter(|it| index.definition(*it).is_some()));
    }
    all
}

impl Subject {
    pub fn new(index: &Index, start: impl Iterator<Item = Target> + Clone) -> Checked<Subject> {
        let sources = index.records.sources();
        if start.clone().any(|target| index.kind(target) == DefinitionKind::Defm) {
            return Err(
                "cannot rename a `defm`: the names of its records are pasted together from this one".into()
            );
        }
        let targets = related(index, start);
        let &first = targets.first().ok_or("cannot rename this `def`: it makes no record")?;
        let name = match first {
            Target::Record(id) => index.records.record(id).name(),
            _ => index.definition(first).map_or("", |definition| index.symbol(definition.name)),
        };
        let pasted = |span| {
            format!("cannot rename `{name}`: the name is pasted together at {}", file_and_line(sources, span))
        };
        let (mut spans, mut edits) = (Vec::new(), Edits::new());
        for &target in &targets {
            let mut own = index.span(target);
            if let Target::Record(id) = target {
                match makers(index, index.records.record(id))[..] {
                    [_] if index.records.record(id).is_anonymous() => {
                        return Err("this def has no name".into());
                    }
                    [outermost, _, ..] => return Err(pasted(outermost)),
                    _ => {}
                }
                // Where the name is a string, the statement's place is its keyword.
                let rest = sources.text(
                    index
                        .region_chain(own)
                        .next()
                        .map_or(own, |(region, _)| Span { start: own.end, end: region.end }),
                );
                if sources.text(own) == "def" && rest.trim_start().starts_with(&format!("\"{name}\"")) {
                    let start = own.end + (rest.len() - rest.trim_start().len()) as u32;
                    own = Span { start, end: start + name.len() as u32 + 2 };
                }
            }
            spans.extend(std::iter::once(own).chain(uses(index, target).map(|(span, _)| span)));
        }
        for &span in &spans {
            let (file, offset) =
                (sources.file_of(span), spelling(sources.text(span), name).ok_or_else(|| pasted(span))?);
            edits.entry(file.path().into()).or_default().insert((span.start - file.start) as usize + offset);
        }
        let (kind, span) = (index.kind(first), index.span(first));
        let is_local = kind == DefinitionKind::Iterator
            || kind == DefinitionKind::Defvar && index.region_chain(span).next().is_some();
        let file = sources.file_of(span);
        Ok(Subject {
            name: name.into(),
            kind,
            definition: (file.path().into(), (span.start - file.start) as usize),
            is_local,
            edits,
        })
    }
}

/// Fails if the name also stands where evaluation did not say what it means.
pub fn check_for_unseen(snapshot: &Snapshot, subject: &Subject) -> Checked<()> {
    let (name, (own_path, own_offset)) = (&subject.name, &subject.definition);
    for file in snapshot
        .sources()
        .files()
        .iter()
        .unique_by(|file| file.path())
        .filter(|file| file.text.contains(name))
    {
        let (syntax, mentions) = (Syntax::new(file.text.clone()), snapshot.mentions(file.path()));
        // A template argument can also be named in a call, which evaluation may have missed too.
        let is_confined = subject.is_local || subject.kind == DefinitionKind::TemplateArgument;
        let scope = syntax
            .token_at(*own_offset)
            .filter(|_| file.path() == own_path)
            .and_then(|at| syntax.enclosing(at).last());
        for at in (0..syntax.tokens.len()).filter(|&at| syntax.word(at).trim_start_matches('$') == name) {
            let start = syntax.tokens[at].start as usize;
            let place = || snapshot.file_and_line(Span { start: file.start + start as u32, end: 0 });
            if syntax.kind(at) == Kind::DagName {
                let is_bits = |at| {
                    matches!(syntax.structure.statement_of(at).keyword, Kind::Bits | Kind::Bit | Kind::Field)
                };
                if subject.kind == DefinitionKind::Field
                    && syntax.token_at(*own_offset).filter(|_| file.path() == own_path).is_some_and(is_bits)
                {
                    return Err(format!("an encoding finds its operand by name, as at {}", place()));
                }
                continue;
            }
            let is_in_scope = !is_confined
                || scope.is_some_and(|scope| (scope.first..=scope.last).contains(&at))
                || !subject.is_local && syntax.kind(at + 1) == Kind::Equals && syntax.place(at).depth > 0;
            let is_text = syntax.before(at) == Kind::Paste
                || syntax.name(syntax.structure.statement_of(at)).contains(&at)
                    && matches!(syntax.structure.statement_of(at).keyword, Kind::Def | Kind::Defm);
            if is_in_scope && !is_text && mentions.binary_search_by_key(&start, |it| it.start).is_err() {
                return Err(format!(
                    "it also stands at {}, in text that is disabled, unused or has an error",
                    place()
                ));
            }
        }
    }
    Ok(())
}
