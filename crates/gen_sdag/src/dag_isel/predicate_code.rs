//! The C++ that tests a fragment's predicate on a DAG node.

use cpp_writer::{CppWriter, wln};
use itertools::Itertools;
use llvm_model::patterns::{Fragment, FragmentId, ImmediateKind, Test, Vocabulary};
use td_source::{Result, bail};

pub fn predicate_code(vocabulary: &Vocabulary, id: FragmentId) -> Result<String> {
    let fragment = vocabulary.fragment(id);
    check_settings(fragment)?;
    let mut out = CppWriter::new();
    if fragment.is_immediate() {
        use_rejections(fragment, "Op").for_each(|condition| wln!(out, "    if ({condition}) return false;"));
        out.push_str(match fragment.immediate_kind {
            ImmediateKind::Int64 => "    int64_t Imm = cast<ConstantSDNode>(Op.getNode())->getSExtValue();\n",
            ImmediateKind::ApInt => "    const APInt &Imm = Op->getAsAPIntVal();\n",
            ImmediateKind::ApFloat => {
                "    const APFloat &Imm = cast<ConstantFPSDNode>(Op.getNode())->getValueAPF();\n"
            }
        });
        return Ok(out.into_string() + fragment.immediate_code);
    }

    let classes = vocabulary.alternatives(id).map(|root| root.sd_node().map_or("SDNode", |node| node.class));
    match classes.dedup().collect::<Vec<_>>()[..] {
        [] | ["SDNode"] => wln!(out, "    SDNode *N = Op.getNode();"),
        [class] => wln!(out, "    auto *N = cast<{class}>(Op.getNode());"),
        [first, second, ..] => {
            let def = fragment.def;
            bail!(
                def,
                "the predicate of `{def}` needs one C++ class, but its alternatives are `{first}` and `{second}`"
            );
        }
    }
    wln!(out, "    (void)N;");
    if let Some(spaces) = &fragment.address_spaces {
        let others = spaces.iter().map(|&space| format!("AddrSpace != {}", space as u64)).join(" && ");
        wln!(
            out,
            "    unsigned AddrSpace = cast<MemSDNode>(N)->getAddressSpace();\n    if ({others}) return false;"
        );
    }
    rejections(fragment).iter().for_each(|condition| wln!(out, "    if ({condition}) return false;"));
    out.push_str(if fragment.code.is_empty() { "return true;\n" } else { fragment.code });
    Ok(out.into_string())
}

/// The conditions under which the built-in tests fail, but for the address space.
fn rejections(fragment: &Fragment) -> Vec<String> {
    let mut all = Vec::new();
    if fragment.tests_any(&Test::ACCESSES) {
        let alignment = (fragment.min_alignment > 0).then_some(fragment.min_alignment);
        all.extend(alignment.map(|bytes| format!("cast<MemSDNode>(N)->getAlign() < Align({bytes})")));
        all.extend(fragment.memory_type.map(|ty| format!("cast<MemSDNode>(N)->getMemoryVT() != MVT::{ty}")));
    }
    let node = match Test::ACCESSES.map(|access| fragment.tests(access)) {
        [true, ..] => "cast<LoadSDNode>(N)",
        [_, true, _] => "cast<StoreSDNode>(N)",
        _ => "cast<AtomicSDNode>(N)",
    };
    let ordering = |name: &str| format!("{node}->getMergedOrdering() != AtomicOrdering::{name}");
    let extension = |name: &str| format!("{node}->getExtensionType() != ISD::{name}");
    let tests =
        Test::ORDERINGS.into_iter().chain([Test::Unindexed]).chain(Test::EXTENSIONS).chain(Test::TRUNCATIONS);
    all.extend(tests.filter(|&test| fragment.tests(test)).filter_map(|test| {
        Some(match test {
            Test::Monotonic => ordering("Monotonic"),
            Test::Acquire => ordering("Acquire"),
            Test::Release => ordering("Release"),
            Test::AcquireRelease => ordering("AcquireRelease"),
            Test::SequentiallyConsistent => ordering("SequentiallyConsistent"),
            _ if Test::ORDERINGS.contains(&test) && !fragment.tests(Test::Atomic) => return None,
            Test::AcquireOrStronger => format!("!isAcquireOrStronger({node}->getMergedOrdering())"),
            Test::WeakerThanAcquire => format!("isAcquireOrStronger({node}->getMergedOrdering())"),
            Test::ReleaseOrStronger => format!("!isReleaseOrStronger({node}->getMergedOrdering())"),
            Test::WeakerThanRelease => format!("isReleaseOrStronger({node}->getMergedOrdering())"),
            Test::Unindexed => format!("{node}->getAddressingMode() != ISD::UNINDEXED"),
            Test::NonExtending => extension("NON_EXTLOAD"),
            Test::AnyExtending => extension("EXTLOAD"),
            Test::SignExtending => extension("SEXTLOAD"),
            Test::ZeroExtending => extension("ZEXTLOAD"),
            Test::NonTruncating => format!("{node}->isTruncatingStore()"),
            Test::Truncating => format!("!{node}->isTruncatingStore()"),
            Test::Load | Test::Store | Test::Atomic | Test::NoUse | Test::OneUse => return None,
        })
    }));
    all.extend(
        fragment.scalar_memory_type.map(|ty| format!("{node}->getMemoryVT().getScalarType() != MVT::{ty}")),
    );
    all.extend(use_rejections(fragment, "N"));
    all
}

fn use_rejections(fragment: &Fragment, node: &str) -> impl Iterator<Item = String> {
    let has_some = fragment.tests(Test::NoUse).then(|| format!("{node}->hasAnyUseOfValue(0)"));
    has_some
        .into_iter()
        .chain(fragment.tests(Test::OneUse).then(|| format!("!{node}->hasNUsesOfValue(1, 0)")))
}

/// Each built-in test makes sense for some kinds of access only.
fn check_settings(fragment: &Fragment) -> Result<()> {
    use Test::{Atomic, Load, Store};
    let def = fragment.def;
    let set = |tests: &[Test]| {
        tests.iter().filter(|&&test| fragment.tests(test)).map(|test| test.field()).collect::<Vec<_>>()
    };
    for exclusive in [&Test::ACCESSES[..], &Test::EXTENSIONS] {
        if let [first, second, ..] = set(exclusive)[..] {
            bail!(def, "`{def}` sets both `{first}` and `{second}`, which exclude each other");
        }
    }
    if fragment.address_spaces.as_ref().is_some_and(Vec::is_empty) {
        let message = format!("`{def}` lists no address space; leave `AddressSpaces` unset to allow any");
        return Err(def.field_error("AddressSpaces", message).into());
    }
    let field_if = |name, is_set: bool| if is_set { vec![name] } else { Vec::new() };
    let details: [(Vec<&str>, &[Test]); 6] = [
        (field_if("MemoryVT", fragment.memory_type.is_some()), &Test::ACCESSES),
        (field_if("ScalarMemoryVT", fragment.scalar_memory_type.is_some()), &[Load, Store]),
        (set(&[Test::Unindexed]), &[Load, Store]),
        (set(&Test::EXTENSIONS), &[Load, Atomic]),
        (set(&Test::TRUNCATIONS), &[Store]),
        (set(&Test::ORDERINGS[..Test::ORDERINGS.len() - 1]), &[Atomic]),
    ];
    for (fields, needed) in &details {
        if let Some(field) = fields.first().filter(|_| !fragment.tests_any(needed)) {
            let needed = needed.iter().map(|test| format!("`{}`", test.field())).join(" or ");
            return Err(def
                .field_error(*field, format!("`{def}` sets `{field}`, which means nothing without {needed}"))
                .into());
        }
    }
    let has_detail = details.iter().any(|(fields, _)| !fields.is_empty())
        || fragment.tests(Test::WeakerThanRelease)
        || fragment.address_spaces.is_some()
        || fragment.min_alignment > 0;
    match set(&Test::ACCESSES)[..] {
        [access] if fragment.is_immediate() => {
            bail!(def, "`{def}` tests an immediate, so it cannot set `{access}`")
        }
        [access] if !has_detail => bail!(def, "`{def}` sets `{access}`, but says nothing about the access"),
        _ => Ok(()),
    }
}
