//! Errors that come from a description written for an older LLVM.

use std::cell::OnceCell;

use llvm_release::removed::{Old, REMOVALS, Remedy, Removal};
use regex::Regex;
use td_records::Records;
use td_source::{Diagnostic, Note, Subject};

/// The expression of each of [`REMOVALS`].
#[derive(Default)]
pub(super) struct Removals(OnceCell<Vec<Regex>>);

fn expression(removal: &Removal) -> Regex {
    let (Old::Name(names) | Old::Field(_, names) | Old::Arguments(names)) = removal.old;
    Regex::new(&format!("^(?:{names})$")).expect("a test compiles each row")
}

impl Removals {
    pub fn explain(&self, error: &mut Diagnostic, records: &Records) {
        let Some(subject) = error.subject.as_deref() else { return };
        let mut rows = REMOVALS.iter().zip(self.0.get_or_init(|| REMOVALS.iter().map(expression).collect()));
        let found = rows.find_map(|(row, names)| Some((row, remedy(row, names, subject, records)?)));
        let Some((removal, remedy)) = found else { return };
        let llvm = removal.release.map_or("LLVM".into(), |release| format!("LLVM {release}"));
        match (subject, removal.old) {
            (Subject::Arguments(class), _) => {
                let message = format!("{llvm} changed the arguments of `{class}`: {remedy}");
                error.notes.insert(0, Note { span: None, message });
            }
            (Subject::Anonymous(_) | Subject::Consequence, _) => {}
            (Subject::Unknown { name, .. }, Old::Field(class, _)) => {
                error.message = format!("{llvm} removed the field `{name}` of `{class}`; {remedy}");
            }
            (Subject::Unknown { name, .. }, _) if removal.release.is_none() => {
                error.message = format!("LLVM no longer reads `{name}`; {remedy}");
            }
            (Subject::Unknown { name, .. }, _) => {
                error.message = format!("{llvm} removed `{name}`; {remedy}")
            }
        }
    }
}

/// What to do, if the row is about `subject`. A description that lacks the replacement does not use LLVM's files.
fn remedy(removal: &Removal, names: &Regex, subject: &Subject, records: &Records) -> Option<String> {
    let name = match (subject, removal.old) {
        (Subject::Arguments(name), Old::Arguments(_)) | (Subject::Unknown { name, .. }, Old::Name(_)) => name,
        (Subject::Unknown { name, classes }, Old::Field(class, _))
            if classes.iter().any(|its| its == class) =>
        {
            name
        }
        _ => return None,
    };
    let groups = names.captures(name)?;
    let filled = |template: &str| {
        let mut text = String::new();
        groups.expand(template, &mut text);
        text
    };
    let is_defined = |name: &str| records.def(name).is_some() || records.class(name).is_some();
    match (removal.remedy, removal.old) {
        (Remedy::Use(field), Old::Field(class, _)) => {
            records.class(class)?.get(field).map(|_| format!("use `{field}`"))
        }
        (Remedy::Use(new), _) => is_defined(&filled(new)).then(|| format!("use `{}`", filled(new))),
        (Remedy::Beside(witness, advice), _) => is_defined(&filled(witness)).then(|| filled(advice)),
        (Remedy::Advice(advice), _) => Some(filled(advice)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_the_groups_that_its_remedy_uses() {
        for removal in REMOVALS {
            let beyond = format!("${{{}}}", expression(removal).captures_len());
            assert!(!format!("{:?}", removal.remedy).contains(&beyond), "{removal:?}");
        }
    }
}
