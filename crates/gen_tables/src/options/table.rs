//! `-gen-opt-parser-defs`: the tables of an `OptTable`, and a macro call for each option.

use std::collections::{BTreeMap, BTreeSet};

use cpp_writer::{Comment, CppWriter, Escaped, LiteralBody, StringPool, ifdef, put, w, wln};
use gen_api::{Job, Output};
use itertools::Itertools;
use td_records::Record;
use td_source::{Result, bail, collect_all};

use super::{Opt, identifier, marshalling, sorted_options};

/// Distinct lists in one array, each after its length. The empty list is first.
struct Lists<'r> {
    offsets: BTreeMap<Vec<&'r str>, usize>,
}

impl<'r> Lists<'r> {
    fn new<'a>(lists: impl Iterator<Item = &'a Vec<&'r str>>) -> Self
    where
        'r: 'a,
    {
        let mut offsets = BTreeMap::from([(Vec::new(), 0)]);
        offsets.extend(lists.unique().map(|list| (list.clone(), 0)));
        let mut next = 0;
        for (list, offset) in &mut offsets {
            *offset = next;
            next += list.len() + 1;
        }
        Lists { offsets }
    }

    fn write(&self, out: &mut CppWriter, declaration: &str, number: impl Fn(&str) -> Option<usize>) {
        wln!(out, "static constexpr {declaration}[] = {{");
        for list in self.offsets.keys() {
            w!(out, "  {},", list.len());
            list.iter().filter_map(|item| number(item)).for_each(|number| w!(out, " {number},"));
            wln!(out, " // [{}]", Comment(&list.join(" ")));
        }
        wln!(out, "}};");
    }
}

struct Tables<'r> {
    strings: StringPool,
    prefixes: Lists<'r>,
    subcommands: Lists<'r>,
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut out.main);
    let options = sorted_options(records)?;
    let (groups, subcommands) = (records.defs_of("OptionGroup")?, records.defs_of("SubCommand")?);
    let used_in = collect_all(options.iter().map(|option| subcommands_of(option.def)))?;
    let mut tables = Tables {
        strings: StringPool::new(),
        prefixes: Lists::new(options.iter().map(|option| &option.prefixes)),
        subcommands: Lists::new(used_in.iter()),
    };
    let all_prefixes: BTreeSet<&str> = tables.prefixes.offsets.keys().flatten().copied().collect();
    let all_prefixes: Vec<(&str, usize)> =
        all_prefixes.into_iter().map(|it| (it, tables.strings.add(it))).collect();
    let group_rows = collect_all(groups.iter().map(|&group| tables.group_row(group)))?;
    let rows = collect_all(
        options.iter().zip(&used_in).map(|(option, used_in)| tables.option_row(option, used_in)),
    )?;

    out.banner("Command-line options", records.input_name());
    ifdef(out, "OPTTABLE_STR_TABLE_CODE", |out| {
        tables.strings.write_table(out, "OptionStrTable", job.options.long_string_literals);
    });
    ifdef(out, "OPTTABLE_PREFIXES_TABLE_CODE", |out| {
        tables
            .prefixes
            .write(out, "llvm::StringTable::Offset OptionPrefixesTable", |it| tables.strings.offset(it));
    });
    ifdef(out, "OPTTABLE_SUBCOMMAND_IDS_TABLE_CODE", |out| {
        let number = |name: &str| subcommands.iter().position(|def| def.name() == name);
        tables.subcommands.write(out, "unsigned OptionSubCommandIDsTable", number);
    });
    ifdef(out, "OPTTABLE_PREFIXES_UNION_CODE", |out| {
        wln!(out, "static constexpr llvm::StringTable::Offset OptionPrefixesUnion[] = {{");
        all_prefixes.iter().for_each(|(prefix, offset)| wln!(out, "  {offset}, // {}", Comment(prefix)));
        wln!(out, "}};");
    });
    ifdef(out, "OPTTABLE_VALUES_CODE", |out| -> Result<()> {
        for option in &options {
            if let Some(code) = option.def.optional_string("ValuesCode")? {
                wln!(
                    out,
                    "#define VALUES_CODE {}_Values\n{code}\n#undef VALUES_CODE",
                    identifier(option.def)?
                );
            }
        }
        Ok(())
    })?;
    ifdef(out, "OPTION", |out| {
        group_rows.iter().chain(&rows).for_each(|row| put!(out, "OPTION(", **row, ")\n"))
    });
    marshalling::write(job, out, options.iter().map(|option| option.def).zip(&rows))?;
    ifdef(out, "OPTTABLE_SUBCOMMANDS_CODE", |out| {
        wln!(out, "static constexpr llvm::opt::OptTable::SubCommand OptionSubCommands[] = {{");
        for subcommand in &subcommands {
            let text = |field: &str| subcommand.string(field).map(LiteralBody);
            wln!(out, "  {{ \"{}\", \"{}\", \"{}\" }},", text("Name")?, text("HelpText")?, text("Usage")?);
        }
        wln!(out, "}};");
        Ok(())
    })
}

fn subcommands_of<'r>(option: Record<'r>) -> Result<Vec<&'r str>> {
    let name = |def: Record<'r>| {
        if !def.is_a("SubCommand") {
            bail!(option, "`{def}`, in the `SubCommands` of `{option}`, is not a `SubCommand`");
        }
        Ok(def.name())
    };
    option.defs("SubCommands")?.into_iter().map(name).collect()
}

impl<'r> Tables<'r> {
    fn start_row(&mut self, def: Record, prefixes: usize, spelling: &str, kind: &str) -> Result<CppWriter> {
        let mut row = CppWriter::new();
        row.reserve(320);
        put!(row, prefixes, ", ", self.strings.add(spelling), " /* ", Comment(spelling), " */, ");
        put!(row, identifier(def)?, ", ", kind, ", ", reference(def, "Group")?, ", ");
        Ok(row)
    }

    fn group_row(&mut self, group: Record<'r>) -> Result<CppWriter> {
        let mut row = self.start_row(group, 0, group.string("Name")?, "Group")?;
        row.push_str("INVALID, nullptr, 0, 0, 0, ");
        put_text(&mut row, group.optional_string("HelpText")?);
        put_variant_help(&mut row, None)?;
        let used_in = if group.get("SubCommands").is_some() { subcommands_of(group)? } else { Vec::new() };
        put!(row, "nullptr, nullptr, ", self.subcommands.offsets.get(&used_in).unwrap_or(&0));
        Ok(row)
    }

    fn option_row(&mut self, option: &Opt<'r>, used_in: &[&'r str]) -> Result<CppWriter> {
        let (def, prefixes) = (option.def, self.prefixes.offsets[&option.prefixes]);
        let mut row = self.start_row(def, prefixes, &option.spelling(), option.kind.string("Name")?)?;
        put!(row, reference(def, "Alias")?, ", ");
        put_alias_arguments(&mut row, &def.strings("AliasArgs")?);
        let group = def.optional_def("Group")?;
        for field in ["Flags", "Visibility"] {
            let mut flags = def.defs(field)?;
            flags.extend(group.map_or(Ok(Vec::new()), |group| group.defs(field))?);
            row.join(&flags, " | ", |row, flag| row.push_str(flag.name()));
            row.push_str(if flags.is_empty() { "0, " } else { ", " });
        }
        put!(row, def.int("NumArgs")?, ", ");
        put_text(&mut row, def.optional_string("HelpText")?);
        match def.defs("HelpTextsForVariants")?[..] {
            [] => put_variant_help(&mut row, None)?,
            [variant] => put_variant_help(&mut row, Some(variant))?,
            _ => bail!(def, "`{def}` has several `HelpTextsForVariants`, but LLVM's table has room for one"),
        }
        put_text(&mut row, def.optional_string("MetaVarName")?);
        match (def.optional_string("Values")?, def.get_set("ValuesCode")) {
            (Some(_), Some(_)) => bail!(def, "`{def}` can have `Values` or `ValuesCode`, but not both"),
            (None, Some(_)) => put!(row, identifier(def)?, "_Values, "),
            (values, None) => put_text(&mut row, values),
        }
        put!(row, self.subcommands.offsets[used_in]);
        Ok(row)
    }
}

fn reference<'r>(def: Record<'r>, field: &str) -> Result<&'r str> {
    def.optional_def(field)?.map_or(Ok("INVALID"), identifier)
}

fn put_text(row: &mut CppWriter, text: Option<&str>) {
    match text {
        Some(text) => put!(row, '"', Escaped(text), "\", "),
        None => row.push_str("nullptr, "),
    }
}

fn put_alias_arguments(row: &mut CppWriter, arguments: &[&str]) {
    if arguments.is_empty() {
        return row.push_str("nullptr, ");
    }
    row.push('"');
    for (index, argument) in arguments.iter().enumerate() {
        // A digit would otherwise join the escape before it.
        let padded = index > 0 && argument.starts_with(|c: char| c.is_digit(8));
        w!(row, "{}{}\\0", if padded { "00" } else { "" }, LiteralBody(argument));
    }
    row.push_str("\", ");
}

fn put_variant_help(row: &mut CppWriter, variant: Option<Record>) -> Result<()> {
    row.push_str(
        "(std::array<std::pair<std::array<unsigned, 2>, const char*>, 1>{{ {std::array<unsigned, 2>{{",
    );
    let Some(variant) = variant else {
        row.push_str("0, 0}}, nullptr} }}), ");
        return Ok(());
    };
    let visibilities = variant.list("Visibilities")?;
    if visibilities.len() > 2 {
        bail!(
            variant,
            "this help text is for {} visibilities, but LLVM's table has room for two",
            visibilities.len()
        );
    }
    row.join(visibilities.iter(), ", ", |row, visibility| row.push_str(&visibility.unquoted()));
    match variant.string("Text")? {
        "" => row.push_str("}}, nullptr} }}), "),
        text => put!(row, "}}, \"", Escaped(text), "\"} }}), "),
    }
    Ok(())
}
