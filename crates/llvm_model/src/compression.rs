//! A def of class `CompressPat`: two instructions that mean the same, given conditions on their operands.

use td_records::{Record, Value};
use td_source::Result;

use crate::aliases::{RegisterChecker, register_class_of};
use crate::instructions::{Constraint, Instruction, Instructions};

#[derive(Clone, Copy)]
pub enum Content<'r> {
    /// `name` is empty if the pattern gives none.
    Variable {
        name: &'r str,
        def: Record<'r>,
    },
    Immediate(i64),
    Register(Record<'r>),
}

/// What a pattern says about one slot of an instruction.
#[derive(Clone, Copy)]
pub struct Cell<'r> {
    pub content: Content<'r>,
    /// The slot's own type.
    pub declared: Record<'r>,
    /// Whether it repeats an output, and so is not written in the pattern.
    pub tied: bool,
    /// The slot's register class, if the pattern's type admits registers outside it.
    pub narrower_class: Option<Record<'r>>,
}

pub struct Side<'a, 'r> {
    pub instruction: &'a Instruction<'r>,
    /// By flat number.
    pub cells: Vec<Cell<'r>>,
}

impl<'r> Side<'_, 'r> {
    /// The variables that the pattern writes, each with its flat number.
    fn variables(&self) -> impl DoubleEndedIterator<Item = (usize, &'r str, Record<'r>)> {
        self.cells.iter().enumerate().filter_map(|(flat, cell)| match cell.content {
            Content::Variable { name, def } if !cell.tied => Some((flat, name, def)),
            _ => None,
        })
    }

    /// The last slot below `end` where the pattern writes this name.
    pub fn find(&self, name: &str, end: usize) -> Option<(usize, Record<'r>)> {
        let found = self.variables().rfind(|its| its.0 < end && its.1 == name && !name.is_empty());
        found.map(|(flat, _, def)| (flat, def))
    }
}

pub struct Pattern<'a, 'r> {
    pub def: Record<'r>,
    pub long: Side<'a, 'r>,
    pub short: Side<'a, 'r>,
    pub compress_only: bool,
}

impl<'a, 'r> Pattern<'a, 'r> {
    pub fn read(
        def: Record<'r>,
        instructions: &'a Instructions<'r>,
        checker: RegisterChecker<'_, 'r>,
    ) -> Result<Self> {
        let side = |field| read_side(def, field, instructions.operator_of(def, field)?, checker);
        let (long, short) = (side("Input")?, side("Output")?);
        let fail = |problem: String| Err(def.error(format!("the compression pattern {problem}")).into());
        let (before, after) = (long.instruction.def, short.instruction.def);
        if after.int("Size")? >= before.int("Size")? {
            return fail(format!("leads to `{after}`, whose `Size` is not below that of `{before}`"));
        }
        for (flat, name, own) in long.variables().filter(|its| !its.1.is_empty()) {
            match short.find(name, usize::MAX) {
                None => return fail(format!("has `${name}` in its input but not in its output")),
                Some((_, other)) if other != own => {
                    return fail(format!(
                        "has `${name}` as `{own}` in its input but as `{other}` in its output"
                    ));
                }
                _ if long.find(name, flat).is_some() && register_class_of(own)?.is_none() => {
                    return fail(format!("repeats `${name}` in its input, which only a register can do"));
                }
                _ => {}
            }
        }
        if let Some((_, name, own)) = short.variables().find(|its| long.find(its.1, usize::MAX).is_none()) {
            return fail(format!("has `{own}:${name}` in its output but not in its input"));
        }
        let compress_only = def.bit("isCompressOnly")?;
        if let Some((_, _, own)) = long.variables().find(|its| its.1.is_empty() && !compress_only) {
            return fail(format!(
                "cannot restore its input's unnamed `{own}`; name it, or set `isCompressOnly`"
            ));
        }
        Ok(Pattern { def, long, short, compress_only })
    }
}

fn read_side<'a, 'r>(
    pattern: Record<'r>,
    field: &str,
    instruction: &'a Instruction<'r>,
    checker: RegisterChecker<'_, 'r>,
) -> Result<Side<'a, 'r>> {
    let (dag, operands) = (pattern.dag(field)?, &instruction.operands);
    let error = |problem: String| {
        pattern.field_error(field, format!("`{field}` of the compression pattern {problem}"))
    };
    let wanted = operands.slots().filter(|slot| !matches!(slot.constraint, Constraint::Tied(_))).count();
    if dag.len() != wanted {
        let (name, given) = (instruction.name, dag.len());
        return Err(error(format!(
            "gives `{name}` {given} operands; it takes {wanted}, not counting tied inputs"
        ))
        .into());
    }
    let (mut cells, mut given) = (Vec::<Cell>::new(), dag.named_args());
    for operand in operands.iter() {
        for slot in &operand.slots {
            let declared = if operand.slots.len() > 1 { slot.def } else { operand.def };
            if let Constraint::Tied(output) = slot.constraint {
                cells.push(Cell { declared, tied: true, narrower_class: None, ..cells[output as usize] });
            } else if let Some((value, name)) = given.next() {
                let content = read_content(pattern, declared, value, name.unwrap_or(""), checker)?;
                let mismatch =
                    || error(format!("gives `{}` for an operand of type `{declared}`", value.brief()));
                let content = content.ok_or_else(mismatch)?;
                let narrower_class = narrower_class(declared, content, checker)?;
                cells.push(Cell { content, declared, tied: false, narrower_class });
            }
        }
    }
    Ok(Side { instruction, cells })
}

fn narrower_class<'r>(
    declared: Record<'r>,
    content: Content<'r>,
    checker: RegisterChecker<'_, 'r>,
) -> Result<Option<Record<'r>>> {
    let Content::Variable { def, .. } = content else { return Ok(None) };
    let plain = |def| register_class_of(def).map(|class| class.filter(|its| its.is_a("RegisterClass")));
    Ok(plain(declared)?
        .zip(plain(def)?)
        .filter(|&(class, own)| !checker.includes(class, own))
        .map(|its| its.0))
}

/// `None` if `value` does not suit the type.
fn read_content<'r>(
    pattern: Record<'r>,
    declared: Record<'r>,
    value: Value<'r>,
    name: &'r str,
    checker: RegisterChecker<'_, 'r>,
) -> Result<Option<Content<'r>>> {
    let Some(def) = value.as_def() else {
        return Ok(value.to_int().filter(|_| declared.is_a("Operand")).map(Content::Immediate));
    };
    if checker.is_register(def) {
        let class = register_class_of(declared)?;
        return class
            .map(|class| checker.require_member(def, class, pattern).map(|()| Content::Register(def)))
            .transpose();
    }
    // Other types can be compared only when the generated code runs.
    let comparable = def.is_a("RegisterClass") || declared.is_a("RegisterClass");
    Ok((!comparable || checker.includes(declared, def)).then_some(Content::Variable { name, def }))
}
