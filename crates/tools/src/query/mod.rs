//! `tdforge query`: the defs that meet some conditions, with some of their fields.

mod condition;
mod found;
mod path;
mod table;

use itertools::Itertools;
use td_records::{Class, Record, Records};
use td_source::Result;

use found::Found;
use path::Path;
pub use table::Table;

pub struct Query<'a> {
    pub classes: &'a [String],
    pub conditions: &'a [String],
    /// Each is one path or several, with commas between them.
    pub fields: &'a [String],
    pub all_fields: bool,
}

pub fn run<'a>(records: &'a Records, query: &Query<'a>) -> Result<Table<'a>> {
    let class = |name: &String| {
        let known = || records.classes().into_iter().map(Class::name);
        records
            .class(name)
            .ok_or_else(|| td_index::unknown(format!("there is no class `{name}`"), name, known()))
    };
    let classes: Vec<Class> = query.classes.iter().map(class).try_collect()?;
    let conditions: Vec<_> = query.conditions.iter().map(|text| condition::parse(text)).try_collect()?;
    let shown: Vec<Path> =
        query.fields.iter().flat_map(|list| path::split(list)).map(Path::parse).try_collect()?;
    let mut defs: Vec<Record> =
        records.unsorted_defs().filter(|def| classes.iter().all(|class| def.is(*class))).collect();
    conditions.iter().map(|(path, _)| path).chain(&shown).try_for_each(|path| path.check(&defs))?;
    defs.retain(|&def| {
        conditions.iter().all(|(path, test)| path.read(def).is_some_and(|it| test.holds(&it)))
    });
    td_records::sort_by_name(&mut defs);
    let mut fields = shown.iter().map(|path| path.text).collect_vec();
    if query.all_fields {
        let layouts = defs.iter().unique_by(|def| def.layout_number());
        fields.extend(layouts.flat_map(|def| def.fields()).map(|field| field.name).unique());
    }
    let row = |def: Record<'a>| match query.all_fields {
        true => (def, fields.iter().map(|&name| def.get(name).map(Found::Value)).collect()),
        false => (def, shown.iter().map(|path| path.read(def)).collect()),
    };
    let rows = defs.into_iter().map(row).collect();
    Ok(Table { fields, rows, is_whole: query.all_fields })
}
