//! Writes a rule's actions as bytes of the table.

use llvm_model::instructions::Instruction;
use llvm_model::registers::Qualified;
use td_records::Record;

use super::actions::{Action, Build, Ending, Renderer, TypeRef};
use super::bytes::{Bytes, named};
use super::draft::Draft;
use super::ids::{ActionId, InstructionId, OperandId};

fn registers<'r>(instruction: &Instruction<'r>, field: &str) -> impl Iterator<Item = Record<'r>> {
    let list = instruction.def.get(field).and_then(|value| value.as_list());
    list.into_iter().flat_map(|list| list.iter()).filter_map(|value| value.as_def())
}

impl<const WRITES: bool> Bytes<'_, '_, '_, WRITES> {
    fn ty(&mut self, ty: TypeRef) -> &mut Self {
        match ty {
            TypeRef::Known(ty) => named!(self, 1; ty),
            TypeRef::Recorded(index) => _ = self.int::<1>(index.into()),
        }
        self
    }

    fn register(&mut self, def: Record) -> &mut Self {
        named!(self, 2; def.get("Namespace").and_then(|it| it.as_str()).unwrap_or_default(), "::", def.name());
        self
    }

    fn state(&mut self, is_def: bool, is_dead: bool) -> &mut Self {
        let state = match (is_def, is_dead, self.names.release.casts_register_states()) {
            (true, true, false) => "RegState::Define|RegState::Dead",
            (true, true, true) => "static_cast<uint16_t>(RegState::Define|RegState::Dead)",
            (true, false, false) => "RegState::Define",
            (true, false, true) => "static_cast<uint16_t>(RegState::Define)",
            (false, true, false) => "RegState::Dead",
            (false, true, true) => "static_cast<unsigned>(RegState::Dead)",
            (false, false, _) => "0",
        };
        named!(self, 2; state);
        self
    }

    fn old(&mut self, draft: &Draft, id: OperandId) -> &mut Self {
        self.matched(draft[id].instruction).operand(draft[id].index)
    }

    /// The tests that the actions need to pass.
    pub fn preconditions(&mut self, draft: &Draft) {
        for id in &draft.sequence {
            if let Action::Replace { old, new } = draft.actions[id.index()] {
                self.op("GIM_CheckCanReplaceReg").old(draft, old).old(draft, new);
            }
        }
        if draft.instructions.len() > 1 {
            self.op("GIM_CheckIsSafeToFold").int::<1>(draft.instructions.len() as i64 - 1);
        }
    }

    pub fn actions(&mut self, draft: &Draft, ending: Ending) {
        let mut keeps_root = false;
        for &id in &draft.sequence {
            match draft.actions[id.index()] {
                Action::MakeTemporary(register, ty) => {
                    _ = self.op("GIR_MakeTempReg").temporary(register).ty(ty)
                }
                Action::Build(ref build) if build.mutates_root => {
                    keeps_root = true;
                    self.mutate(build);
                }
                Action::Build(ref build) => self.build(draft, id, build),
                Action::BuildConstant(register, value) => {
                    _ = self.op("GIR_BuildConstant").temporary(register).int::<8>(value)
                }
                Action::Replace { old, new } => _ = self.op("GIR_ReplaceReg").old(draft, old).old(draft, new),
                Action::ReplaceByTemporary { old, new } => {
                    _ = self.op("GIR_ReplaceRegWithTempReg").old(draft, old).temporary(new)
                }
                Action::Constrain(0) => _ = self.op("GIR_RootConstrainSelectedInstOperands"),
                Action::Constrain(built) => _ = self.op("GIR_ConstrainSelectedInstOperands").built(built),
                Action::ConstrainOperand { built, operand, class } => {
                    self.op("GIR_ConstrainOperandRC").built(built).operand(operand).class(class);
                }
            }
        }
        match ending {
            Ending::Custom(number) => {
                named!(self.op("GIR_DoneWithCustomAction"), 2; "GICXXCustomAction_GICombiner", number)
            }
            Ending::EraseRoot(coverage) => {
                coverage.into_iter().for_each(|number| _ = self.op("GIR_Coverage").int::<4>(number.into()));
                self.op(if keeps_root { "GIR_Done" } else { "GIR_EraseRootFromParent_Done" });
            }
        }
    }

    fn mutate(&mut self, &Build { number, instruction, implicit_defs_are_dead, .. }: &Build) {
        self.op("GIR_MutateOpcode").built(number).matched(InstructionId::ROOT).opcode(instruction);
        for register in registers(instruction, "Defs") {
            self.op("GIR_AddImplicitDef")
                .built(number)
                .register(register)
                .state(false, implicit_defs_are_dead);
        }
        for register in registers(instruction, "Uses") {
            self.op("GIR_AddImplicitUse").built(number).register(register);
        }
    }

    fn build(&mut self, draft: &Draft, id: ActionId, build: &Build) {
        let number = build.number;
        if number == 0 { self.op("GIR_BuildRootMI") } else { self.op("GIR_BuildMI").built(number) }
            .opcode(build.instruction);
        draft.renderers_of(id).for_each(|&renderer| self.renderer(draft, number, renderer));
        if build.implicit_defs_are_dead {
            for (index, _) in (0_u32..).zip(registers(build.instruction, "Defs")) {
                self.op("GIR_SetImplicitDefDead").built(number).number(" ", index);
            }
        }
        if build.accesses_memory {
            let count = draft.instructions.len();
            self.op("GIR_MergeMemOperands").built(number).int::<1>(count as i64);
            (0..count as u64).for_each(|instruction| _ = self.matched(instruction));
        }
        let Some(flags) = &build.flags else { return };
        flags.copied_from.iter().for_each(|&from| _ = self.op("GIR_CopyMIFlags").built(number).matched(from));
        for (name, text) in [("GIR_SetMIFlags", &flags.set), ("GIR_UnsetMIFlags", &flags.cleared)] {
            if !text.is_empty() {
                named!(self.op(name).built(number), 4; text);
            }
        }
    }

    fn renderer(&mut self, draft: &Draft, built: u16, renderer: Renderer) {
        match renderer {
            Renderer::Copy(id) if draft[id].is_pack => {
                _ = self.op("GIR_CopyRemaining").built(built).old(draft, id)
            }
            Renderer::Copy(id) if built == 0 && draft[id].instruction == InstructionId::ROOT => {
                self.op("GIR_RootToRootCopy").operand(draft[id].index);
            }
            Renderer::Copy(id) => _ = self.op("GIR_Copy").built(built).old(draft, id),
            Renderer::CopyOrZero(id, zero) => {
                _ = self.op("GIR_CopyOrAddZeroReg").built(built).old(draft, id).register(zero)
            }
            Renderer::CopySubRegister(id, index) => {
                _ = self.op("GIR_CopySubReg").built(built).old(draft, id).int::<2>(index.into())
            }
            Renderer::ConstantOf(from) => _ = self.op("GIR_CopyConstantAsSImm").built(built).matched(from),
            Renderer::FloatOf(from) => _ = self.op("GIR_CopyFConstantAsFPImm").built(built).matched(from),
            Renderer::Immediate(value) => {
                self.sized_int(["GIR_AddImm8", "GIR_AddImm"], value, |bytes| bytes.built(built))
            }
            Renderer::TypedConstant(ty, value) => {
                _ = self.op("GIR_AddCImm").built(built).ty(ty).int::<8>(value)
            }
            Renderer::Register { name: Qualified(namespace, name), is_def, is_dead } => {
                named!(self.op("GIR_AddRegister").built(built), 2; namespace, "::", name);
                self.state(is_def, is_dead);
            }
            Renderer::Temporary(register) => {
                _ = self.op("GIR_AddSimpleTempRegister").built(built).temporary(register)
            }
            Renderer::TemporaryDef { register, is_dead } => {
                self.op("GIR_AddTempRegister").built(built).temporary(register).state(true, is_dead);
            }
            Renderer::TemporaryPart(register, index) => {
                self.op("GIR_AddTempSubRegister").built(built).temporary(register).state(false, false);
                named!(self, 2; index.qualified());
            }
            Renderer::Complex(renderer) => {
                _ = self.op("GIR_ComplexRenderer").built(built).int::<2>(renderer.into())
            }
            Renderer::ComplexPart { renderer, part, sub_register } => {
                let name = if sub_register.is_some() {
                    "GIR_ComplexSubOperandSubRegRenderer"
                } else {
                    "GIR_ComplexSubOperandRenderer"
                };
                self.op(name).built(built).int::<2>(renderer.into()).operand(part);
                sub_register.into_iter().for_each(|index| _ = self.int::<2>(index.into()));
            }
            Renderer::Intrinsic(def) => self.op("GIR_AddIntrinsicID").built(built).intrinsic(def),
            Renderer::Custom(from, function) => {
                named!(self.op("GIR_CustomRenderer").built(built).matched(from), 2; "GICR_", function)
            }
            Renderer::CustomOfOperand(id, function) => {
                named!(self.op("GIR_CustomOperandRenderer").built(built).old(draft, id), 2; "GICR_", function);
            }
        }
    }
}
