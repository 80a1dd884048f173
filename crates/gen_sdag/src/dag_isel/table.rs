//! Lays out and writes the matcher table.

use cpp_writer::{CppWriter, put, w};
use gen_api::Options;

use super::context::Context;
use super::coverage::Coverage;
use super::encode::{Encoder, emit};
use super::numbering::Numbering;
use super::step::{ChoiceKind, Matcher};

#[doc(alias = "MatcherTableEmitter")]
pub struct Table<'t, 'a, 'r> {
    context: &'t Context<'a, 'r>,
    numbering: &'t Numbering<'a, 'r>,
    matcher: &'t Matcher<'a, 'r>,
    has_comments: bool,
    pub coverage: Option<Coverage>,
    size: usize,
}

impl<'t, 'a, 'r> Table<'t, 'a, 'r> {
    pub fn new(
        context: &'t Context<'a, 'r>,
        numbering: &'t Numbering<'a, 'r>,
        options: &Options,
        matcher: &'t mut Matcher<'a, 'r>,
    ) -> Self {
        let coverage = options.instrument_coverage.then(|| Coverage::new(context, matcher));
        let out = &mut CppWriter::new();
        let mut encoder =
            Encoder { context, numbering, coverage: coverage.as_ref(), out, has_comments: false, size: 0 };
        encoder.measure(matcher);
        let size = encoder.size;
        Table { context, numbering, matcher, has_comments: !options.omit_comments, coverage, size }
    }

    pub fn write(&self, out: &mut CppWriter) {
        let Table { context, numbering, has_comments, .. } = *self;
        out.reserve(self.size * if has_comments { 24 } else { 12 });
        put!(out, "  static const uint8_t MatcherTable[] = {\n");
        Encoder { context, numbering, coverage: self.coverage.as_ref(), out, has_comments, size: 0 }
            .write(self.matcher, 1);
        let end = if context.release.matcher_table_is_unterminated() { None } else { Some("    0\n") };
        put!(out, end.unwrap_or_default(), "  }; // ", self.size + usize::from(end.is_some()), " bytes\n");
    }
}

impl<const WRITES: bool> Encoder<'_, '_, '_, WRITES> {
    fn open(&mut self, kind: &ChoiceKind) {
        emit!(self, 1; match kind {
            ChoiceKind::Scope => "OPC_Scope,",
            ChoiceKind::Opcode(_) => "OPC_SwitchOpcode,",
            ChoiceKind::Type(_) => "OPC_SwitchType,",
        });
    }

    /// What stands before an arm: its size, so that it can be skipped, and its case.
    fn arm_header(&mut self, kind: &ChoiceKind, index: usize, size: usize) {
        self.unsigned(size as u64);
        match kind {
            ChoiceKind::Scope => {}
            ChoiceKind::Opcode(names) => {
                emit!(self, 2; " TARGET_VAL(", self.context.opcode_names[names[index] as usize], "),")
            }
            ChoiceKind::Type(types) => self.ty(types[index]),
        }
    }
}

impl Encoder<'_, '_, '_, false> {
    /// Fills in the sizes of all arms.
    fn measure(&mut self, matcher: &mut Matcher) {
        matcher.steps().for_each(|step| self.step(step));
        let Some(choice) = &mut matcher.choice else { return };
        self.open(&choice.kind);
        for (index, arm) in choice.arms.iter_mut().enumerate() {
            let start = self.size;
            self.measure(arm);
            choice.sizes.push(self.size - start);
            self.arm_header(&choice.kind, index, choice.sizes[index]);
        }
        self.size += 1;
    }
}

impl Encoder<'_, '_, '_, true> {
    fn line(&mut self, depth: usize, write: impl FnOnce(&mut Self)) {
        const SPACES: &str = "                                ";
        if self.has_comments {
            w!(self.out, "/*{:7}*/", self.size);
        }
        put!(self.out, SPACES[..depth.min(SPACES.len())]);
        write(self);
        self.out.push('\n');
    }

    fn write(&mut self, matcher: &Matcher, depth: usize) {
        matcher.steps().for_each(|step| self.line(depth, |encoder| encoder.step(step)));
        let Some(choice) = &matcher.choice else { return };
        self.line(depth, |encoder| encoder.open(&choice.kind));
        for (index, (arm, &size)) in choice.arms.iter().zip(&choice.sizes).enumerate() {
            self.line(depth, |encoder| {
                encoder.arm_header(&choice.kind, index, size);
                if encoder.has_comments {
                    put!(encoder.out, " // else ", encoder.size + size);
                }
            });
            self.write(arm, depth + 1);
        }
        self.line(depth, |encoder| put!(encoder.out, "0,"));
        self.size += 1;
    }
}
