//! The bytes of each step. One routine both measures and writes them, so the two cannot disagree.

use cpp_writer::{Comment, CppWriter, put};
use gen_api::Same;
use llvm_model::patterns::{ModalType, Pattern};
use llvm_model::registers::{Qualified, RegisterId};
use llvm_model::value_types::ValueTypeId;

use super::context::Context;
use super::coverage::Coverage;
use super::numbering::Numbering;
use super::step::{Aside, MatcherOp, NewNode, NodeFlags, Recorded, Slot};
use super::type_numbers::need_lookup;

/// Counts `$bytes`, and writes the pieces if this encoder writes.
macro_rules! emit {
    ($encoder:expr, $bytes:expr; $($piece:expr),+) => {{
        $encoder.size += $bytes;
        if WRITES {
            put!($encoder.out, $($piece),+);
        }
    }};
}
pub(super) use emit;

pub struct Encoder<'e, 'a, 'r, const WRITES: bool> {
    pub context: &'e Context<'a, 'r>,
    pub numbering: &'e Numbering<'a, 'r>,
    pub coverage: Option<&'e Coverage>,
    pub out: &'e mut CppWriter,
    pub has_comments: bool,
    /// In bytes, so far.
    pub size: usize,
}

impl<const WRITES: bool> Encoder<'_, '_, '_, WRITES> {
    /// Seven bits a byte, lowest first.
    #[inline]
    pub fn unsigned(&mut self, mut value: u64) {
        while value >= 128 {
            emit!(self, 1; value & 127, "|128,");
            value >>= 7;
        }
        emit!(self, 1; value, ',');
    }

    fn signed(&mut self, mut value: i64) {
        while !(-64..64).contains(&value) {
            emit!(self, 1; value & 127, "|128,");
            value >>= 7;
        }
        emit!(self, 1; value & 127, ',');
    }

    #[inline]
    pub fn ty(&mut self, ty: ValueTypeId) {
        if ty.0 < 128 {
            return emit!(self, 1; "MVT::", self.context.types[ty].name, ',');
        } else if self.has_comments {
            emit!(self, 0; "/*", Comment(self.context.types[ty].name), "*/");
        }
        self.unsigned(ty.0.into());
    }

    fn slots(&mut self, slots: &[Slot]) {
        emit!(self, 1; ' ', slots.len(), ", ");
        slots.iter().for_each(|&slot| self.unsigned(slot.into()));
    }

    /// An opcode that has a form of its own for each number below 8.
    #[inline]
    fn numbered(&mut self, opcode: &str, number: usize) {
        if number < 8 {
            emit!(self, 1; opcode, number, ',')
        } else {
            emit!(self, 2; opcode, ", ", number, ',')
        }
    }

    /// The argument of `getValueTypeForHwMode`.
    fn type_number(&self, ty: ModalType) -> usize {
        self.numbering.types.get_index_of(&ty).unwrap_or_default()
    }

    /// The rest of an opcode that has a form of its own for the integer types of `widths`, and for the first type
    /// that is looked up.
    #[inline]
    fn typed(&mut self, ty: ModalType, widths: &[&str]) {
        let Some(ty) = ty.fixed() else {
            return match self.type_number(ty) {
                0 => emit!(self, 0; "ByHwMode0,"),
                number => emit!(self, 1; "ByHwMode, ", number, ','),
            };
        };
        match self.context.types[ty].name.strip_prefix('i').filter(|width| widths.contains(width)) {
            Some(width) => emit!(self, 0; 'I', width, ','),
            None => {
                emit!(self, 0; ", ");
                self.ty(ty);
            }
        }
    }

    fn integer(&mut self, ty: ModalType, value: i64) {
        emit!(self, 1; "OPC_EmitInteger");
        self.typed(ty, &["8", "16", "32", "64"]);
        self.signed(value);
    }

    /// An enumerator is spelt out if its value takes one byte.
    fn enumerator(&mut self, name: Qualified, suffix: &str, value: usize) {
        emit!(self, 1; "OPC_EmitIntegerI32, ");
        if value < 64 { emit!(self, 1; name, suffix, ',') } else { self.signed(value as i64) }
    }

    fn register(&mut self, ty: ModalType, register: Option<RegisterId>) {
        let name = match register {
            Some(id) => self.context.registers[id].qualified(),
            None if self.context.release.selector_names_no_register() => {
                Qualified("MCRegister", "NoRegister")
            }
            None => Qualified("", "0"),
        };
        let is_wide = register.is_some_and(|id| id.number() > 255);
        emit!(self, 1; "OPC_EmitRegister");
        match ty.fixed() {
            None => emit!(self, 1; "ByHwMode", if is_wide { "2, " } else { ", " }, self.type_number(ty), ','),
            Some(ty) if is_wide => {
                emit!(self, 0; "2, ");
                self.ty(ty);
            }
            Some(_) => self.typed(ty, &["32", "64"]),
        }
        if is_wide { emit!(self, 2; " TARGET_VAL(", name, "),") } else { emit!(self, 1; ' ', name, ',') }
    }

    fn copy_to_register(&mut self, slot: Slot, register: RegisterId) {
        let name = self.context.registers[register].qualified();
        if register.number() > 255 {
            emit!(self, 4; "OPC_EmitCopyToRegTwoByte, ", slot, ", TARGET_VAL(", name, "),");
        } else {
            self.numbered("OPC_EmitCopyToReg", slot as usize);
            emit!(self, 1; ' ', name, ',');
        }
    }

    fn cover(&mut self, pattern: &Pattern) {
        if let Some(coverage) = self.coverage {
            emit!(self, 5; "OPC_Coverage, COVERAGE_IDX_VAL(", coverage.number(pattern), "), ");
        }
    }

    fn node(&mut self, node: &NewNode, morphs: bool) {
        let (instruction, flags, type_count) = (node.instruction.0, node.flags, node.types.len());
        if morphs {
            self.cover(node.pattern.0);
        }
        if instruction
            .def
            .get(self.context.supports_deactivation)
            .is_some_and(|bit| bit.as_bit() == Some(true))
        {
            emit!(self, 1; "OPC_CaptureDeactivationSymbol, ");
        }
        let (none, by_mode) = (NodeFlags::default(), need_lookup(&node.types));
        let short_form = match type_count {
            _ if by_mode => None,
            0..3 if flags == NodeFlags { chain: true, ..none } => Some("Chain"),
            1..3 if flags == none => Some("None"),
            1..3 if morphs && flags == NodeFlags { glue_in: true, ..none } => Some("GlueInput"),
            1..3 if morphs && flags == NodeFlags { glue_out: true, ..none } => Some("GlueOutput"),
            _ => None,
        };
        emit!(self, 1; if morphs { "OPC_MorphNodeTo" } else { "OPC_EmitNode" });
        if by_mode {
            emit!(self, 0; "ByHwMode");
        } else if type_count < 3 {
            emit!(self, 0; type_count, short_form.unwrap_or_default());
        }
        emit!(self, 2; ", TARGET_VAL(", instruction.namespace, "::", instruction.name, "), ");
        if short_form.is_none() {
            emit!(self, 1; '0');
            let bits = [flags.chain, flags.glue_in, flags.glue_out, flags.memory];
            for (_, name) in
                bits.iter().zip(["Chain", "GlueInput", "GlueOutput", "MemRefs"]).filter(|flag| *flag.0)
            {
                emit!(self, 0; "|OPFL_", name);
            }
            flags.variadic.into_iter().for_each(|fixed| emit!(self, 0; "|OPFL_Variadic", fixed));
            emit!(self, 0; ", ");
        }
        if by_mode || type_count >= 3 {
            emit!(self, 1; type_count, ", ");
        }
        for &ty in &node.types {
            match ty.fixed().filter(|_| !by_mode) {
                Some(ty) => self.ty(ty),
                None => emit!(self, 1; self.type_number(ty), ','),
            }
        }
        match &self.numbering.operand_lists {
            Some(lists) if !node.operands.is_empty() => {
                emit!(self, 1; ' ', node.operands.len(), ", ");
                self.unsigned(lists.offset(&node.operands) as u64);
                if WRITES && self.has_comments {
                    put!(self.out, " /*");
                    node.operands.iter().for_each(|slot| put!(self.out, " #", slot));
                    put!(self.out, " */");
                }
            }
            _ => self.slots(&node.operands),
        }
    }

    fn predicate(&mut self, number: usize, operands: Option<&[Slot]>) {
        let Some(operands) = operands else { return self.numbered("OPC_CheckPredicate", number) };
        emit!(self, 2; "OPC_CheckPredicateWithOperands, ", operands.len(), ", ");
        operands.iter().for_each(|slot| emit!(self, 1; slot, ", "));
        emit!(self, 1; number, ',');
    }

    pub fn step(&mut self, step: &MatcherOp) {
        let (context, numbering) = (self.context, self.numbering);
        let name = |id| context.records.record(id).name();
        match *step {
            MatcherOp::Record(_) => emit!(self, 1; "OPC_RecordNode,"),
            MatcherOp::RecordChild(child, _) => emit!(self, 1; "OPC_RecordChild", child, ','),
            MatcherOp::RecordMemoryOperand => emit!(self, 1; "OPC_RecordMemRef,"),
            MatcherOp::CaptureGlue => emit!(self, 1; "OPC_CaptureGlueInput,"),
            MatcherOp::MoveChild(child) => self.numbered("OPC_MoveChild", child as usize),
            MatcherOp::MoveSibling(child) => self.numbered("OPC_MoveSibling", child as usize),
            MatcherOp::MoveParent => emit!(self, 1; "OPC_MoveParent,"),
            MatcherOp::CheckSame(slot) => emit!(self, 2; "OPC_CheckSame, ", slot, ','),
            MatcherOp::CheckChildSame(child, slot) => {
                emit!(self, 2; "OPC_CheckChild", child, "Same, ", slot, ',')
            }
            MatcherOp::CheckCondition(id) => match numbering.conditions.get_index_of(&id).unwrap_or_default()
            {
                number @ 256.. => {
                    emit!(self, 3; "OPC_CheckPatternPredicateTwoByte, TARGET_VAL(", number, "),")
                }
                number => self.numbered("OPC_CheckPatternPredicate", number),
            },
            MatcherOp::CheckPredicate(id, ref operands) => {
                self.predicate(numbering.predicate_numbers[&id], operands.as_ref().map(|slots| &slots[..]));
            }
            MatcherOp::CheckOpcode(opcode) => {
                emit!(self, 3; "OPC_CheckOpcode, TARGET_VAL(", context.opcode_names[opcode.name as usize], "),");
            }
            MatcherOp::CheckType(ty, 0) => {
                emit!(self, 1; "OPC_CheckType");
                self.typed(ty, &["32", "64"]);
            }
            MatcherOp::CheckType(ty, result) => match ty.fixed() {
                Some(ty) => {
                    emit!(self, 2; "OPC_CheckTypeRes, ", result, ", ");
                    self.ty(ty);
                }
                None => emit!(self, 3; "OPC_CheckTypeResByHwMode, ", result, ", ", self.type_number(ty), ','),
            },
            MatcherOp::CheckChildType(child, ty) => {
                emit!(self, 1; "OPC_CheckChild", child, "Type");
                self.typed(ty, &["32", "64"]);
            }
            MatcherOp::CheckInteger(value) => {
                emit!(self, 1; "OPC_CheckInteger, ");
                self.signed(value);
            }
            MatcherOp::CheckChildInteger(child, value) => {
                emit!(self, 1; "OPC_CheckChild", child, "Integer, ");
                self.signed(value);
            }
            MatcherOp::CheckConditionCode(code) => {
                emit!(self, 2; "OPC_CheckCondCode, ISD::", name(code), ',')
            }
            MatcherOp::CheckChild2ConditionCode(code) => {
                emit!(self, 2; "OPC_CheckChild2CondCode, ISD::", name(code), ',')
            }
            MatcherOp::CheckValueType(ty) => {
                emit!(self, 1; "OPC_CheckValueType, ");
                self.ty(ty);
            }
            MatcherOp::CheckComplex(slot, Same(complex)) => {
                self.numbered(
                    "OPC_CheckComplexPat",
                    numbering.complex.get_index_of(&complex.def.id()).unwrap_or_default(),
                );
                emit!(self, 1; ' ', slot, ',');
            }
            MatcherOp::CheckAnd(mask) | MatcherOp::CheckOr(mask) => {
                let is_and = matches!(step, MatcherOp::CheckAnd(_));
                emit!(self, 1; if is_and { "OPC_CheckAndImm, " } else { "OPC_CheckOrImm, " });
                self.unsigned(mask as u64);
            }
            MatcherOp::CheckAllOnes => emit!(self, 1; "OPC_CheckImmAllOnesV,"),
            MatcherOp::CheckAllZeros => emit!(self, 1; "OPC_CheckImmAllZerosV,"),
            MatcherOp::CheckFoldable => emit!(self, 1; "OPC_CheckFoldableChainNode,"),
            MatcherOp::EmitInteger(ty, value) => self.integer(ty, value),
            MatcherOp::EmitClass(class) => {
                self.enumerator(context.classes[class].qualified(), "RegClassID", class.index())
            }
            MatcherOp::EmitSubRegisterIndex(id) => {
                self.enumerator(context.sub_registers.index(id).qualified(), "", id.number())
            }
            MatcherOp::EmitRegister(ty, register) => self.register(ty, register),
            MatcherOp::ConvertToTarget(slot) => self.numbered("OPC_EmitConvertToTarget", slot as usize),
            MatcherOp::MergeChains(ref slots) => match slots[..] {
                [slot @ 0..3] => emit!(self, 1; "OPC_EmitMergeInputChains1_", slot, ','),
                _ => {
                    emit!(self, 2; "OPC_EmitMergeInputChains, ", slots.len(), ',');
                    slots.iter().for_each(|slot| emit!(self, 1; ' ', slot, ','));
                }
            },
            MatcherOp::CopyToRegister(slot, register) => self.copy_to_register(slot, register),
            MatcherOp::Transform(slot, id) => {
                let number = || numbering.transforms.get_index_of(&id).unwrap_or_default();
                emit!(self, 3; "OPC_EmitNodeXForm, ", number(), ", ", slot, ',');
            }
            MatcherOp::EmitNode(ref node) => self.node(node, false),
            MatcherOp::MorphNode(ref node) => self.node(node, true),
            MatcherOp::Complete(ref complete) => {
                self.cover(complete.1.0);
                emit!(self, 1; "OPC_CompleteMatch,");
                self.slots(&complete.0);
            }
        }
        if WRITES && self.has_comments {
            self.comment(step);
        }
    }

    /// What the bytes do not show.
    fn comment(&mut self, step: &MatcherOp) {
        let (context, out) = (self.context, &mut *self.out);
        let mut recorded = |Aside((slot, name)): Recorded| match context.records.store().symbols.get(name) {
            "" => put!(out, " // #", slot),
            name => put!(out, " // #", slot, " = $", Comment(name)),
        };
        match *step {
            MatcherOp::Record(what) | MatcherOp::RecordChild(_, what) => recorded(what),
            MatcherOp::CheckCondition(id) => {
                put!(out, " // ", Comment(&context.patterns.conditions()[id.index()].code))
            }
            MatcherOp::CheckPredicate(id, _) => {
                put!(out, " // ", Comment(context.patterns.vocabulary().fragment(id).def.name()))
            }
            MatcherOp::CheckComplex(_, Same(complex)) => put!(out, " // ", Comment(complex.def.name())),
            MatcherOp::CheckInteger(value)
            | MatcherOp::CheckChildInteger(_, value)
            | MatcherOp::CheckAnd(value)
            | MatcherOp::CheckOr(value)
            | MatcherOp::EmitInteger(_, value)
                if !(0..64).contains(&value) =>
            {
                put!(out, " // ", value);
            }
            MatcherOp::CheckType(ty, _) | MatcherOp::CheckChildType(_, ty) if ty.fixed().is_none() => {
                let mut separator = " // ";
                for &(mode, ty) in context.modal_types.by_mode(ty).entries() {
                    let (ty, mode) = (Comment(context.types[ty].name), Comment(context.modes.name(mode)));
                    put!(out, std::mem::replace(&mut separator, ", "), ty, " in ", mode);
                }
            }
            MatcherOp::EmitClass(class) => put!(out, " // ", Comment(&context.classes[class].name)),
            MatcherOp::EmitSubRegisterIndex(id) => {
                put!(out, " // ", Comment(&context.sub_registers.index(id).name))
            }
            MatcherOp::Transform(_, id) => put!(out, " // ", Comment(context.records.record(id).name())),
            MatcherOp::EmitNode(ref node) if !node.types.is_empty() => {
                put!(out, " // #", node.first_result.0)
            }
            MatcherOp::MorphNode(ref node) => describe(context, node.pattern.0, out),
            MatcherOp::Complete(ref complete) => describe(context, complete.1.0, out),
            _ => {}
        }
    }
}

/// What the byte code has no room for in a step, if anything.
pub fn excess(step: &MatcherOp) -> Option<&'static str> {
    const BYTE: usize = u8::MAX as usize;
    match step {
        MatcherOp::MoveChild(child) | MatcherOp::MoveSibling(child) if *child as usize > BYTE => {
            Some("matches a node with more than 256 operands")
        }
        MatcherOp::EmitNode(node) | MatcherOp::MorphNode(node) if node.flags.variadic > Some(7) => {
            Some("matches more than 7 fixed operands of a variadic node")
        }
        MatcherOp::EmitNode(node) | MatcherOp::MorphNode(node) if node.types.len() > BYTE => {
            Some("builds an instruction with more than 255 results")
        }
        _ if step.inputs().len() > BYTE => Some("passes more than 255 values at once"),
        MatcherOp::EmitNode(_) | MatcherOp::MorphNode(_) | MatcherOp::Complete(_) => None,
        _ => step.inputs().iter().any(|&slot| slot as usize > BYTE).then_some("records more than 256 values"),
    }
}

fn describe(context: &Context, pattern: &Pattern, out: &mut CppWriter) {
    let mut text = CppWriter::new();
    context.patterns.source(pattern).write(&mut text);
    put!(text, " => ");
    context.patterns.result(pattern).write(&mut text);
    put!(out, "\n           // ", Comment(&text), ", complexity ", pattern.complexity);
}
