//! The steps that build a pattern's result.

use gen_api::Same;
use llvm_model::NodeProperties;
use llvm_model::hw_modes::HwModeId;
use llvm_model::instructions::{Flag, Flags, Instruction};
use llvm_model::patterns::{InstructionShape, LeafKind, ModalType, NodeRef, Op, Test};
use llvm_model::value_types::ValueTypeId;
use smallvec::{SmallVec, smallvec};
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::contract::can_morph;
use super::source::{Builder, Variable, properties};
use super::step::{Aside, MatcherOp, NewNode, NodeFlags, Slots};

fn accesses_memory(flags: Flags) -> bool {
    flags.has(Flag::MayLoad) || flags.has(Flag::MayStore)
}

/// What every instruction of a result needs to know of the whole pattern.
#[derive(Clone, Copy)]
struct Whole<'a, 'r> {
    result: NodeRef<'a, 'r>,
    source_properties: NodeProperties,
}

impl<'a, 'r> Builder<'_, 'a, 'r> {
    pub fn result(&mut self) -> Result<()> {
        if !self.chains.is_empty() {
            self.steps.push(MatcherOp::MergeChains(Box::new(std::mem::take(&mut self.chains))));
        }
        let result = self.context.patterns.result(self.pattern);
        let mut values = Slots::new();
        let source_properties = self.source_properties();
        self.operand(Whole { result, source_properties }, result, &mut values)?;
        let results = self.replacements(result, &values)?;
        self.steps.push(MatcherOp::Complete(Box::new((results, Same(self.pattern)))));
        Ok(())
    }

    /// Those of any node of the source.
    fn source_properties(&mut self) -> NodeProperties {
        let (mut all, mut seen_by_llvm) = (NodeProperties::default(), NodeProperties::default());
        self.root.walk(|node| {
            all |= properties(node);
            seen_by_llvm |= node.properties();
        });
        let passed_on = [NodeProperties::HAS_CHAIN, NodeProperties::MEMORY_OPERAND];
        if passed_on.into_iter().any(|property| all.has(property) && !seen_by_llvm.has(property)) {
            self.corrections
                .push(Diagnostic::correction("complex-operator-chain", self.pattern.record.span()));
        }
        seen_by_llvm | all.only(passed_on[0] | passed_on[1])
    }

    /// Of the result's `values`, the one for each result of the matched node.
    fn replacements(&mut self, result: NodeRef<'a, 'r>, values: &Slots) -> Result<Slots> {
        let (pattern, count) = (self.pattern, self.root.type_count());
        // A predicate may have found that nothing uses a result. Then any value will do for it.
        let may_be_unused = |at: usize| {
            self.root
                .predicates()
                .any(|call| !call.fragment.code.is_empty() || at == 0 && call.fragment.tests(Test::NoUse))
        };
        let value = |at: usize| {
            let value = values.get(*pattern.result_order().get(at).unwrap_or(&at));
            value.copied().or_else(|| may_be_unused(at).then_some(0))
        };
        let Some(results) = (0..count).map(value).collect::<Option<Slots>>() else {
            let (old, new, given) = (self.root.spelling(), result.word(), values.len());
            let message = format!(
                "`{old}` has {count} result{}, but `{new}` gives {given}",
                if count == 1 { "" } else { "s" }
            );
            return Err(self.error(result, message).into());
        };
        // llvm-tblgen counts the extra results twice, which shows unless the node is changed in place.
        let extra = pattern.extra_results().len();
        let is_morphed = |step: &MatcherOp| match step {
            MatcherOp::EmitNode(node) => can_morph(node, &results, properties(self.root)),
            _ => false,
        };
        let lists_too_many =
            extra > 0 && (count + extra > values.len() || !self.steps.last().is_some_and(is_morphed));
        if self.context.patterns.corrects_result_order(pattern) {
            self.corrections.push(Diagnostic::correction("result-order", pattern.record.span()));
        } else if lists_too_many {
            self.corrections.push(Diagnostic::correction("result-count", pattern.record.span()));
        }
        Ok(results)
    }

    fn produce(&mut self, step: MatcherOp<'a, 'r>, out: &mut Slots) {
        self.steps.push(step);
        out.push(self.take_slot());
    }

    /// Appends the slots that hold a node's values.
    fn operand(&mut self, whole: Whole<'a, 'r>, node: NodeRef<'a, 'r>, out: &mut Slots) -> Result<()> {
        if node.is_named() {
            return self.named(node, out);
        } else if let Some((shape, instruction)) = node.instruction().zip(self.context.instruction(node)) {
            return self.instruction(whole, node, shape, instruction, out);
        }
        let step = match (node.op(), node.child(0)) {
            (Op::Transform(transform), Some(child)) => {
                let mut input = Slots::new();
                self.operand(whole, child, &mut input)?;
                let Some(&slot) = input.first() else { return Err(self.gives_nothing(child)) };
                MatcherOp::Transform(slot, transform)
            }
            (Op::Int(value), _) if self.context.release.selector_extends_new_constants() => {
                MatcherOp::EmitInteger(self.context.modal_types.of(node, 0), value)
            }
            (Op::Int(value), _) => {
                let unused_bits =
                    64_u64.checked_sub(self.context.types[node.ty()].size).map_or(0, |bits| bits % 64);
                MatcherOp::EmitInteger(node.ty().into(), value << unused_bits >> unused_bits)
            }
            _ => self.constant(node)?,
        };
        self.produce(step, out);
        Ok(())
    }

    fn gives_nothing(&self, node: NodeRef) -> td_source::Error {
        self.error(node, format!("`{}` gives no value, but one is needed here", node.spelling())).into()
    }

    fn named(&mut self, node: NodeRef<'a, 'r>, out: &mut Slots) -> Result<()> {
        let computed =
            self.complex_results.iter().find(|entry| entry.0 == node.symbol()).map(|it| it.1.clone());
        // The input of a complex operator is recorded once for its name, and again for the operator.
        let is_recorded_twice = |slot| {
            matches!(node.op(), Op::Complex(_)) && self.slot_of(Variable::Complex(node)) == Some(slot + 1)
        };
        let copies = |slot| slot..slot + 1 + u32::from(is_recorded_twice(slot));
        let recorded = || self.slot_of(Variable::Name(node.symbol())).map(copies);
        let Some(slots) = computed.clone().or_else(recorded) else {
            return Err(self
                .error(node, format!("`${}` is not recorded when this pattern is matched", node.name()))
                .into());
        };
        if computed.is_none() && matches!(node.operator_name(), "imm" | "fpimm") {
            self.produce(MatcherOp::ConvertToTarget(slots.start), out);
        } else if node.operand_count() > slots.len() {
            let (name, wanted, given) = (node.name(), node.operand_count(), slots.len());
            let message = format!(
                "`${name}` must fill {wanted} of an instruction's operands here, but the match gives it {given}"
            );
            return Err(self.error(node, message).into());
        } else {
            out.extend(slots.take(node.operand_count()));
        }
        Ok(())
    }

    fn constant(&self, node: NodeRef<'a, 'r>) -> Result<MatcherOp<'a, 'r>> {
        let (context, user) = (self.context, self.pattern.record);
        let unusable = || {
            self.error(
                node,
                format!("`{}` needs a `$name` from the DAG to stand in a result", node.spelling()),
            )
        };
        let (leaf, ty) = (node.leaf().ok_or_else(unusable)?, context.modal_types.of(node, 0));
        Ok(match leaf.kind {
            LeafKind::Register => {
                MatcherOp::EmitRegister(ty, Some(context.registers.require(leaf.def, user)?))
            }
            LeafKind::ZeroRegister => MatcherOp::EmitRegister(ty, None),
            LeafKind::RegisterClass => MatcherOp::EmitClass(context.classes.require(leaf.def, user)?),
            LeafKind::RegisterOperand if leaf.def.is_a("RegisterByHwMode") => {
                let message =
                    format!("the DAG selector cannot use `{}`, which is a `RegisterByHwMode`", leaf.def);
                let error = leaf.def.error(message).note(unusable().span, "this pattern has it");
                return Err(error
                    .note(None, "write a pattern for each of its registers, under that mode's predicates")
                    .into());
            }
            LeafKind::RegisterOperand => {
                MatcherOp::EmitClass(context.classes.require(leaf.def.def("RegClass")?, user)?)
            }
            LeafKind::SubRegisterIndex => {
                MatcherOp::EmitSubRegisterIndex(context.registers.index_id(leaf.def).ok_or_else(unusable)?)
            }
            LeafKind::UndefinedTiedInput => {
                let instruction = context
                    .instructions
                    .get(context.records.require_def("IMPLICIT_DEF")?)
                    .ok_or_else(unusable)?;
                self.new_node(instruction, smallvec![ty], Slots::new(), NodeFlags::default())
            }
            _ => return Err(unusable().into()),
        })
    }

    fn new_node(
        &self,
        instruction: &'a Instruction<'r>,
        types: SmallVec<[ModalType; 4]>,
        operands: Slots,
        flags: NodeFlags,
    ) -> MatcherOp<'a, 'r> {
        let (first_result, pattern) = (Aside(self.next_slot), Aside(self.pattern));
        MatcherOp::EmitNode(Box::new(NewNode {
            instruction: Same(instruction),
            types,
            operands,
            flags,
            first_result,
            pattern,
        }))
    }

    fn inputs(
        &mut self,
        whole: Whole<'a, 'r>,
        node: NodeRef<'a, 'r>,
        shape: &InstructionShape,
    ) -> Result<Slots> {
        let vocabulary = self.context.patterns.vocabulary();
        let result_count = vocabulary.result_count(shape);
        let first_optional = shape.first_optional(result_count);
        let (mut slots, mut children) = (Slots::new(), node.children());
        for (position, operand) in shape.operands.iter().enumerate().skip(result_count) {
            if operand.has_default && (position < first_optional || children.len() == 0) {
                vocabulary
                    .defaults(operand.def)
                    .try_for_each(|value| self.loose_input(whole, value, &mut slots))?;
                continue;
            }
            let filled = slots.len() + operand.width();
            while slots.len() < filled {
                let Some(child) = children.next() else {
                    return Err(self
                        .error(node, format!("`{}` is not given all parts of its operands", shape.def))
                        .into());
                };
                let before = slots.len();
                self.operand(whole, child, &mut slots)?;
                if slots.len() == before {
                    return Err(self.gives_nothing(child));
                } else if child.instruction().is_some() {
                    slots.truncate(before + 1);
                }
            }
        }
        if shape.is_variadic {
            children.try_for_each(|child| self.loose_input(whole, child, &mut slots))?;
        }
        Ok(slots)
    }

    /// A default or variadic operand. As in any other place, an instruction stands for its first result.
    fn loose_input(&mut self, whole: Whole<'a, 'r>, node: NodeRef<'a, 'r>, slots: &mut Slots) -> Result<()> {
        let before = slots.len();
        self.operand(whole, node, slots)?;
        if node.instruction().is_some() && slots.len() > before + 1 {
            slots.truncate(before + 1);
            self.corrections.push(Diagnostic::correction("inner-extra-results", self.pattern.record.span()));
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        whole: Whole<'a, 'r>,
        node: NodeRef<'a, 'r>,
        shape: &InstructionShape,
        instruction: &'a Instruction<'r>,
        out: &mut Slots,
    ) -> Result<()> {
        let context = self.context;
        let operands = self.inputs(whole, node, shape)?;
        let mut types: SmallVec<[ModalType; 4]> =
            (0..node.type_count()).map(|result| context.modal_types.of(node, result)).collect();
        if node.is(whole.result) {
            for &(register, slot) in &self.register_inputs {
                self.steps.push(MatcherOp::CopyToRegister(
                    slot,
                    context.registers.require(register, self.pattern.record)?,
                ));
            }
            for &register in self.pattern.extra_results() {
                types.push(self.register_type(context.records.record(register))?.into());
            }
        }
        let is_chain_or_glue = |ty| matches!(context.types[ty].name, "Other" | "Glue");
        let value_count = types.iter().take_while(|ty| !ty.fixed().is_some_and(is_chain_or_glue)).count();
        let flags = self.node_flags(whole, node, instruction);
        if flags.variadic.is_some_and(|fixed| usize::from(fixed) != self.root.child_count()) {
            self.corrections
                .push(Diagnostic::correction("variadic-chain-offset", self.pattern.record.span()));
        }
        let step = self.new_node(instruction, types, operands, flags);
        self.steps.push(step);
        (0..value_count).for_each(|_| out.push(self.take_slot()));
        Ok(())
    }

    /// The first type of the first class that holds it.
    fn register_type(&self, register: Record<'r>) -> Result<ValueTypeId> {
        let context = self.context;
        let class =
            context.classes.containing(context.registers.require(register, self.pattern.record)?).next();
        let ty =
            class.and_then(|class| context.classes[class].types().first()?.get(HwModeId::DEFAULT).copied());
        Ok(ty.or(context.types.named("Other")).unwrap_or(ValueTypeId::INVALID))
    }

    fn node_flags(
        &self,
        whole: Whole<'a, 'r>,
        node: NodeRef<'a, 'r>,
        instruction: &Instruction,
    ) -> NodeFlags {
        let (is_root, source) = (node.is(whole.result), whole.source_properties);
        let flags = || self.context.flags.of(instruction);
        let needs_order = |flags: Flags| {
            accesses_memory(flags)
                || [Flag::CtrlDep, Flag::FoldableAsLoad, Flag::SideEffects].iter().any(|&it| flags.has(it))
        };
        // The memory operands go to the one instruction that accesses memory, or else to the root.
        let takes_memory = || match self.count_memory_accesses(whole.result) {
            1 => accesses_memory(flags()),
            _ => is_root,
        };
        let takes_glue = source.has(NodeProperties::IN_GLUE | NodeProperties::OPTIONAL_IN_GLUE);
        let chain = source.has(NodeProperties::HAS_CHAIN)
            && (self.context.flags.has_chain(instruction).unwrap_or(is_root) || needs_order(flags()));
        // The selector skips a chain among the matched node's operands if the new node has one.
        let root = self.root.properties();
        let matched = || self.root.child_count() + usize::from(root.has(NodeProperties::HAS_CHAIN));
        NodeFlags {
            chain,
            glue_in: is_root && (takes_glue || !self.register_inputs.is_empty()),
            glue_out: is_root && source.has(NodeProperties::OUT_GLUE),
            memory: source.has(NodeProperties::MEMORY_OPERAND) && takes_memory(),
            variadic: (is_root && root.has(NodeProperties::VARIADIC))
                .then(|| matched().saturating_sub(chain.into()) as u16),
        }
    }

    fn count_memory_accesses(&self, node: NodeRef<'a, 'r>) -> usize {
        self.context.instruction(node).map_or(0, |instruction| {
            usize::from(accesses_memory(self.context.flags.of(instruction)))
                + node.children().map(|child| self.count_memory_accesses(child)).sum::<usize>()
        })
    }
}
