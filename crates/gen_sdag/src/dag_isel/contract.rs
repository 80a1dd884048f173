//! Shortens a straight run of steps with the byte code's combined forms.

use llvm_model::NodeProperties;

use super::step::{Matcher, MatcherOp, NewNode, Slots};

/// Empties `steps`. `root` are the properties of the node that the pattern replaces.
pub fn contract<'a, 'r>(steps: &mut Vec<MatcherOp<'a, 'r>>, root: NodeProperties) -> Matcher<'a, 'r> {
    // Rewriting happens at the front of what is pending, and never looks back.
    steps.reverse();
    let mut done = Vec::with_capacity(steps.len());
    while !steps.is_empty() {
        if !rewrite_front(steps, root)
            && let Some(step) = steps.pop()
        {
            done.push(step);
        }
    }
    done.reverse();
    done.shrink_to_fit();
    Matcher { reversed: done, choice: None }
}

/// The form of a step that acts on a child without moving to it.
fn on_child<'a, 'r>(child: u32, step: &MatcherOp) -> Option<MatcherOp<'a, 'r>> {
    Some(match (step, u8::try_from(child).ok()?) {
        (&MatcherOp::Record(recorded), child @ 0..8) => MatcherOp::RecordChild(child, recorded),
        (&MatcherOp::CheckType(ty, 0), child @ 0..8) => MatcherOp::CheckChildType(child, ty),
        (&MatcherOp::CheckInteger(value), child @ 0..5) => MatcherOp::CheckChildInteger(child, value),
        (&MatcherOp::CheckSame(slot), child @ 0..4) => MatcherOp::CheckChildSame(child, slot),
        (&MatcherOp::CheckConditionCode(code), 2) => MatcherOp::CheckChild2ConditionCode(code),
        _ => return None,
    })
}

/// `pending` is reversed, so these patterns read from right to left.
fn rewrite_front<'a, 'r>(pending: &mut Vec<MatcherOp<'a, 'r>>, root: NodeProperties) -> bool {
    use MatcherOp::*;
    let replace = |pending: &mut Vec<_>, count: usize, steps: [Option<MatcherOp<'a, 'r>>; 3]| {
        pending.truncate(pending.len() - count);
        pending.extend(steps.into_iter().flatten());
        true
    };
    match pending[..] {
        [.., MoveParent, MoveChild(_)] => replace(pending, 2, [None, None, None]),
        [.., ref step, MoveChild(child)] => match on_child(child, step) {
            Some(folded) => replace(pending, 2, [Some(MoveChild(child)), Some(folded), None]),
            None => false,
        },
        [.., MoveChild(child), MoveParent] => replace(pending, 2, [Some(MoveSibling(child)), None, None]),
        [.., MoveParent, MoveSibling(_)] => replace(pending, 1, [None, None, None]),
        [.., MoveParent, ref step, MoveSibling(child)] => match on_child(child, step) {
            Some(folded) => replace(pending, 3, [Some(folded), Some(MoveParent), None]),
            None => false,
        },
        [
            ..,
            MoveParent,
            ref check @ CheckType(..),
            ref step @ (Record(_) | CheckInteger(_) | CheckSame(_)),
            MoveSibling(child),
        ] => match (on_child(child, check), on_child(child, step)) {
            (check @ Some(_), step @ Some(_)) => replace(pending, 4, [check, step, Some(MoveParent)]),
            _ => false,
        },
        // The opcode is the best thing to switch on, so it goes first.
        [.., CheckOpcode(_), Record(_)] => {
            let last = pending.len() - 1;
            pending.swap(last, last - 1);
            true
        }
        [Complete(ref complete), EmitNode(ref node)] if can_morph(node, &complete.0, root) => {
            if let Some(EmitNode(node)) = pending.pop() {
                pending[0] = MorphNode(node);
            }
            true
        }
        _ => false,
    }
}

/// Whether the new node has the matched node's results in their places, its chain and its glue.
pub fn can_morph(node: &NewNode, results: &Slots, root: NodeProperties) -> bool {
    results.iter().copied().eq((node.first_result.0..).take(results.len()))
        && (node.flags.chain || !root.has(NodeProperties::HAS_CHAIN))
        && (node.flags.glue_out || !root.has(NodeProperties::OUT_GLUE))
}
