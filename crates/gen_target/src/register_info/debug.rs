//! `-register-info-debug`: the register model in words.

use cpp_writer::{CppWriter, wln};
use itertools::Itertools;
use llvm_model::hw_modes::HwModeId;
use llvm_model::registers::RegClassId;
use td_source::Result;

use super::Plan;

pub fn print(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let Plan { registers, subs, classes, .. } = plan;
    let by_mode = |describe: &dyn Fn(HwModeId) -> String| {
        plan.modes.ids().map(|mode| format!("{} in {}", describe(mode), plan.modes.name(mode))).join("; ")
    };
    let mark_artificial = |artificial: bool, out: &mut CppWriter| {
        if artificial && plan.release.ignores_artificial_members() {
            wln!(out, "  artificial");
        }
    };
    for id in classes.ids() {
        let class = &classes[id];
        let (disjoint, covered) = plan.class_structure(id);
        let spill = |mode| {
            format!("{} bits aligned to {}", class.size(mode).spill_size, class.size(mode).spill_alignment)
        };
        wln!(out, "class {}{}", class.name, if class.def.is_none() { " (inferred)" } else { "" });
        wln!(
            out,
            "  members ({}): {}",
            class.members.len(),
            class.members.iter().map(|&id| &registers[id].name).format(" ")
        );
        wln!(out, "  spill: {}\n  lanes: {:#x}", by_mode(&spill), plan.class_lanes(id));
        wln!(out, "  has disjoint parts: {disjoint}\n  made up of parts: {covered}");
        wln!(
            out,
            "  allocatable: {}\n  priority: {}",
            class.traits.allocatable,
            class.traits.allocation_priority
        );
        if plan.release.ignores_artificial_members() {
            wln!(out, "  weight: {}", plan.pressure.class_weights[id.index()].0);
        }
        mark_artificial(class.artificial, out);
        if let Some(order) = class.def.and_then(|def| def.get_set("BaseClassOrder")) {
            wln!(out, "  base class order: {order}");
        }
        let subclasses = classes.sub_classes(id).ones().map(|at| &classes[RegClassId::new(at)].name);
        wln!(out, "  subclasses: {}", subclasses.format(" "));
        wln!(
            out,
            "  superclasses: {}",
            classes.super_classes(id).iter().map(|&each| &classes[each].name).format(" ")
        );
    }
    for id in subs.index_ids() {
        let index = subs.index(id);
        let range = |mode| {
            let range = plan.lanes.compositions.range(id, mode);
            let signed =
                |bits: u32| if bits == plan.lanes.compositions.unknown { -1 } else { i64::from(bits) };
            format!("{} bits from bit {}", signed(range.size), signed(range.offset))
        };
        wln!(out, "index {}{}", index.name, if index.def.is_none() { " (inferred)" } else { "" });
        wln!(out, "  range: {}\n  lanes: {:#x}", by_mode(&range), plan.lanes.masks[id.index()]);
        wln!(out, "  only in registers made up of parts: {}", index.wholes_are_covered);
        mark_artificial(index.artificial, out);
    }
    for id in registers.ids() {
        let register = &registers[id];
        wln!(
            out,
            "register {}\n  cost: {}",
            register.name,
            register.def.ints("CostPerUse")?.iter().format(" ")
        );
        wln!(
            out,
            "  has disjoint parts: {}\n  made up of parts: {}",
            subs.has_disjoint_parts(id),
            register.covered_by_parts
        );
        mark_artificial(register.artificial, out);
        wln!(out, "  units: {}", plan.units.of(id).iter().format(" "));
        subs.sub_regs(id).for_each(|(index, part)| {
            wln!(out, "  part {}: {}", subs.index(index).name, registers[part].name)
        });
    }
    Ok(())
}
