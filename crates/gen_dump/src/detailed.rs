//! `-print-detailed-records`: everything, with the places that it comes from.

use cpp_writer::{CppWriter, w, wln};
use gen_api::{Job, Output};
use td_records::store::{AncestryId, LayoutId, Printer, StepId, ValueId};
use td_records::{Records, Value};
use td_source::Result;

use crate::short_place;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, store, out) = (job.records, job.records.store(), &mut out.main);
    wln!(out, "Records of {}", records.input_path());

    let mut globals: Vec<(&str, Value)> = records.globals().collect();
    globals.sort_by_key(|(name, _)| *name);
    wln!(out, "\n== {} global variables ==\n", globals.len());
    globals.iter().for_each(|(name, value)| wln!(out, "{name} = {value}"));

    let classes = records.classes();
    wln!(out, "\n== {} classes ==", classes.len());
    for class in classes {
        let data = store.class(class.id());
        wln!(out, "\nclass {class}  ({})", short_place(records, class.span()));
        for parameter in &data.parameters {
            w!(out, "  takes ");
            Printer::new(store, out).declaration(parameter.ty, parameter.name, parameter.default);
            wln!(out, "  ({})", short_place(records, parameter.span));
        }
        ancestors(records, data.parents, out);
        fields(records, data.layout, &data.values, data.history, out);
    }

    let defs = records.defs();
    wln!(out, "\n== {} defs ==", defs.len());
    for def in defs {
        let data = store.record(def.id());
        wln!(out, "\ndef {def}  ({})", short_place(records, def.span()));
        def.spans()[1..]
            .iter()
            .for_each(|&defm| wln!(out, "  through the defm at {}", short_place(records, defm)));
        ancestors(records, data.parents, out);
        fields(records, data.layout, store.row(def.id()), data.history, out);
    }
    Ok(())
}

/// Indirect ancestors stand in brackets.
fn ancestors(records: &Records, parents: AncestryId, out: &mut CppWriter) {
    let (store, mut all) = (records.store(), Vec::new());
    store.ancestors(parents, &mut all);
    if all.is_empty() {
        return;
    }
    w!(out, "  derives from ");
    out.join(all, " ", |out, class| match store.class_name(class) {
        name if store.types.parents(parents).contains(&class) => w!(out, "{name}"),
        name => w!(out, "({name})"),
    });
    wln!(out);
}

fn fields(records: &Records, layout: LayoutId, values: &[ValueId], history: StepId, out: &mut CppWriter) {
    let store = records.store();
    for (field, &value) in store.layouts.fields(layout).iter().zip(values) {
        out.push_str(if field.may_stay_open { "  field " } else { "  " });
        Printer::new(store, out).declaration(field.ty, field.name, value);
        match store.last_assignment(history, field.name) {
            Some(span) => wln!(out, "  ({})", short_place(records, span)),
            None => wln!(out),
        }
    }
}
