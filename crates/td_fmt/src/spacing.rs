//! The blanks between two tokens of a line.

use std::ops::RangeInclusive;

use td_syntax::Kind::*;

use crate::structure::{Role, Structure};
use crate::tokens::Token;

const NONE: RangeInclusive<u32> = 0..=0;
const ONE: RangeInclusive<u32> = 1..=1;
/// LLVM's files have both.
const EITHER: RangeInclusive<u32> = 0..=1;

/// How many may stand before the token `at`, outside aligned columns.
pub fn allowed(tokens: &[Token], structure: &Structure, at: usize) -> RangeInclusive<u32> {
    let (before, place) = (structure.places[at - 1], structure.places[at]);
    let (Some(left), Some(right)) = (tokens[at - 1].code(), tokens[at].code()) else {
        return u32::from(tokens[at].text.starts_with("//"))..=u32::MAX;
    };
    let is_in = |kind| place.opener.is_some_and(|opener| tokens[opener].is(kind));
    let names_argument = place.depth > 0 && before.item + 1 >= at - usize::from(left == Equals);
    match (left, right) {
        (_, Comma | Semicolon) => NONE,
        _ if before.role == Role::OpensBlock && place.role == Role::ClosesBlock => EITHER,
        _ if [before.role, place.role]
            .iter()
            .any(|role| matches!(role, Role::OpensBlock | Role::ClosesBlock)) =>
        {
            ONE
        }
        _ if before.role == Role::Derives || place.role == Role::Derives => ONE,
        (OpenParen | Less, _) | (_, CloseParen | Greater) => NONE,
        (OpenBracket | OpenBrace, _) | (_, CloseBracket | CloseBrace) => EITHER,
        (Comma, _) if is_in(OpenBrace) => EITHER,
        (Comma, _) => ONE,
        (Equals, _) | (_, Equals) if names_argument => EITHER,
        (Equals, _) | (_, Equals) => ONE,
        (Colon, DagName) => NONE,
        (_, Colon) if tokens.get(at + 1).is_some_and(|next| next.is(DagName)) => NONE,
        (_, Colon) => EITHER,
        (Paste | Ellipsis | Minus, _) | (_, Paste | Ellipsis | Minus) => EITHER,
        (Dot, _) | (_, Dot | Less) => NONE,
        (_, OpenParen) if place.role == Role::Opens => NONE,
        (Colon, _) => ONE,
        _ if left.is_keyword() || place.item == at => ONE,
        // A slice, or the end of a range such as `7-0`.
        (_, OpenBracket | OpenBrace | Negative) => EITHER,
        _ => ONE,
    }
}
