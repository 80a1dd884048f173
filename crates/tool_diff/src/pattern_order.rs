//! Patterns that are now tried before another that can match the same DAG.

use itertools::Itertools;
use llvm_model::Models;
use llvm_model::patterns::{Condition, LeafKind, NodeRef, Op, Pattern, Patterns, Test};
use rustc_hash::FxHashMap;
use td_records::{Record, RecordId, compare_numeric};
use td_source::Result;

use crate::Failure;
use crate::order::{Overtaking, inversions};
use crate::pairing::{Pair, Pairing};

/// A node can pass only one test of each of these.
const EXCLUSIVE: [&[Test]; 2] = [&Test::EXTENSIONS, &Test::TRUNCATIONS];

fn have_exclusive_predicates(a: NodeRef, b: NodeRef) -> bool {
    let test = |node: NodeRef, tests: &[Test]| {
        tests.iter().copied().find(|&test| node.predicates().any(|call| call.fragment.tests(test)))
    };
    let memory = |node: NodeRef| node.predicates().find_map(|call| call.fragment.memory_type.map(Record::id));
    EXCLUSIVE.iter().any(|tests| test(a, tests).zip(test(b, tests)).is_some_and(|(a, b)| a != b))
        || memory(a).zip(memory(b)).is_some_and(|(a, b)| a != b)
}

/// Whether the first is an `iPTR`, which only C++ makes an integer.
fn may_be_pointer(a: NodeRef, b: NodeRef) -> bool {
    a.may_be(|ty| ty.name == "iPTR") && b.may_be(|ty| ty.is_integer && !ty.is_vector)
}

/// False only if no DAG matches both. What C++ tests is not known, so it may hold.
fn may_overlap(a: NodeRef, b: NodeRef) -> bool {
    let may_share_type =
        a.types().zip(b.types()).all(|(a, b)| a == b) || may_be_pointer(a, b) || may_be_pointer(b, a);
    let is_fixed =
        |node: NodeRef| matches!(node.leaf_kind(), Some(LeafKind::Register | LeafKind::ConditionCode));
    let is_constant = |node: NodeRef| matches!(node.operator_name(), "imm" | "timm");
    may_share_type
        && match (a.op(), b.op()) {
            (Op::Int(_), Op::Int(_)) => a.signed_int() == b.signed_int(),
            (Op::Int(_), Op::Node(_)) => is_constant(b),
            (Op::Node(_), Op::Int(_)) => is_constant(a),
            (Op::Leaf(first), Op::Leaf(second)) => first == second || !is_fixed(a) || !is_fixed(b),
            (Op::Node(_) | Op::Intrinsic { .. }, Op::Node(_) | Op::Intrinsic { .. }) => {
                opcode(a) == opcode(b)
                    && !have_exclusive_predicates(a, b)
                    && a.children().zip(b.children()).all(|(a, b)| may_overlap(a, b))
            }
            _ => true,
        }
}

/// With the intrinsic.
type Opcode<'r> = Option<(&'r str, Option<RecordId>)>;

/// The kinds of node at which the selector tries a pattern with this root.
fn root_opcodes<'r>(root: NodeRef<'_, 'r>) -> Vec<Opcode<'r>> {
    let names = match (root.op(), root.complex(), root.leaf_kind()) {
        (Op::Int(_), ..) => vec!["ISD::Constant"],
        (_, Some(complex), _) => complex.root_nodes.iter().map(|node| node.opcode).collect(),
        (.., Some(LeafKind::AllOnes | LeafKind::AllZeros)) => vec!["ISD::BUILD_VECTOR", "ISD::SPLAT_VECTOR"],
        _ => return vec![opcode(root)],
    };
    names.into_iter().map(|name| Some((name, None))).collect()
}

/// Two defs may be one kind of node.
fn opcode<'r>(node: NodeRef<'_, 'r>) -> Opcode<'r> {
    let intrinsic = if let Op::Intrinsic { intrinsic, .. } = node.op() { Some(intrinsic) } else { None };
    node.sd_node().map(|sd_node| (sd_node.opcode, intrinsic))
}

/// Whether one asks for the very opposite of what the other does.
fn contradict(a: &Condition, b: &Condition) -> bool {
    let codes = |its: &Condition| {
        let code = |def: &Record| def.string("CondString").unwrap_or_default().split_whitespace().join("");
        its.predicates.iter().map(code).filter(|code| !code.contains(['&', '|', '=', '?'])).collect_vec()
    };
    let denies = |a: &String, b: &String| a.strip_prefix('!') == Some(b);
    codes(a).iter().cartesian_product(&codes(b)).any(|(a, b)| denies(a, b) || denies(b, a))
}

/// A pattern's record, and which of that record's forms it is.
type Form = (RecordId, usize);

fn forms(patterns: &Patterns) -> Vec<Form> {
    let mut counts = FxHashMap::<RecordId, usize>::default();
    let number = |pattern: &Pattern| {
        let count = counts.entry(pattern.record.id()).or_default();
        *count += 1;
        (pattern.record.id(), *count)
    };
    patterns.all().iter().map(number).collect()
}

/// Positions in `Patterns::all`, in the order that the DAG selector tries them, and as GlobalISel does where
/// they are equally complex.
fn orders<'m, 'r>(models: &'m Models<'r>) -> Result<(&'m Patterns<'r>, [Vec<usize>; 2])> {
    let patterns = models.selector_patterns()?;
    let ranked = models.selection_order()?.ranked().iter().map(|&(_, index)| index as usize);
    let has_gisel = !models.records().defs_of_optional("RegisterBank").is_empty();
    let listed = patterns.all().iter().positions(|pattern| has_gisel && !pattern.is_ignored_by_gisel);
    Ok((patterns, [ranked.collect(), listed.collect()]))
}

pub fn overtakings<'r>(
    old: &Models,
    new: &Models,
    pairing: &Pairing<'r>,
) -> std::result::Result<Vec<Overtaking<'r>>, Failure> {
    let (class, own) = (new.records().class("Pattern"), new.records().field("Pattern"));
    let selects = |def: Record| {
        def.is(class) || def.get(own).and_then(|it| it.as_list()).is_some_and(|it| !it.is_empty())
    };
    let pairs = pairing.same.iter().copied().filter(|pair| selects(pair.new)).collect_vec();
    let by_name = pairs.iter().sorted_by(|a, b| compare_numeric(a.new.name(), b.new.name())).collect_vec();
    // The models cost more than all the rest.
    if new.records().defs_of_optional("Target").is_empty()
        || pairs.is_sorted_by_key(|pair| pair.old.serial())
            && by_name.is_sorted_by(|a, b| compare_numeric(a.old.name(), b.old.name()).is_le())
    {
        return Ok(Vec::new());
    }
    let (old_patterns, old_orders) = orders(old).map_err(|error| Failure { is_in_old: true, error })?;
    let (patterns, new_orders) = orders(new).map_err(|error| Failure { is_in_old: false, error })?;
    let (old_forms, new_forms) = (forms(old_patterns), forms(patterns));
    let by_old: FxHashMap<RecordId, Pair> = pairs.iter().map(|&pair| (pair.old.id(), pair)).collect();
    let mut found = Vec::new();
    for ((before, now), place) in
        old_orders.into_iter().zip(new_orders).zip(["the DAG selector", "GlobalISel"])
    {
        let positions: FxHashMap<Form, (usize, usize)> = now
            .into_iter()
            .enumerate()
            .map(|(position, index)| (new_forms[index], (index, position)))
            .collect();
        let items = before.into_iter().filter_map(|old_index| {
            let (record, number) = old_forms[old_index];
            let pair = *by_old.get(&record)?;
            let (index, position) = *positions.get(&(pair.new.id(), number))?;
            Some(((pair, &patterns.all()[index]), position))
        });
        let items = items.flat_map(|((pair, pattern), position)| {
            let roots = root_opcodes(patterns.source(pattern)).into_iter();
            roots.map(move |root| ((pair, pattern, (pattern.complexity, root)), position))
        });
        let are_rivals = |(_, a, _): (Pair, &Pattern, _), (_, b, _): (Pair, &Pattern, _)| {
            a.record != b.record
                && may_overlap(patterns.source(a), patterns.source(b))
                && !contradict(patterns.condition(a), patterns.condition(b))
        };
        let overtaking = |((winner, _, _), (loser, _, _))| Overtaking { winner, loser, place };
        found.extend(inversions(items, |(_, _, key)| Some(key), are_rivals).into_iter().map(overtaking));
    }
    Ok(found.into_iter().unique_by(|found| found.winner.new).collect())
}
