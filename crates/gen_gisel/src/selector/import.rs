//! Turns one pattern into one rule.

use std::hash::{Hash, Hasher};

use cpp_writer::{CppWriter, put};
use llvm_model::patterns::{NodeRef, Pattern, Scope, diagnostic_at_word};
use rustc_hash::FxHashMap;
use td_records::{Record, RecordId};
use td_source::{Diagnostic, Severity, Span, Symbol};

use super::context::Context;
use super::rejection::{Imported, Rejection, Skip, skip};
use crate::table::{Draft, Ending, Header, InstructionId, Names, OperandId, Rule};

/// A pattern that is to become a rule.
pub struct Candidate<'a, 'r> {
    pub pattern: &'a Pattern<'r>,
    pub number: u32,
    pub features: Option<u32>,
    /// Whether it has a predicate that reads operands. Those count on from one pattern to the next.
    pub is_order_dependent: bool,
}

/// What a matched operand can be looked up by.
#[derive(Clone, Copy)]
pub enum Name<'a, 'r> {
    Given(Symbol),
    /// A complex pattern with operands is known by their names.
    Complex(NodeRef<'a, 'r>),
}

impl PartialEq for Name<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Given(a), Self::Given(b)) => a == b,
            (Self::Complex(a), Self::Complex(b)) => {
                a.op() == b.op() && a.children().map(NodeRef::symbol).eq(b.children().map(NodeRef::symbol))
            }
            _ => false,
        }
    }
}

impl Hash for Name<'_, '_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Name::Given(symbol) => symbol.hash(state),
            Name::Complex(node) => {
                node.op().hash(state);
                node.children().for_each(|child| child.symbol().hash(state));
            }
        }
    }
}

pub struct NamedOperand<'a, 'r> {
    pub name: Name<'a, 'r>,
    pub id: OperandId,
    /// The number that a complex matcher on it has.
    pub renderer: u32,
}

/// A name for one of the operands that a complex matcher gives.
pub struct ComplexPart<'a, 'r> {
    pub name: Symbol,
    pub of: NodeRef<'a, 'r>,
    pub renderer: u32,
    pub part: u16,
}

#[doc(alias = "GlobalISelEmitter")]
pub struct Importer<'a, 'r> {
    pub context: &'a Context<'a, 'r>,
    pub draft: Draft<'a, 'r>,
    pub record: Option<Record<'r>>,
    pub operands: Vec<NamedOperand<'a, 'r>>,
    /// Every matched instruction, named or not.
    pub instructions: Vec<(Symbol, InstructionId)>,
    /// Every matched input, with the node that it stands for.
    pub inputs: Vec<(OperandId, NodeRef<'a, 'r>)>,
    pub physical_inputs: Vec<(Record<'r>, OperandId)>,
    pub complex_parts: Vec<ComplexPart<'a, 'r>>,
    pub renderer_count: u32,
    pub ignores_copies: bool,
    /// How many operands of a predicate are still to be recorded. What one pattern leaves over, the next inherits.
    pub unrecorded: usize,
    pub operand_slots: FxHashMap<(Scope, Symbol), u16>,
    /// The operands that are recorded for predicates, each with its slot, in the order in which that happens.
    pub recorded: Vec<(u16, OperandId)>,
    /// Why the rule would select wrong code, though it can be built.
    objection: Option<Skip>,
    /// Those of all patterns so far.
    pub corrections: Vec<Diagnostic>,
    /// A mistake that counts only if nothing else rules the pattern out.
    pub fault: Option<Diagnostic>,
    description: CppWriter,
    buffer: CppWriter,
}

impl<'a, 'r> Importer<'a, 'r> {
    pub fn new(context: &'a Context<'a, 'r>) -> Self {
        Importer {
            context,
            draft: Draft::default(),
            record: None,
            operands: Vec::new(),
            instructions: Vec::new(),
            inputs: Vec::new(),
            physical_inputs: Vec::new(),
            complex_parts: Vec::new(),
            renderer_count: 0,
            ignores_copies: false,
            unrecorded: 0,
            operand_slots: FxHashMap::default(),
            recorded: Vec::new(),
            objection: None,
            corrections: Vec::new(),
            fault: None,
            description: CppWriter::new(),
            buffer: CppWriter::new(),
        }
    }

    pub fn import(
        &mut self,
        &Candidate { pattern, number, features, .. }: &Candidate<'a, 'r>,
    ) -> Imported<Rule<'a, 'r>> {
        let context = self.context;
        let (source, result) = (context.patterns.source(pattern), context.patterns.result(pattern));
        self.start(pattern);
        let earlier_corrections = self.corrections.len();
        // llvm-tblgen also leaves out a pattern that fails here, so nothing of it is corrected.
        self.describe(pattern, source, result)
            .inspect_err(|_| self.corrections.truncate(earlier_corrections))?;
        if let Some(objection) = self.objection.take() {
            return Err(Rejection::Skipped(objection));
        } else if let Some(fault) = self.fault.take() {
            return Err(Rejection::Faulty(fault.into()));
        } else if !self.draft.fits() {
            return Err(skip("it is too large for the match table", None));
        }

        self.description.clear();
        source.write(&mut self.description);
        put!(self.description, " => ");
        result.write(&mut self.description);
        let ending = Ending::EraseRoot(context.options.instrument_gisel_coverage.then_some(number));
        let span = pattern.record.span();
        let header = Header { span, number, score: pattern.complexity, features, is_optional: false, ending };
        let names = Names { records: context.records, release: context.release, texts: &context.texts };
        Ok(self.draft.finish(
            header,
            &self.description,
            context.options.optimize_match_table,
            names,
            &mut self.buffer,
        ))
    }

    fn describe(
        &mut self,
        pattern: &Pattern<'r>,
        source: NodeRef<'a, 'r>,
        result: NodeRef<'a, 'r>,
    ) -> Imported {
        Self::check_root(result)?;
        Self::check_root(source)?;
        let root = self.draft.add_instruction(true);
        self.match_instruction(root, source)?;
        self.check_complex_parts();
        self.check_gisel_only_fragments(pattern.record);
        self.build_result(pattern, source, result)
            .map_err(|rejection| self.misplaced_register(source, result).unwrap_or(rejection))
    }

    pub fn span(&self) -> Option<Span> {
        self.record.map(Record::span)
    }

    /// Leaves the pattern out. The import goes on, as the table lists the types of such patterns too.
    #[cold]
    pub fn object(
        &mut self,
        correction: Diagnostic,
        reason: &'static str,
        subject: impl Into<Option<RecordId>>,
    ) {
        self.corrections.push(correction);
        self.objection.get_or_insert(Skip { reason, subject: subject.into() });
    }

    /// Fails for something that the match table has no room for.
    #[cold]
    pub fn exceed_limit(&mut self, fragment: Record, message: String) {
        self.corrections.push(Diagnostic::correction("match-table-limit", self.span()));
        let advice = "set `GISelShouldIgnore` on this pattern to leave it out";
        self.fault.get_or_insert(fragment.error(message).note(self.record.map(Record::span), advice));
    }

    fn start(&mut self, pattern: &Pattern<'r>) {
        self.objection = None;
        self.inputs.clear();
        self.recorded.clear();
        self.draft.clear();
        self.operands.clear();
        self.instructions.clear();
        self.physical_inputs.clear();
        self.complex_parts.clear();
        (self.record, self.fault, self.renderer_count, self.ignores_copies) =
            (Some(pattern.record), None, 0, false);
        self.obey_flags(Some(pattern.record).filter(|record| record.is(self.context.gisel_flags)));
    }

    /// Takes over what a `GISelFlags` sets.
    pub fn obey_flags(&mut self, flags: Option<Record>) {
        let setting = flags.and_then(|flags| flags.get("GIIgnoreCopies")?.as_bit());
        self.ignores_copies = setting.unwrap_or(self.ignores_copies);
    }

    pub fn named(&self, name: Symbol) -> Option<&NamedOperand<'a, 'r>> {
        self.operands.iter().find(|operand| operand.name == Name::Given(name))
    }

    #[cold]
    pub fn error(&self, node: NodeRef, message: String) -> Diagnostic {
        match self.record {
            Some(record) => diagnostic_at_word(Severity::Error, record, node.spelling(), message),
            None => self.context.records.error(message),
        }
    }
}
