//! Lists of names for numbers, which the notes give or point to in the description.

use rustc_hash::FxHashMap;
use td_records::Record;

use crate::notes::expression::Expression;
use crate::notes::format::RecordNames;
use crate::setting::Setting;

/// In a list of the notes: the number has no name.
const GAP: &str = "?";

#[derive(Default)]
pub struct Names {
    pub printed: FxHashMap<i64, String>,
    /// Also those that are never printed.
    pub accepted: Vec<(String, i64)>,
}

impl Names {
    pub fn read(setting: &Setting, list: &str) -> Self {
        let mut names = Names::default();
        let found = setting.notes.get(|layer| match (layer.names.get(list), layer.records.get(list)) {
            (None, None) => None,
            either => Some(either),
        });
        match found {
            Some((Some(list), _)) => {
                let named = list.iter().zip(0..).filter(|(name, _)| *name != GAP);
                named.for_each(|(name, number)| names.add(name, number, true));
            }
            Some((_, Some(note))) => {
                let mut defs = setting.models.records().defs_of_optional(&note.get_ref().class);
                defs.sort_by_key(|def| def.serial());
                defs.into_iter().for_each(|def| _ = names.add_def(setting, note.get_ref(), def));
            }
            _ => {}
        }
        names
    }

    fn add(&mut self, name: &str, number: i64, is_printed: bool) {
        self.accepted.push((name.into(), number));
        if is_printed {
            self.printed.entry(number).or_insert_with(|| name.into());
        }
    }

    fn add_def<'r>(&mut self, setting: &Setting<'_, 'r>, note: &RecordNames, def: Record<'r>) -> Option<()> {
        let number = |field: &str| def.get(field)?.to_int();
        let holds = |condition| {
            let bound = setting.bind_condition(condition, &[], |field| number(field).map(Expression::Number));
            bound.is_some_and(|condition| condition.holds(&|_| None))
        };
        let code = note.features.as_ref().and_then(|field| def.get(field.as_str())?.as_str()).unwrap_or("");
        let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut needed =
            words.filter_map(|word| def.records().def(word)).filter(|its| its.is_a("SubtargetFeature"));
        if holds(&note.when) && needed.all(|feature| setting.subtarget.is_on(feature)) {
            self.add(def.get(note.name.as_str())?.as_str()?, number(&note.value)?, holds(&note.printed));
        }
        Some(())
    }
}
