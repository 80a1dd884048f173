//! The functions that describe register pressure.

use cpp_writer::{CppWriter, Quoted, SequenceTable, put, unsigned_type_for, w, wln};

use super::Plan;

pub fn print(plan: &Plan, out: &mut CppWriter) {
    let class = format!("{}GenRegisterInfo", plan.target);
    let check = format!(
        "assert(static_cast<unsigned>(RegUnit) < {} && \"no such register unit\");",
        plan.units.units.len()
    );
    weights(plan, &class, &check, out);
    sets(plan, &class, out);
    memberships(plan, &class, &check, out);
}

fn weights(plan: &Plan, class: &str, check_unit: &str, out: &mut CppWriter) {
    wln!(out, "const RegClassWeight &{class}::getRegClassWeight(const TargetRegisterClass *RC) const {{");
    wln!(
        out,
        "  // The weight of one register, and of the whole class.\n  static const RegClassWeight RCWeightTable[] = {{"
    );
    for (each, (one, all)) in plan.classes.all().iter().zip(&plan.pressure.class_weights) {
        wln!(out, "    {{{one}, {all}}}, // {}", each.name);
    }
    wln!(out, "  }};\n  return RCWeightTable[RC->getID()];\n}}\n");

    wln!(out, "unsigned {class}::getRegUnitWeight(MCRegUnit RegUnit) const {{\n  {check_unit}");
    if plan.pressure.unit_weights.iter().any(|&weight| weight > 1) {
        w!(out, "  static const uint8_t RUWeightTable[] = {{\n    ");
        plan.pressure.unit_weights.iter().for_each(|weight| put!(out, weight, ", "));
        wln!(out, "\n  }};\n  return RUWeightTable[static_cast<unsigned>(RegUnit)];\n}}\n");
    } else {
        wln!(out, "  return 1;\n}}\n");
    }
}

fn sets(plan: &Plan, class: &str, out: &mut CppWriter) {
    let sets = &plan.pressure.sets;
    wln!(out, "unsigned {class}::getNumRegPressureSets() const {{\n  return {};\n}}\n", sets.len());
    wln!(out, "const char *{class}::getRegPressureSetName(unsigned Idx) const {{");
    wln!(out, "  static const char *PressureNameTable[] = {{");
    sets.iter().for_each(|set| wln!(out, "    {},", Quoted(&set.name)));
    wln!(out, "  }};\n  return PressureNameTable[Idx];\n}}\n");

    let highest = sets.iter().map(|set| set.limit as usize).max().unwrap_or(0);
    wln!(out, "// These limits count reserved registers too.");
    wln!(out, "unsigned {class}::getRegPressureSetLimit(const MachineFunction &MF, unsigned Idx) const {{");
    wln!(out, "  static const {} PressureLimitTable[] = {{", unsigned_type_for(highest));
    sets.iter().for_each(|set| wln!(out, "    {}, // {}", set.limit, set.name));
    wln!(out, "  }};\n  return PressureLimitTable[Idx];\n}}\n");
}

fn memberships(plan: &Plan, class: &str, check_unit: &str, out: &mut CppWriter) {
    let lists = plan.pressure.class_sets.iter().chain(&plan.pressure.unit_sets);
    let lists: Vec<Vec<i32>> = lists.map(|sets| sets.iter().map(|&set| set as i32).collect()).collect();
    let table = SequenceTable::new(lists.iter().map(Vec::as_slice), Some(-1));
    wln!(out, "// Lists of pressure sets, each ended by -1.\nstatic const int RCSetsTable[] = {{");
    table.write(out, "0", |out, set| put!(out, set));
    wln!(out, "}};\n");

    let starts = |out: &mut CppWriter, name: &str, range: std::ops::Range<usize>| {
        w!(out, "  static const {} {name}[] = {{\n    ", unsigned_type_for(table.len() - 1));
        range.for_each(|at| put!(out, table.offset(at), ", "));
        wln!(out, "\n  }};");
    };
    wln!(out, "const int *{class}::getRegClassPressureSets(const TargetRegisterClass *RC) const {{");
    starts(out, "RCSetStartTable", 0..plan.classes.len());
    wln!(out, "  return &RCSetsTable[RCSetStartTable[RC->getID()]];\n}}\n");
    wln!(out, "const int *{class}::getRegUnitPressureSets(MCRegUnit RegUnit) const {{\n  {check_unit}");
    starts(out, "RUSetStartTable", plan.classes.len()..lists.len());
    wln!(out, "  return &RCSetsTable[RUSetStartTable[static_cast<unsigned>(RegUnit)]];\n}}\n");
}
