//! The order in which rules are tried.

use llvm_model::instructions::Instructions;
use llvm_release::Release;
use rustc_hash::FxHashMap;

use super::priority::Priority;
use super::rule::Rule;

/// Positions in `rules`: the highest score first, and then the most particular tests.
pub fn by_priority(rules: &[Rule], instructions: &Instructions, release: Release) -> Vec<usize> {
    // Many rules have the same shape, and those need not be compared.
    let mut shapes = FxHashMap::<&Priority, u32>::default();
    let mut order: Vec<(i32, u32, u32)> = (rules.iter().zip(0..))
        .map(|(rule, index)| (rule.header.score, *shapes.entry(&rule.priority).or_insert(index), index))
        .collect();
    cpp_writer::std_stable_sort(&mut order, |&(a_score, a, _), &(b_score, b, _)| {
        let shape = |index: u32| &rules[index as usize].priority;
        a_score > b_score
            || a_score == b_score && a != b && shape(a).precedes(shape(b), instructions, release)
    });
    order.into_iter().map(|(_, _, index)| index as usize).collect()
}

/// Brings together the rules that have the same opcode and number of operands, since no others can both match.
pub fn gather_by_opcode(rules: &[Rule], order: &mut [usize]) {
    let mut ranks = FxHashMap::default();
    for &index in order.iter() {
        let next = ranks.len();
        ranks.entry(rules[index].opcode.opcode).or_insert(next);
    }
    order.sort_by_cached_key(|&index| (ranks[&rules[index].opcode.opcode], rules[index].operand_count));
}
