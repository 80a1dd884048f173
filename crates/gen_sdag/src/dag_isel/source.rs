//! The steps that match a pattern's source.

use std::ops::Range;

use gen_api::Same;
use llvm_model::NodeProperties;
use llvm_model::instructions::Flag;
use llvm_model::patterns::{
    LeafKind, NodeRef, Op, Pattern, PredicateCall, Scope, Test, TypeProbe, diagnostic_at_word,
};
use llvm_model::value_types::ValueTypeId;
use smallvec::SmallVec;
use td_records::Record;
use td_source::{Diagnostic, Result, Severity, Symbol, bail};

use super::context::Context;
use super::contract::contract;
use super::encode::excess;
use super::step::{Aside, Matcher, MatcherOp, Slot, Slots};

/// What a recorded value can be looked up by.
#[derive(Clone, Copy)]
pub enum Variable<'a, 'r> {
    Name(Symbol),
    PredicateOperand(Scope, Symbol),
    /// A complex pattern with operands is known by their names.
    Complex(NodeRef<'a, 'r>),
}

impl PartialEq for Variable<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Name(a), Self::Name(b)) => a == b,
            (Self::PredicateOperand(a, x), Self::PredicateOperand(b, y)) => (a, x) == (b, y),
            (Self::Complex(a), Self::Complex(b)) => {
                a.op() == b.op() && a.children().map(NodeRef::symbol).eq(b.children().map(NodeRef::symbol))
            }
            _ => false,
        }
    }
}

/// Builds the steps of one pattern.
#[doc(alias = "MatcherGen")]
pub struct Builder<'b, 'a, 'r> {
    pub context: &'a Context<'a, 'r>,
    pub pattern: &'a Pattern<'r>,
    pub root: NodeRef<'a, 'r>,
    pub steps: &'b mut Vec<MatcherOp<'a, 'r>>,
    probe: &'b mut TypeProbe,
    pub next_slot: Slot,
    /// With the node that was recorded.
    variables: SmallVec<[(Variable<'a, 'r>, Slot, NodeRef<'a, 'r>); 12]>,
    /// The slots of each name that stands for what a complex pattern computes.
    pub complex_results: SmallVec<[(Symbol, Range<Slot>); 8]>,
    complex_nodes: SmallVec<[(NodeRef<'a, 'r>, Slot); 4]>,
    pub chains: Slots,
    pub register_inputs: Vec<(Record<'r>, Slot)>,
    /// That of the first inner node that gives glue.
    glue_slot: Option<Slot>,
    pub corrections: &'b mut Vec<Diagnostic>,
}

/// A pattern gives one matcher, unless its root is a complex pattern, which gives one for each opcode that it lists.
pub fn add_matchers<'a, 'r>(
    context: &'a Context<'a, 'r>,
    pattern: &'a Pattern<'r>,
    probe: &mut TypeProbe,
    steps: &mut Vec<MatcherOp<'a, 'r>>,
    matchers: &mut Vec<Matcher<'a, 'r>>,
    corrections: &mut Vec<Diagnostic>,
) -> Result<()> {
    corrections.extend(context.patterns.corrections(pattern));
    let root = context.patterns.source(pattern);
    let mut add = |opcode: Option<Record<'r>>| {
        steps.clear();
        probe.start(root);
        let mut builder = Builder {
            context,
            pattern,
            root,
            steps,
            probe,
            next_slot: 0,
            variables: SmallVec::new(),
            complex_results: SmallVec::new(),
            complex_nodes: SmallVec::new(),
            chains: Slots::new(),
            register_inputs: Vec::new(),
            glue_slot: None,
            corrections,
        };
        opcode.map(|node| builder.check_opcode(node)).transpose()?;
        builder.source()?;
        builder.result()?;
        matchers.push(builder.finish()?);
        Ok(())
    };
    match root.complex() {
        Some(complex) => complex.root_nodes.iter().try_for_each(|node| add(Some(node.def))),
        None => add(None),
    }
}

impl<'a, 'r> Builder<'_, 'a, 'r> {
    #[cold]
    pub fn error(&self, node: NodeRef, message: String) -> Diagnostic {
        diagnostic_at_word(Severity::Error, self.pattern.record, node.spelling(), message)
    }

    fn finish(self) -> Result<Matcher<'a, 'r>> {
        let (matcher, record) = (contract(self.steps, properties(self.root)), self.pattern.record);
        if let Some(excess) = matcher.steps().find_map(excess) {
            bail!(record, "this pattern {excess}, which the matcher table cannot hold");
        }
        if self
            .glue_slot
            .is_some_and(|glue| matcher.steps().flat_map(MatcherOp::inputs).any(|&slot| slot > glue))
        {
            self.corrections.push(Diagnostic::correction("inner-glue-slot", record.span()));
        }
        Ok(matcher)
    }

    pub fn slot_of(&self, variable: Variable<'a, 'r>) -> Option<Slot> {
        self.variables.iter().find(|entry| entry.0 == variable).map(|entry| entry.1)
    }

    pub fn take_slot(&mut self) -> Slot {
        self.next_slot += 1;
        self.next_slot - 1
    }

    fn record(&mut self, name: Symbol) -> Slot {
        self.steps.push(MatcherOp::Record(Aside((self.next_slot, name))));
        self.take_slot()
    }

    fn check_opcode(&mut self, node: Record<'r>) -> Result<()> {
        self.steps.push(MatcherOp::CheckOpcode(self.context.opcode(node)?));
        Ok(())
    }

    /// The slow tests come last: the subtarget's features, then complex patterns.
    fn source(&mut self) -> Result<()> {
        self.node(self.root)?;
        self.steps
            .extend(self.context.conditions[self.pattern.condition.index()].map(MatcherOp::CheckCondition));
        for (node, input) in std::mem::take(&mut self.complex_nodes) {
            let Some(complex) = node.complex() else { continue };
            let (mut slot, end) = (self.next_slot, self.next_slot + complex.operand_count as Slot);
            for named in self.names_complex_results(node).then_some(node).into_iter().chain(node.children()) {
                let is_matched = !named.is(node) && self.slot_of(Variable::Name(named.symbol())).is_some();
                if is_matched || self.complex_results.iter().any(|entry| entry.0 == named.symbol()) {
                    let (name, def) = (named.name(), complex.def);
                    let message = format!(
                        "`${name}` names a result of `{def}` and another value, but the selector cannot compare them"
                    );
                    return Err(self.error(node, message).into());
                }
                self.complex_results.push((named.symbol(), slot..end));
                slot += named.operand_count() as Slot;
            }
            self.steps.push(MatcherOp::CheckComplex(input, Same(complex)));
            self.next_slot += complex.operand_count as Slot;
            if complex.properties.has(NodeProperties::HAS_CHAIN) {
                let chain = self.take_slot();
                self.chains.push(chain);
            }
        }
        Ok(())
    }

    /// Records the current node or, if one of `variables` has a value, compares with that and returns its node.
    fn bind(
        &mut self,
        variables: impl Iterator<Item = Variable<'a, 'r>> + Clone,
        node: NodeRef<'a, 'r>,
        name: Symbol,
    ) -> Option<NodeRef<'a, 'r>> {
        let known = |variable| self.variables.iter().find(|entry| entry.0 == variable).map(|it| (it.1, it.2));
        let earlier = variables.clone().find_map(known);
        self.steps.extend(earlier.map(|(slot, _)| MatcherOp::CheckSame(slot)));
        let (slot, first) = earlier.unwrap_or_else(|| (self.record(name), node));
        if earlier.is_some() {
            self.variables.retain(|entry| !variables.clone().any(|variable| variable == entry.0));
        }
        variables.for_each(|variable| self.variables.push((variable, slot, first)));
        earlier.map(|_| first)
    }

    fn node(&mut self, node: NodeRef<'a, 'r>) -> Result<()> {
        let mut unproven = SmallVec::<[u16; 4]>::new();
        unproven.extend(
            (0..node.type_count()).filter(|&result| self.probe.needs_check(node, result)).map(|it| it as u16),
        );

        let arguments =
            node.predicate_arguments().map(|(scope, name)| Variable::PredicateOperand(scope, name));
        let variables = node.is_named().then(|| Variable::Name(node.symbol())).into_iter().chain(arguments);
        let first = variables.clone().next().and_then(|_| self.bind(variables, node, node.symbol()));
        // A value that was matched before is tested only for what this place adds.
        if let Some(first) = first {
            if implies(first, node) {
                return Ok(());
            }
            self.corrections.push(Diagnostic::correction("repeated-name-tests", self.pattern.record.span()));
        }
        match node.op() {
            _ if first.is_some_and(|first| implies_shape(first, node)) => {}
            Op::Complex(_) if self.names_complex_results(node) => {
                let slot = self.slot_of(Variable::Name(node.symbol()));
                self.complex_nodes.extend(slot.map(|slot| (node, slot)));
                let span = self.pattern.record.span();
                self.corrections.push(Diagnostic::correction("complex-pattern-in-parentheses", span));
            }
            Op::Complex(_) => {
                if self.bind([Variable::Complex(node)].into_iter(), node, Symbol::EMPTY).is_none() {
                    self.complex_nodes.push((node, self.next_slot - 1));
                }
            }
            _ if node.is_leaf() => self.leaf(node)?,
            _ => self.operator(node)?,
        }
        for call in node.predicates() {
            let operands =
                call.scope.map(|scope| self.predicate_operands(node, scope, call.fragment)).transpose()?;
            self.steps.push(MatcherOp::CheckPredicate(call.id, operands));
            if call.fragment.is_immediate() && call.fragment.tests_any(&Test::USES) {
                self.corrections.push(Diagnostic::correction("uses-of-immediate", call.fragment.def.span()));
            }
        }
        for result in unproven {
            self.steps.push(MatcherOp::CheckType(self.context.modal_types.of(node, result.into()), result));
        }
        Ok(())
    }

    fn predicate_operands(
        &self,
        node: NodeRef,
        scope: Scope,
        fragment: &llvm_model::patterns::Fragment,
    ) -> Result<Box<Slots>> {
        let slots =
            fragment.parameters.iter().map(|&name| self.slot_of(Variable::PredicateOperand(scope, name)));
        slots.collect::<Option<Slots>>().map(Box::new).ok_or_else(|| {
            let def = fragment.def;
            let message = format!(
                "the predicate of `{def}` reads its operands, but this pattern does not record them all"
            );
            self.error(node, message).note(def.span(), format!("`{def}` is defined here")).into()
        })
    }

    fn leaf(&mut self, node: NodeRef<'a, 'r>) -> Result<()> {
        let (records, is_root) = (self.context.records, node.is(self.root));
        if let Some(value) = node.signed_int() {
            if node.int() != Some(value) {
                self.corrections.push(Diagnostic::correction("unsigned-literal", self.pattern.record.span()));
            }
            if is_root {
                self.check_opcode(records.require_def("imm")?)?;
            }
            self.steps.push(MatcherOp::CheckInteger(value));
        }
        let Some(leaf) = node.leaf() else { return Ok(()) };
        match leaf.kind {
            LeafKind::ValueType(ValueTypeId::INVALID) if !node.is_named() => {
                let message =
                    format!("the selector cannot compare with `{}`, which depends on the mode", leaf.def);
                return Err(self.error(node, message).note(None, "write a pattern for each type").into());
            }
            LeafKind::ValueType(ty) if !node.is_named() => self.steps.push(MatcherOp::CheckValueType(ty)),
            LeafKind::ValueType(_) | LeafKind::SubRegisterIndex | LeafKind::SourceValue => {}
            kind if kind.is_class() => {}
            LeafKind::Register => {
                let slot = self.record(Symbol::EMPTY);
                self.register_inputs.push((leaf.def, slot));
            }
            LeafKind::ConditionCode => self.steps.push(MatcherOp::CheckConditionCode(leaf.def.id())),
            LeafKind::Complex => match self.slot_of(Variable::Name(node.symbol())) {
                Some(slot) => self.complex_nodes.push((node, slot)),
                None => {
                    return Err(self
                        .error(node, format!("the complex pattern `{}` needs a `$name`", leaf.def))
                        .into());
                }
            },
            LeafKind::AllOnes | LeafKind::AllZeros => {
                if is_root {
                    let is_scalable = self.context.types[node.ty()].is_scalable;
                    self.check_opcode(records.require_def(if is_scalable {
                        "splat_vector"
                    } else {
                        "build_vector"
                    })?)?;
                }
                self.steps.push(if leaf.kind == LeafKind::AllOnes {
                    MatcherOp::CheckAllOnes
                } else {
                    MatcherOp::CheckAllZeros
                });
            }
            _ => {
                let error = self.error(node, format!("`{}` does not say what to match in a DAG", leaf.def));
                return Err(error
                    .note(None, "use a register class, a value type, `imm` or a complex pattern")
                    .into());
            }
        }
        Ok(())
    }

    fn child(&mut self, position: usize, child: NodeRef<'a, 'r>) -> Result<()> {
        self.steps.push(MatcherOp::MoveChild(position as u32));
        self.node(child)?;
        self.steps.push(MatcherOp::MoveParent);
        Ok(())
    }

    fn operator(&mut self, node: NodeRef<'a, 'r>) -> Result<()> {
        let Some(def) = node.sd_node().map(|its| its.def) else {
            return Err(self
                .error(node, format!("`{}` cannot stand in the DAG to match", node.spelling()))
                .into());
        };
        let is_root = node.is(self.root);
        if let Some((check, operand)) = mask_check(node) {
            if is_root {
                self.check_opcode(def)?;
            }
            self.steps.push(check);
            return self.child(0, operand);
        }

        self.check_opcode(def)?;
        let properties = node.properties();
        if properties.has(NodeProperties::MEMORY_OPERAND) {
            self.steps.push(MatcherOp::RecordMemoryOperand);
        }
        let has_chain = properties.has(NodeProperties::HAS_CHAIN);
        if has_chain {
            let slot = self.record(Symbol::EMPTY);
            self.chains.push(slot);
            if !is_root && !self.is_only_input_of_root(node) {
                self.steps.push(MatcherOp::CheckFoldable);
            } else if !is_root
                && properties.has(NodeProperties::MEMORY_OPERAND)
                && self.has_other_variable_input(node)
            {
                self.steps.push(MatcherOp::CheckFoldable);
                let span = self.pattern.record.span();
                self.corrections.push(Diagnostic::correction("fold-under-variable-operands", span));
            }
        }
        if properties.has(NodeProperties::OUT_GLUE) && !is_root {
            let slot = self.record(Symbol::EMPTY);
            self.glue_slot.get_or_insert(slot);
        }
        if properties.has(NodeProperties::IN_GLUE | NodeProperties::OPTIONAL_IN_GLUE) {
            self.steps.push(MatcherOp::CaptureGlue);
        }
        node.children()
            .enumerate()
            .try_for_each(|(index, child)| self.child(index + usize::from(has_chain), child))
    }

    /// If so, no other path leads from the root to the node, and folding it cannot make a cycle.
    fn is_only_input_of_root(&self, node: NodeRef<'a, 'r>) -> bool {
        let other_inputs =
            NodeProperties::HAS_CHAIN | NodeProperties::IN_GLUE | NodeProperties::OPTIONAL_IN_GLUE;
        self.root.children().any(|child| child.is(node))
            && self.root.intrinsic().is_none()
            && self
                .root
                .sd_node()
                .is_some_and(|root| root.operand_count <= Some(1) && !root.properties.has(other_inputs))
    }

    /// Whether a root with any number of operands has one that could depend on the node. Those with a chain
    /// are left to the selector, which refuses a cycle when it merges their chains.
    fn has_other_variable_input(&self, node: NodeRef<'a, 'r>) -> bool {
        let is_harmless = |other: NodeRef| {
            other.int().is_some()
                || other.is_named() && other.symbol() == node.symbol()
                || properties(other).has(NodeProperties::HAS_CHAIN)
        };
        !self.root.children().all(is_harmless)
    }

    /// Whether the node's own name stands for what its complex pattern computes, rather than for the input.
    /// Mips has a custom inserter that reads the whole address from `(pattern:$name)`.
    fn names_complex_results(&self, node: NodeRef) -> bool {
        let is_for_inserter = || {
            let root = self.context.instruction(self.context.patterns.result(self.pattern));
            root.is_some_and(|instruction| instruction.is(Flag::CustomInserter))
        };
        node.is_leaf()
            || node.is_named() && node.child_count() == 0 && node.operand_count() > 0 && !is_for_inserter()
    }
}

/// A node's properties, also for a complex pattern that has operands.
#[inline]
pub fn properties(node: NodeRef) -> NodeProperties {
    match node.op() {
        Op::Complex(_) => node.complex().map(|complex| complex.properties).unwrap_or_default(),
        _ => node.properties(),
    }
}

/// Whether a value that matches `first` needs no more steps to match `second`.
fn implies(first: NodeRef, second: NodeRef) -> bool {
    let is_tested =
        |call: PredicateCall| first.predicates().any(|it| (it.id, it.scope) == (call.id, call.scope));
    second.predicates().all(is_tested) && implies_shape(first, second)
}

/// The same, but for the predicates on `second` itself.
fn implies_shape(first: NodeRef, second: NodeRef) -> bool {
    let is_any_value =
        |kind: LeafKind| kind.is_class() || matches!(kind, LeafKind::ValueType(_)) && second.is_named();
    let implies_child = |(first, second): (NodeRef, NodeRef)| {
        (!second.is_named() || first.symbol() == second.symbol())
            && second.predicate_arguments().all(|wanted| first.predicate_arguments().any(|it| it == wanted))
            && first.has_types_of(second)
            && implies(first, second)
    };
    second.op() == Op::Unset
        || second.leaf_kind().is_some_and(is_any_value)
        || (first.op(), first.child_count()) == (second.op(), second.child_count())
            && first.children().zip(second.children()).all(implies_child)
}

/// With the operand that is left to match.
fn mask_check<'a, 'r>(node: NodeRef<'a, 'r>) -> Option<(MatcherOp<'a, 'r>, NodeRef<'a, 'r>)> {
    let mask = node.mask()?;
    let check =
        if node.operator_name() == "and" { MatcherOp::CheckAnd(mask) } else { MatcherOp::CheckOr(mask) };
    Some((check, node.child(0)?))
}
