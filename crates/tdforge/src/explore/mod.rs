//! The subcommands that answer questions about a description: `xref`, `why`, `query` and `browse`.

mod site_folder;

use std::mem::ManuallyDrop;

use driver::files::{self, real_path};
use driver::{Evaluation, Opened};
use td_index::Index;
use td_records::Records;
use td_source::{Diagnostic, Error, File, Result};

use crate::input::Source;
use crate::report::{self, Reporter, Status};

#[derive(clap::Args)]
#[command(override_usage = "tdforge xref [OPTIONS] NAME FILE\n       \
    tdforge xref [OPTIONS] --at FILE:LINE:COLUMN [FILE]\n       tdforge xref [OPTIONS] --unreferenced FILE")]
pub struct Xref {
    /// A class, multiclass, def, defvar, defset or Class.Field, and then the description
    #[arg(value_name = "NAME and FILE")]
    words: Vec<String>,
    /// Show what the name at this place refers to
    #[arg(long, value_name = "FILE:LINE:COLUMN")]
    at: Option<String>,
    /// List the classes, multiclasses, defvars and template arguments that nothing uses
    #[arg(long, conflicts_with = "at")]
    unreferenced: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(clap::Args)]
pub struct Why {
    /// A def, or one of its fields
    #[arg(value_name = "RECORD[.FIELD]")]
    subject: String,
    /// Any .td file of the description
    file: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
}

#[derive(clap::Args)]
pub struct Query {
    /// Any .td file of the description
    file: String,
    /// Only the defs of this class
    #[arg(long, value_name = "NAME")]
    class: Vec<String>,
    /// Only the defs for which this holds: a field, one of = != < <= > >= ~, and a value
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// The fields to show; each may be a path such as Predicates.CondString, or a range such as Inst{6-0}
    #[arg(long, value_name = "A,B")]
    fields: Vec<String>,
    /// Show whole records
    #[arg(long, conflicts_with = "fields")]
    all_fields: bool,
    /// How to print the defs
    #[arg(long, default_value = "table")]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(clap::Args)]
pub struct Browse {
    /// Any .td file of the description
    file: String,
    /// The folder to write the site to
    #[arg(short, value_name = "DIR")]
    output: String,
    #[command(flatten)]
    source: Source,
}

/// The process ends with the answer, so freeing the records would only take time.
struct Loaded(ManuallyDrop<Evaluation>);

impl Loaded {
    /// With provenance. See [`Evaluation::explore`] for `replayed`.
    fn traced(source: &Source, file: &str, replayed: impl Fn(&str) -> bool) -> Result<Loaded> {
        let opened = Opened::new(&source.locate(file)?.description, None)?;
        Ok(Loaded::new(Evaluation::explore(opened, true, replayed)))
    }

    fn plain(source: &Source, file: &str) -> Result<Loaded> {
        let description = source.locate(file)?.description;
        let cached = source.cache(&description)?.map(|_| source.evaluate(&description, None)).transpose()?;
        Ok(Loaded::new(match cached.filter(|evaluation| !evaluation.failed()) {
            Some(evaluation) => evaluation,
            None => Evaluation::explore(Opened::new(&description, None)?, false, |_| false),
        }))
    }

    /// Prints the errors, if there are any.
    fn new(evaluation: Evaluation) -> Loaded {
        if evaluation.failed() {
            // Later errors mostly follow from the first.
            const SHOWN: usize = 3;
            let errors =
                evaluation.diagnostics().iter().filter(|its| its.severity == td_source::Severity::Error);
            let caution = "the description has errors; this answer is from what could be evaluated";
            let shown: Vec<_> =
                errors.take(SHOWN).cloned().chain([Diagnostic::warning(None, caution)]).collect();
            Reporter::default().print(&shown, evaluation.records().sources());
        }
        Loaded(ManuallyDrop::new(evaluation))
    }

    fn records(&self) -> &Records {
        self.0.records()
    }

    fn is_complete(&self) -> bool {
        !self.0.failed()
    }

    fn index(&self) -> Index<'_> {
        Index::new(self.records(), self.0.provenance(), self.is_complete())
    }

    /// An answer from part of a description may be wrong, so it is no success.
    fn print(&self, answer: &str) -> Status {
        report::print(answer).max(if self.is_complete() { Status::Succeeded } else { Status::Failed })
    }

    fn answer(&self, answer: Result<impl serde::Serialize + std::fmt::Display>, json: bool) -> Status {
        #[derive(serde::Serialize)]
        struct Envelope<T> {
            complete: bool,
            #[serde(flatten)]
            answer: T,
        }
        match answer {
            Ok(answer) if json => {
                let text = serde_json::to_string(&Envelope { complete: self.is_complete(), answer });
                self.print(&(text.unwrap_or_default() + "\n"))
            }
            Ok(answer) => self.print(&answer.to_string()),
            Err(error) => {
                Reporter::default().print(error.diagnostics(), self.records().sources());
                Status::Failed
            }
        }
    }

    /// A test for the source files that `path` names: by where it is, or else by how its path ends.
    fn files_named(&self, path: &str) -> Result<impl Fn(&File) -> bool> {
        let (sources, real) = (self.records().sources().files(), real_path(path));
        let mut found: Vec<&File> =
            sources.iter().filter(|file| real.is_some() && real_path(file.path()) == real).collect();
        if found.is_empty() {
            found.extend(
                sources.iter().filter(|file| files::to_path(file.path()).ends_with(files::to_path(path))),
            );
        }
        if found.is_empty() {
            let error = Diagnostic::error(None, format!("the description does not include `{path}`"));
            return Err(error.suggest(path, sources.iter().map(File::name)).into());
        }
        Ok(move |file: &File| found.iter().any(|its| its.start == file.start))
    }
}

fn parse_place(place: &str) -> Option<(&str, usize, usize)> {
    let (rest, column) = place.rsplit_once(':')?;
    let (file, line) = rest.rsplit_once(':')?;
    Some((file, line.parse().ok()?, column.parse().ok()?))
}

pub fn xref(arguments: &Xref) -> Result<Status> {
    let load = |file: &str| Loaded::traced(&arguments.source, file, |_| false);
    match (&arguments.words[..], &arguments.at, arguments.unreferenced) {
        ([name, file], None, false) => {
            load(file).map(|loaded| loaded.answer(loaded.index().xref(name), arguments.json))
        }
        ([] | [_], Some(place), _) => {
            let (path, line, column) = parse_place(place)
                .ok_or_else(|| Error::unplaced(format!("`{place}` is not FILE:LINE:COLUMN")))?;
            let loaded = load(arguments.words.first().map_or(path, String::as_str))?;
            let answer = loaded.index().xref_at(loaded.files_named(path)?, line, column);
            Ok(loaded.answer(answer, arguments.json))
        }
        ([file], None, true) => {
            let loaded = load(file)?;
            // Asked about an included file, list only that one.
            let is_whole = *file == loaded.0.description().input
                || real_path(file) == real_path(loaded.records().input_path());
            let only = (!is_whole).then(|| loaded.files_named(file)).transpose()?;
            let answer =
                loaded.index().unreferenced(|file| only.as_ref().is_none_or(|is_wanted| is_wanted(file)));
            Ok(loaded.answer(Ok(answer), arguments.json))
        }
        _ => Err(Error::unplaced(
            "`xref` takes NAME FILE, or --at FILE:LINE:COLUMN [FILE], or --unreferenced FILE",
        )),
    }
}

pub fn why(arguments: &Why) -> Result<Status> {
    let loaded = Loaded::traced(&arguments.source, &arguments.file, |def| {
        td_index::why::may_mean(&arguments.subject, def)
    })?;
    Ok(loaded.answer(
        td_index::why::why(loaded.records(), loaded.0.provenance(), &arguments.subject),
        arguments.json,
    ))
}

pub fn query(arguments: &Query) -> Result<Status> {
    let loaded = Loaded::plain(&arguments.source, &arguments.file)?;
    let query = tools::query::Query {
        classes: &arguments.class,
        conditions: &arguments.conditions,
        fields: &arguments.fields,
        all_fields: arguments.all_fields,
    };
    let table = tools::query::run(loaded.records(), &query)?;
    Ok(loaded.print(&match if arguments.json { Format::Json } else { arguments.format } {
        Format::Table => table.to_text(),
        Format::Csv => table.to_csv(),
        Format::Json => format!("{{\"complete\":{},\"defs\":{}}}\n", loaded.is_complete(), table.to_json()),
    }))
}

pub fn browse(arguments: &Browse) -> Result<Status> {
    let loaded = Loaded::traced(&arguments.source, &arguments.file, |_| false)?;
    let (index, include_path) = (loaded.index(), &loaded.0.description().include_path);
    let page =
        loaded.0.with_models(|models| site_folder::write(&index, models, include_path, &arguments.output))?;
    Ok(loaded.print(&format!("Open {page} in a browser.\n")))
}
