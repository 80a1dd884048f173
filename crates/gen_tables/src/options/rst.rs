//! `-gen-opt-rst`: a reStructuredText page of options, by group.

use cpp_writer::{CppWriter, Escaped, w, wln};
use gen_api::{Job, Output};
use indexmap::IndexMap;
use td_source::{Result, bail};

use super::{Opt, sorted_options, split_values};

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let options = sorted_options(job.records)?;
    let mut groups: IndexMap<&str, Vec<&Opt>> = IndexMap::new();
    for group in job.records.defs_of("OptionGroup")? {
        groups.entry(group.string("Name")?).or_default();
    }
    for option in &options {
        let group = option.def.optional_def("Group")?.map_or(Ok("options"), |group| group.string("Name"))?;
        groups.entry(group).or_default().push(option);
    }
    for title in cpp_writer::string_map_order(groups.keys().copied(), job.release) {
        wln!(out.main, "{}\n{}\n", title.to_ascii_uppercase(), "-".repeat(title.len()));
        groups[title].iter().try_for_each(|option| write_option(&mut out.main, option))?;
    }
    Ok(())
}

fn write_option(out: &mut CppWriter, option: &Opt) -> Result<()> {
    let def = option.def;
    let values = def.optional_string("Values")?;
    let placeholder = def.optional_string("MetaVarName")?.or(values.and(Some("<value>"))).unwrap_or_default();
    let equals = if placeholder.is_empty() { "" } else { "=" };
    wln!(out, ".. option:: {}{equals}{}\n", option.spelling(), Escaped(placeholder));

    let mut help = CppWriter::new();
    help.push_str(def.optional_string("HelpText")?.unwrap_or_default().trim_ascii());
    if !help.is_empty() && !help.ends_with('.') {
        help.push('.');
    }
    match values.map(split_values).as_deref() {
        None => {}
        Some([]) => bail!(def, "the `Values` of `{def}` list no value"),
        Some([only]) => w!(help, " {placeholder} must be '{only}'."),
        Some([others @ .., last]) => {
            w!(help, " {placeholder} must be '{}' or '{last}'.", others.join("', '"))
        }
    }
    if !help.is_empty() {
        wln!(out, " {}\n", Escaped(&help));
    }
    Ok(())
}
