//! Reads and checks a `GICombinePatFrag`: alternative lists of patterns under one name.

use td_records::{Dag, Record};
use td_source::{Result, bail};

use super::mir::{Body, Fragment, Parameter, Pattern, Patterns, Type, operator_name};
use super::types;

impl<'a, 'r> Fragment<'a, 'r> {
    pub fn read(
        def: Record<'r>,
        mut parse: impl FnMut(Dag<'r>) -> Result<Vec<Pattern<'a, 'r>>>,
    ) -> Result<Self> {
        let mut parameters = parameter_list(def, "OutOperands", "outs")?;
        let output_count = parameters.len();
        parameters.extend(parameter_list(def, "InOperands", "ins")?);
        let alternatives = def.list("Alternatives")?.iter().enumerate().map(|(index, value)| {
            let place = format!("alternative {}", index + 1);
            let Some(dag) = value.as_dag().filter(|&dag| operator_name(dag) == "pattern") else {
                bail!(def, "{place} of `{def}` must have the form `(pattern ...)`");
            };
            let mut patterns = Patterns::new(parse(dag)?, def, &place)?;
            check_kinds(&patterns, def)?;
            types::propagate(&mut [&mut patterns], def).map(|()| patterns)
        });
        let fragment =
            Fragment { def, parameters, output_count, alternatives: alternatives.collect::<Result<_>>()? };
        fragment.check_parameters().map(|()| fragment)
    }

    fn check_parameters(&self) -> Result<()> {
        let def = self.def;
        for (position, &Parameter { name, is_root, is_constant }) in self.parameters.iter().enumerate() {
            let defining = || {
                self.alternatives.iter().map(|patterns| patterns.list[patterns.defining(name)?].operation())
            };
            let problem = match position < self.output_count {
                _ if self.parameters[..position].iter().any(|earlier| earlier.name == name) => {
                    "is listed twice"
                }
                false if is_root => "is an input, so it cannot be the `root`",
                false if defining().any(|operation| operation.is_some()) => {
                    "is an input, so no pattern may define it"
                }
                true if is_constant => "is an output, so it cannot be a `gi_imm`",
                true if defining().any(|operation| operation.is_none()) => {
                    "is an output, so every alternative must define it"
                }
                true if is_root && self.root() != Some(position) => "is a second `root`",
                true if is_root && defining().flatten().any(|operation| operation.outputs().len() != 1) => {
                    "is the `root`, so the instruction that defines it can have no other output"
                }
                _ => continue,
            };
            bail!(def, "the parameter `${name}` of `{def}` {problem}");
        }
        if self.output_count > 0 && self.root().is_none() {
            bail!(def, "one of the outputs of `{def}` must be its `root`");
        }
        Ok(())
    }
}

fn parameter_list<'r>(def: Record<'r>, field: &str, operator: &str) -> Result<Vec<Parameter<'r>>> {
    let list = def.dag(field)?;
    if operator_name(list) != operator {
        bail!(def, "`{field}` of `{def}` must have the form `({operator} ...)`");
    }
    let parameters = list.named_args().map(|(value, name)| {
        let kind = if value.is_unset() { "gi_mo" } else { value.as_def().map_or("", Record::name) };
        match (name, kind) {
            (Some(name), "gi_mo" | "gi_imm" | "root") => {
                Ok(Parameter { name, is_root: kind == "root", is_constant: kind == "gi_imm" })
            }
            _ => bail!(
                def,
                "each parameter of `{def}` must have the form `$x`, `gi_mo:$x`, `gi_imm:$x` or `root:$x`"
            ),
        }
    });
    parameters.collect()
}

fn check_kinds(patterns: &Patterns, def: Record) -> Result<()> {
    for pattern in &patterns.list {
        let forbidden = match &pattern.body {
            Body::Code(_) => None,
            Body::AnyOpcode(_) => Some("wip_match_opcode".into()),
            Body::Operation(operation) if !operation.is_instruction() => Some(operation.def.to_string()),
            Body::Operation(operation) => {
                let mut types = operation.operands.iter().filter_map(|operand| operand.ty);
                types.find(|ty| !matches!(ty, Type::Value(_))).map(|ty| ty.to_string())
            }
        };
        if let Some(what) = forbidden {
            bail!(def, "`{what}` cannot stand in a fragment, but `{def}` has it");
        }
    }
    Ok(())
}
