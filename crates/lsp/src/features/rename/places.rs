//! Where a name is written, in one description.

use std::collections::BTreeSet;

use itertools::Itertools;
use td_eval::provenance::{DefinitionKind, Target};
use td_index::Index;
use td_source::{File, SourceMap, Span};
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
            return Err("the names of a `defm`'s records are pasted together from this one".into());
        }
        let targets = related(index, start);
        let &first = targets.first().ok_or("this `def` makes no record")?;
        let name = match first {
            Target::Record(id) => index.records.record(id).name(),
            _ => index.definition(first).map_or("", |definition| index.symbol(definition.name)),
        };
        let pasted =
            |span| format!("the name `{name}` is pasted together at {}", file_and_line(sources, span));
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

/// Whether it is a field that an encoding may take for an operand.
fn is_operand(snapshot: &Snapshot, Subject { kind, definition: (path, offset), .. }: &Subject) -> bool {
    let is_open_bits = |file: &File| {
        let syntax = Syntax::new(file.text.clone());
        syntax.token_at(*offset).is_some_and(|at| {
            matches!(syntax.before(at), Kind::Greater | Kind::Bit) && syntax.kind(at + 1) == Kind::Semicolon
        })
    };
    *kind == DefinitionKind::Field && snapshot.inclusions(path).take(1).any(is_open_bits)
}

/// Fails if the name also stands where evaluation did not say what it means.
pub fn check_for_unseen(snapshot: &Snapshot, subject: &Subject) -> Checked<()> {
    let (name, (home, own_offset), is_operand) =
        (&subject.name, &subject.definition, is_operand(snapshot, subject));
    let files = snapshot.sources().files().iter().unique_by(|file| file.path());
    for file in files.filter(|file| file.text.contains(name)) {
        let (syntax, mentions) = (Syntax::new(file.text.clone()), snapshot.mentions(file.path()));
        let own = syntax.token_at(*own_offset).filter(|_| file.path() == home);
        let scope = own.and_then(|at| syntax.enclosing(at).last()).map_or(0..0, |it| it.first..it.last + 1);
        let may_mean_it = |at: usize| {
            let statement = syntax.structure.statement_of(at);
            let is_in_name =
                matches!(statement.keyword, Kind::Def | Kind::Defm) && syntax.name(statement).contains(&at);
            let names_argument = syntax.kind(at + 1) == Kind::Equals && syntax.place(at).depth > 0;
            match subject.kind {
                // There a name that means nothing is text.
                _ if is_in_name || syntax.before(at) == Kind::Paste => false,
                DefinitionKind::TemplateArgument => scope.contains(&at) || names_argument,
                _ => scope.contains(&at) || !subject.is_local,
            }
        };
        for at in (0..syntax.tokens.len()).filter(|&at| syntax.word(at).trim_matches(['$', '"']) == name) {
            let start = syntax.tokens[at].start;
            let is_seen = || mentions.binary_search_by_key(&(start as usize), |it| it.start).is_ok();
            let why = match (syntax.kind(at), subject.kind) {
                (Kind::DagName, _) if is_operand => "an operand that an encoding finds by name",
                (Kind::Text, DefinitionKind::Class | DefinitionKind::Field) => {
                    "a string that a generator may look up"
                }
                (Kind::Name, _) if may_mean_it(at) && !is_seen() => {
                    "text that is disabled, unused or has an error"
                }
                _ => continue,
            };
            let place = snapshot.file_and_line(Span { start: file.start + start, end: file.start + start });
            return Err(format!("`{name}` is also at {place}, in {why}"));
        }
    }
    Ok(())
}
