//! The flags that say which description a subcommand reads.

use std::mem::ManuallyDrop;

use driver::cache::Folder;
use driver::root::{self, Hints, Root};
use driver::{Description, Evaluation, Opened, Overlay, Sharing};
use td_source::{Diagnostic, Result, Severity, SourceMap};

use crate::report::Reporter;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Finding the description")]
pub struct Source {
    /// Look for included files in DIR first
    #[arg(short = 'I', value_name = "DIR")]
    pub include_path: Vec<String>,
    /// Define MACRO for #ifdef
    #[arg(short = 'D', value_name = "MACRO")]
    pub defines: Vec<String>,
    /// Take the root and the include path from this LLVM build, and use its cache
    #[arg(long, value_name = "DIR")]
    pub build: Option<String>,
    /// The root file [default: the one that includes FILE]
    #[arg(long, value_name = "ROOT")]
    pub root: Option<String>,
    /// Read the language of LLVM N [default: the release that the inputs show]
    #[arg(long, value_name = "N")]
    pub llvm: Option<u32>,
    /// Say which root, include path and release were chosen
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(clap::Args)]
pub struct Input {
    /// Any .td file of the description
    pub file: String,
    #[command(flatten)]
    pub source: Source,
}

impl Source {
    pub fn locate(&self, file: &str) -> Result<Root> {
        let given = Description {
            input: file.into(),
            include_path: self.include_path.clone(),
            defines: self.defines.clone(),
            llvm: self.llvm,
            ..Description::default()
        };
        let root = root::find(given, Hints { build: self.build.as_deref(), root: self.root.as_deref() })?;
        if self.verbose {
            let note = |text| Diagnostic::new(Severity::Note, None, text);
            let notes: Vec<Diagnostic> = root.explanation().into_iter().map(note).collect();
            Reporter::default().print(&notes, &SourceMap::default());
        }
        Ok(root)
    }

    pub fn cache(&self, description: &Description) -> Result<Option<Folder>> {
        root::cache(self.build.as_deref(), description)
    }

    /// Evaluates with the cache, if there is one. The evaluation may have [failed](Evaluation::failed).
    pub fn evaluate(&self, description: &Description, overlay: Option<Overlay>) -> Result<Evaluation> {
        let (opened, cache) = (Opened::new(description, overlay)?, self.cache(description)?);
        Ok(Evaluation::load(opened, cache.as_ref().map_or(Sharing::None, Sharing::InFolder)))
    }
}

impl Input {
    /// `None` if the description has errors, which are then printed.
    /// The process ends with its answer, so freeing the records would only take time.
    pub fn load(&self) -> Result<Option<ManuallyDrop<Evaluation>>> {
        let evaluation = self.source.evaluate(&self.source.locate(&self.file)?.description, None)?;
        if evaluation.failed() {
            Reporter::default().print(evaluation.diagnostics(), evaluation.records().sources());
            return Ok(None);
        }
        Ok(Some(ManuallyDrop::new(evaluation)))
    }
}
