//! Pattern fragments: their operands and predicates.

use td_records::{Record, Value};
use td_source::{Result, Symbol, bail};

use super::forest::NodeId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImmediateKind {
    Int64,
    ApInt,
    ApFloat,
}

macro_rules! tests {
    ($($test:ident = $field:literal is $value:literal,)+) => {
        /// A property that a fragment tests without C++ of its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Test {
            $(#[doc = concat!("`", $field, " = ", $value, "`")] $test,)+
        }

        const TESTS: &[(Test, &str, bool)] = &[$((Test::$test, $field, $value),)+];
    };
}

tests! {
    Load = "IsLoad" is true,
    Store = "IsStore" is true,
    Atomic = "IsAtomic" is true,
    NoUse = "HasNoUse" is true,
    OneUse = "HasOneUse" is true,
    Unindexed = "IsUnindexed" is true,
    NonExtending = "IsNonExtLoad" is true,
    AnyExtending = "IsAnyExtLoad" is true,
    SignExtending = "IsSignExtLoad" is true,
    ZeroExtending = "IsZeroExtLoad" is true,
    NonTruncating = "IsTruncStore" is false,
    Truncating = "IsTruncStore" is true,
    Monotonic = "IsAtomicOrderingMonotonic" is true,
    Acquire = "IsAtomicOrderingAcquire" is true,
    Release = "IsAtomicOrderingRelease" is true,
    AcquireRelease = "IsAtomicOrderingAcquireRelease" is true,
    SequentiallyConsistent = "IsAtomicOrderingSequentiallyConsistent" is true,
    AcquireOrStronger = "IsAtomicOrderingAcquireOrStronger" is true,
    WeakerThanAcquire = "IsAtomicOrderingAcquireOrStronger" is false,
    ReleaseOrStronger = "IsAtomicOrderingReleaseOrStronger" is true,
    WeakerThanRelease = "IsAtomicOrderingReleaseOrStronger" is false,
}

impl Test {
    pub const ACCESSES: [Test; 3] = [Test::Load, Test::Store, Test::Atomic];
    pub const EXTENSIONS: [Test; 4] =
        [Test::NonExtending, Test::AnyExtending, Test::SignExtending, Test::ZeroExtending];
    pub const USES: [Test; 2] = [Test::NoUse, Test::OneUse];
    pub const TRUNCATIONS: [Test; 2] = [Test::NonTruncating, Test::Truncating];
    pub const ORDERINGS: [Test; 9] = [
        Test::Monotonic,
        Test::Acquire,
        Test::Release,
        Test::AcquireRelease,
        Test::SequentiallyConsistent,
        Test::AcquireOrStronger,
        Test::WeakerThanAcquire,
        Test::ReleaseOrStronger,
        Test::WeakerThanRelease,
    ];

    /// The field that asks for it.
    pub fn field(self) -> &'static str {
        TESTS[self as usize].1
    }
}

#[doc(alias("TreePredicateFn", "PatFrags"))]
pub struct Fragment<'r> {
    pub def: Record<'r>,
    pub parameters: Vec<Symbol>,
    /// C++, or empty; so too `immediate_code` and `gisel_code`.
    pub code: &'r str,
    pub immediate_code: &'r str,
    pub immediate_kind: ImmediateKind,
    pub gisel_code: &'r str,
    pub gisel_leaf_code: Option<&'r str>,
    /// Whether its code reads the fragment's operands.
    pub uses_operands: bool,
    pub memory_type: Option<Record<'r>>,
    pub scalar_memory_type: Option<Record<'r>>,
    pub address_spaces: Option<Vec<i64>>,
    /// 0 for any.
    pub min_alignment: i64,
    tests: u32,
    pub(super) is_for_results: bool,
    pub(super) has_gisel_flags: bool,
    /// Whether an error has been reported for it, or for a fragment that it uses.
    pub(super) is_faulty: bool,
    pub(super) transform: Option<Record<'r>>,
    pub(super) result_count: usize,
    /// How many scopes its trees have.
    pub(super) scope_count: u32,
    /// Its alternatives, in the vocabulary's forest.
    pub(super) roots: Vec<NodeId>,
}

impl<'r> Fragment<'r> {
    pub(super) fn read(def: Record<'r>) -> Result<Self> {
        let mut tests = 0;
        for &(test, field, wanted) in TESTS {
            tests |= u32::from(def.optional_bit(field)? == Some(wanted)) << test as u32;
        }
        let is_set = |field: &str| def.optional_bit(field).map(|bit| bit == Some(true));
        let transform = def.def("OperandTransform")?;
        let fragment = Fragment {
            def,
            parameters: parameters(def)?,
            code: def.string("PredicateCode")?,
            immediate_code: def.string("ImmediateCode")?,
            immediate_kind: match (is_set("IsAPInt")?, is_set("IsAPFloat")?) {
                (true, _) => ImmediateKind::ApInt,
                (_, true) => ImmediateKind::ApFloat,
                _ => ImmediateKind::Int64,
            },
            gisel_code: def.optional_string("GISelPredicateCode")?.unwrap_or_default(),
            gisel_leaf_code: def.optional_string("GISelLeafPredicateCode")?,
            uses_operands: is_set("PredicateCodeUsesOperands")?,
            memory_type: def.optional_def("MemoryVT")?,
            scalar_memory_type: def.optional_def("ScalarMemoryVT")?,
            address_spaces: def.get_set("AddressSpaces").map(|_| def.ints("AddressSpaces")).transpose()?,
            min_alignment: def.optional_int("MinAlignment")?.unwrap_or(0).max(0),
            tests,
            is_for_results: def.is_a("OutPatFrag"),
            has_gisel_flags: def.is_a("GISelFlags"),
            transform: (!transform.string("XFormFunction")?.is_empty()).then_some(transform),
            is_faulty: false,
            result_count: 0,
            scope_count: 0,
            roots: Vec::new(),
        };
        if !fragment.gisel_code.is_empty() && fragment.gisel_leaf_code.is_some() {
            bail!(
                def,
                "`{def}` sets both `GISelPredicateCode` and `GISelLeafPredicateCode`; it can have only one"
            );
        }
        Ok(fragment)
    }

    #[inline]
    pub fn tests(&self, test: Test) -> bool {
        self.tests >> test as u32 & 1 == 1
    }

    #[inline]
    pub fn tests_any(&self, tests: &[Test]) -> bool {
        tests.iter().any(|&test| self.tests(test))
    }

    #[inline]
    pub fn is_immediate(&self) -> bool {
        !self.immediate_code.is_empty()
    }

    /// Whether it lists address spaces without naming a kind of access, which that test does not need.
    #[inline]
    pub fn has_only_address_spaces(&self) -> bool {
        self.address_spaces.as_ref().is_some_and(|spaces| !spaces.is_empty())
            && !self.tests_any(&Test::ACCESSES)
    }

    /// Refuses a test that no selector would make.
    pub(super) fn check_tests(&self) -> Result<()> {
        let def = self.def;
        if self.is_immediate() && !self.code.is_empty() {
            let message = format!("`{def}` sets both `ImmediateCode` and `PredicateCode`");
            return Err(def.error(message).note(None, "put one in a fragment that uses the other").into());
        } else if self.tests_any(&Test::ACCESSES) {
            return Ok(());
        }
        // WebAssembly and ARM set the last two on fragments that test nothing else; legalization makes up for it.
        let values = [
            ("ScalarMemoryVT", self.scalar_memory_type.is_some()),
            ("MemoryVT", self.has_predicate() && self.memory_type.is_some()),
            ("MinAlignment", self.has_predicate() && self.min_alignment > 0),
        ];
        let tests = TESTS.iter().filter(|(test, ..)| !Test::USES.contains(test));
        match tests.map(|&(test, field, _)| (field, self.tests(test))).chain(values).find(|it| it.1) {
            Some((field, _)) => {
                let message = format!(
                    "`{def}` sets `{field}`, which means nothing without `IsLoad`, `IsStore` or `IsAtomic`"
                );
                Err(def.field_error(field, message).into())
            }
            None => Ok(()),
        }
    }

    /// Whether a DAG that has its shape may still fail to match.
    #[inline]
    pub(super) fn has_predicate(&self) -> bool {
        self.is_immediate()
            || !self.code.is_empty()
            || self.has_only_address_spaces()
            || self.tests_any(&[Test::Load, Test::Store, Test::Atomic, Test::NoUse, Test::OneUse])
    }
}

fn parameters(def: Record) -> Result<Vec<Symbol>> {
    let list = def.dag("Operands")?;
    let is_node = |value: Value| value.as_def().is_some_and(|def| def.name() == "node");
    if !list.operator_def().is_some_and(|operator| matches!(operator.name(), "ops" | "outs" | "ins"))
        || list.symbol_args().any(|(value, name)| !is_node(value) || name == Symbol::EMPTY)
    {
        let found = list.to_value().brief();
        bail!(def, "the operands of `{def}` must have the form `(ops node:$a, node:$b)`, not `{found}`");
    }
    let names: Vec<Symbol> = list.symbol_args().map(|(_, name)| name).collect();
    if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
        bail!(def, "`{def}` has two operands named `${}`", list.arg_name(at).unwrap_or_default());
    }
    Ok(names)
}
