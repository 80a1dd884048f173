//! The actions that build a pattern's result.
//!
//! An instruction's operands are built before it, so actions are inserted, each before some other.

use gen_api::Same;
use llvm_model::instructions::{Flag, Instruction};
use llvm_model::patterns::{InstructionShape, LeafKind, NodeRef, Op, Pattern};
use llvm_model::registers::{Qualified, RegClassId, SubRegIndexId};
use llvm_model::value_types::ValueTypeId;
use td_records::Record;
use td_source::{Diagnostic, Symbol};

use super::import::Importer;
use super::rejection::{Imported, Rejection, skip};
use crate::table::{Action, ActionId, InstructionId, Llt, OperandId, Renderer, Test, TypeRef};

const NO_CLASS: &str = "the register class of a value in its result cannot be inferred";
const NO_INDEX: &str = "a sub-register index in its result is not a constant";

/// An instruction of the result, and the action that builds it.
#[derive(Clone, Copy)]
struct Built<'a, 'r> {
    node: NodeRef<'a, 'r>,
    shape: &'a InstructionShape<'r>,
    action: ActionId,
    number: u16,
}

impl<'a, 'r> Importer<'a, 'r> {
    pub fn build_result(
        &mut self,
        pattern: &Pattern,
        source: NodeRef<'a, 'r>,
        result: NodeRef<'a, 'r>,
    ) -> Imported {
        if result.is_leaf() {
            return self.build_copy(result);
        }
        let shape = result.instruction().ok_or(skip("its result is not an instruction", result.def_id()))?;
        self.check_result_count(source, shape)?;
        let kept = shape.def_count.min(source.type_count());
        let outputs = self.root_outputs(pattern, kept);
        for (output, &operand) in outputs.iter().enumerate() {
            let class =
                self.context.classes.of_output(result, output).ok_or(skip(NO_CLASS, shape.def.id()))?;
            self.require_class(operand, class);
        }

        let built = self.start_instruction(None, result, shape)?;
        let mut before = built.action;
        for (register, operand) in self.physical_inputs.clone() {
            before = self.add_build(Some(before), self.context.shared("COPY")?).0;
            self.draft.render(before, self.register(register, true, false));
            self.draft.render(before, Renderer::Copy(operand));
        }
        outputs.iter().for_each(|&operand| self.draft.render(built.action, Renderer::Copy(operand)));
        self.unused_outputs(before, built, kept)?;
        self.inputs(before, built)?;
        if let Some(&register) = pattern.defined_registers().first() {
            return Err(skip("it sets a physical register", register));
        }
        self.draft.try_mutating_root(built.action);
        self.constrain(None, built)
    }

    /// The root's operand for each of the first `count` outputs of the new instruction.
    fn root_outputs(&mut self, pattern: &Pattern, count: usize) -> smallvec::SmallVec<[OperandId; 2]> {
        let (order, operands) = (pattern.result_order(), self.draft.operands_of(InstructionId::ROOT));
        let position = |output| order.iter().take(count).position(|&giver| giver == output).unwrap_or(output);
        let outputs = (0..count).map(|output| operands[position(output)]).collect();
        if (0..count).any(|output| position(output) != output) {
            self.corrections.push(Diagnostic::correction("gisel-result-order", self.span()));
        }
        outputs
    }

    /// A register where a sub-register index belongs is a mistake, and not just something that cannot be imported.
    pub fn misplaced_register(&self, source: NodeRef<'a, 'r>, node: NodeRef<'a, 'r>) -> Option<Rejection> {
        let is_register = |node: NodeRef| {
            node.leaf_kind().is_some_and(|kind| kind.is_class() || kind == LeafKind::Register)
        };
        let index = match node.instruction()?.def.name() {
            "EXTRACT_SUBREG" => node.child(1),
            "INSERT_SUBREG" | "SUBREG_TO_REG" => node.children().next_back(),
            _ => None,
        };
        if let Some(index) = index {
            let mut is_misplaced = is_register(index);
            if index.is_named() {
                source.walk(|matched| {
                    is_misplaced |= matched.symbol() == index.symbol() && is_register(matched)
                });
            }
            if is_misplaced {
                return Some(self.not_an_index(node, index));
            }
        }
        node.children().find_map(|child| self.misplaced_register(source, child))
    }

    #[cold]
    fn not_an_index(&self, user: NodeRef, node: NodeRef) -> Rejection {
        let message =
            format!("`{}` needs a sub-register index in place of `{}`", user.spelling(), node.word());
        Rejection::Faulty(self.error(user, message).into())
    }

    fn require_class(&mut self, operand: OperandId, class: RegClassId) {
        self.draft.test(operand, Test::Bank(Same(self.context.classes.get(class))));
    }

    /// A result that is just a matched register becomes a `COPY`.
    fn build_copy(&mut self, result: NodeRef<'a, 'r>) -> Imported {
        let context = self.context;
        let class = context
            .classes
            .of_leaf(result)
            .ok_or(skip("its result is a leaf, but not a register class", result.def_id()))?;
        let copy = context.shared("COPY")?;
        let &output = self
            .draft
            .operands_of(InstructionId::ROOT)
            .first()
            .ok_or(skip("it has no result to copy", None))?;
        let name = copy.operands.first().and_then(|first| context.records.store().symbols.lookup(first.name));
        if name.is_some_and(|name| self.named(name).is_some()) {
            self.corrections.push(Diagnostic::correction("copy-output-name", self.span()));
        }
        self.require_class(output, class);

        let (action, built) = self.add_build(None, copy);
        self.draft.render(action, Renderer::Copy(output));
        let input = self.operand(result).map_or(Renderer::Immediate(0), Renderer::Copy);
        self.draft.render(action, input);
        self.draft
            .insert(None, Action::ConstrainOperand { built, operand: 0, class: context.classes.get(class) });
        Ok(())
    }

    fn check_result_count(&self, source: NodeRef, shape: &InstructionShape) -> Imported {
        let available = match shape.def_count {
            count if count >= source.type_count() => return Ok(()),
            count => count + shape.def.list("Defs")?.len(),
        };
        let is_unused = self.draft.instruction_tests(InstructionId::ROOT).contains(&Test::NoUse);
        match available >= source.type_count() || available == 0 && is_unused {
            true => Ok(()),
            false => {
                Err(skip("its instruction has fewer results than the node that it replaces", shape.def.id()))
            }
        }
    }

    fn add_build(&mut self, before: Option<ActionId>, instruction: &'a Instruction<'r>) -> (ActionId, u16) {
        let (action, number) = self.draft.add_build(before, instruction);
        let flags = self.context.flags.of(instruction);
        self.draft.build_mut(action).accesses_memory = flags.has(Flag::MayLoad) || flags.has(Flag::MayStore);
        (action, number)
    }

    fn start_instruction(
        &mut self,
        before: Option<ActionId>,
        node: NodeRef<'a, 'r>,
        shape: &'a InstructionShape<'r>,
    ) -> Imported<Built<'a, 'r>> {
        let instruction = match (shape.def.name(), self.context.instructions.get(shape.def)) {
            ("COPY_TO_REGCLASS" | "EXTRACT_SUBREG", _) | (_, None) => self.context.shared("COPY")?,
            (_, Some(instruction)) => instruction,
        };
        let (action, number) = self.add_build(before, instruction);
        self.draft.build_mut(action).implicit_defs_are_dead = true;
        Ok(Built { node, shape, action, number })
    }

    fn temporary(&mut self, before: ActionId, ty: Option<ValueTypeId>) -> Imported<(ActionId, u16)> {
        let types = self.context.types;
        let low_level = ty.and_then(|ty| Llt::of(types, ty, self.context.options.gisel_extended_llt));
        let low_level = low_level.ok_or(skip(
            "a value in its result has no low-level type",
            ty.and_then(|ty| types[ty].def).map(Record::id),
        ))?;
        Ok(self.draft.add_temporary(Some(before), TypeRef::Known(low_level)))
    }

    fn register(&self, def: Record<'r>, is_def: bool, is_dead: bool) -> Renderer<'a, 'r> {
        let name = match def.name() {
            "zero_reg" => Qualified(self.context.classes.all.namespace(), "NoRegister"),
            name => Qualified(def.get("Namespace").and_then(|it| it.as_str()).unwrap_or_default(), name),
        };
        Renderer::Register { name, is_def, is_dead }
    }

    /// Gives dead registers to the outputs from `first` on. Returns the earliest action so far.
    fn unused_outputs(
        &mut self,
        mut before: ActionId,
        built: Built<'a, 'r>,
        first: usize,
    ) -> Imported<ActionId> {
        for (output, operand) in built.shape.operands[..built.shape.def_count].iter().enumerate().skip(first)
        {
            if !self.context.records.record(operand.def).is_a("OptionalDefOperand") {
                let register;
                (before, register) = self.temporary(before, built.node.types().nth(output))?;
                self.draft.render(built.action, Renderer::TemporaryDef { register, is_dead: true });
                continue;
            }
            for value in self.context.patterns.vocabulary().defaults(operand.def) {
                let leaf = value
                    .leaf()
                    .filter(|leaf| matches!(leaf.kind, LeafKind::Register | LeafKind::ZeroRegister));
                let register =
                    leaf.ok_or(skip("the default of an optional output is not a register", operand.def))?.def;
                self.draft.render(built.action, self.register(register, true, true));
            }
        }
        Ok(before)
    }

    /// Builds a nested instruction just before `before`. Returns its register, and the earliest action so far.
    fn nested(&mut self, before: ActionId, node: NodeRef<'a, 'r>) -> Imported<(u16, ActionId)> {
        let shape = node.instruction().filter(|shape| shape.def_count > 0);
        let shape = shape
            .ok_or(skip("an operand in its result is not an instruction with an output", node.def_id()))?;
        let (made, register) = self.temporary(before, node.types().next())?;
        let built = self.start_instruction(Some(before), node, shape)?;
        self.draft.render(built.action, Renderer::TemporaryDef { register, is_dead: false });
        let earliest = self.unused_outputs(made, built, 1)?;
        let earliest = self.inputs(earliest, built)?;
        self.constrain(Some(before), built)?;
        Ok((register, earliest))
    }

    /// Returns the earliest action so far.
    fn inputs(&mut self, mut before: ActionId, built: Built<'a, 'r>) -> Imported<ActionId> {
        let Built { node, shape, action, .. } = built;
        let (mut inputs, mut children) = (shape.def_count..shape.operands.len(), node.children());
        match shape.def.name() {
            "EXTRACT_SUBREG" => return self.extracted(before, built).map(|()| before),
            "REG_SEQUENCE" => return self.sequence(before, built),
            "COPY_TO_REGCLASS" => _ = (inputs.next_back(), children.next_back()),
            _ => {}
        }
        let first_optional = shape.first_optional(shape.def_count);
        let uneven =
            || skip("an instruction in its result is not given one value for each operand", shape.def.id());
        for position in inputs {
            let operand = &shape.operands[position];
            if operand.has_default && (position < first_optional || children.len() == 0) {
                let mut values = self.context.patterns.vocabulary().defaults(operand.def);
                values.try_for_each(|value| self.input(&mut before, action, value))?;
            } else {
                self.input(&mut before, action, children.next().ok_or_else(uneven)?)?;
            }
        }
        if children.len() == 0 { Ok(before) } else { Err(uneven()) }
    }

    /// A def in the place of an index must be one.
    fn index(&self, user: NodeRef<'a, 'r>, position: usize) -> Imported<SubRegIndexId> {
        let node =
            user.child(position).filter(|node| node.leaf().is_some()).ok_or(skip(NO_INDEX, user.def_id()))?;
        self.context.classes.index(node).ok_or_else(|| self.not_an_index(user, node))
    }

    fn extracted(&mut self, before: ActionId, Built { node, action, .. }: Built<'a, 'r>) -> Imported {
        let (context, index) = (self.context, self.index(node, 1)?);
        let whole = node.child(0).ok_or(skip(NO_CLASS, node.def_id()))?;
        let renderer = if whole.is_leaf() {
            let class = context.classes.of_leaf(whole).ok_or(skip(NO_CLASS, node.def_id()))?;
            if context.classes.split(class, index).is_some_and(|(holders, _)| holders != class) {
                return Err(skip(
                    "an `EXTRACT_SUBREG` would first need a copy to a narrower class",
                    whole.def_id(),
                ));
            }
            let number = index.number() as u16;
            let copy = |operand| Renderer::CopySubRegister(operand, number);
            self.complex_part(whole, Some(number))
                .or_else(|| self.operand(whole).map(copy))
                .unwrap_or(Renderer::Immediate(0))
        } else {
            Renderer::TemporaryPart(self.nested(before, whole)?.0, context.sub_registers.index(index))
        };
        self.draft.render(action, renderer);
        Ok(())
    }

    fn sequence(
        &mut self,
        mut before: ActionId,
        Built { node, action, .. }: Built<'a, 'r>,
    ) -> Imported<ActionId> {
        for (position, value) in node.children().enumerate().skip(1).step_by(2) {
            let index = self.index(node, position + 1)?;
            self.input(&mut before, action, value)?;
            self.draft.render(action, Renderer::Immediate(index.number() as i64));
        }
        Ok(before)
    }

    /// Gives the instruction that `action` builds one operand.
    fn input(&mut self, before: &mut ActionId, action: ActionId, node: NodeRef<'a, 'r>) -> Imported {
        let context = self.context;
        let renderer = match (node.op(), node.leaf().map(|leaf| (leaf.kind, leaf.def))) {
            _ if node.is_named() => self.named_input(node)?,
            (Op::Int(value), _) => Some(Renderer::Immediate(value)),
            (Op::Transform(def), _) => {
                let custom = context
                    .renderers
                    .get(&def)
                    .ok_or(skip("a transform has no `GISDNodeXFormEquiv`", def))?;
                let input = node.child(0).unwrap_or(node);
                if !input.is_named() && !custom.takes_operand {
                    let correction = Diagnostic::correction("transform-of-unmatched-value", self.span());
                    self.object(correction, "a transform is given something other than a matched value", def);
                }
                match custom.takes_operand {
                    true => self.operand(input).map(|id| Renderer::CustomOfOperand(id, custom.function)),
                    false => self.instruction(input).map(|id| Renderer::Custom(id, custom.function)),
                }
            }
            (Op::Instruction(_), _) => {
                let register;
                (register, *before) = self.nested(*before, node)?;
                Some(Renderer::Temporary(register))
            }
            (_, Some((LeafKind::Register | LeafKind::ZeroRegister, def))) => {
                Some(self.register(def, false, false))
            }
            (_, Some((LeafKind::UndefinedTiedInput, _))) => {
                let (_, register) = self.temporary(*before, node.types().next())?;
                let (undefined, _) = self.add_build(Some(*before), context.shared("IMPLICIT_DEF")?);
                self.draft.render(undefined, Renderer::TemporaryDef { register, is_dead: false });
                Some(Renderer::Temporary(register))
            }
            _ => {
                let index = context
                    .classes
                    .index(node)
                    .ok_or(skip("GlobalISel cannot build an operand of its result", node.def_id()))?;
                Some(Renderer::Immediate(index.number() as i64))
            }
        };
        // Without a renderer there is a fault, and the rule will not be used.
        self.draft.render(action, renderer.unwrap_or(Renderer::Immediate(0)));
        Ok(())
    }

    fn complex_part(&self, node: NodeRef, sub_register: Option<u16>) -> Option<Renderer<'a, 'r>> {
        let found = self.complex_parts.iter().find(|part| part.name == node.symbol())?;
        Some(Renderer::ComplexPart { renderer: found.renderer, part: found.part, sub_register })
    }

    fn named_input(&mut self, node: NodeRef<'a, 'r>) -> Imported<Option<Renderer<'a, 'r>>> {
        if let Some(part) = self.complex_part(node, None) {
            return Ok(Some(part));
        }
        let unsupported =
            || skip("GlobalISel cannot pass a matched operand of this kind to its result", node.def_id());
        let Some(leaf) = node.leaf() else {
            return Ok(match node.operator_name() {
                "imm" => self.instruction(node).map(Renderer::ConstantOf),
                "fpimm" => self.instruction(node).map(Renderer::FloatOf),
                "bb" | "timm" | "tframeindex" => self.operand(node).map(Renderer::Copy),
                "" => Some(Renderer::Copy(
                    self.named(node.symbol())
                        .ok_or(skip("its result uses a name that is no operand", None))?
                        .id,
                )),
                _ => return Err(unsupported()),
            });
        };
        let zero = if leaf.kind == LeafKind::RegisterOperand {
            leaf.def.optional_def("GIZeroRegister")?
        } else {
            None
        };
        Ok(match (leaf.kind, zero) {
            (LeafKind::Complex, _) if !self.context.matchers.contains_key(&leaf.def.id()) => {
                return Err(skip("a complex pattern has no `GIComplexPatternEquiv`", leaf.def.id()));
            }
            (LeafKind::Complex, _) => self
                .operand(node)
                .and(self.named(node.symbol()))
                .map(|named| Renderer::Complex(named.renderer)),
            (_, Some(zero)) => self.operand(node).map(|id| Renderer::CopyOrZero(id, zero)),
            (kind, _) if kind.is_class() || matches!(kind, LeafKind::ValueType(_)) => {
                self.operand(node).map(Renderer::Copy)
            }
            _ => return Err(unsupported()),
        })
    }

    /// The matched operand with a node's name. If there is none, notes the fault.
    fn operand(&mut self, node: NodeRef) -> Option<OperandId> {
        let found = self.named(node.symbol()).map(|named| named.id);
        found.or_else(|| self.note_missing(node, "an operand"))
    }

    fn instruction(&mut self, node: NodeRef) -> Option<InstructionId> {
        let found = self.instructions.iter().find(|entry| entry.0 == node.symbol()).map(|entry| entry.1);
        found.or_else(|| self.note_missing(node, "an instruction"))
    }

    #[cold]
    fn note_missing<T>(&mut self, node: NodeRef, what: &str) -> Option<T> {
        let name =
            if node.symbol() == Symbol::EMPTY { node.spelling().into() } else { format!("${}", node.name()) };
        let error =
            self.error(node, format!("for GlobalISel, `{name}` must name {what} that the pattern matches"));
        self.fault.get_or_insert(error.note(None, "set `GISelShouldIgnore` to leave the pattern out"));
        None
    }

    /// Puts an instruction's registers into their classes. Copies and sub-register operations declare none.
    fn constrain(
        &mut self,
        before: Option<ActionId>,
        Built { node, shape, number: built, .. }: Built<'a, 'r>,
    ) -> Imported {
        let classes = &self.context.classes;
        let known = |class: Option<RegClassId>| class.ok_or(skip(NO_CLASS, shape.def.id()));
        let of_child = |position| known(node.child(position).and_then(|child| classes.of_value(child)));
        let wanted: smallvec::SmallVec<[(usize, RegClassId); 8]> = match shape.def.name() {
            "COPY_TO_REGCLASS" => [(0, known(classes.of_output(node, 0))?)][..].into(),
            "EXTRACT_SUBREG" => {
                let split = classes.split(of_child(0)?, self.index(node, 1)?);
                let (whole, part) =
                    split.ok_or(skip("no register of an `EXTRACT_SUBREG`'s class has its index", None))?;
                [(0, part), (1, whole)][..].into()
            }
            name @ ("INSERT_SUBREG" | "SUBREG_TO_REG") => {
                // The part comes just before the index, whatever precedes it.
                let position = node.child_count().saturating_sub(2);
                let (part, whole) = (of_child(position)?, known(classes.of_output(node, 0))?);
                let input = (name == "INSERT_SUBREG").then_some((1, whole));
                [(0, whole)].into_iter().chain(input).chain([(position + 1, part)]).collect()
            }
            "REG_SEQUENCE" => {
                let whole = of_child(0)?;
                let parts = (1..node.child_count())
                    .step_by(2)
                    .map(|position| Ok((position, self.part_class(node, whole, position + 1)?)));
                [Ok((0, whole))].into_iter().chain(parts).collect::<Imported<_>>()?
            }
            _ => {
                self.draft.insert(before, Action::Constrain(built));
                return Ok(());
            }
        };
        for (operand, class) in wanted {
            self.draft.insert(
                before,
                Action::ConstrainOperand { built, operand: operand as u16, class: classes.get(class) },
            );
        }
        Ok(())
    }

    fn part_class(
        &self,
        sequence: NodeRef<'a, 'r>,
        whole: RegClassId,
        position: usize,
    ) -> Imported<RegClassId> {
        let (classes, index) = (&self.context.classes, self.index(sequence, position)?);
        classes.split(whole, index).map(|(_, part)| part).ok_or_else(|| {
            if self.context.release.skips_unfit_reg_sequences() {
                return skip("no register of a `REG_SEQUENCE`'s class has one of its indices", None);
            }
            let (class, name) = (&classes.get(whole).name, &self.context.sub_registers.index(index).name);
            let message = format!(
                "`REG_SEQUENCE` fills `{name}`, but no class holds that part of a register of `{class}`"
            );
            Rejection::Faulty(self.error(sequence.child(position).unwrap_or(sequence), message).into())
        })
    }
}
