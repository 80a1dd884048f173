//! The ranges of a `bits` field: what each holds and which setting put it there.

use itertools::Itertools;
use td_eval::provenance::{Detail, Provenance};
use td_eval::story::Setting;
use td_records::{Bit, Bits};

/// Adjacent bits of one kind from one setting.
pub struct Segment {
    pub high: usize,
    pub low: usize,
    /// Binary digits, `?`, or an operand with its bits.
    pub label: String,
    pub is_operand: bool,
    /// An index into the settings.
    pub setting: usize,
}

/// Most significant first.
pub fn segments(bits: Bits, settings: &[Setting], provenance: &Provenance) -> Vec<Segment> {
    let mut setters = vec![0; bits.len()];
    for (index, setting) in settings.iter().enumerate() {
        match provenance.details.get(&setting.step) {
            Some(Detail::Assignment { bits, .. }) if !bits.is_empty() => {
                bits.iter().for_each(|&bit| {
                    setters.get_mut(bit as usize).into_iter().for_each(|setter| *setter = index)
                });
            }
            _ => setters.fill(index),
        }
    }
    let all: Vec<(usize, (Bit, usize))> = bits.iter().zip(setters).enumerate().collect();
    let continues = |(_, (low, its)): &(usize, (Bit, usize)), (_, (high, other)): &(usize, (Bit, usize))| {
        its == other
            && match (*low, *high) {
                (Bit::Known(_), Bit::Known(_)) => true,
                (Bit::Field { name, index }, next) => next == Bit::Field { name, index: index + 1 },
                _ => low == high,
            }
    };
    let segment = |group: &[(usize, (Bit, usize))]| {
        let (low, (first, setting)) = group[0];
        let label = match first {
            Bit::Known(_) => group
                .iter()
                .rev()
                .map(|(_, (bit, _))| if *bit == Bit::Known(true) { '1' } else { '0' })
                .collect(),
            Bit::Unset => "?".into(),
            Bit::Field { name, index } if group.len() == 1 => format!("{name}{{{index}}}"),
            Bit::Field { name, index } => format!("{name}{{{}...{index}}}", index + group.len() - 1),
            Bit::Unresolved(value) => crate::one_line(&value.brief()),
        };
        Segment {
            high: low + group.len() - 1,
            low,
            label,
            is_operand: matches!(first, Bit::Field { .. }),
            setting,
        }
    };
    all.chunk_by(continues).rev().map(segment).collect()
}

/// The ranges that are left of a setting, if some of its bits are overridden and some are not.
pub fn surviving(
    segments: &[Segment],
    settings: &[Setting],
    index: usize,
    provenance: &Provenance,
) -> Option<Vec<[usize; 2]>> {
    let set = match provenance.details.get(&settings[index].step) {
        Some(Detail::Assignment { bits, .. }) if !bits.is_empty() => bits.len(),
        _ => segments.first()?.high + 1,
    };
    let own = segments.iter().filter(|segment| segment.setting == index).map(|its| [its.high, its.low]);
    let left: Vec<_> =
        own.coalesce(|a, b| if a[1] == b[0] + 1 { Ok([a[0], b[1]]) } else { Err((a, b)) }).collect();
    (1..set).contains(&left.iter().map(|[high, low]| high - low + 1).sum()).then_some(left)
}

/// Boxes with the bit numbers above them, in as many bands as it takes. A cell is (high, low, label).
pub fn draw<'a>(cells: impl IntoIterator<Item = (usize, usize, &'a str)>) -> String {
    const BAND: usize = 100;
    let mut bands: Vec<[String; 3]> = Vec::new();
    for (high, low, label) in cells {
        let (left, right) = (high.to_string(), if high == low { String::new() } else { low.to_string() });
        let width = (label.chars().count() + 2).max(left.len() + right.len() + 1);
        if bands.last().is_none_or(|[numbers, ..]| numbers.len() + width > BAND) {
            bands.push([" ".into(), "+".into(), "|".into()]);
        }
        if let Some([numbers, rule, labels]) = bands.last_mut() {
            *numbers += &format!("{left}{right:>0$} ", width - left.len());
            *rule += &format!("{}+", "-".repeat(width));
            *labels += &format!("{label:^width$}|");
        }
    }
    bands
        .iter()
        .map(|[numbers, rule, labels]| format!("{}\n{rule}\n{labels}\n{rule}\n", numbers.trim_end()))
        .collect()
}
