//! Options that are copied to and from a member of a C++ structure.

use cpp_writer::{CppWriter, Quoted, ifdef, put, wln};
use gen_api::Job;
use td_records::Record;
use td_source::{Result, bail, collect_all};

use super::{identifier, split_values};

/// Each option comes with the arguments of its `OPTION` call.
pub(super) fn write<'r, 'a>(
    job: &Job,
    out: &mut CppWriter,
    options: impl Iterator<Item = (Record<'r>, &'a CppWriter)>,
) -> Result<()> {
    let mut marshalled = Vec::new();
    for (option, row) in options {
        if option.optional_string("KeyPath")?.is_some_and(|path| !path.is_empty()) {
            marshalled.push((option, row));
        }
    }
    // A default may depend on the options that are written before it.
    marshalled.sort_by_key(|(option, _)| option.serial());
    let mut tables = ValueTables::default();
    collect_all(
        marshalled.into_iter().map(|(option, row)| write_option(job, out, option, row, &mut tables)),
    )?;

    ifdef(out, "SIMPLE_ENUM_VALUE_TABLE", |out| {
        wln!(out, "struct SimpleEnumValue {{\n  const char *Name;\n  unsigned Value;\n}};\n");
        wln!(out, "struct SimpleEnumValueTable {{\n  const SimpleEnumValue *Table;\n  unsigned Size;\n}};\n");
        out.push_str(&tables.definitions);
        wln!(out, "static const SimpleEnumValueTable SimpleEnumValueTables[] = {{");
        tables
            .owners
            .iter()
            .for_each(|name| wln!(out, "  {{{name}ValueTable, std::size({name}ValueTable)}},"));
        wln!(out, "}};\nstatic const unsigned SimpleEnumValueTablesSize = std::size(SimpleEnumValueTables);");
    });
    Ok(())
}

fn write_option<'r>(
    job: &Job,
    out: &mut CppWriter,
    option: Record<'r>,
    row: &str,
    tables: &mut ValueTables<'r>,
) -> Result<()> {
    let scope = match option.string("NormalizedValuesScope")? {
        "" => String::new(),
        scope => format!("{scope}::"),
    };
    let default = option.string("DefaultValue")?;
    let implied = option.optional_string("ImpliedValue")?.unwrap_or(default);
    let name = format!("{}OPTION_WITH_MARSHALLING", option.string("MacroPrefix")?);
    ifdef(out, &name, |out| {
        put!(
            out,
            name,
            '(',
            row,
            ", ",
            option.string("ShouldParse")?,
            ", ",
            u8::from(option.bit("ShouldAlwaysEmit")?)
        );
        put!(out, ", ", option.string("KeyPath")?, ", ", scope, default, ", ");
        put!(out, option.string("ImpliedCheck")?, ", ", scope, implied);
        let mergers =
            if job.release.drops_option_mergers() { &[][..] } else { &["ValueMerger", "ValueExtractor"] };
        for &field in ["Normalizer", "Denormalizer"].iter().chain(mergers) {
            put!(out, ", ", option.string(field)?);
        }
        put!(out, ", ", tables.add(option, &scope)?.map_or(-1, |index| index as i64), ")\n");
        Ok(())
    })
}

/// For each option that takes one of a few words: the enumerator of each word.
#[derive(Default)]
struct ValueTables<'r> {
    owners: Vec<&'r str>,
    definitions: CppWriter,
}

impl<'r> ValueTables<'r> {
    fn add(&mut self, option: Record<'r>, scope: &str) -> Result<Option<usize>> {
        if option.get_set("NormalizedValues").is_none() {
            return Ok(None);
        }
        let (words, meanings) = (split_values(option.string("Values")?), option.strings("NormalizedValues")?);
        if words.len() != meanings.len() {
            bail!(
                option,
                "`{option}` has {} `Values` but {} `NormalizedValues`",
                words.len(),
                meanings.len()
            );
        }
        let (owner, out) = (identifier(option)?, &mut self.definitions);
        wln!(out, "static const SimpleEnumValue {owner}ValueTable[] = {{");
        for (word, meaning) in words.into_iter().zip(meanings) {
            wln!(out, "  {{{}, static_cast<unsigned>({scope}{meaning})}},", Quoted(word));
        }
        wln!(out, "}};");
        self.owners.push(owner);
        Ok(Some(self.owners.len() - 1))
    }
}
