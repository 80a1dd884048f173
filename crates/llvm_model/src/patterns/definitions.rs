//! Reads the fragments and default operands that patterns are built from.

use td_records::Record;
use td_source::{Error, Result, Symbol, collect_all};

use super::forest::{FragmentId, Mark, NodeId, Nodes, Op};
use super::result_counts::ResultCounter;
use super::roles::Sources;
use super::session::{Outcome, Scratch, Session, Side};
use super::vocabulary::{LeafKind, Vocabulary};

impl<'r> Vocabulary<'r> {
    pub(super) fn count_fragment_results(&mut self, sources: &Sources<'_, 'r>) -> Result<()> {
        let mut counter = ResultCounter::new(sources, self);
        let counts =
            collect_all((0..self.fragments.len()).map(|index| counter.count(FragmentId::new(index), 0)))?;
        self.fragments.iter_mut().zip(counts).for_each(|(fragment, count)| fragment.result_count = count);
        Ok(())
    }

    /// Parses the fragments of one side, and then expands each in name order. One that is used before its turn
    /// is taken as written.
    pub(super) fn read_fragments(&mut self, sources: &Sources<'_, 'r>, side: Side) -> Result<()> {
        let ids = (0..self.fragments.len()).map(FragmentId::new);
        let ids: Vec<_> =
            ids.filter(|&id| self.fragment(id).is_for_results == (side == Side::Result)).collect();
        let scratch = &mut Scratch::default();
        let mut outcomes = Vec::new();
        for &id in &ids {
            let def = self.fragment(id).def;
            let parsed = self.rebuild(sources, scratch, id, |session| session.parse_fragment(id, side));
            outcomes.push(parsed.and_then(|is_enabled| if is_enabled { Ok(()) } else { Err(disabled(def)) }));
        }
        for &id in &ids {
            if !self.fragment(id).is_faulty {
                outcomes.push(
                    self.rebuild(sources, scratch, id, |session| session.expand_fragment(id)).map(drop),
                );
            }
        }
        collect_all(outcomes).map(drop)
    }

    /// Replaces a fragment's trees by those that `work` gives. False if the fragment is switched off.
    fn rebuild(
        &mut self,
        sources: &Sources<'_, 'r>,
        scratch: &mut Scratch,
        id: FragmentId,
        work: impl Fn(&mut Session<'_, 'r>) -> Outcome<Nodes>,
    ) -> Result<bool> {
        let def = self.fragment(id).def;
        let built = scratch.read((self, sources), def, |session| Ok((work(session)?, session.scopes)));
        self.fragments[id.index()].is_faulty = !matches!(built, Ok(Some(_)));
        let Some((roots, scopes)) = built? else { return Ok(false) };
        self.count_scopes(def.id(), scopes);
        self.fragments[id.index()].scope_count = scopes;
        self.fragments[id.index()].roots =
            roots.iter().map(|&root| self.forest.import(&scratch.forest, root)).collect();
        Ok(true)
    }

    pub(super) fn read_defaults(&mut self, sources: &Sources<'_, 'r>) -> Result<()> {
        let scratch = &mut Scratch::default();
        collect_all(self.records.defs_of_optional("OperandWithDefaultOps").into_iter().map(|def| {
            let roots = scratch
                .read((self, sources), def, |session| session.default_values())?
                .ok_or_else(|| disabled(def))?;
            let roots = roots.iter().map(|&root| self.forest.import(&scratch.forest, root)).collect();
            self.defaults.insert(def.id(), roots);
            Ok(())
        }))
        .map(drop)
    }
}

fn disabled(def: Record) -> Error {
    def.error(format!("`{def}` uses `null_frag`, which can switch off only a whole pattern")).into()
}

impl Session<'_, '_> {
    fn parse_fragment(&mut self, id: FragmentId, side: Side) -> Outcome<Nodes> {
        let fragment = self.vocabulary.fragment(id);
        let trees = self.record.list("Fragments")?;
        let roots: Nodes = trees.iter().map(|tree| self.parse(tree, side)).collect::<Outcome<_>>()?;
        self.check_parameters(&roots, &fragment.parameters)?;
        if let Some(transform) = fragment.transform {
            roots
                .iter()
                .for_each(|&root| self.scratch.forest.add_mark(root, Mark::Transform(transform.id())));
        }
        Ok(roots)
    }

    fn check_parameters(&self, roots: &[NodeId], declared: &[Symbol]) -> Outcome {
        let mut used = Vec::new();
        for &root in roots {
            self.view(root).walk(|node| {
                if node.is_named()
                    && (node.op() == Op::Unset || node.leaf_kind() == Some(LeafKind::Parameter))
                {
                    used.push(node.symbol());
                }
            });
        }
        let missing = |from: &[Symbol], among: &[Symbol]| {
            from.iter().find(|name| !among.contains(name)).map(|&name| self.dollar_name(name))
        };
        let def = self.record;
        if let Some(name) = missing(&used, declared) {
            Err(self
                .error_at(&name, format!("`{name}` is not one of the operands of the fragment `{def}`"))
                .into())
        } else if let Some(name) = missing(declared, &used) {
            Err(self.error_at(&name, format!("the fragment `{def}` never uses its operand `{name}`")).into())
        } else {
            Ok(())
        }
    }

    fn expand_fragment(&mut self, id: FragmentId) -> Outcome<Nodes> {
        let mut alternatives = Nodes::new();
        for &written in &self.vocabulary.fragment(id).roots {
            let root = self.scratch.forest.import(&self.vocabulary.forest, written);
            alternatives.extend(self.expand(root)?);
        }
        self.scratch.solver.is_tolerant = true;
        let roots = self.infer_alone(&alternatives)?;
        // The fragment's predicate comes with each use, and must not pass for one on the operand of a cast.
        for (&root, _) in roots.iter().zip(&alternatives).filter(|(root, written)| root != written) {
            self.scratch.forest.add_mark(root, Mark::Cast);
        }
        Ok(roots)
    }

    fn default_values(&mut self) -> Outcome<Nodes> {
        let values = self.record.dag("DefaultOps")?.symbol_args();
        let roots: Nodes =
            values.map(|(value, name)| self.value(value, name, Side::Result, 0)).collect::<Outcome<_>>()?;
        let roots = self.infer_alone(&roots)?;
        self.find_ambiguous(&roots).map_or(Ok(roots), |id| Err(self.ambiguous(id).into()))
    }
}
