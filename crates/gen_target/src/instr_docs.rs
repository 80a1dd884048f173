//! `-gen-instr-docs`: a reStructuredText page that lists the target's instructions.

use cpp_writer::{CppWriter, put, wln};
use gen_api::{Job, Output};
use llvm_model::instructions::{Flag, Flags, Instruction, SHARED_NAMESPACE, select_variant};
use td_records::Record;
use td_source::Result;

const FLAGS: [(Flag, &str); 38] = [
    (Flag::Return, "isReturn"),
    (Flag::EhScopeReturn, "isEHScopeReturn"),
    (Flag::Branch, "isBranch"),
    (Flag::IndirectBranch, "isIndirectBranch"),
    (Flag::Compare, "isCompare"),
    (Flag::MoveImm, "isMoveImm"),
    (Flag::Bitcast, "isBitcast"),
    (Flag::Select, "isSelect"),
    (Flag::Barrier, "isBarrier"),
    (Flag::Call, "isCall"),
    (Flag::Add, "isAdd"),
    (Flag::Trap, "isTrap"),
    (Flag::FoldableAsLoad, "canFoldAsLoad"),
    (Flag::MayLoad, "mayLoad"),
    (Flag::MayStore, "mayStore"),
    (Flag::Predicable, "isPredicable"),
    (Flag::ConvertibleToThreeAddress, "isConvertibleToThreeAddress"),
    (Flag::Commutable, "isCommutable"),
    (Flag::Terminator, "isTerminator"),
    (Flag::Rematerializable, "isReMaterializable"),
    (Flag::DelaySlot, "hasDelaySlot"),
    (Flag::CustomInserter, "usesCustomInserter"),
    (Flag::PostIselHook, "hasPostISelHook"),
    (Flag::CtrlDep, "hasCtrlDep"),
    (Flag::NotDuplicable, "isNotDuplicable"),
    (Flag::SideEffects, "hasSideEffects"),
    (Flag::AsCheapAsAMove, "isAsCheapAsAMove"),
    (Flag::ExtraSrcRegAllocReq, "hasExtraSrcRegAllocReq"),
    (Flag::ExtraDefRegAllocReq, "hasExtraDefRegAllocReq"),
    (Flag::CodeGenOnly, "isCodeGenOnly"),
    (Flag::Pseudo, "isPseudo"),
    (Flag::RegSequence, "isRegSequence"),
    (Flag::ExtractSubreg, "isExtractSubreg"),
    (Flag::InsertSubreg, "isInsertSubreg"),
    (Flag::Convergent, "isConvergent"),
    (Flag::NoSchedulingInfo, "hasNoSchedulingInfo"),
    (Flag::VariadicOpsAreDefs, "variadicOpsAreDefs"),
    (Flag::Authenticated, "isAuthenticated"),
];

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let (target, instructions, flags) =
        (job.models.target()?, job.models.instructions()?, job.models.inferred_flags()?);
    let syntaxes = match &target.asm_parser_variants()?[..] {
        [_] => vec![String::new()],
        all => {
            all.iter().map(|variant| Ok(format!(" ({})", variant.string("Name")?))).collect::<Result<_>>()?
        }
    };
    let out = &mut output.main;
    let title = format!("{} Instructions", target.name);
    let rule = "-".repeat(title.len());
    wln!(out, "{rule}\n{title}\n{rule}\n");
    let mut own = instructions.all().iter().filter(|instruction| instruction.namespace != SHARED_NAMESPACE);
    own.try_for_each(|instruction| describe(instruction, flags.of(instruction), &syntaxes, out))
}

fn put_escaped(text: &str, out: &mut CppWriter) {
    for next in text.chars() {
        match next {
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '_' => out.push_str("\\_"),
            _ => out.push(next),
        }
    }
}

/// A paragraph of literals, unless there are none.
fn list<'a>(label: &str, items: impl IntoIterator<Item = &'a str>, out: &mut CppWriter) {
    let mut items = items.into_iter().peekable();
    if items.peek().is_some() {
        put!(out, label, ": ");
        out.join(items, ", ", |out, item| put!(out, "``", item, "``"));
        out.push_str("\n\n");
    }
}

fn describe(instruction: &Instruction, flags: Flags, syntaxes: &[String], out: &mut CppWriter) -> Result<()> {
    let (def, start) = (instruction.def, out.len());
    put_escaped(instruction.name, out);
    let rule = "=".repeat(out.len() - start);
    put!(out, '\n', rule, "\n\n");
    for (variant, label) in syntaxes.iter().enumerate().filter(|_| !instruction.asm_string.is_empty()) {
        put!(out, "Assembly string", label, ": ``");
        put_escaped(select_variant(def, instruction.asm_string, variant)?.trim_matches(' '), out);
        out.push_str("``\n\n");
    }
    list("Flags", FLAGS.iter().filter(|entry| flags.has(entry.0)).map(|entry| entry.1), out);
    for (at, operand) in instruction.operands.iter().enumerate() {
        let role = if at < instruction.operands.def_count { "* DEF ``" } else { "* USE ``" };
        if operand.slots.len() == 1 {
            put!(out, role, operand.def.name(), ":$", operand.name, "``\n\n");
            continue;
        }
        for (at, slot) in operand.slots.iter().enumerate() {
            put!(out, role, operand.def.name(), '/', slot.def.name(), ":$", operand.name, '.');
            match operand.info.and_then(|info| info.arg_name(at)).filter(|name| !name.is_empty()) {
                Some(name) => put!(out, name, "``\n\n"),
                None => put!(out, "anon", at, "``\n\n"),
            }
        }
    }
    list("Constraints", Some(def.string("Constraints")?).filter(|text| !text.is_empty()), out);
    list("Implicit defs", instruction.implicit_defs()?.into_iter().map(Record::name), out);
    list("Implicit uses", instruction.implicit_uses()?.into_iter().map(Record::name), out);
    list("Predicates", def.defs("Predicates")?.into_iter().map(Record::name), out);
    Ok(())
}
