//! A map as text.

use std::fmt;

use itertools::Itertools;
use llvm_model::encodings::BitRange;

use super::{Map, Row, cube};
use crate::decode::bit_numbers;

const MOST_NAMED: usize = 6;
/// A field of more bits is drawn as a grid too, with so many of its bits across.
const ACROSS: usize = 4;

/// It rounds neither to nothing nor to all.
fn percent(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0%".into(),
        ..1.0 => "<1%".into(),
        100.0.. => "100%".into(),
        some => format!("{:.0}%", some.min(99.0)),
    }
}

fn cell(row: &Row) -> char {
    match row.taken {
        _ if row.instructions.is_empty() => '.',
        1.0.. => '#',
        share => char::from(b'0' + (10.0 * share) as u8),
    }
}

fn names(instructions: &[&str]) -> String {
    match instructions.len().saturating_sub(MOST_NAMED) {
        0 => instructions.join(" "),
        more => format!("{} and {more} more", instructions[..MOST_NAMED].join(" ")),
    }
}

impl fmt::Display for Map<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fixed = cube::runs(self.prefix.known)
            .map(|run| format!("{} = {}", bit_numbers(run), self.prefix.digits(run)));
        let fixed =
            if self.prefix.known == 0 { String::new() } else { format!(" with {}", fixed.format(", ")) };
        let all = self.rows.iter().flat_map(|row| &row.instructions).unique().copied().collect_vec();
        write!(f, "{}-byte encodings{fixed}: ", self.size)?;
        match all.len() {
            0 => return writeln!(f, "all free"),
            1 => writeln!(f, "{} taken, by 1 instruction", percent(self.taken))?,
            count => writeln!(f, "{} taken, by {count} instructions", percent(self.taken))?,
        }
        let Some([high, low]) = self.field else { return writeln!(f, "  {}", names(&all)) };
        let width = high - low + 1;
        let title = bit_numbers(BitRange { low, width });
        if let Some(down @ 1..) = width.checked_sub(ACROSS) {
            writeln!(f, "\n  {:down$}  {:x}", "", (0..1 << ACROSS).format(" "))?;
            for (number, line) in self.rows.chunks(1 << ACROSS).enumerate() {
                writeln!(f, "  {number:0down$b}  {}", line.iter().map(cell).format(" "))?;
            }
            writeln!(
                f,
                "  {title}, with its low {ACROSS} bits across: `.` is free, `#` full, a digit the tenths taken"
            )?;
        }
        let column = title.len().max(2 * width + 1);
        writeln!(f, "\n  {title:column$}  taken")?;
        for alike in self.rows.chunk_by(|a, b| a.taken == b.taken && a.instructions == b.instructions) {
            let ends = [&alike[0], &alike[alike.len() - 1]].map(|row| format!("{:0width$b}", row.value));
            let values = ends.iter().dedup().join("-");
            match &alike[0].instructions[..] {
                [] => writeln!(f, "  {values:column$}   free")?,
                some => writeln!(f, "  {values:column$}  {:>5}  {}", percent(alike[0].taken), names(some))?,
            }
        }
        Ok(())
    }
}
