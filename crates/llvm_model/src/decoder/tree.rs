//! Splits a set of encodings, field by field, until each stands alone.

use smallvec::SmallVec;

use crate::encodings::{BitPattern, BitRange, WideBits};

/// An index into a decoder's encodings.
pub type EncodingId = u32;

/// Branches to try in turn.
pub type Choice = Vec<Branch>;

#[doc(alias = "DecoderTreeNode")]
pub enum Branch {
    /// One encoding is left. `checks` are its fixed fields that nothing above has tested, highest first.
    Leaf { encoding: EncodingId, checks: SmallVec<[(BitRange, u64); 2]> },
    /// Cases rise by value.
    Switch { field: BitRange, cases: Vec<(u64, Choice)> },
}

/// Groups of encodings that no field tells apart.
pub type Conflicts = Vec<Vec<EncodingId>>;

/// The tree leaves out the encodings that are in conflict.
pub(super) fn build(patterns: &[&BitPattern], mut members: Vec<EncodingId>) -> (Choice, Conflicts) {
    // A set is split only on the bits that its shortest member has.
    members.sort_by_key(|&id| patterns[id as usize].width);
    let widest = members.last().map_or(0, |&id| patterns[id as usize].width);
    let mut builder = Builder { patterns, conflicts: Vec::new() };
    let root = builder.choose(members, &WideBits::zeros(widest));
    (root, builder.conflicts)
}

/// An encoding with a fixed field that is too wide for one step.
pub fn with_cut_field(choice: &Choice) -> Option<EncodingId> {
    choice.iter().find_map(|branch| match branch {
        Branch::Leaf { encoding, checks } => checks
            .windows(2)
            .any(|pair| pair[1].0.low + pair[1].0.width == pair[0].0.low)
            .then_some(*encoding),
        Branch::Switch { cases, .. } => cases.iter().find_map(|case| with_cut_field(&case.1)),
    })
}

#[doc(alias = "FilterChooser")]
struct Builder<'a> {
    patterns: &'a [&'a BitPattern],
    conflicts: Conflicts,
}

impl Builder<'_> {
    fn pattern(&self, id: EncodingId) -> &BitPattern {
        self.patterns[id as usize]
    }

    fn choose(&mut self, mut members: Vec<EncodingId>, tested: &WideBits) -> Choice {
        let mut choice = Vec::new();
        while let Some(&first) = members.first() {
            if members.len() == 1 {
                choice.push(self.leaf(first, tested));
                break;
            }
            let Some(field) = self.best_field(&members, tested) else {
                self.conflicts.push(members);
                break;
            };
            // Members that leave part of the field open wait for the next branch.
            let mut fixed = Vec::with_capacity(members.len());
            members.retain(|&id| {
                let value = self.pattern(id).value_of(field);
                fixed.extend(value.map(|value| (value, id)));
                value.is_none()
            });
            fixed.sort_by_key(|&(value, _)| value);
            let mut tested_below = tested.clone();
            tested_below.fill(field);
            let cases = fixed
                .chunk_by(|a, b| a.0 == b.0)
                .map(|case| (case[0].0, self.choose(case.iter().map(|&(_, id)| id).collect(), &tested_below)))
                .collect();
            choice.push(Branch::Switch { field, cases });
        }
        choice
    }

    fn leaf(&self, encoding: EncodingId, tested: &WideBits) -> Branch {
        let pattern = self.pattern(encoding);
        let untested = pattern.known.without(tested);
        let mut checks: SmallVec<_> =
            untested.runs(pattern.width).map(|field| (field, pattern.ones.extract(field))).collect();
        checks.reverse();
        Branch::Leaf { encoding, checks }
    }

    /// Prefers a field that every member fixes, then one that only some do.
    fn best_field(&self, members: &[EncodingId], tested: &WideBits) -> Option<BitRange> {
        let shortest = self.pattern(members[0]);
        let (mut in_all, mut in_some) = (shortest.known.clone(), shortest.known.clone());
        for &id in &members[1..] {
            in_all.intersect(&self.pattern(id).known);
            in_some.unite(&self.pattern(id).known);
        }
        self.most_values(members, in_all.without(tested).runs(shortest.width))
            .or_else(|| {
                self.most_values(members, in_some.without(&in_all).without(tested).runs(shortest.width))
            })
            .or_else(|| {
                // LLVM's format has this last resort for sets of exactly three.
                let three = members.iter().filter(|_| members.len() == 3);
                three
                    .filter_map(|&id| self.pattern(id).known.without(tested).runs(shortest.width).next())
                    .next()
            })
    }

    /// The lowest of the fields in which the members have the most distinct values.
    fn most_values(
        &self,
        members: &[EncodingId],
        fields: impl Iterator<Item = BitRange>,
    ) -> Option<BitRange> {
        let (mut best, mut most) = (None, 0);
        let mut values = Vec::with_capacity(members.len());
        for field in fields {
            values.clear();
            values.extend(members.iter().filter_map(|&id| self.pattern(id).value_of(field)));
            values.sort_unstable();
            values.dedup();
            if values.len() > most {
                (best, most) = (Some(field), values.len());
            }
        }
        best
    }
}
