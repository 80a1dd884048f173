//! Where a line starts.

use std::ops::Range;

use td_syntax::{Kind, PieceKind};

use crate::pass::{Layout, Pass};
use crate::structure::{Owner, Role, Statement, Structure};
use crate::tokens::{Gap, Token};
use crate::{STEP, WIDTH};

/// A line may be aligned with one of this many tokens before it.
const LOOK_BACK: usize = 200;

/// A line that is out of line by more columns than this is not meant to be in line.
const SLIP: u32 = 8;

/// A `let` around more tokens than this, some pages, is a section of the file.
const LONG_BLOCK: usize = 2000;

/// For the statement that starts with the token `at`: see [`Layout::bases`].
pub fn base(layout: &Layout, structure: &Structure, at: usize) -> u32 {
    match structure.statement_of(at).owner {
        Owner::Header(owner) if !layout.gaps[at].starts_line => layout.bases[owner],
        _ => layout.indents[at],
    }
}

/// See [`Pass::is_flush`]. LLVM's files often leave the block of a `let` so, and most of its statements decide.
pub fn flush_blocks(tokens: &[Token], structure: &Structure, old: &Layout, has_habits: bool) -> Vec<bool> {
    let statements = &structure.statements;
    let mut votes = vec![0; statements.len()];
    for statement in statements {
        if let Owner::Block(owner) = statement.owner
            && old.gaps[statement.first].starts_line
        {
            votes[owner] += if old.columns[statement.first] == old.bases[owner] { 1 } else { -1 };
        }
    }
    // A comment on the closing brace does the work of indentation.
    let is_labelled = |closer: usize| {
        tokens.get(closer + 1).is_some_and(|next| next.kind == PieceKind::Comment)
            && !old.gaps[closer + 1].starts_line
    };
    let is_flush = |(statement, votes): (&Statement, i32)| {
        let is_long = |closer: usize| closer - statement.first > LONG_BLOCK;
        let is_usual = statement.keyword == Kind::Let
            && statement.closer.is_some_and(|it| is_labelled(it) || is_long(it));
        matches!(statement.keyword, Kind::Let | Kind::Defset) && votes > 0 && (has_habits || is_usual)
    };
    statements.iter().zip(votes).map(is_flush).collect()
}

impl Pass<'_> {
    /// For a line whose first token other than a comment is `subject`.
    pub fn indentation(&self, line: Range<usize>, subject: usize) -> u32 {
        let (place, column) = (self.structure.places[subject], self.old.columns[line.start]);
        match place.role {
            Role::StartsStatement => self.of_statement(subject, Some(column)),
            Role::OpensBlock | Role::ClosesBlock => self.new.bases[place.statement],
            _ if self.tokens[subject].is(Kind::Else) => self.new.bases[place.statement],
            _ => self.of_continuation(line, subject),
        }
    }

    /// `column` is where the author has put it, if at the start of a line.
    pub fn of_statement(&self, first: usize, column: Option<u32>) -> u32 {
        match self.structure.statement_of(first).owner {
            Owner::File => column.and_then(|column| self.in_tree(first, column)).unwrap_or(0),
            Owner::Block(owner) => {
                // The block's first statement may be on the line of the brace.
                let leader = self.structure.statements[owner].opener.map(|brace| brace + 1);
                let is_below = |&leader: &usize| {
                    let is_statement =
                        leader < first && self.structure.places[leader].role == Role::StartsStatement;
                    is_statement
                        && !self.new.gaps[leader].starts_line
                        && (!self.has_habits || column == Some(self.old.columns[leader]))
                };
                leader.filter(is_below).map_or(self.in_block(owner), |leader| self.new.columns[leader])
            }
            Owner::Header(owner) => {
                let is_let = self.structure.statements[owner].keyword == Kind::Let;
                let is_flush = match column.filter(|_| self.has_habits) {
                    Some(column) => {
                        column == self.old.bases[owner] || is_let && column < self.old.bases[owner]
                    }
                    None => is_let,
                };
                self.new.bases[owner] + if is_flush { 0 } else { STEP }
            }
        }
    }

    /// Defs that draw a tree: each is indented below the def that is its first argument.
    fn in_tree(&self, first: usize, column: u32) -> Option<u32> {
        let Structure { places, statements } = self.structure;
        let (outer, number) = (column.checked_sub(STEP)?, places[first].statement);
        let argument = self.tokens.get(statements[number].colon? + 3)?.text;
        let is_parent = |it: &&Statement| {
            it.keyword == Kind::Def
                && self.old.columns[it.first] == outer
                && self.tokens[it.first + 1].text == argument
        };
        let parent = statements[..number].iter().rev().take(LOOK_BACK).find(is_parent)?;
        Some(self.new.columns[parent.first] + STEP)
    }

    fn in_block(&self, owner: usize) -> u32 {
        self.new.bases[owner] + if self.is_flush[owner] { 0 } else { STEP }
    }

    fn of_continuation(&self, line: Range<usize>, subject: usize) -> u32 {
        if let Some(column) = self.habitual(line.start, subject).filter(|_| self.has_habits) {
            return column;
        }
        let (usual, statement) = (self.usual(line.start, subject), self.structure.places[subject].statement);
        let last = line.clone().rfind(|&at| self.tokens[at].code().is_some()).unwrap_or(subject);
        let last = line.clone().find(|&at| self.tokens[at].last_width.is_some()).unwrap_or(last);
        let length = self.old.columns[last] + self.tokens[last].width - self.old.columns[line.start];
        let (column, old_base) = (self.old.columns[line.start], self.old.bases[statement]);
        let own = (self.new.bases[statement] + column).saturating_sub(old_base);
        // The author has moved it to the left: to fit it in, or too far for a slip.
        let is_meant = column > old_base && (usual + length > WIDTH || own + SLIP < usual);
        let hanging = self.new.bases[statement] + STEP;
        let must_hang = usual + length > WIDTH
            && hanging + length <= WIDTH
            && self.leaders[self.list_of(subject)].is_none();
        if is_meant {
            usual.min(own)
        } else if must_hang {
            hanging
        } else {
            usual
        }
    }

    /// If the author has indented the line as LLVM's files do: the column that this now comes to.
    fn habitual(&self, start: usize, subject: usize) -> Option<u32> {
        let (places, column) = (&self.structure.places, self.old.columns[start]);
        let (place, first) = (places[subject], self.structure.statement_of(subject).first);
        let (old_base, new_base) = (self.old.bases[place.statement], self.new.bases[place.statement]);
        if column <= old_base {
            return (column == old_base && place.role == Role::Closes).then_some(new_base);
        }
        let from = |old: u32, new: u32, steps: u32| {
            column.checked_sub(old).filter(|by| by % STEP == 0 && *by <= steps * STEP).map(|by| new + by)
        };
        let from_token = |at: usize, steps| from(self.old.columns[at], self.new.columns[at], steps);
        let from_line =
            |at: usize| from(self.old.indents[at], self.new.indents[at], 2).filter(|_| at >= first);
        let openers = || std::iter::successors(place.opener, |&opener| places[opener].opener).take(LOOK_BACK);
        let is_anchor = |&at: &usize| {
            let is_item = places[at].item == at && places[at].role != Role::Derives;
            is_item
                || self.old.gaps[at].starts_line
                || self.tokens[at].kind == self.tokens[subject].kind && !self.tokens[at].is(Kind::Name)
        };
        let own_items = place
            .opener
            .map(|opener| opener + 1)
            .into_iter()
            .chain(self.first_item(subject))
            .chain([place.item]);
        (self.leaders[self.list_of(subject)].and_then(|leader| from_token(leader, 0)))
            .or_else(|| own_items.filter(|&at| at < start).find_map(|at| from_token(at, 0)))
            .or_else(|| place.opener.and_then(from_line))
            .or_else(|| from(old_base, new_base, 4))
            .or_else(|| {
                (first..start).rev().take(LOOK_BACK).filter(is_anchor).find_map(|at| from_token(at, 0))
            })
            .or_else(|| {
                openers().find_map(|opener| from_token(opener, 1).or(from_token(places[opener].item, 2)))
            })
            .or_else(|| from_line(start - 1))
    }

    /// Of the list that the token is in. A dag's operator is not an item.
    fn first_item(&self, at: usize) -> Option<usize> {
        let (places, statement) = (&self.structure.places, self.structure.statement_of(at));
        match places[at].opener {
            Some(opener) if places[opener].role == Role::OpensDag => (opener + 2..=at)
                .take(LOOK_BACK)
                .find(|&its| places[its].opener == Some(opener) && places[its].item == its),
            Some(opener) => Some(opener + 1),
            None => Some(statement.colon.filter(|&colon| colon < at).unwrap_or(statement.first) + 1),
        }
    }

    /// Where LLVM's files would most likely start a line that goes on with a statement.
    pub fn usual(&self, start: usize, subject: usize) -> u32 {
        let (place, statement) = (self.structure.places[subject], self.structure.statement_of(subject));
        let base = self.new.bases[place.statement];
        let before = (0..start).rfind(|&at| self.tokens[at].code().is_some()).unwrap_or(0);
        let is_on_a_line_before = |at: usize| {
            at < start && self.tokens[at].code().is_some()
                || at + 1 < start && !self.new.gaps[at + 1].starts_line
        };
        match place.opener {
            Some(opener) if place.role == Role::Closes => return self.new.indents[opener],
            None if place.role == Role::Derives => return base + 2 * STEP,
            None if self.structure.places[before].role == Role::Derives => return base + STEP,
            None if self.tokens[before].is(Kind::Equals) => return self.new.indents[before].max(base) + STEP,
            None if self.tokens[subject].is(Kind::Equals) => return base + STEP,
            _ => {}
        }
        if place.item < start {
            return self.new.columns[place.item];
        }
        if let Some(leader) = self.leaders[self.list_of(subject)]
            .filter(|&leader| place.opener.is_some() || Some(leader) > statement.colon)
        {
            return self.new.columns[leader];
        }
        match (self.first_item(subject).filter(|&at| is_on_a_line_before(at)), place.opener) {
            (Some(item), _) => self.new.columns[item],
            (None, Some(opener)) if self.structure.places[opener].role == Role::OpensDag => {
                self.new.columns[opener] + STEP
            }
            (None, Some(opener)) => self.new.indents[opener] + STEP,
            (None, None) => base + STEP,
        }
    }

    /// Places the lines that have no code. `next` is the start and the subject of the line after them.
    pub fn comments(&mut self, tokens: Range<usize>, next: Option<(usize, usize)>) {
        let usual = next.map_or(0, |(start, subject)| {
            let place = self.structure.places[subject];
            match (place.role, place.opener) {
                (Role::ClosesBlock, _) => self.in_block(place.statement),
                (Role::Closes, Some(opener)) => self.leaders[opener]
                    .map_or(self.new.columns[start] + STEP, |leader| self.new.columns[leader]),
                _ => self.new.columns[start],
            }
        });
        let mut is_at_margin = false;
        for at in tokens {
            let (token, mut gap) = (&self.tokens[at], self.old.gaps[at]);
            if gap.starts_line {
                // Banners and code that is commented out.
                let is_no_prose = token
                    .text
                    .strip_prefix("//")
                    .is_some_and(|rest| rest.starts_with(['=', '-', '\t']) || rest.starts_with("  "));
                is_at_margin = gap.blanks == 0
                    && (is_at_margin || is_no_prose && (self.has_habits || token.text.starts_with("//=")));
                // The other lines of a comment cannot move with its first.
                if !token.is_frozen && token.last_width.is_none() && !is_at_margin {
                    gap = Gap { blanks: self.of_comment(at, next).unwrap_or(usual), ..gap };
                }
            }
            self.set(at, gap);
        }
    }

    /// If it stands below another comment, or as far in as the line after it.
    fn of_comment(&self, at: usize, next: Option<(usize, usize)>) -> Option<u32> {
        let column = self.old.columns[at];
        let is_below = |other: &usize| self.has_habits && self.old.columns[*other] == column;
        let above = at.checked_sub(1).filter(|&before| {
            self.tokens[before].kind == PieceKind::Comment
                && !self.tokens[before].is_frozen
                && self.tokens[before].last_width.is_none()
        });
        let is_inside = |&(_, subject): &(usize, usize)| self.structure.places[subject].depth > 0;
        let leader = next
            .filter(is_inside)
            .and_then(|(_, subject)| self.first_item(subject))
            .filter(|&item| item < at);
        let anchor = above
            .filter(is_below)
            .or(next.map(|(start, _)| start).filter(is_below))
            .or(leader.filter(is_below));
        let line_before = (0..at)
            .rev()
            .take(LOOK_BACK)
            .find(|&its| self.old.gaps[its].starts_line && self.tokens[its].code().is_some());
        let anchor = anchor.or(line_before.filter(|its| column > 0 && is_below(its)));
        anchor.map(|anchor| self.new.columns[anchor])
    }
}
