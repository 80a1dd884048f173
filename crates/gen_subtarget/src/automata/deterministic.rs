//! Subset construction, and the tables that LLVM's `Automaton` reads.

use cpp_writer::{CppWriter, SequenceTable, put, wln};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Subsets can grow exponentially. Hexagon, the largest in LLVM, needs a small fraction of this.
const MAX_MOVES: usize = 1 << 25;

/// A move of the original automaton: from one state to another.
type Move = (u64, u64);

struct Transition {
    from: usize,
    action: usize,
    to: usize,
    /// The end of its moves in [`Automaton::moves`].
    end: usize,
}

/// States are numbered from 1 in the order found; actions from 0.
pub struct Automaton {
    transitions: Vec<Transition>,
    moves: Vec<Move>,
}

impl Automaton {
    /// Starts from state 0. `successors(state, action, out)` appends where an action can lead. `None` if the result
    /// would be too large.
    pub fn build(actions: usize, successors: impl Fn(u64, usize, &mut Vec<u64>)) -> Option<Self> {
        let mut automaton = Automaton { transitions: Vec::new(), moves: Vec::new() };
        let mut subsets: IndexSet<Vec<u64>, FxBuildHasher> = IndexSet::from_iter([vec![0]]);
        // For each original state met so far, its `(action, successor)` pairs in ascending order.
        let mut edges: FxHashMap<u64, Vec<(usize, u64)>> = FxHashMap::default();
        let mut by_action: Vec<Vec<Move>> = vec![Vec::new(); actions];
        let mut reached = Vec::new();
        let mut from = 0;
        while let Some(subset) = subsets.get_index(from) {
            from += 1;
            let mut pending = automaton.moves.len();
            for &state in subset {
                let edges = edges.entry(state).or_insert_with(|| {
                    let mut edges = Vec::new();
                    for action in 0..actions {
                        reached.clear();
                        successors(state, action, &mut reached);
                        edges.extend(reached.iter().map(|&next| (action, next)));
                    }
                    edges.sort_unstable();
                    edges.dedup();
                    edges
                });
                pending += edges.len();
                (pending <= MAX_MOVES).then_some(())?;
                edges.iter().for_each(|&(action, next)| by_action[action].push((state, next)));
            }
            for (action, moves) in by_action.iter_mut().enumerate().filter(|entry| !entry.1.is_empty()) {
                reached.clear();
                reached.extend(moves.iter().map(|each| each.1));
                reached.sort_unstable();
                reached.dedup();
                let to =
                    subsets.get_index_of(&reached).unwrap_or_else(|| subsets.insert_full(reached.clone()).0)
                        + 1;
                automaton.moves.append(moves);
                automaton.transitions.push(Transition { from, action, to, end: automaton.moves.len() });
            }
        }
        Some(automaton)
    }

    /// `actions` spells each action as a value of `action_type`.
    pub fn write(&self, name: &str, action_type: &str, actions: &[String], out: &mut CppWriter) {
        let starts = [0].into_iter().chain(self.transitions.iter().map(|transition| transition.end));
        let lists =
            starts.zip(&self.transitions).map(|(start, transition)| &self.moves[start..transition.end]);
        let table = SequenceTable::new(lists, Some((0, 0)));
        wln!(
            out,
            "// Each state below stands for a set of states of the description. These lists, each ended by {{0, 0}},"
        );
        wln!(out, "// say how those states move in a transition.");
        wln!(out, "const std::array<NfaStatePair, {}> {name}TransitionInfo = {{{{", table.len());
        table.write(out, "{0, 0}", |out, (from, to)| put!(out, '{', from, ", ", to, '}'));
        wln!(
            out,
            "}}}};

struct {name}Transition {{
  unsigned FromDfaState;
  {action_type} Action;
  unsigned ToDfaState;
  unsigned InfoIdx; // Into {name}TransitionInfo.
}};

// Sorted by state, then by action. State 1 is the start.
const std::array<{name}Transition, {}> {name}Transitions = {{{{",
            self.transitions.len()
        );
        for (at, Transition { from, action, to, .. }) in self.transitions.iter().enumerate() {
            put!(out, "  {", from, ", ", actions[*action], ", ", to, ", ", table.offset(at), "},\n");
        }
        wln!(out, "}}}};\n");
    }
}
