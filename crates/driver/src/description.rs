//! The inputs of an evaluation.

/// What decides the records. Calls that agree on it can share one evaluation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Description {
    /// `-` is standard input.
    pub input: String,
    pub include_path: Vec<String>,
    pub defines: Vec<String>,
    pub quiet_about_unused_arguments: bool,
    /// The major version that `--llvm` gives.
    pub llvm: Option<u32>,
}
