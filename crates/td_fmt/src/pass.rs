//! One pass over the lines, from the gaps as they are to better ones.

use td_syntax::PieceKind;

use crate::structure::{Role, Structure};
use crate::tokens::{Gap, Token};
use crate::{columns, indent, spacing};

#[derive(Clone, Copy, PartialEq)]
pub enum Mends {
    Indentation,
    Everything,
}

/// Where things are, before the pass or after it.
#[derive(Clone)]
pub struct Layout {
    pub gaps: Vec<Gap>,
    pub columns: Vec<u32>,
    /// For each token, the indentation of its line.
    pub indents: Vec<u32>,
    /// For each statement, the indentation that its other lines count from.
    pub bases: Vec<u32>,
}

pub struct Pass<'p> {
    pub tokens: &'p [Token<'p>],
    pub structure: &'p Structure,
    pub old: Layout,
    /// Right up to the line that is being worked on.
    pub new: Layout,
    pub is_aligned: Vec<bool>,
    /// For each statement, whether the statements of its block are not indented.
    pub is_flush: Vec<bool>,
    /// Whether any line is indented. If none is, that one is not says nothing about the author's wishes.
    pub has_habits: bool,
    /// For an opening bracket or a statement's first token: the latest of its items that starts a line.
    pub leaders: Vec<Option<usize>>,
}

impl Layout {
    fn new(tokens: &[Token], structure: &Structure, gaps: &[Gap]) -> Self {
        let (columns, bases) = (columns::of(tokens, gaps), vec![0; structure.statements.len()]);
        let mut layout = Layout { gaps: gaps.to_vec(), indents: columns.clone(), columns, bases };
        (0..tokens.len()).for_each(|at| layout.note(structure, at));
        layout
    }

    /// After the token's gap and column are set.
    fn note(&mut self, structure: &Structure, at: usize) {
        self.indents[at] = if self.gaps[at].starts_line { self.columns[at] } else { self.indents[at - 1] };
        let place = structure.places[at];
        if place.role == Role::StartsStatement {
            self.bases[place.statement] = indent::base(self, structure, at);
        }
    }
}

pub fn run(tokens: &[Token], structure: &Structure, gaps: &[Gap], mends: Mends) -> Vec<Gap> {
    let old = Layout::new(tokens, structure, gaps);
    let is_indented =
        |(token, gap): (&Token, &Gap)| gap.starts_line && gap.blanks > 0 && token.code().is_some();
    let has_habits = tokens.iter().zip(gaps).any(is_indented);
    let mut pass = Pass {
        tokens,
        structure,
        is_aligned: columns::aligned(tokens, structure, gaps, &old.columns),
        is_flush: indent::flush_blocks(tokens, structure, &old, has_habits),
        has_habits,
        leaders: vec![None; tokens.len()],
        new: old.clone(),
        old,
    };
    let (mut start, mut comments_from) = (0, 0);
    while start < tokens.len() {
        let end = (start + 1..tokens.len()).find(|&at| gaps[at].starts_line).unwrap_or(tokens.len());
        if let Some(subject) = (start..end).find(|&at| tokens[at].code().is_some()) {
            let column = if tokens[start].is_frozen {
                gaps[start].blanks
            } else {
                pass.indentation(start..end, subject)
            };
            pass.start_line(start, subject, column);
            pass.comments(comments_from..start, Some((start, subject)));
            pass.rest_of_line(start, end, mends);
            comments_from = end;
        }
        start = end;
    }
    pass.comments(comments_from..tokens.len(), None);
    pass.new.gaps
}

impl Pass<'_> {
    pub fn set(&mut self, at: usize, gap: Gap) {
        let before = if gap.starts_line { 0 } else { self.end_of(at - 1) };
        (self.new.gaps[at], self.new.columns[at]) = (gap, before.saturating_add(gap.blanks));
        self.new.note(self.structure, at);
    }

    pub fn end_of(&self, at: usize) -> u32 {
        self.tokens[at].end(self.new.columns[at])
    }

    /// `subject` is the line's first token that is no comment.
    pub fn start_line(&mut self, start: usize, subject: usize, column: u32) {
        self.set(start, Gap { starts_line: true, blanks: column });
        let place = self.structure.places[subject];
        if place.role != Role::StartsStatement && place.role != Role::Closes && place.item == subject {
            let list = self.list_of(subject);
            self.leaders[list] = Some(start);
        }
    }

    /// The bracket that the token is in, or else the first token of its statement.
    pub fn list_of(&self, at: usize) -> usize {
        self.structure.places[at].opener.unwrap_or(self.structure.statement_of(at).first)
    }

    fn rest_of_line(&mut self, mut start: usize, end: usize, mends: Mends) {
        // To change a gap before an aligned column would move that.
        let last_aligned = (start..end).rfind(|&at| self.is_aligned[at] && self.tokens[at].code().is_some());
        let mut may_wrap = mends == Mends::Everything && self.may_wrap(start..end);
        let mut at = start + 1;
        while at < end {
            let is_kept =
                self.tokens[at].is_frozen || mends == Mends::Indentation || Some(at) <= last_aligned;
            let blanks = if is_kept {
                self.old.gaps[at].blanks
            } else {
                self.blanks(start, at, last_aligned.is_some())
            };
            self.set(at, Gap { starts_line: false, blanks });
            if may_wrap && self.overflows(at) {
                match self.wrap(start, at, end) {
                    Some(next_line) => (start, at) = (next_line, next_line),
                    None => may_wrap = false,
                }
            }
            at += 1;
        }
    }

    /// For a token of the line that `start` begins.
    fn blanks(&self, start: usize, at: usize, is_in_table: bool) -> u32 {
        let allowed = spacing::allowed(self.tokens, self.structure, at);
        let mut blanks = self.old.gaps[at].blanks;
        if self.is_aligned[at]
            && self.tokens[at].kind == PieceKind::Comment
            && self.old.gaps[start].starts_line
        {
            let column =
                (self.old.columns[at] + self.new.columns[start]).saturating_sub(self.old.columns[start]);
            blanks = column.saturating_sub(self.end_of(at - 1)).max(1);
        }
        blanks.clamp(
            *allowed.start(),
            if is_in_table && *allowed.end() > 0 { u32::MAX } else { *allowed.end() },
        )
    }
}
