//! `-gen-ctags`: where each class and def is, for editors.

use cpp_writer::put;
use gen_api::{Job, Output};
use td_source::Result;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let records = job.records;
    let classes = records.classes().into_iter().flat_map(|class| {
        let spans = class.forward_declarations().iter().copied().chain([class.span()]);
        spans.map(move |span| (class.name(), span))
    });
    let defs = records.unsorted_defs().map(|def| (def.name(), def.span()));
    let locate = |(name, span)| {
        let place = records.sources().locate(span);
        (name, place.file.path(), place.line)
    };
    let mut tags: Vec<(&str, &str, usize)> = classes.chain(defs).map(locate).collect();
    tags.sort_unstable();

    let out = &mut out.main;
    out.push_str("!_TAG_FILE_FORMAT\t1\t/original ctags format/\n");
    out.push_str("!_TAG_FILE_SORTED\t1\t/0=unsorted, 1=sorted, 2=foldcase/\n");
    for (name, path, line) in tags {
        put!(out, name, '\t', path, '\t', line, '\n');
    }
    Ok(())
}
