//! Finding the columns that an author has aligned.

use rustc_hash::FxHashMap;
use td_syntax::{Kind, PieceKind};

use crate::spacing;
use crate::structure::Structure;
use crate::tokens::{Gap, Token};

/// Two rows of a table have fewer lines than this between them.
const REACH: usize = 16;

/// So many rows with the same padding are a table too.
const TELLING: usize = 3;

/// The column of each token.
pub fn of(tokens: &[Token], gaps: &[Gap]) -> Vec<u32> {
    let mut end = 0_u32;
    let column = |(token, gap): (&Token, &Gap)| {
        let column = if gap.starts_line { gap.blanks } else { end.saturating_add(gap.blanks) };
        end = token.end(column);
        column
    };
    tokens.iter().zip(gaps).map(column).collect()
}

/// Tokens that may stand below one another have the same.
fn sort(token: &Token) -> u8 {
    use Kind::*;
    match token.kind {
        PieceKind::Token(kind @ (Comma | Semicolon | Colon | Equals | Less | Greater | Paste | In)) => {
            kind as u8
        }
        PieceKind::Token(CloseParen | CloseBracket | CloseBrace) => CloseParen as u8,
        PieceKind::Token(kind @ (Let | Error)) => kind as u8,
        PieceKind::Token(Def | Defm) => Def as u8,
        PieceKind::Token(_) => Name as u8,
        _ => End as u8,
    }
}

/// Statements that may be rows of one table have the same.
fn family(keyword: Kind) -> u8 {
    match keyword {
        Kind::Def | Kind::Defm => Kind::Def as u8,
        _ if keyword.starts_declaration() || matches!(keyword, Kind::Name | Kind::Let | Kind::Defvar) => {
            Kind::Let as u8
        }
        _ => keyword as u8,
    }
}

/// For each token, whether it is in an aligned column.
///
/// Tokens of one sort, in like surroundings, that start below one another are that if the blanks before them differ,
/// since the blanks then make up for something. Numbers may end below one another instead.
pub fn aligned(tokens: &[Token], structure: &Structure, gaps: &[Gap], columns: &[u32]) -> Vec<bool> {
    let mut is_aligned = vec![false; tokens.len()];
    let mut judge = |members: &[usize]| {
        let is_padded = |&at: &usize| {
            let most =
                if tokens[at].code().is_some() { *spacing::allowed(tokens, structure, at).end() } else { 1 };
            gaps[at].blanks > most
        };
        let follows_keyword = |&at: &usize| tokens[at - 1].code().is_some_and(Kind::is_keyword);
        let is_meant = members.iter().any(|&at| gaps[at].blanks != gaps[members[0]].blanks)
            || members.len() >= TELLING && !members.iter().any(follows_keyword);
        if is_meant && members.iter().any(is_padded) {
            members.iter().for_each(|&at| is_aligned[at] = true);
        }
    };
    let (mut open, mut line) = (FxHashMap::<_, (usize, Vec<usize>)>::default(), 0);
    for (at, token) in tokens.iter().enumerate() {
        line += usize::from(gaps[at].starts_line && token.code().is_some());
        if gaps[at].starts_line {
            continue;
        }
        let surroundings = token.code().map(|_| {
            (sort(&tokens[at - 1]), structure.places[at].depth, family(structure.statement_of(at).keyword))
        });
        let edges = [(false, columns[at]), (true, token.end(columns[at]))];
        let is_number = matches!(token.code(), Some(Kind::Number | Kind::Negative | Kind::Binary));
        for edge in edges.into_iter().take(1 + usize::from(is_number)) {
            let (last_line, members) = open.entry((edge, surroundings, sort(token))).or_default();
            if line - *last_line > REACH {
                judge(members);
                members.clear();
            }
            *last_line = line;
            members.push(at);
        }
    }
    open.values().for_each(|(_, members)| judge(members));
    is_aligned
}
