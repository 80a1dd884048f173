//! Finding the columns that an author has aligned.

use rustc_hash::FxHashMap;
use td_syntax::{Kind, PieceKind};

use crate::spacing;
use crate::structure::Structure;
use crate::tokens::{Gap, Token};

/// Two rows of a table have fewer lines than this between them.
const REACH: usize = 16;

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
        PieceKind::Token(_) => Name as u8,
        _ => End as u8,
    }
}

/// For each token, whether it is in an aligned column.
///
/// Tokens of one sort that start or end below one another are that if the blanks before them differ, since the
/// blanks then make up for something.
pub fn aligned(tokens: &[Token], structure: &Structure, gaps: &[Gap], columns: &[u32]) -> Vec<bool> {
    let mut is_aligned = vec![false; tokens.len()];
    let mut judge = |members: &[usize]| {
        let is_padded = |&at: &usize| {
            let most =
                if tokens[at].code().is_some() { *spacing::allowed(tokens, structure, at).end() } else { 1 };
            gaps[at].blanks > most
        };
        let blanks = |at: usize| if gaps[at].starts_line { u32::MAX } else { gaps[at].blanks };
        let inner = || members.iter().filter(|&&at| !gaps[at].starts_line);
        if members.iter().any(|&at| blanks(at) != blanks(members[0])) && inner().any(is_padded) {
            inner().for_each(|&at| is_aligned[at] = true);
        }
    };
    let (mut open, mut line) = (FxHashMap::<_, (usize, Vec<usize>)>::default(), 0);
    for (at, token) in tokens.iter().enumerate() {
        line += usize::from(gaps[at].starts_line && token.code().is_some());
        if gaps[at].starts_line {
            continue;
        }
        let before = if token.code().is_some() { sort(&tokens[at - 1]) } else { 0 };
        let edges = [(false, columns[at]), (true, token.end(columns[at]))];
        let is_value = sort(token) == Kind::Name as u8;
        for edge in edges.into_iter().take(1 + usize::from(is_value)) {
            let (last_line, members) = open.entry((edge, before, sort(token))).or_default();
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
