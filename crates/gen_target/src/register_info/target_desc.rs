//! The implementation of `TargetRegisterInfo`.

use cpp_writer::{CppWriter, Quoted, SequenceTable, put, w, wln};
use fixedbitset::FixedBitSet;
use llvm_model::bounded::ints_within;
use llvm_model::registers::RegisterId;
use llvm_model::value_types::ValueTypeId;
use td_records::Record;
use td_source::Result;

use super::{BitWords, Mask, Plan, class_storage, class_tables, index_tables, pressure};

pub fn print(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let (t, has_storage) = (plan.target, plan.release.has_class_storage());
    match has_storage {
        true => wln!(out, "namespace llvm {{\n\n{};\n", class_storage::declaration(plan)),
        false => wln!(out, "namespace llvm {{\n\nextern const MCRegisterClass {t}MCRegisterClasses[];\n"),
    }

    let type_lists = class_tables::type_lists(plan);
    // The invalid type, which sorts nowhere, stands in for the `Other` that ends each list.
    let type_lists = SequenceTable::new(type_lists.iter().map(Vec::as_slice), Some(ValueTypeId::INVALID));
    wln!(out, "static const MVT::SimpleValueType {}VTLists[] = {{", plan.prefix);
    type_lists.write(out, "", |out, &id| {
        put!(out, "MVT::", if id == ValueTypeId::INVALID { "Other" } else { plan.value_types[id].name });
    });
    wln!(out, "}};\n");
    index_tables::descriptions(plan, out);
    class_tables::sizes(plan, &type_lists, out);
    match has_storage {
        true => plan.chosen_orders().for_each(|class| class_tables::allocation_orders(plan, class, out)),
        false => class_tables::objects(plan, out),
    }
    allocation_costs(plan, out)?;
    if !plan.subs.indices().is_empty() {
        index_tables::compositions(plan, out);
        index_tables::lane_compositions(plan, out);
        class_tables::sub_register_lookups(plan, out);
    }
    pressure::print(plan, out);
    if has_storage {
        class_storage::order_lookup(plan, out);
    }
    if !plan.base_classes.is_empty() {
        class_tables::base_class_lookup(plan, out);
    }
    if plan.release.has_minimal_class_table() {
        class_tables::minimal_class_lookup(plan, out);
    }
    constructor(plan, out);

    let saved_lists = plan.records.defs_of_optional("CalleeSavedRegs");
    callee_saved(plan, &saved_lists, out)?;
    wln!(out, "ArrayRef<const uint32_t *> {t}GenRegisterInfo::getRegMasks() const {{");
    return_array(
        "const uint32_t *const",
        "Masks",
        saved_lists.iter().map(|list| format!("{list}_RegMask")),
        out,
    );
    membership_tests(plan, out)?;
    wln!(out, "ArrayRef<const char *> {t}GenRegisterInfo::getRegMaskNames() const {{");
    return_array(
        "const char *",
        "Names",
        saved_lists.iter().map(|list| Quoted(list.name()).to_string()),
        out,
    );
    wln!(
        out,
        "const {t}FrameLowering *{t}GenRegisterInfo::getFrameLowering(const MachineFunction &MF) {{
  return static_cast<const {t}FrameLowering *>(MF.getSubtarget().getFrameLowering());
}}

}} // namespace llvm"
    );
    Ok(())
}

fn return_array(
    element: &str,
    name: &str,
    items: impl ExactSizeIterator<Item = String>,
    out: &mut CppWriter,
) {
    if items.len() == 0 {
        return wln!(out, "  return {{}};\n}}\n");
    }
    wln!(out, "  static {element} {name}[] = {{");
    items.for_each(|item| wln!(out, "    {item},"));
    wln!(out, "  }};\n  return ArrayRef({name});\n}}\n");
}

fn allocation_costs(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let costs = plan
        .registers
        .all()
        .iter()
        .map(|register| ints_within(register.def, "CostPerUse", 0..=255))
        .collect::<Result<Vec<_>>>()?;
    let tables = costs.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let prefix = plan.prefix;
    wln!(out, "// A row for each cost model, a column for each register.");
    wln!(out, "static const uint8_t {prefix}CostPerUseTable[] = {{");
    for table in 0..tables {
        out.push_str("  0, ");
        costs.iter().for_each(|costs| put!(out, costs.get(table).map_or(0, |&cost| cost as u32), ", "));
        out.push('\n');
    }

    let mut allocatable = FixedBitSet::with_capacity(costs.len());
    for class in plan.classes.all().iter().filter(|class| class.traits.allocatable) {
        allocatable.union_with(class.member_set());
    }
    w!(out, "}};\n\nstatic const bool {prefix}InAllocatableClassTable[] = {{\n  false, ");
    (0..costs.len()).for_each(|at| out.push_str(if allocatable[at] { "true, " } else { "false, " }));
    wln!(out, "\n}};\n\nstatic const TargetRegisterInfoDesc {}RegInfoDesc = {{", plan.target);
    wln!(out, "  {prefix}CostPerUseTable, {tables}, {prefix}InAllocatableClassTable\n}};\n");
    Ok(())
}

fn constructor(plan: &Plan, out: &mut CppWriter) {
    let t = plan.target;
    wln!(
        out,
        "extern const MCRegisterDesc {t}RegDesc[];
extern const int16_t {t}RegDiffLists[];
extern const LaneBitmask {t}LaneMaskLists[];
extern const char {t}RegStrings[];
extern const char {t}RegClassStrings[];
extern const MCPhysReg {t}RegUnitRoots[][2];
extern const uint16_t {t}SubRegIdxLists[];
extern const uint16_t {t}RegEncodingTable[];"
    );
    if plan.units.are_intervals {
        wln!(out, "extern const unsigned {t}RegUnitIntervals[][2];");
    }
    plan.dwarf.declare(out);
    let (classes, first_class) = match plan.release.has_class_storage() {
        true => (String::new(), format!("&get{t}MCRegisterClass(0)")),
        false => (
            format!(" RegisterClasses, RegisterClasses + {},", plan.classes.len()),
            format!("{t}MCRegisterClasses"),
        ),
    };
    let prefix = plan.prefix;
    let names = match plan.release.pools_index_names() {
        true => format!("{prefix}SubRegIndexStrings, {prefix}SubRegIndexNameOffsets"),
        false => "SubRegIndexNameTable".into(),
    };
    wln!(
        out,
        "
{t}GenRegisterInfo::{t}GenRegisterInfo(unsigned RA, unsigned DwarfFlavour, unsigned EHFlavour, \
unsigned PC, unsigned HwMode)
    : TargetRegisterInfo(&{t}RegInfoDesc,{classes}
                         {names}, {prefix}SubRegIdxRangeTable, {prefix}SubRegIndexLaneMaskTable,
                         /*CoveringLanes=*/{covering}, {prefix}RegClassInfos, {prefix}VTLists, HwMode) {{
  InitMCRegisterInfo({arguments});",
        covering = Mask(plan.lanes.covering),
        arguments = plan.mc_arguments(&first_class),
    );
    plan.dwarf.install("", out);
    wln!(out, "}}\n");
}

fn callee_saved<'r>(plan: &Plan<'_, 'r>, lists: &[Record<'r>], out: &mut CppWriter) -> Result<()> {
    let registers = plan.registers;
    let covered = |seeds: Vec<RegisterId>| plan.units.covered_by(seeds, registers, plan.subs);
    let constant = covered(registers.ids().filter(|&id| registers[id].constant).collect());
    let mut sets = registers.sets();
    wln!(
        out,
        "// For each convention: the registers that a callee saves, then a bit for each that survives a call."
    );
    for &list in lists {
        let saved = sets.members(list)?;
        w!(out, "static const MCPhysReg {list}_SaveList[] = {{ ");
        saved.iter().for_each(|&id| put!(out, registers[id].qualified(), ", "));
        let mut preserved = covered(saved);
        if let Some(others) = list.get_set("OtherPreserved") {
            preserved.append(&mut covered(sets.evaluate(others, list)?));
        }
        w!(out, "0 }};\nstatic const uint32_t {list}_RegMask[] = {{ ");
        BitWords::<4>::new(registers.len() + 1, preserved.iter().chain(&constant).map(|id| id.number()))
            .write(out);
        wln!(out, "}};\n");
    }
    Ok(())
}

fn membership_tests(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    const OF_REGISTER: (&str, &str) = ("const MachineFunction &MF, MCRegister PhysReg", "contains(PhysReg)");
    const OF_CLASS: (&str, &str) = ("const TargetRegisterClass *RC", "hasSubClassEq(RC)");
    let t = plan.target;
    for (function, category, (parameters, test)) in [
        ("isGeneralPurposeRegister", "GeneralPurposeRegisters", OF_REGISTER),
        ("isGeneralPurposeRegisterClass", "GeneralPurposeRegisters", OF_CLASS),
        ("isFixedRegister", "FixedRegisters", OF_REGISTER),
        ("isArgumentRegister", "ArgumentRegisters", OF_REGISTER),
    ] {
        wln!(out, "bool {t}GenRegisterInfo::{function}({parameters}) const {{\n  return");
        if let Some(category) = plan.records.def(category).filter(|def| def.is_a("RegisterCategory")) {
            for class in category.defs("Classes")? {
                let class = &plan.classes[plan.classes.require(class, category)?];
                wln!(out, "      {}RegClass.{test} ||", class.qualified());
            }
        }
        wln!(out, "      false;\n}}\n");
    }
    wln!(out, "bool {t}GenRegisterInfo::isConstantPhysReg(MCRegister PhysReg) const {{\n  return");
    for register in plan.registers.all().iter().filter(|register| register.constant) {
        wln!(out, "      PhysReg == {} ||", register.qualified());
    }
    wln!(out, "      false;\n}}\n");
    Ok(())
}
