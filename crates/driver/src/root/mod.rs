//! From any file of a checkout to the description that it is part of.

mod compile_commands;
mod layout;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use td_source::{Diagnostic, Error, Result};

use crate::cache::Folder;
use crate::files::{from_os, real_path, to_path};
use crate::{Description, Evaluation, Opened, Sharing};
pub use layout::likely_folders;
use layout::{Layout, enclosing, has_guard, is_named_after_folder, is_named_by_cmake, project_folders};

#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// A build's folder, or its `tablegen_compile_commands.yml`.
    pub build: Option<&'a str>,
    pub root: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct Root {
    pub description: Description,
    reason: &'static str,
}

impl Root {
    /// What was chosen, in sentences.
    pub fn explanation(&self) -> Vec<String> {
        let Description { input, include_path, .. } = &self.description;
        let folders = include_path.iter().map(|folder| format!("`{folder}`")).join(", ");
        let opened = to_path(input).is_file().then(|| Opened::new(&self.description, None).ok()).flatten();
        let release = opened.map(|opened| match &opened.finding {
            Some(finding) => finding.explanation(),
            None => format!("nothing shows the release, so it is LLVM {}", opened.release().major()),
        });
        let path = format!("the include path is {}", if folders.is_empty() { "empty" } else { &folders });
        [format!("the root is `{input}`, {}", self.reason), path].into_iter().chain(release).collect()
    }
}

/// The description that `given.input` is part of. It is an error if there are several, and none is likelier.
/// Call it inside [`with_deep_stack`](crate::threads::with_deep_stack).
pub fn find(given: Description, hints: Hints) -> Result<Root> {
    const LISTED: usize = 30;
    let file = given.input.clone();
    let roots = match candidates(given, hints)?.into_iter().exactly_one() {
        Ok(root) => return Ok(root),
        Err(roots) => roots.collect_vec(),
    };
    let message = format!("{} descriptions include `{file}`; choose one with `--root`", roots.len());
    let notes = roots.iter().take(LISTED).map(|root| format!("--root {}", root.description.input));
    Err(notes.fold(Diagnostic::error(None, message), |error, note| error.note(None, note)).into())
}

/// As [`find`], but with all that are equally likely. There is at least one.
pub fn candidates(given: Description, hints: Hints) -> Result<Vec<Root>> {
    let start = Description { input: hints.root.unwrap_or(&given.input).into(), ..given.clone() };
    let roots = match (hints.build, place_of(&start.input)) {
        (Some(build), _) => {
            let description = compile_commands::description_with(build, start)?;
            vec![Root { description, reason: "the nearest of the build's that reads the file" }]
        }
        (None, None) => vec![Root { description: start, reason: "as given" }],
        (None, Some(file)) => {
            let mut search = Search { layout: Layout::new(&start), given: &start, file: &file };
            if hints.root.is_some() { vec![search.root(&file, "as given")] } else { search.roots() }
        }
    };
    if let Some(root) = hints.root {
        let wanted = real_path(&given.input)
            .ok_or_else(|| Error::unplaced(format!("there is no file `{}`", given.input)))?;
        if real_path(root).is_some() && !compile_commands::includes(&roots[0].description, &wanted) {
            return Err(Error::unplaced(format!("`{root}` does not include `{}`", given.input)));
        }
    }
    Ok(roots)
}

/// The cache that `TDFORGE_CACHE` names, or else the build's. A pipe cannot be read twice, so it has none.
pub fn cache(build: Option<&str>, description: &Description) -> Result<Option<Folder>> {
    let folder = Folder::find(build.map(compile_commands::build_folder).as_deref())?;
    Ok(folder.filter(|_| to_path(&description.input).is_file()))
}

/// `None` for what is not a plain file. The file itself may be a link, since its neighbours are those of the link.
fn place_of(file: &str) -> Option<PathBuf> {
    let path = std::path::absolute(to_path(file)).ok().filter(|path| file != "-" && path.is_file())?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

struct Search<'a> {
    layout: Layout<'a>,
    given: &'a Description,
    file: &'a Path,
}

impl Search<'_> {
    /// From the working folder, if the user's path is.
    fn shown(&self, path: &Path) -> String {
        let here = real_path(".").filter(|_| to_path(&self.given.input).is_relative());
        match here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path).as_os_str() {
            path if path.is_empty() => ".".into(),
            path => from_os(path),
        }
    }

    fn root(&self, path: &Path, reason: &'static str) -> Root {
        let mut description = self.given.clone();
        if path != self.file {
            description.input = self.shown(path);
        }
        description.include_path.extend(self.layout.include_path(path).iter().map(|it| self.shown(it)));
        Root { description, reason }
    }

    fn standing_alone(&self, path: &Path) -> Option<Root> {
        let root = self.root(path, "which needs no other file before it");
        let opened = Opened::new(&root.description, None).ok()?;
        (!Evaluation::load(opened, Sharing::None).failed()).then_some(root)
    }

    /// The files that `start` leads up to: those that are known as roots, and those that nothing includes.
    fn tops(&mut self, start: &Path, far: &[PathBuf]) -> Vec<PathBuf> {
        let (mut tops, mut seen, mut waiting) = (Vec::new(), BTreeSet::new(), vec![start.to_owned()]);
        while let Some(file) = waiting.pop() {
            let near = enclosing(&file).into_iter().map(Path::to_owned);
            let folders = near.chain(far.iter().cloned()).unique().collect_vec();
            let is_known = is_named_by_cmake(&file) || is_named_after_folder(&file);
            let includers = if is_known { Vec::new() } else { self.layout.includers(&file, &folders) };
            if includers.is_empty() {
                tops.push(file);
            }
            waiting.extend(includers.into_iter().filter(|path| seen.insert(path.clone())));
        }
        tops.sort();
        tops
    }

    fn roots(&mut self) -> Vec<Root> {
        let file = self.file;
        let mut tops = self.tops(file, &[]);
        let is_included = tops != [file];
        // Whoever gives an include path has a root in mind.
        let may_be_meant = !self.given.include_path.is_empty() || has_guard(file);
        if let Some(root) = (is_included && may_be_meant).then(|| self.standing_alone(file)).flatten() {
            return vec![root];
        }
        // The users of a file under `include` can be anywhere.
        if let [top] = &tops[..]
            && !is_named_by_cmake(top)
            && enclosing(top).iter().any(|folder| folder.ends_with("include"))
        {
            if let Some(root) = self.standing_alone(top) {
                return vec![root];
            }
            let (top, far) = (top.clone(), project_folders(top));
            // One that starts with includes is complete, and has a mistake of its own.
            if self.layout.include_path(&top).is_empty() {
                tops = self.tops(&top, &far);
            }
        }
        let is_main = |top: &&PathBuf| {
            is_named_after_folder(top) && top.parent().is_some_and(|it| file.starts_with(it))
        };
        match (&tops[..], tops.iter().find(is_main)) {
            // Files that include one another in a circle have no top.
            ([], _) => vec![self.root(file, "as given")],
            ([top], _) if top == file => vec![self.root(file, "as given")],
            ([top], _) => vec![self.root(top, "which includes the file")],
            (_, Some(main)) => {
                vec![self.root(main, "which is named after its folder; others include the file too")]
            }
            (_, None) => match self.standing_alone(file) {
                Some(root) => vec![root],
                None => {
                    tops.iter().map(|top| self.root(top, "one of several that include the file")).collect()
                }
            },
        }
    }
}
