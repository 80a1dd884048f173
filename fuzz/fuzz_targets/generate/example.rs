//! The descriptions that the fuzzer starts from, held in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use td_eval::{Evaluated, Input};
use td_source::{FileSystem, Found};

use crate::edits::{Edit, Menu};

/// Under `examples/`. The fullest target comes often, since most generators have work to do on it.
const TARGETS: [&str; 2] = ["../crates/tdforge/tests/it/extras.td", "x86/X86.td"];
const FULLEST_WEIGHT: usize = 16;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples")
}

/// By name. A file that is not listed is read from the examples.
#[derive(Clone, Default)]
pub struct Files {
    root: String,
    pub texts: BTreeMap<String, String>,
}

impl FileSystem for Files {
    fn find(&self, name: &str) -> std::io::Result<Option<Found>> {
        let text =
            self.texts.get(name).cloned().or_else(|| std::fs::read_to_string(folder().join(name)).ok());
        Ok(text.map(|text| Found { path: name.into(), bytes: text.into() }))
    }
}

impl Files {
    pub fn evaluate(&self) -> Evaluated {
        let main = self.find(&self.root).ok().flatten().expect("the example exists");
        td_eval::evaluate(
            Input { dialect: Default::default(), main, defines: &[], files: self },
            Default::default(),
        )
    }

    /// The root gets the name `root.td`.
    pub fn write_to(&self, folder: &Path) {
        for (name, text) in &self.texts {
            let path = folder.join(if *name == self.root { "root.td" } else { name });
            path.parent().into_iter().try_for_each(std::fs::create_dir_all).expect("the folder can be made");
            std::fs::write(path, text).expect("the file can be written");
        }
    }
}

#[derive(Clone)]
pub struct Example {
    pub root: String,
    files: Files,
    menu: Menu,
}

impl Example {
    pub fn all() -> Vec<Example> {
        let listing = folder().join("standalone").read_dir().expect("the examples exist");
        let mut roots: Vec<_> =
            listing.flatten().map(|entry| format!("standalone/{}", entry.file_name().display())).collect();
        roots.sort();
        let others = roots.iter().map(String::as_str).chain([TARGETS[1]; 2]).map(Example::read);
        std::iter::repeat_n(Example::read(TARGETS[0]), FULLEST_WEIGHT).chain(others).collect()
    }

    fn read(root: &str) -> Example {
        let mut files = Files { root: root.into(), ..Files::default() };
        let evaluated = files.evaluate();
        assert!(!evaluated.failed(), "{root}: {:?}", evaluated.diagnostics);
        let read = evaluated.records.sources().files().iter();
        files.texts = read.map(|file| (file.path().to_owned(), file.text.to_string())).collect();
        Example { root: root.into(), files, menu: Menu::new(&evaluated.records) }
    }

    pub fn edited<'a>(&self, choices: impl Iterator<Item = &'a [u8; 6]>) -> Files {
        let mut edits: Vec<Edit> = choices.filter_map(|choice| self.menu.pick(choice)).collect();
        edits.sort_by_key(|edit| (edit.file, std::cmp::Reverse(edit.range.start)));
        // From the end of each file, leaving out an edit that overlaps the one after it.
        edits.dedup_by(|edit, after| edit.file == after.file && edit.range.end > after.range.start);
        let mut files = self.files.clone();
        for Edit { file, range, text } in edits {
            files.texts.entry(file.into()).and_modify(|content| content.replace_range(range, &text));
        }
        files
    }
}
