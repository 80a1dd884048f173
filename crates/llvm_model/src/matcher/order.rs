//! The order in which the matcher tries forms: it takes the first that fits.

use std::cmp::Reverse;

use td_records::Records;
use td_source::Result;

use super::forms::Forms;
use crate::ranks;

/// By mnemonic, size if `prefer_smaller`, number of operands, and their classes. Among equals, instructions with
/// `HasPositionOrder` keep the order of their definitions; otherwise the form that needs more features goes first.
pub fn sort(
    records: &Records,
    forms: &mut Forms,
    operand_classes: &[Vec<usize>],
    prefer_smaller: bool,
) -> Result<()> {
    let mnemonics: Vec<u32> =
        ranks(forms.mnemonics.iter().map(|mnemonic| td_source::text::to_bytes(mnemonic)));
    let shapes: Vec<u32> = ranks(operand_classes.iter().map(|classes| (classes.len(), classes)));
    let (size, positioned) = (records.field("Size"), records.field("HasPositionOrder"));
    let mut keyed = Vec::with_capacity(forms.list.len());
    for (index, form) in forms.list.iter().enumerate() {
        let size = if prefer_smaller { form.instruction.int(size)? as u32 } else { 0 };
        keyed.push(((mnemonics[form.mnemonic], size, shapes[form.shape]), index));
    }
    keyed.sort_unstable();

    let mut sorted = Vec::with_capacity(keyed.len());
    for equals in keyed.chunk_by(|a, b| a.0 == b.0) {
        let start = sorted.len();
        sorted.extend(equals.iter().map(|&(_, index)| forms.list[index]));
        let equals = &mut sorted[start..];
        if equals.len() == 1 {
            continue;
        } else if equals.iter().all(|form| form.instruction.bit(positioned) == Ok(true)) {
            equals.sort_by_key(|form| form.instruction.serial());
        } else {
            equals.sort_by_key(|form| Reverse(forms.feature_sets[form.features].len()));
        }
    }
    forms.list = sorted;
    Ok(())
}
