//! `-gen-sd-node-info`: the target's own SelectionDAG nodes, for naming and verifying them.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, SequenceTable, StringPool, w, wln};
use gen_api::{Job, Output};
use itertools::Itertools;
use llvm_model::NodeProperties;
use llvm_model::sd_nodes::{SdNode, TypeConstraint};
use llvm_model::value_types::{ValueTypeId, ValueTypes};
use td_source::{Diagnostic, Result, Severity};

/// The properties that the tables record.
const PROPERTIES: [(NodeProperties, &str); 6] = [
    (NodeProperties::HAS_CHAIN, "SDNPHasChain"),
    (NodeProperties::OUT_GLUE, "SDNPOutGlue"),
    (NodeProperties::IN_GLUE, "SDNPInGlue"),
    (NodeProperties::OPTIONAL_IN_GLUE, "SDNPOptInGlue"),
    (NodeProperties::VARIADIC, "SDNPVariadic"),
    (NodeProperties::MEMORY_OPERAND, "SDNPMemOperand"),
];

/// One enumerator, which several defs may share.
struct Opcode<'a, 'r> {
    name: &'r str,
    node: &'a SdNode<'r>,
    /// Last first. Empty if the defs disagree.
    constraints: Vec<TypeConstraint>,
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let (t, types) = (job.models.target()?.name, job.models.value_types()?);
    let namespace = job.options.sdnode_namespace.clone().unwrap_or_else(|| format!("{t}ISD"));
    let (opcodes, mut warnings) = select(job.models.sd_nodes()?, &namespace);
    if job.options.warn_on_skipped_nodes {
        output.diagnostics.append(&mut warnings);
    }
    for Opcode { node, constraints, .. } in &opcodes {
        let strays = (0..constraints.len()).filter_map(|at| node.stray_constraint(at, Severity::Warning));
        output.diagnostics.extend(strays);
    }
    let out = &mut output.main;
    out.banner("SelectionDAG nodes", job.records.input_name());
    out.section("GET_SDNODE_ENUM", |out| {
        out.namespace(&format!("llvm::{namespace}"), |out| enumeration(&opcodes, out))
    });
    out.section("GET_SDNODE_DESC", |out| {
        out.namespace("llvm", |out| {
            let mut names = StringPool::new();
            let name_offsets: Vec<_> =
                opcodes.iter().map(|opcode| names.add(&format!("{namespace}::{}", opcode.name))).collect();
            names.write_table(out, &format!("{t}SDNodeNames"), job.options.long_string_literals);
            let constraint_offsets = constraints(t, &opcodes, types, out);
            descriptions(t, &opcodes, name_offsets.into_iter().zip(constraint_offsets), out);
        });
    });
    Ok(())
}

/// The opcodes in `namespace`, sorted, and a warning for each def that has to be left out.
fn select<'a, 'r>(nodes: &'a [SdNode<'r>], namespace: &str) -> (Vec<Opcode<'a, 'r>>, Vec<Diagnostic>) {
    let skipped =
        |node: &SdNode, reason: String| node.def.warning(format!("`{}` is left out: {reason}", node.def));
    let mut warnings = Vec::new();
    let mut by_name: BTreeMap<&str, Vec<&SdNode>> = BTreeMap::new();
    for node in nodes {
        match node.opcode.split_once("::") {
            None | Some(("", _) | (_, "")) => {
                warnings.push(skipped(
                    node,
                    format!("its opcode \"{}\" is not of the form `Namespace::Name`", node.opcode),
                ));
            }
            Some((its_namespace, name)) if its_namespace == namespace => {
                by_name.entry(name).or_default().push(node)
            }
            Some(_) => {}
        }
    }
    let shape = |node: &&SdNode| {
        let properties = PROPERTIES.map(|(property, _)| node.properties.has(property));
        (node.result_count, node.operand_count, node.is_strict_float, node.target_flags, properties)
    };
    let mut opcodes = Vec::new();
    for (name, nodes) in by_name {
        if nodes.iter().map(shape).all_equal() {
            let agreed = nodes.iter().map(|node| &node.constraints).all_equal_value().ok();
            opcodes.push(Opcode {
                name,
                node: nodes[0],
                constraints: agreed.into_iter().flatten().rev().cloned().collect(),
            });
        } else {
            let reason = || {
                format!(
                    "the defs for `{namespace}::{name}` differ in their operands, results, properties or flags"
                )
            };
            warnings.extend(nodes.iter().map(|node| skipped(node, reason())));
        }
    }
    (opcodes, warnings)
}

fn enumeration(opcodes: &[Opcode], out: &mut CppWriter) {
    let (Some(first), Some(last)) = (opcodes.first(), opcodes.last()) else {
        return wln!(out, "static constexpr unsigned GENERATED_OPCODE_END = ISD::BUILTIN_OP_END;");
    };
    wln!(out, "enum GenNodeType : unsigned {{\n  {} = ISD::BUILTIN_OP_END,", first.name);
    opcodes[1..].iter().for_each(|opcode| wln!(out, "  {},", opcode.name));
    wln!(out, "}};\n\nstatic constexpr unsigned GENERATED_OPCODE_END = {} + 1;", last.name);
}

/// Returns where each opcode's constraints start.
fn constraints(t: &str, opcodes: &[Opcode], types: &ValueTypes, out: &mut CppWriter) -> Vec<usize> {
    let mentioned =
        opcodes.iter().flat_map(|opcode| &opcode.constraints).filter_map(|constraint| constraint.ty.as_ref());
    let mut by_mode: BTreeMap<_, usize> =
        mentioned.filter(|ty| ty.as_uniform().is_none()).map(|ty| (ty, 0)).collect();
    wln!(
        out,
        "\n// Types that differ by hardware mode.\nstatic const VTByHwModePair {t}VTByHwModeTable[] = {{"
    );
    let mut next = 0;
    for (ty, offset) in &mut by_mode {
        let pairs =
            ty.entries().iter().map(|&(mode, id)| format!("{{{}, MVT::{}}}", mode.index(), types[id].name));
        wln!(out, "  /* {next} */ {},", pairs.format(", "));
        *offset = next;
        next += ty.entries().len();
    }
    if by_mode.is_empty() {
        wln!(out, "  {{0, MVT::INVALID_SIMPLE_VALUE_TYPE}} // Unused.");
    }

    let lists = opcodes.iter().map(|opcode| &opcode.constraints[..]);
    let table = SequenceTable::new(lists.clone(), None);
    wln!(
        out,
        "}};\n\n// Kind, operand, other operand, number of modes, and the type or its offset in the table above."
    );
    wln!(out, "static const SDTypeConstraint {t}SDTypeConstraints[] = {{");
    table.write(out, "{SDTCisVT, 0, 0, 0, MVT::INVALID_SIMPLE_VALUE_TYPE}", |out, constraint| {
        w!(out, "{{{}, {}, {}, ", constraint.kind.class_name(), constraint.operand, constraint.other);
        match constraint.ty.as_ref().map(|ty| (ty, ty.as_uniform())) {
            Some((ty, None)) => w!(out, "{}, {}}}", ty.entries().len(), by_mode[ty]),
            Some((_, Some(&id))) => w!(out, "0, MVT::{}}}", types[id].name),
            None => w!(out, "0, MVT::{}}}", types[ValueTypeId::INVALID].name),
        }
    });
    wln!(out, "}};\n");
    lists.enumerate().map(|(at, list)| if list.is_empty() { 0 } else { table.offset(at) }).collect()
}

fn descriptions(
    t: &str,
    opcodes: &[Opcode],
    offsets: impl Iterator<Item = (usize, usize)>,
    out: &mut CppWriter,
) {
    wln!(
        out,
        "// Results, operands, properties, flags, target flags, name, first constraint, number of constraints."
    );
    wln!(out, "static const SDNodeDesc {t}SDNodeDescs[] = {{");
    for (Opcode { name, node, constraints }, (name_offset, first)) in opcodes.iter().zip(offsets) {
        let operands = node.profile.get("NumOperands").and_then(|count| count.to_int()).unwrap_or(-1);
        w!(out, "  {{{}, {operands}, 0", node.result_count);
        PROPERTIES
            .iter()
            .filter(|entry| node.properties.has(entry.0))
            .for_each(|(_, name)| w!(out, "|1<<{name}"));
        let flags = if node.is_strict_float { "0|1<<SDNFIsStrictFP" } else { "0" };
        wln!(
            out,
            ", {flags}, {}, {name_offset}, {first}, {}}}, // {}",
            node.target_flags,
            constraints.len(),
            cpp_writer::Comment(name)
        );
    }
    wln!(
        out,
        "}};

static const SDNodeInfo {t}GenSDNodeInfo(
    {}, {t}SDNodeDescs, {t}SDNodeNames, {t}VTByHwModeTable, {t}SDTypeConstraints);",
        opcodes.len()
    );
}
