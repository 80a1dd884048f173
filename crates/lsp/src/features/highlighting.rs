//! Semantic tokens.

use rustc_hash::FxHashMap;
use serde_json::json;
use td_eval::provenance::DefinitionKind;
use td_syntax::{Kind, PieceKind};

use super::{Answer, Query};
use crate::text::{Position, length};

pub const TYPES: [&str; 12] = [
    "class",
    "interface",
    "enumMember",
    "property",
    "parameter",
    "variable",
    "type",
    "keyword",
    "comment",
    "string",
    "number",
    "macro",
];
pub const MODIFIERS: [&str; 1] = ["declaration"];

fn of_name(kind: DefinitionKind) -> &'static str {
    match kind {
        DefinitionKind::Class => "class",
        DefinitionKind::Multiclass => "interface",
        DefinitionKind::Def | DefinitionKind::Defm => "enumMember",
        DefinitionKind::Field => "property",
        DefinitionKind::TemplateArgument => "parameter",
        DefinitionKind::Defvar | DefinitionKind::Defset | DefinitionKind::Iterator => "variable",
        DefinitionKind::Deftype => "type",
    }
}

/// A code block has none, so that the editor can show it as C++.
fn of_piece(kind: PieceKind) -> Option<&'static str> {
    Some(match kind {
        PieceKind::Comment => "comment",
        PieceKind::Directive | PieceKind::Token(Kind::Operator) => "macro",
        PieceKind::Token(kind) if kind.starts_declaration() && kind != Kind::Field => "type",
        PieceKind::Token(kind) if kind.is_keyword() => "keyword",
        PieceKind::Token(Kind::Text) => "string",
        PieceKind::Token(Kind::Number | Kind::Negative | Kind::Binary) => "number",
        PieceKind::Token(Kind::DagName) => "variable",
        _ => return None,
    })
}

pub fn tokens(query: &Query) -> Answer {
    let (text, wanted, mut names) = (query.text(), query.bytes()?, FxHashMap::default());
    if let Some(snapshot) = query.snapshot {
        snapshot.with_index(|index| {
            // The shortest that starts at a place comes first.
            for mention in snapshot.mentions(&query.document.path) {
                let (_, defines) =
                    names.entry(mention.start).or_insert((of_name(index.kind(mention.target)), false));
                *defines |= mention.defines;
            }
        });
    }
    let (mut data, mut last, mut column) = (Vec::new(), Position::default(), 0);
    let mut line = 0;
    for piece in &query.syntax().pieces {
        let name = names.get(&(piece.start as usize)).filter(|_| piece.kind == PieceKind::Token(Kind::Name));
        let style = name.copied().or(of_piece(piece.kind).map(|ty| (ty, false)));
        let style =
            style.filter(|_| wanted.start < piece.end as usize && (piece.start as usize) < wanted.end);
        // A client need not take a token of several lines.
        for (number, part) in
            text.as_str()[piece.range()].split("\r\n").flat_map(|it| it.split(['\n', '\r'])).enumerate()
        {
            if number > 0 {
                (line, column) = (line + 1, 0);
            }
            if let Some((ty, defines)) = style.filter(|_| !part.is_empty()) {
                let from = if line == last.line { last.character } else { 0 };
                let ty = TYPES.iter().position(|its| *its == ty).unwrap_or_default() as u32;
                data.extend([line - last.line, column - from, length(part), ty, defines.into()]);
                last = Position { line, character: column };
            }
            column += length(part);
        }
    }
    Ok(json!({ "data": data }))
}
