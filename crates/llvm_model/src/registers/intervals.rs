//! `RegistersAreIntervals`: numbers the units so that those of each register are consecutive.

use itertools::Itertools;
use td_source::{Error, Result};

use super::{Register, RegisterUnit, Registers, UnitId};

/// Each register in turn pulls its units up behind its first. A unit that was pulled is not pushed away again.
///
/// Returns whether any unit moved.
pub(super) fn renumber(
    units: &mut [RegisterUnit],
    of_register: &mut [Vec<UnitId>],
    registers: &Registers,
) -> Result<bool> {
    let mut place_of: Vec<usize> = (0..units.len()).collect();
    let mut unit_at = place_of.clone();
    let mut pulled_by: Vec<Option<&Register>> = vec![None; units.len()];
    for (register, own) in registers.all().iter().zip(&*of_register) {
        let places: Vec<usize> = own.iter().map(|&unit| place_of[unit as usize]).sorted_unstable().collect();
        for (wanted, &place) in (places[0]..).zip(&places).filter(|&(wanted, &place)| wanted != place) {
            if let Some(rival) = pulled_by[wanted].replace(register) {
                return Err(scattered(register, Some(rival)));
            }
            units.swap(wanted, place);
            unit_at.swap(wanted, place);
            (place_of[unit_at[wanted]], place_of[unit_at[place]]) = (wanted, place);
        }
    }
    for (register, own) in registers.all().iter().zip(of_register) {
        own.iter_mut().for_each(|unit| *unit = place_of[*unit as usize] as UnitId);
        own.sort_unstable();
        if own.windows(2).any(|pair| pair[0] + 1 != pair[1]) {
            return Err(scattered(register, None));
        }
    }
    Ok(pulled_by.iter().any(Option::is_some))
}

fn scattered(register: &Register, rival: Option<&Register>) -> Error {
    let name = &register.name;
    let message =
        format!("`RegistersAreIntervals` is set, but the units of `{name}` cannot be made consecutive");
    let error = register.source().error(message);
    match rival {
        Some(rival) => {
            error.note(rival.source().span(), format!("`{}` needs another unit in that place", rival.name))
        }
        None => error.note(None, "a later register pulls one of them away"),
    }
    .into()
}
