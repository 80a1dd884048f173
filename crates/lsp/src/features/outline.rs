//! Symbols and folds.

use itertools::Itertools;
use serde_json::{Value, json};
use td_eval::provenance::{DefinitionKind, Target};
use td_fmt::structure::{Role, Statement};
use td_syntax::{Kind, PieceKind};

use super::{Answer, Query, symbol_kind};
use crate::documents::Documents;
use crate::snapshot::{Snapshot, definitions};

/// What a statement defines.
pub fn defines(statement: &Statement) -> Option<DefinitionKind> {
    Some(match statement.keyword {
        Kind::Class => DefinitionKind::Class,
        Kind::Multiclass => DefinitionKind::Multiclass,
        Kind::Def => DefinitionKind::Def,
        Kind::Defm => DefinitionKind::Defm,
        Kind::Defvar => DefinitionKind::Defvar,
        Kind::Defset => DefinitionKind::Defset,
        Kind::Deftype => DefinitionKind::Deftype,
        Kind::Foreach => DefinitionKind::Iterator,
        keyword if keyword == Kind::Name || keyword.starts_declaration() => DefinitionKind::Field,
        _ => return None,
    })
}

pub fn document_symbols(query: &Query) -> Answer {
    let (text, syntax) = (query.text(), query.syntax());
    let is_tree = query.supports("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
    let statements = &syntax.structure.statements;
    // By statement, the symbols in it, last first. Those of the file are in the stand-in.
    let mut inner = vec![Vec::new(); statements.len()];
    for (number, statement) in statements.iter().enumerate().skip(1).rev() {
        let (mut symbols, name) = (std::mem::take(&mut inner[number]), syntax.name(statement));
        if let Some(kind) =
            defines(statement).filter(|kind| *kind != DefinitionKind::Iterator && !name.is_empty())
        {
            let range = text.range(syntax.bytes(statement.first..statement.last + 1));
            let mut symbol = json!({ "name": syntax.squeezed(name.clone()), "kind": symbol_kind(kind) });
            if is_tree {
                let detail = match kind {
                    DefinitionKind::Field => syntax.squeezed(statement.first..name.start),
                    _ => syntax.parents(statement).join(", "),
                };
                (symbol["detail"], symbol["range"]) = (detail.into(), json!(range));
                symbol["selectionRange"] = json!(text.range(syntax.bytes(name)));
                symbol["children"] = symbols.drain(..).rev().collect();
            } else {
                symbol["location"] = json!({ "uri": query.document.uri, "range": range });
            }
            symbols.push(symbol);
        }
        inner[statement.owner.statement().unwrap_or(0)].append(&mut symbols);
    }
    Ok(inner.swap_remove(0).into_iter().rev().collect())
}

/// How well `name` suits what was typed: the less the better.
pub fn misfit(name: &str, typed: &str) -> Option<u8> {
    let (name, typed) = (name.as_bytes(), typed.as_bytes());
    let mut letters = name.iter();
    if !typed.iter().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(wanted))) {
        return None;
    }
    let ways = [
        name == typed,
        name.starts_with(typed),
        name[..typed.len()].eq_ignore_ascii_case(typed),
        name.windows(typed.len().max(1)).any(|part| part.eq_ignore_ascii_case(typed)),
    ];
    Some(ways.iter().take_while(|holds| !**holds).count() as u8)
}

pub fn workspace_symbols(snapshots: &[&Snapshot], wanted: &str, documents: &Documents) -> Value {
    use DefinitionKind::{Class, Def, Defm, Defset, Deftype, Defvar, Multiclass};
    const MOST: usize = 300;
    let mut found = Vec::new();
    for snapshot in snapshots {
        snapshot.with_index(|index| {
            let written = index.provenance.definitions.iter().filter_map(|its| match its.kind {
                Class | Multiclass | Defset | Deftype => {
                    Some((index.symbol(its.name), its.kind, index.target_of(its)))
                }
                Defvar if index.region_chain(its.span).next().is_none() => {
                    Some((index.symbol(its.name), Defvar, index.target_of(its)))
                }
                Defm if index.region_chain(its.span).count() == 1 => {
                    let name = index.records.sources().text(its.span);
                    (name != "defm" && index.records.def(name).is_none()).then_some((
                        name,
                        Defm,
                        index.target_of(its),
                    ))
                }
                _ => None,
            });
            let defs = index
                .records
                .unsorted_defs()
                .filter(|def| !def.is_anonymous() && !def.name().trim().is_empty());
            let all = written.chain(defs.map(|def| (def.name(), Def, Target::Record(def.id()))));
            let ranked = all.filter_map(|(name, kind, target)| {
                Some((misfit(name, wanted)?, name.len(), name, kind, target))
            });
            for (misfit, length, name, kind, target) in ranked.k_smallest(MOST) {
                let place = definitions(index, target).first().map(|&span| snapshot.place(span));
                found.extend(place.map(|place| (misfit, length, name.to_owned(), symbol_kind(kind), place)));
            }
        });
    }
    let best = found.into_iter().sorted().dedup().take(MOST);
    best.map(|(_, _, name, kind, place)| json!({ "name": name, "kind": kind, "location": documents.location(&place) })).collect()
}

pub fn folds(query: &Query) -> Answer {
    let (text, syntax) = (query.text(), query.syntax());
    let line = |offset: u32| text.line(offset);
    let mut folds: Vec<(u32, u32, Option<&str>)> = Vec::new();
    for statement in syntax.statements() {
        let [first, last] = [statement.first, statement.last].map(|at| syntax.tokens[at]);
        // A closing brace stays in view.
        let is_closed = syntax.place(statement.last).role == Role::ClosesBlock;
        folds.push((line(first.start), line(last.end).saturating_sub(is_closed.into()), None));
    }
    for (at, token) in syntax.tokens.iter().enumerate() {
        let opener = syntax.place(at).opener.filter(|_| syntax.place(at).role == Role::Closes);
        let opener = opener.filter(|&opener| syntax.kind(opener) == Kind::OpenBracket);
        if opener.is_some() || syntax.kind(at) == Kind::CodeText {
            folds.push((
                line(syntax.tokens[opener.unwrap_or(at)].start),
                line(token.end).saturating_sub(1),
                None,
            ));
        }
    }
    let (mut conditionals, mut comments, mut is_first_on_line) = (Vec::new(), Vec::<(u32, u32)>::new(), true);
    for piece in &syntax.pieces {
        let word = &syntax.text[piece.range()];
        match (piece.kind, comments.last_mut()) {
            (PieceKind::Directive, _) if !word.starts_with("#define") => {
                let open = if word.starts_with("#if") { None } else { conditionals.pop() };
                folds.extend(open.map(|open| (open, line(piece.start).saturating_sub(1), Some("region"))));
                conditionals.extend((word != "#endif").then(|| line(piece.start)));
            }
            (PieceKind::Comment, _) if !is_first_on_line => {}
            (PieceKind::Comment, Some((_, last))) if *last + 1 == line(piece.start) => {
                *last = line(piece.end)
            }
            (PieceKind::Comment, _) => comments.push((line(piece.start), line(piece.end))),
            _ => {}
        }
        is_first_on_line =
            piece.kind == PieceKind::LineEnd || is_first_on_line && piece.kind == PieceKind::Space;
    }
    folds.extend(comments.into_iter().map(|(first, last)| (first, last, Some("comment"))));
    folds.retain(|(first, last, _)| first < last);
    folds.sort_by_key(|&(first, last, _)| (first, std::cmp::Reverse(last)));
    folds.dedup_by_key(|(first, ..)| *first);
    let fold = |(first, last, kind)| match kind {
        Some(kind) => json!({ "startLine": first, "endLine": last, "kind": kind }),
        None => json!({ "startLine": first, "endLine": last }),
    };
    Ok(folds.into_iter().map(fold).collect())
}
