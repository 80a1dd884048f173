//! The models of one description, each built on first use and then shared.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use llvm_release::Release;
use td_records::Records;
use td_source::{Diagnostic, FileSystem, Result, Severity};

use crate::decoder::{Decoder, DecoderOptions};
use crate::matcher::{Matcher, MatcherOptions};
use crate::memo::Memos;
use crate::per_options::PerOptions;
use crate::writer::{PrintedAliases, Writer};

/// The models that depend on a generator's options.
#[derive(Default)]
struct WithOptions<'r> {
    decoders: PerOptions<DecoderOptions, Decoder<'r>>,
    matchers: PerOptions<MatcherOptions, Matcher<'r>>,
    writers: PerOptions<usize, Writer<'r>>,
    printed_aliases: PerOptions<usize, PrintedAliases<'r>>,
}

/// Declares the models. A row gives the accessor, the type, and a `fn(&Models<'r>) -> Result<Type>`.
///
/// A model may borrow the records but not another model: it refers to those by id.
macro_rules! models {
    ($($(#[$meta:meta])* $name:ident: $model:ty = $build:expr,)*) => {
        pub struct Models<'r> {
            records: &'r Records,
            files: &'r dyn FileSystem,
            release: Release,
            memos: Option<&'r dyn Memos>,
            warnings: Mutex<Vec<Diagnostic>>,
            has_warned: AtomicBool,
            with_options: WithOptions<'r>,
            $($name: OnceLock<Result<$model>>,)*
        }

        impl<'r> Models<'r> {
            pub fn new(records: &'r Records, files: &'r dyn FileSystem, release: Release) -> Self {
                let (warnings, has_warned, with_options) = Default::default();
                Models {
                    records, files, release, memos: None, warnings, has_warned, with_options, $($name: OnceLock::new(),)*
                }
            }

            $(
                $(#[$meta])*
                pub fn $name(&self) -> Result<&$model> {
                    self.$name.get_or_init(|| $build(self)).as_ref().map_err(Clone::clone)
                }
            )*
        }
    };
}

// Ask for a model before a parallel loop, never inside one: a pool thread that waits for a model could
// be holding up the work that builds it.
models! {
    target: crate::Target<'r> = crate::Target::build,
    fixed_opcodes: llvm_tree::data::FixedOpcodes = crate::instructions::fixed_opcodes::load,
    instructions: crate::instructions::Instructions<'r> = crate::instructions::Instructions::build,
    intrinsics: crate::intrinsics::Intrinsics<'r> = crate::intrinsics::Intrinsics::build,
    /// In name order.
    sd_nodes: Vec<crate::sd_nodes::SdNode<'r>> = crate::sd_nodes::SdNode::read_all,
    written_patterns: crate::patterns::WrittenPatterns<'r> = crate::patterns::WrittenPatterns::build,
    inferred_flags: crate::patterns::InferredFlags = crate::patterns::InferredFlags::build,
    pattern_forms: crate::patterns::Forms = crate::patterns::Forms::build,
    /// With a copy for each hardware mode that a pattern's types depend on.
    patterns: crate::patterns::Patterns<'r> = crate::patterns::Patterns::for_each_mode,
    /// For a selector that looks up types by mode as it runs.
    patterns_for_all_modes: crate::patterns::Patterns<'r> = crate::patterns::Patterns::for_all_modes,
    selection_order: crate::patterns::SelectionOrder = crate::patterns::SelectionOrder::build,
    encodings: crate::encodings::Encodings = crate::encodings::Encodings::build,
    aliases: crate::aliases::Aliases<'r> = crate::aliases::read_all,
    /// The predicates that the assembler keeps a bit for.
    assembler_features: crate::predicates::FeatureBits<'r> = crate::predicates::FeatureBits::for_assembler,
    hw_modes: crate::hw_modes::HwModes<'r> = crate::hw_modes::HwModes::build,
    registers: crate::registers::Registers<'r> = crate::registers::Registers::build,
    declared_classes: crate::registers::DeclaredClasses<'r> = crate::registers::DeclaredClasses::build,
    sub_registers: crate::registers::SubRegisters<'r> = crate::registers::SubRegisters::build,
    register_classes: crate::registers::RegisterClasses<'r> = crate::registers::RegisterClasses::build,
    class_projections: crate::registers::ClassProjections = crate::registers::ClassProjections::build,
    register_units: crate::registers::RegisterUnits = crate::registers::RegisterUnits::build,
    lanes: crate::registers::Lanes = crate::registers::Lanes::build,
    pressure: crate::registers::Pressure = crate::registers::Pressure::build,
    sched_classes: crate::scheduling::SchedClasses<'r> = crate::scheduling::SchedClasses::build,
    schedule: crate::scheduling::Schedule<'r> = crate::scheduling::Schedule::build,
    value_types: crate::value_types::ValueTypes<'r> = crate::value_types::ValueTypes::build,
}

impl<'r> Models<'r> {
    pub fn decoder(&self, options: DecoderOptions) -> Result<&Decoder<'r>> {
        self.with_options.decoders.get(&options, || Decoder::build(self, options))
    }

    pub fn matcher(&self, options: &MatcherOptions) -> Result<&Matcher<'r>> {
        self.with_options.matchers.get(options, || Matcher::build(self, options))
    }

    /// For one of the target's `AssemblyWriters`.
    pub fn writer(&self, number: usize) -> Result<&Writer<'r>> {
        self.with_options.writers.get(&number, || Writer::build(self, number))
    }

    /// For one of the target's `AssemblyWriters`.
    pub fn printed_aliases(&self, number: usize) -> Result<&PrintedAliases<'r>> {
        self.with_options.printed_aliases.get(&number, || PrintedAliases::build(self, number))
    }

    /// A model that comes from a memo lists no corrections.
    pub fn with_memos(self, memos: Option<&'r dyn Memos>) -> Self {
        Models { memos, ..self }
    }

    pub(crate) fn memos(&self) -> Option<&'r dyn Memos> {
        self.memos
    }

    pub fn records(&self) -> &'r Records {
        self.records
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// For the [`input_files`](Self::input_files).
    pub(crate) fn files(&self) -> &'r dyn FileSystem {
        self.files
    }

    /// The names of the files that these models may look for, besides the description.
    pub fn input_files(&self) -> impl Iterator<Item = &'static str> {
        self.records.class("Target").map(|_| crate::instructions::fixed_opcodes::PATH).into_iter()
    }

    /// Reports something that does not stop a model from being built. Call it in a fixed order.
    pub fn warn(&self, warning: Diagnostic) {
        self.has_warned.fetch_or(warning.severity != Severity::Correction, Ordering::Relaxed);
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
    }

    /// Whether any model has, but for corrections.
    pub fn has_warned(&self) -> bool {
        self.has_warned.load(Ordering::Relaxed)
    }

    /// The warnings since the last call.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
