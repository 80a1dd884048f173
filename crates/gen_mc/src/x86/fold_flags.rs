//! The `TB_` flags of a row of the fold tables.

use cpp_writer::{CppWriter, put};
use llvm_tree::data::x86::Folding;

#[derive(Clone, Copy, Default)]
pub(super) struct FoldFlags {
    pub load: bool,
    pub store: bool,
    pub no_reverse: bool,
    pub no_forward: bool,
    /// In bytes; 0 for none.
    pub alignment: i64,
    /// The end of a `TB_BCAST_` name.
    pub broadcast: Option<&'static str>,
}

impl From<Folding> for FoldFlags {
    fn from(Folding { load, store, no_reverse, no_forward, alignment }: Folding) -> Self {
        FoldFlags { load, store, no_reverse, no_forward, alignment: alignment.into(), broadcast: None }
    }
}

impl FoldFlags {
    /// The error is the unknown name.
    pub fn parse<'a>(names: &[&'a str]) -> Result<Self, &'a str> {
        let mut flags = FoldFlags::default();
        for &name in names {
            match name {
                "TB_FOLDED_LOAD" => flags.load = true,
                "TB_FOLDED_STORE" => flags.store = true,
                "TB_NO_REVERSE" => flags.no_reverse = true,
                "TB_NO_FORWARD" => flags.no_forward = true,
                "TB_ALIGN_16" => flags.alignment = 16,
                "TB_ALIGN_32" => flags.alignment = 32,
                "TB_ALIGN_64" => flags.alignment = 64,
                _ => return Err(name),
            }
        }
        Ok(flags)
    }

    pub fn write(self, out: &mut CppWriter) {
        let start = out.len();
        let mut add = |on: bool, name: &str, ending: &dyn cpp_writer::Put| {
            if on {
                put!(out, if out.len() > start { "|TB_" } else { "TB_" }, name, ending);
            }
        };
        add(self.load, "FOLDED_LOAD", &"");
        add(self.store, "FOLDED_STORE", &"");
        add(self.no_reverse, "NO_REVERSE", &"");
        add(self.no_forward, "NO_FORWARD", &"");
        add(self.alignment > 1, "ALIGN_", &self.alignment);
        add(self.broadcast.is_some(), "BCAST_", &self.broadcast.unwrap_or(""));
        if out.len() == start {
            out.push('0');
        }
    }
}
