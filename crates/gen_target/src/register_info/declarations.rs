//! The enumerations and the class declaration.

use cpp_writer::{CppWriter, put, w, wln};
use td_source::Result;

use super::Plan;
use super::class_storage::{self, ORDER_PARAMETERS};

pub fn enums(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let Plan { registers, classes, subs, .. } = plan;
    let namespace = registers.all()[0].namespace;
    wln!(out, "namespace llvm {{\n\nclass MCRegisterClass;");
    match plan.release.has_class_storage() {
        true => wln!(out, "const MCRegisterClass &get{}MCRegisterClass(unsigned RC);\n", plan.target),
        false => wln!(out, "extern const MCRegisterClass {}MCRegisterClasses[];\n", plan.target),
    }
    out.namespace(namespace, |out| {
        wln!(out, "enum : unsigned {{\n  NoRegister,");
        registers.ids().for_each(|id| put!(out, "  ", *registers[id].name, " = ", id.number(), ",\n"));
        wln!(out, "  NUM_TARGET_REGS // {}\n}};", registers.len() + 1);
    });
    out.namespace(namespace, |out| {
        wln!(out, "// Register classes. Each comes before its subclasses.\nenum {{");
        classes.ids().for_each(|id| wln!(out, "  {}RegClassID = {},", classes[id].name, id.index()));
        wln!(out, "}};");
    });
    let spellings = plan.records.defs_of_optional("RegAltNameIndex");
    if spellings.len() > 1 {
        out.namespace(namespace, |out| {
            wln!(out, "// Ways to spell a register.\nenum {{");
            spellings
                .iter()
                .enumerate()
                .for_each(|(number, spelling)| wln!(out, "  {spelling}, // {number}"));
            wln!(out, "  NUM_TARGET_REG_ALT_NAMES = {}\n}};", spellings.len());
        });
    }
    if let Some(first) = subs.indices().first() {
        out.namespace(&first.namespace, |out| {
            wln!(out, "// Sub-register indices.\nenum : uint16_t {{\n  NoSubRegister,");
            subs.index_ids().for_each(|id| wln!(out, "  {}, // {}", subs.index(id).name, id.number()));
            wln!(out, "  NUM_TARGET_SUBREGS\n}};");
        });
    }
    out.namespace(namespace, |out| {
        wln!(out, "enum RegisterPressureSets {{");
        plan.pressure
            .sets
            .iter()
            .enumerate()
            .for_each(|(number, set)| wln!(out, "  {} = {number},", set.name));
        wln!(out, "}};");
    });
    if !plan.by_mode.is_empty() {
        wln!(out, "class MCRegister;\n");
        out.namespace(&format!("{namespace}::RegisterByHwMode"), |out| {
            for register in &plan.by_mode {
                wln!(out, "LLVM_READONLY MCRegister get{}(unsigned HwMode);", register.def);
            }
        });
    }
    wln!(out, "}} // namespace llvm");
    Ok(())
}

const SUB_REGISTER_METHODS: &str = "  unsigned composeSubRegIndicesImpl(unsigned, unsigned) const override;
  unsigned reverseComposeSubRegIndicesImpl(unsigned, unsigned) const override;
  LaneBitmask composeSubRegIndexLaneMaskImpl(unsigned, LaneBitmask) const override;
  LaneBitmask reverseComposeSubRegIndexLaneMaskImpl(unsigned, LaneBitmask) const override;
  const TargetRegisterClass *getSubClassWithSubReg(const TargetRegisterClass *, unsigned) const override;
  const TargetRegisterClass *getSubRegisterClass(const TargetRegisterClass *, unsigned) const override;
";

const COMMON_METHODS: &str =
    "  const RegClassWeight &getRegClassWeight(const TargetRegisterClass *RC) const override;
  unsigned getRegUnitWeight(MCRegUnit RegUnit) const override;
  unsigned getNumRegPressureSets() const override;
  const char *getRegPressureSetName(unsigned Idx) const override;
  unsigned getRegPressureSetLimit(const MachineFunction &MF, unsigned Idx) const override;
  const int *getRegClassPressureSets(const TargetRegisterClass *RC) const override;
  const int *getRegUnitPressureSets(MCRegUnit RegUnit) const override;
  ArrayRef<const char *> getRegMaskNames() const override;
  ArrayRef<const uint32_t *> getRegMasks() const override;
  bool isGeneralPurposeRegister(const MachineFunction &, MCRegister) const override;
  bool isGeneralPurposeRegisterClass(const TargetRegisterClass *RC) const override;
  bool isFixedRegister(const MachineFunction &, MCRegister) const override;
  bool isArgumentRegister(const MachineFunction &, MCRegister) const override;
  bool isConstantPhysReg(MCRegister PhysReg) const override final;
";

pub fn header(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    let has_storage = plan.release.has_class_storage();
    let storage =
        if has_storage { format!("{};\n\n", class_storage::declaration(plan)) } else { String::new() };
    w!(
        out,
        r#"#include "llvm/CodeGen/TargetRegisterInfo.h"

namespace llvm {{

class {t}FrameLowering;

{storage}struct {t}GenRegisterInfo : public TargetRegisterInfo {{
  explicit {t}GenRegisterInfo(unsigned RA, unsigned D = 0, unsigned E = 0, unsigned PC = 0, unsigned HwMode = 0);
"#
    );
    if !plan.subs.indices().is_empty() {
        out.push_str(SUB_REGISTER_METHODS);
    }
    out.push_str(COMMON_METHODS);
    wln!(out, "  static const {t}FrameLowering *getFrameLowering(const MachineFunction &MF);");
    if has_storage && plan.chosen_orders().next().is_some() {
        wln!(out, "  ArrayRef<MCPhysReg> getRawAllocationOrder({ORDER_PARAMETERS}) const override;");
    }
    if !plan.base_classes.is_empty() {
        wln!(out, "  const TargetRegisterClass *getPhysRegBaseClass(MCRegister Reg) const override;");
    }
    if plan.release.has_minimal_class_table() {
        wln!(out, "  const TargetRegisterClass *getMinimalPhysRegClass(MCRegister Reg) const override;");
    }
    wln!(out, "}};\n");
    if has_storage {
        class_storage::references(plan, out);
    } else {
        wln!(out, "namespace {} {{", plan.classes.namespace());
        for class in plan.classes.all() {
            wln!(out, "  extern const TargetRegisterClass {}RegClass;", class.name);
        }
        wln!(out, "}}\n");
    }
    wln!(out, "}} // namespace llvm");
    Ok(())
}
