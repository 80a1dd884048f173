//! Turns defs of `MCInstPredicate` and `MCStatement` into C++ about an instruction named `MI`.

use cpp_writer::{CppWriter, w, wln};
use td_records::{Record, Records};
use td_source::{Diagnostic, Result, bail};

use crate::Models;
use crate::bounded::{ANY_32_BITS, int_within};
use crate::registers::Qualified;

const MAX_DEPTH: usize = 200;
/// A predicate that uses another twice doubles in length at each level.
const MAX_LENGTH: usize = 1 << 26;

/// The defs of `TIIPredicate`, each of which becomes a function.
pub fn helper_functions(records: &Records) -> Result<Vec<Record<'_>>> {
    let defs = records.defs_of_optional("TIIPredicate");
    super::require_distinct(&defs, "FunctionName", "`TIIPredicate`")?;
    Ok(defs)
}

#[derive(Clone, Copy)]
#[doc(alias = "PredicateExpander")]
pub struct PredicateWriter<'a, 'r> {
    models: &'a Models<'r>,
    /// Whether `MI` is an `MCInst`, not a `MachineInstr`.
    pub for_mc: bool,
    is_pointer: bool,
    depth: usize,
    /// The length of the output before the outermost predicate.
    start: usize,
}

impl<'a, 'r> PredicateWriter<'a, 'r> {
    pub fn by_reference(models: &'a Models<'r>, for_mc: bool) -> Self {
        PredicateWriter { models, for_mc, is_pointer: false, depth: 0, start: 0 }
    }

    pub fn by_pointer(models: &'a Models<'r>, for_mc: bool) -> Self {
        PredicateWriter { is_pointer: true, ..Self::by_reference(models, for_mc) }
    }

    /// `MI.` or `MI->`.
    pub fn member(self) -> &'static str {
        if self.is_pointer { "MI->" } else { "MI." }
    }

    /// The writer for the parts of `def`. It fails if they never end.
    pub fn inside(self, def: Record, out: &CppWriter) -> Result<Self> {
        let start = if self.depth == 0 { out.len() } else { self.start };
        if self.depth == MAX_DEPTH || out.len() - start > MAX_LENGTH {
            bail!(def, "`{def}` is defined in terms of itself, or expands to too much code");
        }
        Ok(PredicateWriter { depth: self.depth + 1, start, ..self })
    }

    pub fn statement(self, def: Record, indent: usize, out: &mut CppWriter) -> Result<()> {
        let inner = self.inside(def, out)?;
        out.indent(indent);
        if def.is_a("MCOpcodeSwitchStatement") {
            wln!(out, "switch ({}getOpcode()) {{", self.member());
            for case in def.defs("Cases")? {
                for opcode in case.defs("Opcodes")? {
                    wln!(out, "{:indent$}case {}::{opcode}:", "", opcode.string("Namespace")?);
                }
                inner.statement(case.def("CaseStmt")?, indent + 2, out)?;
            }
            wln!(out, "{:indent$}default:", "");
            inner.statement(def.def("DefaultCase")?, indent + 2, out)?;
            wln!(out, "{:indent$}}}", "");
        } else if def.is_a("MCReturnStatement") {
            out.push_str("return ");
            inner.predicate(def.def("Pred")?, false, out)?;
            out.push_str(";\n");
        } else {
            bail!(def, "`{def}` is neither an `MCReturnStatement` nor an `MCOpcodeSwitchStatement`");
        }
        Ok(())
    }

    pub fn predicate(self, def: Record, negated: bool, out: &mut CppWriter) -> Result<()> {
        let inner = self.inside(def, out)?;
        // The most specific ancestor comes last.
        for class in def.ancestors().into_iter().rev() {
            let class = class.name();
            if inner.logic(class, def, negated, out)?
                || inner.operand_test(class, def, negated, out)?
                || inner.call(class, def, negated, out)?
            {
                return Ok(());
            }
        }
        bail!(def, "`{def}` is not a kind of instruction predicate that can be turned into C++")
    }

    /// Writes `def` so that a `!` in front applies to all of it.
    pub fn operand_of_not(self, def: Record, out: &mut CppWriter) -> Result<()> {
        let start = out.len();
        self.predicate(def, false, out)?;
        if is_bare_comparison(def)? {
            self.models.warn(Diagnostic::correction("negated-comparison", def.span()));
            out.insert(start, '(');
            out.push(')');
        }
        Ok(())
    }

    /// This and the next two return whether they know `class`.
    fn logic(self, class: &str, def: Record, negated: bool, out: &mut CppWriter) -> Result<bool> {
        let (mi, not) = (self.member(), if negated { "!" } else { "" });
        let equals = if negated { "!=" } else { "==" };
        match class {
            "MCTrue" => w!(out, "{}", !negated),
            "MCFalse" => w!(out, "{negated}"),
            "CheckNot" => self.predicate(def.def("Pred")?, !negated, out)?,
            "CheckAll" | "CheckAny" => match def.defs("Predicates")?[..] {
                [] => bail!(def, "this `{class}` has no predicates"),
                [only] => self.predicate(only, negated, out)?,
                ref parts => {
                    w!(out, "{not}(");
                    for (at, &part) in parts.iter().enumerate() {
                        if at > 0 {
                            out.push_str(if class == "CheckAll" { " &&\n" } else { " ||\n" });
                            out.indent(8 + 2 * self.depth);
                        }
                        self.predicate(part, false, out)?;
                    }
                    out.push(')');
                }
            },
            "CheckNumOperands" => {
                w!(out, "{mi}getNumOperands() {equals} {}", int_within(def, "NumOps", ANY_32_BITS)? as i32)
            }
            "CheckOpcode" => {
                let named = |opcode: Record| Ok(format!("{}::{opcode}", opcode.string("Namespace")?));
                match &def.defs("ValidOpcodes")?.into_iter().map(named).collect::<Result<Vec<_>>>()?[..] {
                    [] => bail!(def, "this `CheckOpcode` lists no opcode"),
                    [only] => w!(out, "({mi}getOpcode() {equals} {only})"),
                    all => w!(out, "{not}llvm::is_contained({{{}}}, {mi}getOpcode())", all.join(", ")),
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn operand_test(self, class: &str, def: Record, negated: bool, out: &mut CppWriter) -> Result<bool> {
        let pick = |plain: &'static str, opposite: &'static str| if negated { opposite } else { plain };
        let (not, equals) = (pick("", "!"), pick("==", "!="));
        let operand_in = |field: &str| {
            int_within(def, field, ANY_32_BITS)
                .map(|at| format!("{}getOperand({})", self.member(), at as i32))
        };
        let operand = || operand_in("OpIndex");
        let mapped = |getter: &str| -> Result<String> {
            let value = format!("{}.{getter}()", operand()?);
            Ok(match def.string("FunctionMapper")? {
                "" => value,
                function => format!("{function}({value})"),
            })
        };
        let number = || self.immediate(def);
        match class {
            "CheckIsRegOperand" => w!(out, "{not}{}.isReg()", operand()?),
            "CheckIsVRegOperand" => w!(out, "{not}{}.getReg().isVirtual()", operand()?),
            "CheckIsImmOperand" => w!(out, "{not}{}.isImm()", operand()?),
            "CheckInvalidRegOperand" => w!(out, "{}{}.getReg().isValid()", pick("!", ""), operand()?),
            "CheckRegOperand" => {
                w!(out, "{} {equals} {}", mapped("getReg")?, Qualified::of(def.def("Reg")?)?)
            }
            "CheckRegOperandSimple" => w!(out, "{not}{}", mapped("getReg")?),
            "CheckImmOperand" => w!(out, "{} {equals} {}", mapped("getImm")?, number()?),
            "CheckImmOperandLT" => w!(out, "{} {} {}", mapped("getImm")?, pick("<", ">="), number()?),
            "CheckImmOperandGT" => w!(out, "{} {} {}", mapped("getImm")?, pick(">", "<="), number()?),
            "CheckImmOperand_s" if !def.string("ImmVal")?.is_empty() => {
                w!(out, "{} {equals} {}", mapped("getImm")?, self.immediate_text(def)?);
            }
            "CheckImmOperand_s" => {
                self.models.warn(Diagnostic::correction("immediate-text", def.span()));
                w!(out, "{not}{}", mapped("getImm")?);
            }
            "CheckImmOperandSimple" => w!(out, "{not}{}", mapped("getImm")?),
            "CheckSameRegOperand" => {
                w!(
                    out,
                    "{}.getReg() {equals} {}.getReg()",
                    operand_in("FirstIndex")?,
                    operand_in("SecondIndex")?
                );
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn immediate(self, def: Record) -> Result<String> {
        let value = def.int("ImmVal")?;
        if i32::try_from(value).is_err() {
            self.models.warn(Diagnostic::correction("wide-immediate", def.span()));
        }
        // C++ has no literal for the lowest number.
        Ok(if value == i64::MIN { "INT64_MIN".into() } else { value.to_string() })
    }

    /// The description's C++, fit to stand after `==`.
    fn immediate_text(self, def: Record) -> Result<String> {
        let text = def.string("ImmVal")?;
        let mut depth = 0;
        let binds_no_tighter = |character| {
            depth += i32::from(matches!(character, '(' | '[')) - i32::from(matches!(character, ')' | ']'));
            depth == 0 && matches!(character, '&' | '|' | '^' | '?' | '=')
        };
        if !text.chars().any(binds_no_tighter) {
            return Ok(text.into());
        }
        self.models.warn(Diagnostic::correction("immediate-text", def.span()));
        Ok(format!("({text})"))
    }

    fn call(self, class: &str, def: Record, negated: bool, out: &mut CppWriter) -> Result<bool> {
        let (mi, not) = (if self.is_pointer { "*MI" } else { "MI" }, if negated { "!" } else { "" });
        let function = || def.string(if self.for_mc { "MCInstFnName" } else { "MachineInstrFnName" });
        match class {
            "CheckFunctionPredicate" => w!(out, "{not}{}({mi})", function()?),
            "CheckFunctionPredicateWithTII" if self.for_mc => w!(out, "{not}{}({mi}, MCII)", function()?),
            "CheckFunctionPredicateWithTII" => {
                let info = Some(def.string("TIIPtrName")?).filter(|name| !name.is_empty()).unwrap_or("TII");
                w!(out, "{not}{info}->{}({mi})", function()?);
            }
            // Neither holds for an `MCInst`.
            "CheckNonPortable" | "CheckPseudo" if self.for_mc => w!(out, "{negated}"),
            "CheckNonPortable" => w!(out, "{not}({})", def.string("CodeBlock")?),
            "TIIPredicate" => {
                let (target, scope) =
                    (self.models.target()?.name, if self.for_mc { "_MC" } else { "InstrInfo" });
                w!(out, "{not}{target}{scope}::{}({mi})", def.string("FunctionName")?);
                return Ok(true);
            }
            _ => return Ok(false),
        }
        if negated {
            self.models.warn(Diagnostic::correction("negated-call", def.span()));
        }
        Ok(true)
    }
}

/// Whether the C++ of `def`, which must be finite, is a comparison without parentheses around it.
fn is_bare_comparison(def: Record) -> Result<bool> {
    const COMPARISONS: [&str; 6] = [
        "CheckNumOperands",
        "CheckRegOperand",
        "CheckSameRegOperand",
        "CheckImmOperand",
        "CheckImmOperandLT",
        "CheckImmOperandGT",
    ];
    if def.is_a("CheckNot") {
        is_bare_comparison(def.def("Pred")?)
    } else if def.is_a("CheckAll") || def.is_a("CheckAny") {
        Ok(matches!(def.defs("Predicates")?[..], [only] if is_bare_comparison(only)?))
    } else if def.is_a("CheckImmOperand_s") {
        Ok(!def.string("ImmVal")?.is_empty())
    } else {
        Ok(COMPARISONS.iter().any(|class| def.is_a(class)))
    }
}
