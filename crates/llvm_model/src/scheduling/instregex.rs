//! `(instregex "...")`: the instructions whose names start with a match.
//!
//! A large target has tens of thousands of these, and most are a few words with alternatives. Compiling each and
//! trying it on every name would cost more than all the rest of scheduling. So the usual syntax is matched against
//! all the names at once, by narrowing ranges of the sorted list; anything rarer goes to the general engine.

use std::ops::RangeInclusive;

use td_records::Pattern;

use crate::instructions::{Instructions, OpcodeId};

const MAX_GROUP_DEPTH: usize = 32;

enum Atom {
    Bytes(Vec<RangeInclusive<u8>>),
    Byte(u8),
    Group(Vec<Vec<Piece>>),
    Start,
    End,
}

struct Piece {
    atom: Atom,
    optional: bool,
    repeats: bool,
}

/// The names in `start..end`, which agree on their first `depth` bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    start: u32,
    end: u32,
    depth: u32,
}

pub(super) struct NameIndex<'r> {
    sorted: Vec<(&'r str, OpcodeId)>,
}

impl<'r> NameIndex<'r> {
    pub fn new(instructions: &Instructions<'r>) -> Self {
        Self::of(
            instructions.all().iter().map(|instruction| (instruction.name, instruction.opcode)).collect(),
        )
    }

    fn of(mut sorted: Vec<(&'r str, OpcodeId)>) -> Self {
        sorted.sort();
        NameIndex { sorted }
    }

    /// In opcode order. The error says what is wrong with the expression.
    pub fn matches(&self, expression: &str) -> Result<Vec<OpcodeId>, String> {
        let mut found = match self.by_narrowing(expression) {
            Some(found) => found,
            None => self.by_scanning(expression)?,
        };
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    fn by_scanning(&self, expression: &str) -> Result<Vec<OpcodeId>, String> {
        // Parentheses around it could mend a faulty expression, such as `A)|(B`.
        if !expression.is_empty() {
            Pattern::new(expression)?;
        }
        let anchored =
            if expression.starts_with('^') { expression.into() } else { format!("^({expression})") };
        let pattern = Pattern::new(&anchored)?;
        Ok(self.sorted.iter().filter(|entry| pattern.is_match(entry.0)).map(|entry| entry.1).collect())
    }

    fn by_narrowing(&self, expression: &str) -> Option<Vec<OpcodeId>> {
        let mut rest = expression.as_bytes();
        let mut branches = parse_branches(&mut rest, 0).filter(|_| rest.is_empty())?;
        // A written `^` anchors only its own branch, and takes the place of the implied one.
        let anchored = |branch: &Vec<Piece>| matches!(branch.first(), Some(Piece { atom: Atom::Start, .. }));
        if expression.starts_with('^') && !branches.iter().all(anchored) {
            return None;
        }
        for branch in &mut branches {
            // Whatever may be left out at the end cannot change the result.
            while branch.pop_if(|piece| piece.optional).is_some() {}
        }
        let everything = Cursor { start: 0, end: self.sorted.len() as u32, depth: 0 };
        let mut ends = self.advance(&Atom::Group(branches), &[everything]);
        ends.sort_unstable_by_key(|cursor| (cursor.start, cursor.depth));
        ends.dedup_by(|inner, outer| inner.end <= outer.end);
        Some(ends.into_iter().flat_map(|cursor| self.names(cursor)).map(|entry| entry.1).collect())
    }

    fn names(&self, cursor: Cursor) -> &[(&'r str, OpcodeId)] {
        &self.sorted[cursor.start as usize..cursor.end as usize]
    }

    /// The first of the cursor's names whose next byte is not `before` some point.
    fn split(&self, cursor: Cursor, before: impl Fn(u8) -> bool) -> u32 {
        let earlier = |entry: &(&str, OpcodeId)| {
            entry.0.as_bytes().get(cursor.depth as usize).is_none_or(|&byte| before(byte))
        };
        cursor.start + self.names(cursor).partition_point(earlier) as u32
    }

    fn step(&self, mut cursor: Cursor, bytes: &RangeInclusive<u8>, out: &mut Vec<Cursor>) {
        cursor.start = self.split(cursor, |byte| byte < *bytes.start());
        while let Some(next) =
            self.names(cursor).first().map(|entry| entry.0.as_bytes()[cursor.depth as usize])
            && next <= *bytes.end()
        {
            let end = self.split(cursor, |byte| byte <= next);
            out.push(Cursor { start: cursor.start, end, depth: cursor.depth + 1 });
            cursor.start = end;
        }
    }

    fn advance(&self, atom: &Atom, from: &[Cursor]) -> Vec<Cursor> {
        let mut to = Vec::new();
        match atom {
            Atom::Byte(byte) => from.iter().for_each(|&cursor| self.step(cursor, &(*byte..=*byte), &mut to)),
            Atom::Bytes(ranges) => {
                itertools::iproduct!(from, ranges)
                    .for_each(|(&cursor, range)| self.step(cursor, range, &mut to));
            }
            Atom::Start => to.extend(from.iter().filter(|cursor| cursor.depth == 0)),
            Atom::End => {
                let ended =
                    from.iter().map(|&cursor| Cursor { end: self.split(cursor, |_| false), ..cursor });
                to.extend(ended.filter(|cursor| cursor.start < cursor.end));
            }
            Atom::Group(branches) => {
                for branch in branches {
                    let mut cursors = from.to_vec();
                    for piece in branch {
                        if cursors.is_empty() {
                            break;
                        }
                        cursors = self.advance_piece(piece, &cursors);
                    }
                    to.append(&mut cursors);
                }
            }
        }
        to
    }

    fn advance_piece(&self, piece: &Piece, from: &[Cursor]) -> Vec<Cursor> {
        let mut reached = self.advance(&piece.atom, from);
        // The parser lets only single bytes repeat, so each round goes deeper.
        let mut fresh = 0;
        while piece.repeats && fresh < reached.len() {
            let mut further = self.advance(&piece.atom, &reached[fresh..]);
            fresh = reached.len();
            reached.append(&mut further);
        }
        if piece.optional {
            reached.extend_from_slice(from);
        }
        if piece.optional || !matches!(piece.atom, Atom::Byte(_)) {
            reached.sort_unstable();
            reached.dedup();
        }
        reached
    }
}

/// Stops before an unmatched `)`. `None` for syntax that is wrong or rare.
fn parse_branches(rest: &mut &[u8], depth: usize) -> Option<Vec<Vec<Piece>>> {
    let mut branches = Vec::new();
    let mut branch = Vec::new();
    while let Some(&byte) = rest.first().filter(|&&byte| byte != b')') {
        *rest = &rest[1..];
        let atom = match byte {
            b'|' if branch.is_empty() => return None,
            b'|' => {
                branches.push(std::mem::take(&mut branch));
                continue;
            }
            b'(' if depth < MAX_GROUP_DEPTH => {
                let inner = parse_branches(rest, depth + 1)?;
                *rest = rest.strip_prefix(b")")?;
                Atom::Group(inner)
            }
            b'[' => Atom::Bytes(parse_bracket(rest)?),
            b'.' => Atom::Bytes(vec![0..=u8::MAX]),
            b'^' => Atom::Start,
            b'$' => Atom::End,
            b'(' | b'*' | b'+' | b'?' | b'{' | b'\\' | 128.. => return None,
            _ => Atom::Byte(byte),
        };
        let quantifier = rest.first().copied().filter(|byte| b"?*+".contains(byte));
        *rest = &rest[usize::from(quantifier.is_some())..];
        let (optional, repeats) =
            (matches!(quantifier, Some(b'?' | b'*')), matches!(quantifier, Some(b'*' | b'+')));
        match atom {
            Atom::Group(_) if repeats => return None,
            Atom::Start | Atom::End if quantifier.is_some() => return None,
            _ => branch.push(Piece { atom, optional, repeats }),
        }
    }
    branches.push(Some(branch).filter(|branch| !branch.is_empty())?);
    Some(branches)
}

fn parse_bracket(rest: &mut &[u8]) -> Option<Vec<RangeInclusive<u8>>> {
    let (body, after) = rest.split_at(rest.iter().position(|&byte| byte == b']')?);
    *rest = &after[1..];
    let (negated, mut body) = body.strip_prefix(b"^").map_or((false, body), |body| (true, body));
    if body.is_empty() || body.iter().any(|&byte| byte == b'[' || byte > 127) {
        return None;
    }
    let mut listed = 0u128;
    while let [low, after @ ..] = body {
        let (high, after) = if let [b'-', high, after @ ..] = after { (high, after) } else { (low, after) };
        (low <= high && (*low != b'-' || listed == 0 || after.is_empty())).then_some(())?;
        listed |= (u128::MAX >> (127 - high)) & (u128::MAX << low);
        body = after;
    }
    let mut ranges: Vec<RangeInclusive<u8>> = Vec::new();
    for byte in (0..=u8::MAX).filter(|&byte| (byte < 128 && listed >> byte & 1 == 1) != negated) {
        match ranges.last_mut() {
            Some(last) if *last.end() + 1 == byte => *last = *last.start()..=byte,
            _ => ranges.push(byte..=byte),
        }
    }
    Some(ranges)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrowing_agrees_with_the_general_engine() {
        let names = ["A", "AB", "ABB", "ABC", "AC1", "AC12", "B", "BA", "BAB", "CAB", "C_1"];
        let index =
            NameIndex::of(names.iter().enumerate().map(|(at, &name)| (name, OpcodeId::new(at))).collect());
        let pieces =
            ["", "A", "B?", "B+", ".*", "$", "^", "(A|BA)", "(C|B$)?", "[A-B]", "[^A]*", "[0-9_]+", "|"];
        let mut narrowed = 0;
        for (a, b, c) in itertools::iproduct!(pieces, pieces, pieces) {
            let expression = format!("{a}{b}{c}");
            narrowed += usize::from(index.by_narrowing(&expression).is_some());
            assert_eq!(index.matches(&expression), index.by_scanning(&expression), "{expression}");
        }
        assert!(narrowed > 1800, "{narrowed}");
    }
}
