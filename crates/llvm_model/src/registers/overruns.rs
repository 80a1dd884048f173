//! Sub-register indices whose bits run past the end of their register.

use rustc_hash::FxHashSet;
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::{RegisterId, SubRegRange};
use crate::Models;
use crate::hw_modes::HwModeId;

/// A warning for each written index that starts inside a register and ends outside it. One that starts outside is
/// how a spaced tuple says that it skips registers.
pub fn overruns<'r>(models: &Models<'r>) -> Result<Vec<Diagnostic>> {
    let (registers, subs, modes) = (models.registers()?, models.sub_registers()?, models.hw_modes()?);
    let (mut warnings, mut reported) = (Vec::new(), FxHashSet::default());
    for mode in modes.ids() {
        let mut checked = FxHashSet::default();
        for (register, width) in registers.ids().zip(widths(models, mode)?) {
            if !checked.insert((subs.shape(register), width)) {
                continue;
            }
            for (index, _) in subs.sub_regs(register) {
                let Some(def) = subs.index(index).def else { continue };
                let Some(SubRegRange { offset, size }) = subs.compositions().known_range(index, mode) else {
                    continue;
                };
                let last = (u64::from(offset) + u64::from(size)).saturating_sub(1);
                if offset < width && last >= width.into() && reported.insert(index) {
                    let whole = &registers[register];
                    let when = modes.def(mode).map_or(String::new(), |mode| format!(" in the mode `{mode}`"));
                    let message = format!(
                        "`{def}` covers bits {offset} to {last}{when}, but `{}` has only {width}",
                        whole.name
                    );
                    let note = format!(
                        "`{}` has that part; a `SubRegIndex` takes the size, then the offset",
                        whole.name
                    );
                    warnings.push(def.warning(message).note(whole.source().span(), note));
                }
            }
        }
    }
    Ok(warnings)
}

/// By register: the size of its largest class, or failing that of the widest index that selects it, or 0.
fn widths(models: &Models, mode: HwModeId) -> Result<Vec<u32>> {
    let (registers, subs) = (models.registers()?, models.sub_registers()?);
    let (mut by_class, mut as_part) = (vec![0; registers.len()], vec![0; registers.len()]);
    let widen =
        |widths: &mut [u32], at: RegisterId, size: u32| widths[at.index()] = widths[at.index()].max(size);
    let untyped = models.value_types()?.named("Untyped");
    for class in models.declared_classes()?.all() {
        // The size of `untyped` is a placeholder.
        let has_own_size =
            |def: Record| def.get_set("RegInfos").is_some() || def.int("Size").is_ok_and(|size| size != 0);
        if class.types()[0].as_uniform() == untyped.as_ref() && !class.def.is_some_and(has_own_size) {
            continue;
        }
        let size = class.size(mode).register;
        class.members.iter().for_each(|&member| widen(&mut by_class, member, size));
    }
    for &(index, part) in registers.ids().flat_map(|register| &registers[register].parts) {
        if by_class[part.index()] == 0 {
            widen(
                &mut as_part,
                part,
                subs.compositions().known_range(index, mode).map_or(0, |range| range.size),
            );
        }
    }
    Ok(by_class.into_iter().zip(as_part).map(|(a, b)| a.max(b)).collect())
}
