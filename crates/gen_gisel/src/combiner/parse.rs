//! Reads the dags of combine rules and their fragments.

use std::rc::Rc;

use gen_api::Job;
use llvm_model::Models;
use llvm_model::instructions::{Flag, Instruction, Instructions};
use llvm_model::intrinsics::FunctionAttribute;
use rustc_hash::FxHashMap;
use td_records::{Dag, Kind, Record, Value};
use td_source::{Error, Result, bail};

use super::mir::{Body, Flags, Fragment, Operand, Operation, Operator, Pattern, Type, operator_name};

/// The value, if it is a dag with this operator and some arguments.
fn call_of<'r>(value: Value<'r>, operator: &str) -> Option<Dag<'r>> {
    value.as_dag().filter(|&dag| !dag.is_empty() && operator_name(dag) == operator)
}

/// How many operands an operator takes.
struct Arity {
    outputs: usize,
    inputs: usize,
    is_variadic: bool,
    /// Whether further operands are outputs.
    has_variadic_outputs: bool,
}

impl Arity {
    fn fixed(outputs: usize, inputs: usize) -> Self {
        Arity { outputs, inputs, is_variadic: false, has_variadic_outputs: false }
    }

    fn of(instruction: &Instruction) -> Result<Self> {
        let operands = &instruction.operands;
        let last_output = instruction.def.dag("OutOperandList")?.args().next_back().and_then(Value::as_def);
        let ends_open = last_output.is_some_and(|def| def.name() == "variable_ops");
        Ok(Arity {
            is_variadic: operands.is_variadic,
            has_variadic_outputs: operands.is_variadic
                && (ends_open || instruction.is(Flag::VariadicOpsAreDefs)),
            ..Arity::fixed(operands.def_count, operands.inputs().len())
        })
    }
}

#[doc(alias = "PatternParser")]
pub struct Parser<'a, 'r> {
    models: &'a Models<'r>,
    instructions: &'a Instructions<'r>,
    /// `None` for one that is faulty.
    fragments: FxHashMap<Record<'r>, Option<Rc<Fragment<'a, 'r>>>>,
}

impl<'a, 'r> Parser<'a, 'r> {
    pub fn new(job: &Job<'a, 'r>) -> Result<Self> {
        job.models.target()?;
        Ok(Parser {
            models: job.models,
            instructions: job.models.instructions()?,
            fragments: FxHashMap::default(),
        })
    }

    /// The arguments of a `match`, `apply`, `combine` or `pattern` of `owner`.
    pub fn patterns(&mut self, list: Dag<'r>, owner: Record<'r>) -> Result<Vec<Pattern<'a, 'r>>> {
        let kind = operator_name(list);
        if list.is_empty() {
            bail!(owner, "the `{kind}` list of `{owner}` is empty");
        }
        let pattern = |(position, (value, name)): (usize, (Value<'r>, Option<&str>))| {
            let name = name.map_or_else(|| format!("{kind} {}", position + 1), str::to_owned);
            Ok(Pattern { name, body: self.body(value, owner)? })
        };
        list.named_args().enumerate().map(pattern).collect()
    }

    fn body(&mut self, value: Value<'r>, owner: Record<'r>) -> Result<Body<'a, 'r>> {
        if let Some(code) = value.as_str() {
            return Ok(Body::Code(code.trim_ascii()));
        } else if let Some(dag) = call_of(value, "wip_match_opcode") {
            let opcodes = dag.args().map(|opcode| {
                let instruction = opcode.as_def().and_then(|def| self.instructions.get(def));
                let message =
                    || format!("`wip_match_opcode` takes instructions, and `{}` is not one", opcode.brief());
                instruction.ok_or_else(|| owner.error(message()).into())
            });
            return opcodes.collect::<Result<_>>().map(Body::AnyOpcode);
        }
        if let Some((dag, def)) = value.as_dag().and_then(|dag| Some((dag, dag.operator_def()?)))
            && let Some((operator, arity)) = self.operator(def, owner)?
        {
            return operation(
                dag,
                Operation { def, operator, operands: Vec::new(), flags: None },
                &arity,
                owner,
            )
            .map(Body::Operation);
        }
        bail!(
            owner,
            "`{}` is not a pattern: expected an instruction, an intrinsic, a fragment or C++",
            value.brief()
        )
    }

    fn operator(&mut self, def: Record<'r>, owner: Record<'r>) -> Result<Option<(Operator<'a, 'r>, Arity)>> {
        Ok(Some(if let Some(instruction) = self.instructions.get(def) {
            (Operator::Instruction { instruction, intrinsic: None }, Arity::of(instruction)?)
        } else if def.is_a("Intrinsic") {
            self.intrinsic(def)?
        } else if def.is_a("GICombinePatFrag") {
            let fragment = self.fragment(def, owner)?;
            let arity =
                Arity::fixed(fragment.output_count, fragment.parameters.len() - fragment.output_count);
            (Operator::Fragment(fragment), arity)
        } else {
            match def.name() {
                "GIReplaceReg" => (Operator::ReplaceRegister, Arity::fixed(1, 1)),
                "GIEraseRoot" => (Operator::EraseRoot, Arity::fixed(0, 0)),
                _ => return Ok(None),
            }
        }))
    }

    fn intrinsic(&self, def: Record<'r>) -> Result<(Operator<'a, 'r>, Arity)> {
        let intrinsics = self.models.intrinsics()?;
        let Some(id) = intrinsics.id_of(def) else { bail!(def, "`{def}` is not a finished intrinsic") };
        let details = intrinsics.details(id)?;
        let convergent = if details.has(FunctionAttribute::Convergent) { "_CONVERGENT" } else { "" };
        let effects = if details.has(FunctionAttribute::HasSideEffects) { "_W_SIDE_EFFECTS" } else { "" };
        let opcode = def.records().require_def(&format!("G_INTRINSIC{convergent}{effects}"))?;
        let Some(instruction) = self.instructions.get(opcode) else {
            bail!(opcode, "`{opcode}` must be an instruction")
        };
        let arity = Arity::fixed(details.results.len(), details.parameters.len());
        Ok((Operator::Instruction { instruction, intrinsic: Some(def) }, arity))
    }

    /// A faulty fragment's own error comes with its first use only.
    fn fragment(&mut self, def: Record<'r>, user: Record<'r>) -> Result<Rc<Fragment<'a, 'r>>> {
        if user.is_a("GICombinePatFrag") {
            bail!(user, "`{user}` uses the fragment `{def}`, but fragments cannot nest");
        }
        let mut errors = Vec::new();
        if !self.fragments.contains_key(&def) {
            let fragment = Fragment::read(def, |list| self.patterns(list, def));
            let fragment = fragment.map_err(|error| errors = error.into_diagnostics());
            self.fragments.insert(def, fragment.ok().map(Rc::new));
        }
        let faulty = || user.error(format!("`{user}` uses the fragment `{def}`, which is faulty"));
        errors.extend((!errors.is_empty()).then(faulty));
        Error::if_any(errors)?;
        self.fragments[&def].clone().ok_or_else(|| faulty().into())
    }
}

fn operation<'a, 'r>(
    dag: Dag<'r>,
    mut operation: Operation<'a, 'r>,
    arity: &Arity,
    owner: Record<'r>,
) -> Result<Operation<'a, 'r>> {
    let def = operation.def;
    for (value, name) in dag.named_args() {
        match call_of(value, "MIFlags") {
            None => operation.operands.push(operand(value, name, owner)?),
            Some(_) if !operation.is_instruction() => {
                bail!(owner, "`{def}` is not an instruction, so it cannot have `MIFlags`")
            }
            Some(_) if operation.flags.is_some() => {
                bail!(owner, "`{def}` has two `MIFlags`; merge them into one")
            }
            Some(list) => operation.flags = Some(flags(list, owner)?),
        }
    }
    let (given, needed) = (operation.operands.len(), arity.outputs + arity.inputs);
    if given < needed || given > needed && !arity.is_variadic {
        let at_least = if arity.is_variadic { "at least " } else { "" };
        bail!(owner, "`{def}` takes {at_least}{needed} operands, outputs included, but it is given {given}");
    }
    let outputs = if arity.has_variadic_outputs { given - arity.inputs } else { arity.outputs };
    for (position, operand) in operation.operands.iter_mut().enumerate() {
        operand.is_def = position < outputs;
        let wants_constant = match &operation.operator {
            Operator::Fragment(fragment) => fragment.parameters[position].is_constant,
            Operator::Instruction { .. } if !operand.is_def => continue,
            _ => false,
        };
        let is_right = if wants_constant { operand.name.is_none() } else { operand.value.is_none() };
        if !is_right {
            let wanted = if wants_constant { "a constant without a name" } else { "a `$name`" };
            bail!(owner, "operand {} of `{def}` must be {wanted}, not `{operand}`", position + 1);
        }
    }
    Ok(operation)
}

fn operand<'r>(value: Value<'r>, name: Option<&'r str>, owner: Record<'r>) -> Result<Operand<'r>> {
    let (constant, ty) = match value.kind() {
        Kind::Int(constant) => (Some(constant), None),
        Kind::Unset if name.is_some() => (None, None),
        Kind::Def(def) if name.is_some() => (None, Some(ty(def, owner)?)),
        Kind::Def(def) => bail!(owner, "an operand of the type `{def}` needs a name, as in `{def}:$x`"),
        kind => {
            let dag = if let Kind::Dag(dag) = kind { Some(dag).filter(|dag| dag.len() == 1) } else { None };
            let Some((def, constant)) = dag.and_then(|dag| dag.operator_def().zip(dag.arg(0)?.as_int()))
            else {
                bail!(
                    owner,
                    "`{}` is not an operand: expected `$x`, `i32:$x`, `0` or `(i32 0)`",
                    value.brief()
                );
            };
            (Some(constant), Some(ty(def, owner)?))
        }
    };
    let operand = Operand { name, value: constant, ty, is_def: false };
    if operand.is_pack() && constant.is_some() {
        bail!(owner, "`{operand}` is a constant, so it cannot stand for several operands");
    }
    Ok(operand)
}

fn ty<'r>(def: Record<'r>, owner: Record<'r>) -> Result<Type<'r>> {
    if def.is_a("ValueType") {
        Ok(Type::Value(def))
    } else if def.is_a("GITypeOf") {
        let written = def.string("OpName")?;
        let Some(name) = written.strip_prefix('$') else {
            bail!(owner, "`GITypeOf` takes an operand's name with its `$`, not \"{written}\"");
        };
        Ok(Type::Of(name))
    } else if def.is_a("GIVariadic") {
        let (min, max) = (def.int("MinArgs")?, def.int("MaxArgs")?);
        match (u16::try_from(min), u16::try_from(max)) {
            (Ok(min @ 1..), Ok(max)) if max == 0 || max > min => {
                Ok(Type::Pack { min: min.into(), max: max.into() })
            }
            _ => bail!(
                owner,
                "`GIVariadic<{min}, {max}>` needs a minimum of at least 1, and a greater maximum or 0 for none"
            ),
        }
    } else {
        bail!(owner, "`{def}` is not a type: expected a `ValueType`, `GITypeOf` or `GIVariadic`")
    }
}

fn flags<'r>(list: Dag<'r>, owner: Record<'r>) -> Result<Flags<'r>> {
    let flag = |value: Value<'r>| match value.as_def().filter(|def| def.is_a("MIFlagEnum")) {
        Some(def) => def.string("EnumName"),
        None => bail!(owner, "`{}` is not a flag: expected a def of `MIFlagEnum`", value.brief()),
    };
    let mut flags = Flags::default();
    for (value, name) in list.named_args() {
        match (call_of(value, "not"), name) {
            (Some(negated), _) => flags.cleared.extend(negated.args().map(flag).collect::<Result<Vec<_>>>()?),
            (None, Some(name)) if value.is_unset() => _ = flags.copied.insert(name),
            (None, _) => _ = flags.set.insert(flag(value)?),
        }
    }
    Ok(flags)
}
