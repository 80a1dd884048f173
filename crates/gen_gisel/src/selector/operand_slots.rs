//! The slots through which a fragment's C++ reads the fragment's operands.

use llvm_model::patterns::NodeRef;
use td_source::Diagnostic;

use super::import::Importer;
use crate::table::{InstructionId, Test};

/// The length of the executor's `RecordedOperands`.
const SLOT_COUNT: usize = 3;

impl<'a, 'r> Importer<'a, 'r> {
    /// Operands are recorded as they are matched, which misses some, and a nested fragment fills the same slots.
    /// So this records once more, just before the code runs, each operand that is not in its slot by then.
    pub fn complete_operand_slots(&mut self, id: InstructionId, node: NodeRef<'a, 'r>) {
        let mut position = 0;
        for call in node.predicates().filter(|call| !call.fragment.gisel_code.is_empty()) {
            let (fragment, tests) = (call.fragment, self.draft.instruction_tests(id));
            position +=
                tests[position..].iter().take_while(|test| !matches!(test, Test::FragmentCode(_))).count();
            let parameters =
                call.scope.iter().flat_map(|&scope| fragment.parameters.iter().map(move |&it| (scope, it)));
            if parameters.clone().count() > SLOT_COUNT {
                let message =
                    format!("GlobalISel can give the C++ of `{}` only {SLOT_COUNT} operands", fragment.def);
                self.exceed_limit(fragment.def, message);
            }
            for (parameter, slot) in parameters.zip(0..).filter(|_| fragment.gisel_code.contains("Operands"))
            {
                let is_argument = |node: NodeRef| node.predicate_arguments().any(|it| it == parameter);
                let mut operands =
                    self.inputs.iter().filter(|input| is_argument(input.1)).map(|input| input.0);
                let held = self.recorded.iter().rfind(|entry| entry.0 == slot).map(|entry| entry.1);
                if operands.clone().any(|operand| Some(operand) == held) {
                    continue;
                }
                let correction = Diagnostic::correction("predicate-operands", self.span());
                let Some(operand) = operands.next() else {
                    self.object(
                        correction,
                        "a predicate reads something that is no operand",
                        fragment.def.id(),
                    );
                    continue;
                };
                self.corrections.push(correction);
                self.draft.record_for_code(id, position, operand, slot);
                self.recorded.push((slot, operand));
                position += 1;
            }
            position += 1;
        }
    }
}
