//! Breaking a line that is too long.

use std::ops::Range;

use td_syntax::Kind;

use crate::WIDTH;
use crate::pass::Pass;
use crate::structure::Role;

/// What a break costs for each bracket that is open at it. A column that stays empty costs 1.
const PER_DEPTH: u32 = 20;
/// And if what follows it needs another.
const FOR_ANOTHER: u32 = 25;

impl Pass<'_> {
    /// The row of a table stays whole.
    pub fn may_wrap(&self, line: Range<usize>) -> bool {
        let is_column = |at: usize| self.is_aligned[at] && self.tokens[at].code().is_some();
        line.into_iter().all(|at| !self.tokens[at].is_frozen && !is_column(at))
    }

    pub fn overflows(&self, at: usize) -> bool {
        self.tokens[at].code().is_some() && self.new.columns[at] + self.tokens[at].width > WIDTH
    }

    /// What a break before the token costs by itself, if there can be one.
    fn cost_of_break(&self, at: usize) -> Option<u32> {
        let (before, place) = (self.structure.places[at - 1], self.structure.places[at]);
        let left = self.tokens[at - 1].code()?;
        let is_last = self.old.gaps.get(at + 1).is_none_or(|gap| gap.starts_line);
        let is_in_type = matches!(
            self.tokens[at.saturating_sub(2)].code(),
            Some(Kind::Bits | Kind::List | Kind::Operator)
        ) && left == Kind::Less;
        let cost = match (left, self.tokens[at].code()) {
            (_, None) if is_last => return None,
            _ if matches!(place.role, Role::Closes | Role::OpensBlock | Role::ClosesBlock) || is_in_type => {
                return None;
            }
            (Kind::In | Kind::Then, _) => 0,
            _ if place.role == Role::StartsStatement => return None,
            (Kind::Comma, _) => 0,
            _ if place.role == Role::Derives => 10,
            (Kind::Equals, _) if place.depth == 0 => 20,
            (Kind::Paste, _) | (Kind::Text, Some(Kind::Text)) => 30,
            (Kind::OpenBrace, _) => return None,
            _ if before.role == Role::Opens => 35,
            _ if place.item == at
                && place.depth > 0
                && before.role != Role::OpensDag
                && left != Kind::Equals =>
            {
                35
            }
            _ => return None,
        };
        Some(cost + PER_DEPTH * place.depth)
    }

    /// The columns from the token `first` to the end of `last`, or to the first line end inside a token.
    fn length(&self, first: usize, last: usize) -> u32 {
        let mut length = self.tokens[first].width;
        for at in (first + 1..=last).take_while(|&at| self.tokens[at - 1].last_width.is_none()) {
            let allowed = crate::spacing::allowed(self.tokens, self.structure, at);
            length +=
                self.old.gaps[at].blanks.clamp(*allowed.start(), *allowed.end()) + self.tokens[at].width;
            if length > WIDTH {
                break;
            }
        }
        length
    }

    /// Breaks the line from `start` to `end` so that the token `over` fits. Returns the start of the new line.
    pub fn wrap(&mut self, start: usize, over: usize, end: usize) -> Option<usize> {
        let last = (over..end).rfind(|&at| self.tokens[at].code().is_some())?;
        let candidate = |at: usize| {
            let cost = self.cost_of_break(at)?;
            let subject = (at..end).find(|&its| self.tokens[its].code().is_some())?;
            let column = match self.structure.places[subject].role {
                Role::StartsStatement => self.of_statement(subject, None),
                _ => self.usual(at, subject),
            };
            // All that must stay with `over` has to fit, or the break gains nothing.
            let needed = (over..last).find(|&its| self.cost_of_break(its + 1).is_some()).unwrap_or(last);
            let another = if column + self.length(at, last) > WIDTH { FOR_ANOTHER } else { 0 };
            let cost = cost + another + WIDTH.saturating_sub(self.end_of(at - 1)) / 2;
            (column + self.length(at, needed) <= WIDTH).then_some((cost, at, subject, column))
        };
        let after_code_block =
            (start..over).rfind(|&at| self.tokens[at].last_width.is_some()).unwrap_or(start);
        let (_, at, subject, column) =
            (after_code_block + 1..=over).rev().filter_map(candidate).min_by_key(|it| it.0)?;
        self.start_line(at, subject, column);
        Some(at)
    }
}
