//! The maps that `browse` links together: each row with several instructions leads to the map of its own bits.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Question;
use super::cube::{Cube, WIDEST, mask_of};
use crate::machine::Machine;

/// No more maps are added once there are so many rows. Those near the top come first.
const MOST_ROWS: usize = 100_000;
const MOST_NAMED: usize = 8;

/// `instructions` lists names, and `maps` starts with one for each of `sizes`. A map is
/// `[bits, taken, [high, low], rows]`. A row is `[value, taken, count, first instructions, map or null]`, and free ones
/// are left out.
pub fn maps(machine: &Machine) -> Value {
    let question = Question::default();
    let mut sizes = machine.sizes(&question).unwrap_or_default();
    sizes.retain(|size| 8 * size <= WIDEST);
    let mut pending: VecDeque<_> =
        sizes.iter().map(|&size| (machine.space(size, &question), Cube::default())).collect();
    let (mut maps, mut names, mut numbers, mut row_count) = (Vec::new(), Vec::new(), FxHashMap::default(), 0);
    // Four digits, but neither none nor all by rounding.
    let rounded = |share: f64| {
        if 0.0 < share && share < 1.0 { ((1e4 * share).round() / 1e4).clamp(1e-4, 0.9999) } else { share }
    };
    while let Some((space, prefix)) = pending.pop_front() {
        let (map, mut rows) = (space.map(prefix, None), Vec::new());
        let [high, low] = map.field.unwrap_or([0, 0]);
        let known = mask_of(llvm_model::encodings::BitRange { low, width: high - low + 1 });
        for row in map.rows.iter().filter(|row| !row.instructions.is_empty()) {
            row_count += 1;
            let mut link = None;
            if map.field.is_some() && row.instructions.len() > 1 && row_count + 4 * pending.len() < MOST_ROWS
            {
                let prefix = map.prefix.with(Cube { known, ones: u128::from(row.value) << low });
                let inner = space.within(prefix);
                if inner.next_field(prefix).is_some() {
                    pending.push_back((inner, prefix));
                    link = Some(maps.len() + pending.len());
                }
            }
            let number = |&name| {
                *numbers.entry(name).or_insert_with(|| {
                    names.push(name);
                    names.len() - 1
                })
            };
            let first: Vec<usize> = row.instructions.iter().take(MOST_NAMED).map(number).collect();
            rows.push(json!([row.value, rounded(row.taken), row.instructions.len(), first, link]));
        }
        maps.push(json!([map.bits, rounded(map.taken), map.field, rows]));
    }
    json!({ "sizes": sizes, "instructions": names, "maps": maps })
}
