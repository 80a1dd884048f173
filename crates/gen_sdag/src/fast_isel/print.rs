//! Writes the `fastEmit_` functions: for each signature, a switch on the opcode, the operand type and the result type.

use cpp_writer::{Comment, CppWriter, w, wln};
use itertools::Itertools;
use llvm_model::qualified_name;
use llvm_model::value_types::ValueTypeId;

use super::plan::{ByOpcode, ByOperandType, ByResultType, Choice, Emit, OperandKind, Plan};

pub fn plan(plan: &Plan, out: &mut CppWriter) {
    for &id in &plan.immediate_predicates {
        let fragment = plan.patterns.vocabulary().fragment(id);
        wln!(
            out,
            "static bool Predicate_{}(int64_t Imm) {{\n{}\n}}\n",
            fragment.def,
            fragment.immediate_code
        );
    }
    for (signature, by_opcode) in &plan.choices {
        let functions = Functions::new(plan, signature);
        by_opcode.iter().for_each(|(opcode, by_type)| functions.for_opcode(opcode, by_type, out));
        functions.entry(by_opcode, out);
    }
}

fn letter(kind: OperandKind) -> char {
    match kind {
        OperandKind::Register => 'r',
        OperandKind::Float => 'f',
        OperandKind::Immediate(_) => 'i',
    }
}

/// An operand's C++ type and name.
fn variable((index, kind): (usize, &OperandKind)) -> (&'static str, String) {
    match kind {
        OperandKind::Register => ("Register ", format!("Op{index}")),
        OperandKind::Float => ("const ConstantFP *", format!("f{index}")),
        OperandKind::Immediate(_) => ("uint64_t ", format!("imm{index}")),
    }
}

/// The functions of one signature.
struct Functions<'p, 'a, 'r> {
    plan: &'p Plan<'a, 'r>,
    signature: &'p [OperandKind],
    suffix: String,
    /// Each starts with a comma; so too the `arguments`.
    parameters: String,
    arguments: String,
}

/// Without the leading comma.
fn alone(list: &str) -> &str {
    list.strip_prefix(", ").unwrap_or(list)
}

impl<'p, 'a, 'r> Functions<'p, 'a, 'r> {
    fn new(plan: &'p Plan<'a, 'r>, signature: &'p [OperandKind]) -> Self {
        let (mut suffix, mut parameters, mut arguments) = (String::new(), String::new(), String::new());
        for (index, kind) in signature.iter().enumerate() {
            suffix.push(letter(*kind));
            if let OperandKind::Immediate(Some(predicate)) = *kind {
                suffix += &format!(
                    "_Predicate_{}",
                    plan.patterns.vocabulary().fragment(plan.immediate_predicates[predicate]).def
                );
            }
            let (ty, name) = variable((index, kind));
            parameters += &format!(", {ty}{name}");
            arguments += &format!(", {name}");
        }
        Functions { plan, signature, suffix, parameters, arguments }
    }

    fn name(&self, opcode: &str, types: &[ValueTypeId]) -> String {
        let types: String = types.iter().map(|&ty| format!("MVT_{}_", self.plan.types[ty].name)).collect();
        format!("fastEmit_{}_{types}{}", opcode.replacen("::", "_", 1), self.suffix)
    }

    /// Ends a function with a switch whose cases each call another.
    fn switch(
        &self,
        subject: &str,
        passed: &str,
        cases: impl Iterator<Item = (String, String)>,
        out: &mut CppWriter,
    ) {
        let arguments = format!("{passed}{}", self.arguments);
        wln!(out, "  switch ({subject}) {{");
        cases.for_each(|(label, function)| {
            wln!(out, "  case {label}: return {function}({});", alone(&arguments))
        });
        wln!(out, "  default: return Register();\n  }}\n}}\n");
    }

    fn type_name(&self, ty: ValueTypeId) -> String {
        format!("MVT::{}", self.plan.types[ty].name)
    }

    fn for_opcode(&self, opcode: &str, by_type: &ByOperandType, out: &mut CppWriter) {
        wln!(out, "// {}\n", Comment(opcode));
        by_type.iter().for_each(|(&ty, by_result)| self.for_type(opcode, ty, by_result, out));
        wln!(out, "Register {}(MVT VT, MVT RetVT{}) {{", self.name(opcode, &[]), self.parameters);
        self.switch(
            "VT.SimpleTy",
            "RetVT",
            by_type.keys().map(|&ty| (self.type_name(ty), self.name(opcode, &[ty]))),
            out,
        );
    }

    fn for_type(&self, opcode: &str, ty: ValueTypeId, by_result: &ByResultType, out: &mut CppWriter) {
        let header = format!("Register {}(MVT RetVT{}) {{", self.name(opcode, &[ty]), self.parameters);
        if let Ok((&result, choices)) = by_result.iter().exactly_one() {
            wln!(
                out,
                "{header}\n  if (RetVT.SimpleTy != {})\n    return Register();",
                self.type_name(result)
            );
            return self.choices(choices, "RetVT", out);
        }
        for (&result, choices) in by_result {
            wln!(out, "Register {}({}) {{", self.name(opcode, &[ty, result]), alone(&self.parameters));
            self.choices(choices, &self.type_name(result), out);
        }
        wln!(out, "{header}");
        let cases =
            by_result.keys().map(|&result| (self.type_name(result), self.name(opcode, &[ty, result])));
        self.switch("RetVT.SimpleTy", "", cases, out);
    }

    /// Ends a function with the first choice whose condition holds.
    fn choices(&self, choices: &[Choice], result_type: &str, out: &mut CppWriter) {
        for choice in choices {
            if choice.condition.is_empty() {
                self.choice(choice, result_type, "  ", out);
                return wln!(out, "}}\n");
            }
            wln!(out, "  if ({}) {{", choice.condition);
            self.choice(choice, result_type, "    ", out);
            wln!(out, "  }}");
        }
        wln!(out, "  return Register();\n}}\n");
    }

    fn choice(&self, choice: &Choice, result_type: &str, indent: &str, out: &mut CppWriter) {
        for (index, register) in
            choice.registers.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)))
        {
            w!(out, "{indent}BuildMI(*FuncInfo.MBB, FuncInfo.InsertPt, MIMD, TII.get(TargetOpcode::COPY), ");
            wln!(out, "{}).addReg(Op{index});", qualified_name(register));
        }
        match &choice.emit {
            Emit::SubRegister(index) => {
                wln!(out, "{indent}return fastEmitInst_extractsubreg({result_type}, Op0, {index});")
            }
            Emit::Instruction(name, class) => {
                let passed = || {
                    self.signature.iter().enumerate().filter(|&(index, _)| choice.registers[index].is_none())
                };
                let letters: String = passed().map(|(_, &kind)| letter(kind)).collect();
                let arguments = passed().map(|operand| variable(operand).1).join(", ");
                let (namespace, class) = (self.plan.instructions.namespace, &self.plan.classes[*class].name);
                let comma = if arguments.is_empty() { "" } else { ", " };
                let opcode_and_class = format_args!("{namespace}::{name}, &{namespace}::{class}RegClass");
                wln!(out, "{indent}return fastEmitInst_{letters}({opcode_and_class}{comma}{arguments});");
            }
        }
    }

    /// The function that FastISel calls. It first tries the signatures that ask more of the immediate.
    fn entry(&self, by_opcode: &ByOpcode, out: &mut CppWriter) {
        let is_plain = !self.signature.iter().any(|kind| matches!(kind, OperandKind::Immediate(Some(_))));
        let overrides = if is_plain { " override" } else { "" };
        wln!(
            out,
            "Register fastEmit_{}(MVT VT, MVT RetVT, unsigned Opcode{}){overrides} {{",
            self.suffix,
            self.parameters
        );
        for narrower in self.plan.choices.keys().filter(|_| is_plain) {
            if let Some((&OperandKind::Immediate(Some(predicate)), before)) = narrower.split_last()
                && self.signature.split_last() == Some((&OperandKind::Immediate(None), before))
            {
                let (vocabulary, id) =
                    (self.plan.patterns.vocabulary(), self.plan.immediate_predicates[predicate]);
                let ty = self.type_name(
                    vocabulary.alternatives(id).next().map_or(ValueTypeId::INVALID, |root| root.ty()),
                );
                let suffix = Functions::new(self.plan, narrower).suffix;
                wln!(
                    out,
                    "  if (VT == {ty} && Predicate_{}(imm{}))",
                    vocabulary.fragment(id).def,
                    before.len()
                );
                wln!(
                    out,
                    "    if (Register Reg = fastEmit_{suffix}(VT, RetVT, Opcode{}))\n      return Reg;\n",
                    self.arguments
                );
            }
        }
        self.switch(
            "Opcode",
            "VT, RetVT",
            by_opcode.keys().map(|&opcode| (opcode.into(), self.name(opcode, &[]))),
            out,
        );
    }
}
