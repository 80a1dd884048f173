//! Which instructions each pattern selects.

use itertools::Itertools;
use td_records::Record;
use td_source::Result;

use crate::Context;

/// Each def of `Pattern` with each instruction of its result, in the order written.
pub fn all<'r>(context: &Context<'_, 'r>) -> Result<Vec<(Record<'r>, Record<'r>)>> {
    let (patterns, mut pairs) = (context.models.selector_patterns()?, Vec::new());
    for pattern in patterns.all().iter().dedup_by(|a, b| a.record == b.record) {
        patterns
            .result(pattern)
            .walk(|node| pairs.extend(node.instruction().map(|it| (pattern.record, it.def))));
    }
    pairs.retain(|(pattern, instruction)| pattern != instruction);
    pairs.sort_unstable_by_key(|(pattern, instruction)| (pattern.serial(), instruction.serial()));
    pairs.dedup();
    Ok(pairs)
}
