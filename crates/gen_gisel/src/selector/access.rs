//! Everything that a node's fragments ask of a memory access.

use llvm_model::instructions::Instruction;
use llvm_model::patterns::Test::{self as Builtin, *};
use llvm_model::patterns::{Fragment, NodeRef};
use llvm_model::value_types::{ValueType, ValueTypes};
use smallvec::SmallVec;
use td_records::Record;
use td_source::Diagnostic;

use super::context::{Context, Equivalent};
use super::import::Importer;
use super::predicates::{ORDERINGS, address_spaces};
use crate::table::{Bound, InstructionId, Test};

/// The type of the value that is loaded or stored.
fn value_type<'t, 'r>(types: &'t ValueTypes<'r>, node: NodeRef) -> &'t ValueType<'r> {
    &types[node.types().next().or(node.child(0).map(NodeRef::ty)).unwrap_or(node.ty())]
}

fn type_of<'t, 'r>(types: &'t ValueTypes<'r>, def: Option<Record<'r>>) -> Option<&'t ValueType<'r>> {
    Some(&types[types.of(def?).ok()?])
}

/// In bits, if the fragment gives a type.
fn memory_size<'r>(types: &ValueTypes<'r>, fragment: &Fragment<'r>, value: &ValueType) -> Option<u64> {
    let of_elements =
        || Some(type_of(types, fragment.scalar_memory_type)?.size * u64::from(value.element_count.max(1)));
    type_of(types, fragment.memory_type).map(|ty| ty.size).or_else(of_elements)
}

/// Whether the access changes a float's format. `G_LOAD` and `G_STORE` only add and drop bits.
fn converts_float<'r>(types: &ValueTypes<'r>, node: NodeRef<'_, 'r>) -> bool {
    let (fragments, value) = (node.predicates().map(|call| call.fragment), value_type(types, node));
    let in_memory = fragments.clone().find_map(|it| type_of(types, it.memory_type.or(it.scalar_memory_type)));
    let is_narrow = |it: &Fragment<'r>| memory_size(types, it, value).is_some_and(|size| size < value.size);
    in_memory.unwrap_or(value).is_float
        && fragments.into_iter().any(|it| it.tests_any(&[AnyExtending, Truncating]) || is_narrow(it))
}

/// Whether an access with the ordering `actual` passes a test. The executor orders them so.
fn ordering_passes(actual: &str, bound: Bound, limit: &str) -> bool {
    let is_stronger = |a: &str, b: &str| {
        let level = |name| match name {
            "NotAtomic" => 0,
            "Unordered" => 1,
            "Monotonic" => 2,
            "Acquire" | "Release" => 3,
            "AcquireRelease" => 4,
            _ => 5,
        };
        level(a) > level(b)
    };
    match bound {
        Bound::Below => is_stronger(limit, actual),
        Bound::AtLeast => actual == limit || is_stronger(actual, limit),
        _ => actual == limit,
    }
}

/// Whether every access that passes `known` passes `wanted`. `value_size` is in bits.
fn implies(known: &Test, wanted: &Test, value_size: Option<u64>) -> bool {
    let compare = |bytes: u32| value_size.map(|size| (u64::from(bytes) * 8).cmp(&size));
    match (*known, *wanted) {
        (Test::AddressSpaces(known), Test::AddressSpaces(wanted)) => {
            known.iter().all(|it| wanted.contains(it))
        }
        (Test::Alignment(known), Test::Alignment(wanted)) => known >= wanted,
        (Test::MemorySize(known), Test::MemorySize(wanted)) => known == wanted,
        (Test::MemorySizeOfValue(known), Test::MemorySizeOfValue(wanted)) => known == wanted,
        (Test::MemorySize(bytes), Test::MemorySizeOfValue(Bound::Below)) => {
            compare(bytes).is_some_and(|it| it.is_lt())
        }
        (Test::MemorySize(bytes), Test::MemorySizeOfValue(_))
        | (Test::MemorySizeOfValue(Bound::Exactly), Test::MemorySize(bytes)) => {
            compare(bytes).is_some_and(|it| it.is_eq())
        }
        (Test::Ordering(Bound::Exactly, actual), Test::Ordering(bound, limit)) => {
            ordering_passes(actual, bound, limit)
        }
        (Test::Ordering(known, known_limit), Test::Ordering(bound, limit)) => {
            (known, known_limit) == (bound, limit)
        }
        _ => false,
    }
}

impl<'r> Context<'_, 'r> {
    /// Whether the description ever matches the node with less in memory than in its value.
    fn is_ever_narrow(&self, node: NodeRef) -> bool {
        let is_narrow = |node: &NodeRef<'_, 'r>| {
            let value = value_type(self.types, *node);
            node.predicates()
                .any(|call| memory_size(self.types, call.fragment, value).is_some_and(|it| it < value.size))
        };
        let narrow = self.narrow_accesses.get_or_init(|| {
            let roots = self.patterns.all().iter().map(|pattern| self.patterns.source(pattern));
            roots.filter(|root| root.has_predicates()).filter(is_narrow).filter_map(NodeRef::def_id).collect()
        });
        node.def_id().is_some_and(|def| narrow.contains(&def))
    }
}

impl<'a, 'r> Importer<'a, 'r> {
    /// Adds each test of the node's fragments that the instruction's tests so far do not imply.
    pub fn complete_access(
        &mut self,
        id: InstructionId,
        node: NodeRef<'a, 'r>,
        opcode: &Instruction,
        equivalent: Option<&Equivalent>,
    ) {
        let context = self.context;
        let accesses =
            node.predicates().map(|call| call.fragment).filter(|it| it.tests_any(&Builtin::ACCESSES));
        let Some(last) = accesses.clone().last() else { return };
        let is_plain = matches!(opcode.name, "G_LOAD" | "G_STORE");
        if is_plain && converts_float(context.types, node) {
            let correction = Diagnostic::correction("converting-float-access", self.span());
            let reason = "it converts a float, which a generic load or store does not";
            return self.object(correction, reason, last.def.id());
        }
        let in_memory = accesses.clone().filter_map(|it| type_of(context.types, it.memory_type));
        if matches!(opcode.name, "G_FPEXTLOAD" | "G_FPTRUNCSTORE")
            && in_memory
                .into_iter()
                .any(|ty| ty.element.map_or(ty, |element| &context.types[element]).name == "bf16")
        {
            let correction = Diagnostic::correction("converting-float-access", self.span());
            let reason = "it has `bf16` in memory, which a match table cannot tell from `f16`";
            return self.object(correction, reason, last.def.id());
        }
        let value = value_type(context.types, node);
        let value_size = Some(value.size).filter(|_| value.is_normal && !value.is_scalable);
        let is_extending = matches!(opcode.name, "G_SEXTLOAD" | "G_ZEXTLOAD");
        // An atomic operation is as wide as its value, unless the target widens it.
        let is_as_wide = |bytes: u32| {
            !is_plain
                && !is_extending
                && value_size == Some(u64::from(bytes) * 8)
                && !context.is_ever_narrow(node)
        };
        for fragment in accesses {
            self.check_extension(fragment, opcode, equivalent);
            for test in self.access_tests(fragment, value) {
                let is_implied =
                    self.draft.instruction_tests(id).iter().any(|it| implies(it, &test, value_size))
                        || test == Test::Alignment(1)
                        || matches!(test, Test::MemorySize(bytes) if is_as_wide(bytes));
                if !is_implied {
                    self.draft.test_unranked(id, test);
                    self.corrections.push(Diagnostic::correction("fragment-tests", self.span()));
                }
            }
        }
    }

    /// Only the opcode can say how a load extends.
    fn check_extension(
        &mut self,
        fragment: &Fragment,
        opcode: &Instruction,
        equivalent: Option<&Equivalent>,
    ) {
        let signed = (SignExtending, equivalent.and_then(|it| it.if_sign_extending));
        for (extension, generic) in [signed, (ZeroExtending, equivalent.and_then(|it| it.if_zero_extending))]
        {
            if fragment.tests(extension) && generic.is_none_or(|it| it.instruction.opcode != opcode.opcode) {
                self.refuse_fragment(fragment, "no generic instruction extends a load as it asks");
            }
        }
    }

    fn access_tests(&mut self, fragment: &'a Fragment<'r>, value: &ValueType) -> SmallVec<[Test<'a, 'r>; 4]> {
        let (def, spaces, limit) = (fragment.def, address_spaces(fragment), u8::MAX);
        if fragment.min_alignment > limit.into() {
            self.exceed_limit(
                def,
                format!("GlobalISel cannot test a `MinAlignment` above 128, as `{def}` has"),
            );
        } else if spaces.is_some_and(|spaces| spaces.len() > limit.into()) {
            self.exceed_limit(
                def,
                format!("GlobalISel can test {limit} address spaces, but `{def}` has more"),
            );
        }
        if fragment.scalar_memory_type.is_some() && value.is_scalable {
            self.refuse_fragment(fragment, "`ScalarMemoryVT` gives a scalable vector no fixed size");
        }
        let mut tests = SmallVec::new();
        tests.extend(spaces.map(Test::AddressSpaces));
        tests.extend((fragment.min_alignment > 0).then_some(Test::Alignment(fragment.min_alignment)));
        let size = memory_size(self.context.types, fragment, value);
        tests.extend(size.map(|bits| Test::MemorySize(bits.div_ceil(8) as u32)));
        if fragment.tests_any(&[NonExtending, NonTruncating]) {
            tests.push(Test::MemorySizeOfValue(Bound::Exactly));
        } else if fragment.tests_any(&[AnyExtending, Truncating])
            && size.is_none_or(|bits| bits >= value.size)
        {
            tests.push(Test::MemorySizeOfValue(Bound::Below));
        }
        let orderings = ORDERINGS.iter().filter(|ordering| fragment.tests(ordering.0));
        tests.extend(orderings.map(|&(_, bound, name)| Test::Ordering(bound, name)));
        tests
    }
}
