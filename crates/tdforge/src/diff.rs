//! `tdforge diff`: finding the two descriptions to compare.

use std::io::ErrorKind;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;

use driver::files::{from_os, real_path, to_path};
use driver::revision::Revision;
use driver::{Description, Evaluation, Overlay};
use td_source::{Diagnostic, Error, Result, Severity};
use tool_diff::Detail;

use crate::input::Source;
use crate::report::{self, Reporter, Status};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

#[derive(clap::Args)]
#[command(
    override_usage = "tdforge diff [OPTIONS] OLD_ROOT NEW_ROOT FILE\n       tdforge diff [OPTIONS] --git REV FILE",
    after_help = "The exit status is 0 for no change of meaning, 1 for a change, and 2 for an error."
)]
pub struct Arguments {
    /// Two checkouts and any .td file of a description in them, or with --git only the file
    #[arg(value_name = "OLD_ROOT NEW_ROOT FILE", required = true)]
    paths: Vec<String>,
    /// Compare this revision with the working tree
    #[arg(long, value_name = "REV")]
    git: Option<String>,
    /// List every record and every field
    #[arg(long)]
    all: bool,
    /// How to print the report
    #[arg(long, default_value = "text")]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Short for --format markdown
    #[arg(long, conflicts_with_all = ["format", "json"])]
    markdown: bool,
    #[command(flatten)]
    source: Source,
}

type Side = (Description, Option<Overlay>);

struct Checkouts {
    given: [PathBuf; 2],
    real: [PathBuf; 2],
}

impl Checkouts {
    fn new(roots: [&str; 2]) -> Result<Self> {
        let real = |root| {
            let folder = real_path(root).filter(|path| path.is_dir());
            folder.ok_or_else(|| {
                Error::unplaced(format!("`{root}` is not a folder; give the top of a checkout"))
            })
        };
        Ok(Checkouts { given: roots.map(to_path), real: [real(roots[0])?, real(roots[1])?] })
    }

    /// A path that lies in either checkout, from the top of that one. One checkout may be inside the other.
    fn inner(&self, path: &str) -> Option<PathBuf> {
        let path = real_path(path)?;
        let rests = self.real.iter().filter_map(|root| path.strip_prefix(root).ok());
        rests.min_by_key(|rest| rest.as_os_str().len()).map(Into::into)
    }

    /// What a path of the command line means on one side.
    fn on_side(&self, side: usize, path: &str) -> String {
        let own = to_path(path);
        let is_from_top = own.is_relative() && self.given.iter().any(|root| root.join(&own).exists());
        let inner = if is_from_top { Some(own) } else { self.inner(path) };
        inner.map_or(path.into(), |inner| from_os(self.given[side].join(inner).as_os_str()))
    }

    /// As `on_side`, for what was found on the other side.
    fn moved(&self, side: usize, path: &str) -> String {
        self.inner(path).map_or(path.into(), |inner| from_os(self.given[side].join(inner).as_os_str()))
    }

    fn locate(&self, side: usize, file: &str, source: &Source) -> Result<Description> {
        let mut source = source.clone();
        source
            .include_path
            .iter_mut()
            .chain(&mut source.root)
            .for_each(|path| *path = self.on_side(side, path));
        // A file that the patch adds or deletes, and a build, belong to one checkout.
        let has_file = |side| to_path(&self.on_side(side, file)).is_file();
        if source.build.is_none() && (has_file(side) || !has_file(1 - side)) {
            return Ok(source.locate(&self.on_side(side, file))?.description);
        }
        let in_checkout = |side| source.locate(&self.on_side(side, file));
        let first = usize::from(has_file(1));
        let mut description =
            in_checkout(first).or_else(|error| in_checkout(1 - first).map_err(|_| error))?.description;
        let paths = description.include_path.iter_mut().chain([&mut description.input]);
        paths.for_each(|path| *path = self.moved(side, path));
        if source.build.is_none() {
            return Ok(source.locate(&description.input)?.description);
        }
        Ok(description)
    }

    fn sides(&self, file: &str, source: &Source) -> Result<[Side; 2]> {
        let inner = self.inner(&self.on_side(0, file)).or(self.inner(&self.on_side(1, file)));
        if inner.is_none() {
            return Err(Error::unplaced(format!("neither checkout has a file `{file}`")));
        }
        let side =
            |side| self.locate(side, file, source).map(|it| (it.clone(), Some(without_working_folder(it))));
        Ok([side(0)?, side(1)?])
    }
}

/// An `include` looks in the working folder first, which would give both sides one file.
fn without_working_folder(description: Description) -> Overlay {
    Arc::new(move |path| {
        let own = to_path(path);
        let mut places = description.include_path.iter().chain([&description.input]).map(|it| to_path(it));
        let is_meant = own.is_absolute()
            || places.any(|place| own.starts_with(&place))
            || own.ends_with("cmake/Modules/LLVMVersion.cmake");
        if is_meant { Ok(None) } else { Err(ErrorKind::NotFound.into()) }
    })
}

fn revision_sides(name: &str, file: &str, source: &Source) -> Result<[Side; 2]> {
    let revision = Revision::open(name, file)?;
    let new = source.locate(file)?.description;
    // The old text may have included from a folder that the new one does not need.
    let mut old = new.clone();
    let likely = real_path(&new.input).map_or_else(Vec::new, |root| driver::root::likely_folders(&root));
    old.include_path.extend(likely.iter().map(|folder| from_os(folder.as_os_str())));
    Ok([(old, Some(revision.into_overlay())), (new, None)])
}

fn blame(diagnostics: &[Diagnostic], evaluation: &Evaluation, is_old: bool) -> Status {
    // Later errors mostly follow from the first.
    const SHOWN: usize = 5;
    let errors = diagnostics.iter().filter(|its| its.severity == Severity::Error).take(SHOWN).cloned();
    let which = if is_old { "old" } else { "new" };
    let note = Diagnostic::new(
        Severity::Note,
        None,
        format!("the {which} description has errors, so nothing was compared"),
    );
    Reporter::default().print(&errors.chain([note]).collect::<Vec<_>>(), evaluation.records().sources());
    Status::Troubled
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let source = &arguments.source;
    let [old, new] = match (&arguments.git, &arguments.paths[..]) {
        (Some(revision), [file]) => revision_sides(revision, file, source)?,
        (None, [old, new, file]) => Checkouts::new([old, new])?.sides(file, source)?,
        _ => return Err(Error::unplaced("`diff` takes OLD_ROOT NEW_ROOT FILE, or --git REV FILE")),
    };
    // The process ends with the report, so freeing the records would only take time.
    let evaluate =
        |(description, overlay): Side| source.evaluate(&description, overlay).map(ManuallyDrop::new);
    let (new, old) = (evaluate(new)?, evaluate(old)?);
    if let Some((failed, is_old)) = [(&new, false), (&old, true)].into_iter().find(|(its, _)| its.failed()) {
        return Ok(blame(failed.diagnostics(), failed, is_old));
    }
    let report = match old.with_models(|old| new.with_models(|new| tool_diff::compare(old, new))) {
        Ok(report) => report,
        Err(failure) => {
            return Ok(blame(
                failure.error.diagnostics(),
                if failure.is_in_old { &old } else { &new },
                failure.is_in_old,
            ));
        }
    };
    let detail = |usual| if arguments.all { Detail::All } else { usual };
    let text = match (arguments.format, arguments.json, arguments.markdown) {
        (Format::Json, ..) | (_, true, _) => serde_json::to_string(&report).unwrap_or_default() + "\n",
        (Format::Markdown, ..) | (.., true) => report.to_markdown(detail(Detail::Longer)),
        (Format::Text, ..) => report.to_text(detail(Detail::Brief)),
    };
    Ok(match report::print(&text) {
        Status::Succeeded if report.changed => Status::Failed,
        Status::Succeeded => Status::Succeeded,
        _ => Status::Troubled,
    })
}
