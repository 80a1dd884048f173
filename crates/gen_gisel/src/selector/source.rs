//! The tests that match a pattern's source.

use gen_api::Same;
use llvm_model::intrinsics::FunctionAttribute;
use llvm_model::patterns::{self, ImmediateKind, Leaf, LeafKind, NodeRef, Op};
use llvm_model::value_types::{ValueTypeId, ValueTypes};
use td_records::Record;
use td_source::{Diagnostic, Symbol};

use super::context::{Equivalent, Generic};
use super::import::{ComplexPart, Importer, Name, NamedOperand};
use super::predicates::NO_GISEL_CODE;
use super::rejection::{Imported, Rejection, skip};
use crate::table::{Bound, InstructionId, Llt, OperandId, Test, name_key};

/// What a generic instruction declares of an operand.
#[derive(Clone, Copy, Default)]
struct Declared {
    is_pointer: bool,
    is_immediate: bool,
    ignores_number_kind: bool,
}

fn choose_generic<'a, 'r>(
    equivalent: &Equivalent<'a, 'r>,
    node: NodeRef<'_, 'r>,
    types: &ValueTypes<'r>,
) -> Generic<'a, 'r> {
    use patterns::Test::{AnyExtending, Atomic, Load, SignExtending, Store, Truncating, ZeroExtending};
    let has_float_input = node.child(0).is_some_and(|first| types[first.ty()].is_float);
    let is_convergent =
        node.intrinsic().is_some_and(|intrinsic| intrinsic.details.has(FunctionAttribute::Convergent));
    let of_access = || {
        let (mut extends, mut truncates) = (false, false);
        node.predicates().map(|call| call.fragment).find_map(|fragment| {
            extends |= fragment.tests(AnyExtending);
            truncates |= fragment.tests(Truncating);
            let (reads, writes) = (fragment.tests_any(&[Load, Atomic]), fragment.tests_any(&[Store, Atomic]));
            let holds_float =
                || fragment.memory_type.is_some_and(|def| types.of(def).is_ok_and(|ty| types[ty].is_float));
            (equivalent.if_sign_extending.filter(|_| reads && fragment.tests(SignExtending)))
                .or(equivalent.if_zero_extending.filter(|_| reads && fragment.tests(ZeroExtending)))
                .or(equivalent.if_float_extending.filter(|_| reads && extends && holds_float()))
                .or(equivalent.if_float_truncating.filter(|_| writes && truncates && holds_float()))
        })
    };
    let special = equivalent
        .if_float
        .filter(|_| has_float_input)
        .or(equivalent.if_convergent.filter(|_| is_convergent));
    special.or_else(of_access).unwrap_or(equivalent.usual)
}

/// Whether two trees ask the same of a value.
fn are_alike(a: NodeRef, b: NodeRef) -> bool {
    a.op() == b.op()
        && a.symbol() == b.symbol()
        && a.predicates().map(|call| call.id).eq(b.predicates().map(|call| call.id))
        && a.child_count() == b.child_count()
        && a.children().zip(b.children()).all(|(a, b)| are_alike(a, b))
}

/// Whether a node asks more of a value than a type or a class.
fn has_shape(node: NodeRef) -> bool {
    !node.is_leaf()
        || node.int().is_some()
        || matches!(node.leaf_kind(), Some(LeafKind::Complex | LeafKind::AllOnes | LeafKind::AllZeros))
}

impl<'a, 'r> Importer<'a, 'r> {
    pub fn match_instruction(&mut self, id: InstructionId, node: NodeRef<'a, 'r>) -> Imported {
        let context = self.context;
        let outer = self.ignores_copies;
        self.obey_flags(node.gisel_flags());
        self.instructions.push((node.symbol(), id));
        let equivalent = match node.def_id().filter(|_| !node.is_leaf()) {
            Some(def) => Some(context.equivalents.get(&def).ok_or(skip("a node has no `GINodeEquiv`", def))?),
            None if node.int().is_some() => None,
            None => return Err(skip("its root is a leaf that is not an integer", node.def_id())),
        };
        let generic = equivalent.map(|equivalent| choose_generic(equivalent, node, context.types));
        let opcode =
            generic.map_or_else(|| context.shared("G_CONSTANT"), |generic| Ok(generic.instruction))?;
        self.draft.test_instruction(id, Test::Opcode(Same(opcode)));
        if equivalent.is_some_and(|it| it.is_not_atomic) {
            self.draft.test_instruction(id, Test::Ordering(Bound::Exactly, &"NotAtomic"));
        } else if equivalent.is_some_and(|it| it.is_atomic) {
            self.draft.test_instruction(id, Test::Ordering(Bound::AtLeast, &"Unordered"));
        }

        for result in 0..node.type_count() {
            let operand = self.add_operand(id, None).0;
            let declared = generic.map(|generic| Declared {
                is_pointer: generic.gives_pointer(result),
                is_immediate: false,
                ignores_number_kind: generic.ignores_number_kinds,
            });
            self.match_type(operand, node, result, declared.unwrap_or_default())?;
        }
        node.predicates().try_for_each(|call| self.match_predicate(id, call, equivalent))?;
        if node.has_predicates() {
            self.complete_access(id, node, opcode, equivalent);
        }
        match generic {
            Some(_) if matches!(opcode.name, "G_CONSTANT" | "G_FCONSTANT" | "G_FRAME_INDEX") => {
                _ = self.add_operand(id, None)
            }
            Some(_) if opcode.name == "G_BLOCK_ADDR" && context.release.matches_block_addresses() => {
                _ = self.add_named_operand(id, node)
            }
            Some(generic) => self.match_inputs(id, node, generic)?,
            None => {
                let operand = self.add_named_operand(id, node);
                node.int().into_iter().for_each(|value| _ = self.draft.test(operand, Test::Literal(value)));
            }
        }
        self.complete_operand_slots(id, node);
        self.ignores_copies = outer;
        Ok(())
    }

    /// Adds an instruction's next operand. Also returns whether it repeats an earlier one.
    fn add_operand(&mut self, instruction: InstructionId, name: Option<Name<'a, 'r>>) -> (OperandId, bool) {
        let id = self.draft.add_operand(instruction, self.draft.operands_of(instruction).len(), false);
        (id, name.is_some_and(|name| !self.name_operand(id, name)))
    }

    fn add_named_operand(&mut self, instruction: InstructionId, node: NodeRef<'a, 'r>) -> OperandId {
        self.add_operand(instruction, node.is_named().then(|| Name::Given(node.symbol()))).0
    }

    /// Returns whether the name is new. If it is not, the operand must equal the one that has it.
    pub fn name_operand(&mut self, id: OperandId, name: Name<'a, 'r>) -> bool {
        let earlier = self.operands.iter().find(|operand| operand.name == name).map(|operand| operand.id);
        match earlier {
            Some(earlier) => self.draft.test_same(id, earlier, name_key(name), self.ignores_copies),
            None => self.operands.push(NamedOperand { name, id, renderer: self.renderer_count }),
        }
        earlier.is_none()
    }

    fn match_type(
        &mut self,
        operand: OperandId,
        node: NodeRef,
        result: usize,
        declared: Declared,
    ) -> Imported {
        let (types, is_pointer) = (self.context.types, declared.is_pointer);
        let is_extended = self.context.options.gisel_extended_llt;
        let id = node.types().nth(result).unwrap_or(node.ty());
        let test = match (
            Llt::of(types, id, is_extended && !declared.ignores_number_kind),
            node.address_space(result),
        ) {
            (None, _) if is_pointer && matches!(types[id].name, "iPTR" | "cPTR") => Test::Pointer(0),
            (None, _) if types[id].name == "Metadata" && self.context.release.matches_metadata_operands() => {
                return Ok(());
            }
            (None, _) => {
                return Err(skip("a matched value has no low-level type", types[id].def.map(Record::id)));
            }
            (Some(ty), _) if is_pointer => Test::Pointer(ty.size()),
            (Some(ty), Some(address_space)) => Test::Type(Llt::Pointer { address_space, size: ty.size() }),
            (Some(ty), None) if is_extended && declared.ignores_number_kind => Test::Shape(ty),
            (Some(ty), None) => Test::Type(ty),
        };
        self.draft.test(operand, test);
        Ok(())
    }

    fn match_inputs(&mut self, id: InstructionId, node: NodeRef<'a, 'r>, generic: Generic) -> Imported {
        let opcode = generic.instruction.name;
        let mut inputs = node.children().enumerate();
        // A comparison's condition is the node's last operand, but the instruction's first.
        if matches!(opcode, "G_ICMP" | "G_FCMP")
            && let Some(last) = node.children().next_back().filter(|last| last.is_leaf())
        {
            let code = last.leaf().filter(|leaf| leaf.kind == LeafKind::ConditionCode);
            let code = code.ok_or(skip("a comparison's condition is not a `CondCode`", last.def_id()))?.def;
            let operand = self.add_named_operand(id, last);
            self.inputs.push((operand, last));
            let name = code.string(if opcode == "G_FCMP" { "FCmpPredicate" } else { "ICmpPredicate" })?;
            if let Some(name) =
                code.records().store().symbols.lookup(name).filter(|&name| name != Symbol::EMPTY)
            {
                self.draft.test(operand, Test::Comparison(name));
                inputs.next_back();
            }
        }
        if matches!(opcode, "G_FPTOSI_SAT" | "G_FPTOUI_SAT") && self.context.release.drops_saturation_width()
        {
            self.check_saturation_width(node)?;
            inputs.next_back();
        }
        let calls_intrinsic = matches!(
            opcode,
            "G_INTRINSIC"
                | "G_INTRINSIC_W_SIDE_EFFECTS"
                | "G_INTRINSIC_CONVERGENT"
                | "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS"
        );
        let intrinsic = node.intrinsic().filter(|_| calls_intrinsic);
        if calls_intrinsic {
            let def = intrinsic
                .ok_or(skip("a node stands for `G_INTRINSIC`, but is no intrinsic", node.def_id()))?
                .def;
            let operand = self.add_operand(id, None).0;
            self.draft.test(operand, Test::Intrinsic(def.id()));
            inputs.next();
        }
        inputs.try_for_each(|(index, input)| {
            let details = intrinsic.map(|intrinsic| &intrinsic.details);
            let declared = Declared {
                is_pointer: generic.takes_pointer(index)
                    || details.is_some_and(|it| it.parameter_is_pointer(index - 1)),
                is_immediate: generic.takes_immediate(index)
                    || details.is_some_and(|it| it.parameter_is_immediate(index - 1)),
                ignores_number_kind: generic.ignores_number_kinds,
            };
            self.match_input(id, input, declared)
        })
    }

    /// The node's last operand says to what width it saturates. The instruction can only use its result's.
    fn check_saturation_width(&self, node: NodeRef) -> Imported {
        let types = self.context.types;
        let scalar_size = |ty: ValueTypeId| types[types[ty].element.unwrap_or(ty)].size;
        match node.children().next_back().and_then(NodeRef::leaf_kind) {
            Some(LeafKind::ValueType(ty)) if scalar_size(ty) == scalar_size(node.ty()) => Ok(()),
            _ => Err(skip("a conversion does not saturate to the width of its result", node.def_id())),
        }
    }

    fn match_input(
        &mut self,
        instruction: InstructionId,
        node: NodeRef<'a, 'r>,
        declared: Declared,
    ) -> Imported {
        let name = match node.op() {
            Op::Complex(_) => Some(Name::Complex(node)),
            _ => node.is_named().then(|| Name::Given(node.symbol())),
        };
        let (id, is_repeat) = self.add_operand(instruction, name);
        if let Some(leaf) = node.leaf().filter(|leaf| leaf.kind == LeafKind::Register && !node.is_named())
            && self.physical_inputs.iter().all(|input| input.0 != leaf.def)
        {
            self.physical_inputs.push((leaf.def, id));
        }
        self.inputs.push((id, node));
        if is_repeat { self.match_repeat(id, node, declared) } else { self.match_operand(id, node, declared) }
    }

    /// A name's later use may ask more of the value than its first.
    fn match_repeat(&mut self, id: OperandId, node: NodeRef<'a, 'r>, declared: Declared) -> Imported {
        let is_known = self.inputs.iter().any(|&(other, earlier)| other != id && are_alike(node, earlier));
        if is_known || matches!(node.op(), Op::Complex(_)) || !has_shape(node) && !node.has_predicates() {
            return Ok(());
        }
        let correction = Diagnostic::correction("repeated-operand-tests", self.span());
        self.draft.allow_own_tests(id);
        match self.match_operand(id, node, declared) {
            Ok(()) if node.complex().is_some() => {
                self.object(correction, "a complex pattern has the name of another operand", node.def_id())
            }
            Ok(()) => self.corrections.push(correction),
            Err(Rejection::Skipped(skip)) => self.object(correction, skip.reason, skip.subject),
            Err(faulty) => return Err(faulty),
        }
        Ok(())
    }

    fn match_operand(&mut self, id: OperandId, node: NodeRef<'a, 'r>, declared: Declared) -> Imported {
        if node.type_count() != 1 {
            return Err(skip("an operand has several results", node.def_id()));
        } else if self.match_non_register(id, node) {
            return Ok(());
        }

        if !declared.is_immediate {
            self.match_type(id, node, 0, declared)?;
        }
        if let Some(argument) = node.predicate_arguments().next().filter(|_| self.unrecorded > 0) {
            let slot = self.operand_slots.get(&argument).copied().unwrap_or(0);
            self.draft.test(id, Test::RecordOperand { slot, name: name_key(argument) });
            self.recorded.push((slot, id));
            self.unrecorded -= 1;
        }
        if node.is_leaf() && node.has_predicates() {
            self.match_leaf_predicates(id, node)?;
            if !has_shape(node) {
                return Ok(());
            }
            self.corrections.push(Diagnostic::correction("fragment-tests", self.span()));
        }
        match node.op() {
            Op::Complex(_) => {
                node.predicates().for_each(|call| self.refuse_fragment(call.fragment, NO_GISEL_CODE));
                self.match_complex(id, node)
            }
            _ if !node.is_leaf() => match self.draft.add_defining(id, true, self.ignores_copies) {
                Some(defining) => self.match_instruction(defining, node),
                None => Ok(()),
            },
            Op::Int(written) if declared.is_immediate => {
                let value = node.signed_int().unwrap_or(written);
                if value != written {
                    self.corrections.push(Diagnostic::correction("unsigned-literal", self.span()));
                }
                self.draft.test(id, Test::Literal(value));
                Ok(())
            }
            // The executor extends this one's sign itself.
            Op::Int(value) => {
                self.draft.test(id, Test::Constant(value));
                Ok(())
            }
            _ => self.match_leaf(
                id,
                node,
                node.leaf().ok_or(skip("a matched operand has no class or type", None))?,
            ),
        }
    }

    /// Handles an operand that is a block, an immediate or a type. Returns whether it was one.
    fn match_non_register(&mut self, id: OperandId, node: NodeRef<'a, 'r>) -> bool {
        let types = self.context.types;
        match (node.leaf_kind(), node.operator_name()) {
            (Some(LeafKind::ValueType(ty)), _) if !node.is_named() => {
                self.draft.test(id, Test::Literal(types[types[ty].element.unwrap_or(ty)].size as i64));
            }
            (_, "bb") => _ = self.draft.test(id, Test::Block),
            (_, "timm") => _ = self.draft.test(id, Test::IsImmediate),
            _ => return false,
        }
        for fragment in node.predicates().map(|call| call.fragment) {
            let is_integer = fragment.is_immediate() && fragment.immediate_kind == ImmediateKind::Int64;
            if is_integer && node.operator_name() == "timm" {
                self.draft.test(id, Test::ImmediatePredicate(Same(fragment)));
            } else {
                self.refuse_fragment(
                    fragment,
                    "an operand that is no register has a predicate, but not of a `TImmLeaf`",
                );
            }
        }
        true
    }

    /// The table can compare only whole operands, so nothing else may have the name of a complex pattern's part.
    pub fn check_complex_parts(&mut self) {
        let is_repeated = |part: &&ComplexPart| {
            self.named(part.name).is_some()
                || part.of.children().filter(|it| it.symbol() == part.name).count() > 1
        };
        if let Some(part) = self.complex_parts.iter().find(is_repeated) {
            let correction = Diagnostic::correction("repeated-operand-tests", self.span());
            self.object(
                correction,
                "a part of a complex pattern must equal another operand",
                part.of.def_id(),
            );
        }
    }

    fn match_complex(&mut self, id: OperandId, node: NodeRef<'a, 'r>) -> Imported {
        let matcher = node.def_id().and_then(|def| self.context.matchers.get(&def));
        let &matcher =
            matcher.ok_or(skip("a complex pattern has no `GIComplexPatternEquiv`", node.def_id()))?;
        let renderer = self.renderer_count;
        self.renderer_count += 1;
        self.draft.test(id, Test::Complex { matcher, renderer });
        for (child, part) in node.children().zip(0..).filter(|(child, _)| child.is_named()) {
            match self.complex_parts.iter().find(|known| known.name == child.symbol()) {
                None => {
                    self.complex_parts.push(ComplexPart { name: child.symbol(), of: node, renderer, part })
                }
                Some(known) if Name::Complex(known.of) == Name::Complex(node) => {}
                Some(_) => {
                    return Err(skip("two uses of a complex pattern share only some names", node.def_id()));
                }
            }
        }
        Ok(())
    }

    fn match_leaf(&mut self, id: OperandId, node: NodeRef<'a, 'r>, leaf: &Leaf<'r>) -> Imported {
        let classes = &self.context.classes;
        let class = match leaf.kind {
            LeafKind::ValueType(_) | LeafKind::SourceValue => return Ok(()),
            LeafKind::Complex => return self.match_complex(id, node),
            LeafKind::AllOnes => return self.match_splat(id, node, Test::AllOnes),
            LeafKind::AllZeros => return self.match_splat(id, node, Test::AllZeros),
            LeafKind::Register => classes.of_register(leaf.def, node.ty()),
            kind if kind.is_class() => classes.of_def(leaf.def),
            _ => {
                return Err(skip(
                    "a matched leaf is of a kind that GlobalISel has no test for",
                    leaf.def.id(),
                ));
            }
        };
        let class = class.ok_or(skip("a matched register is in no class of its type", leaf.def.id()))?;
        self.draft.test(id, Test::Bank(Same(classes.get(class))));
        Ok(())
    }

    fn match_splat(&mut self, id: OperandId, node: NodeRef<'a, 'r>, test: Test<'a, 'r>) -> Imported {
        let builders =
            self.context.vector_builders.as_ref().ok_or(skip("the target has no `G_BUILD_VECTOR`", None))?;
        let Some(defining) = self.draft.add_defining(id, false, self.ignores_copies) else { return Ok(()) };
        self.instructions.push((node.symbol(), defining));
        self.draft.test_instruction(defining, Test::EitherOpcode(Same(builders)));
        self.draft.test_instruction(defining, test);
        let vector = self.add_operand(defining, None).0;
        self.match_type(vector, node, 0, Declared::default())
    }
}
