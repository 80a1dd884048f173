//! X86's decoder contexts, and the instructions that its fold and mapping tables treat specially.

use td_source::Result;

use crate::cpp::constants::{Enumerators, enum_body, enumerator, enumerators, lacks};
use crate::cpp::expression::evaluate;
use crate::cpp::preprocess::{Call, Preprocessor};
use crate::cpp::tokens::Token;

pub(crate) const CONTEXTS_MACRO: &str = "INSTRUCTION_CONTEXTS";
pub(crate) const FLAGS_ENUM: [&str; 2] = ["enum", "{"];

#[derive(Clone, Debug)]
pub struct Contexts {
    pub path: String,
    /// Each one's name and rank, in the tables' order.
    pub all: Vec<(String, u64)>,
}

pub(super) fn contexts<'a>(
    path: &str,
    reader: &mut Preprocessor<'a>,
    tokens: &[Token<'a>],
) -> Result<Contexts> {
    reader.header(tokens)?;
    let list = reader.expansion(CONTEXTS_MACRO)?.ok_or_else(|| lacks(path, CONTEXTS_MACRO))?;
    let (mut rest, mut all) = (&list[..], Vec::<(String, u64)>::new());
    while let Some(first) = rest.first() {
        if first.text != "ENUM_ENTRY" {
            return Err(first.unreadable(format!("`{}` is no `ENUM_ENTRY`", first.text)));
        }
        let (call, length) = Call::parse(rest)?;
        let [name] = call.names(3)?;
        if all.len() == 256 || all.iter().any(|(earlier, _)| *earlier == name) {
            return Err(first.unreadable(format!("`{name}` is listed twice, or is past the 256th context")));
        }
        all.push((
            name,
            evaluate(&call.arguments[1], first, &mut |name| enumerator(&Enumerators::new(), name))?,
        ));
        rest = &rest[length..];
    }
    Ok(Contexts { path: path.into(), all })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Folding {
    pub load: bool,
    pub store: bool,
    pub no_reverse: bool,
    pub no_forward: bool,
    /// In bytes.
    pub alignment: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    NoFold,
    NoMaskedFold,
    /// The name stands for its masked register forms.
    NoMaskedFoldInFamily,
    /// With the memory form.
    Fold(String, Folding),
    NoCompress,
    Compress(String),
    KeepNewDestination,
    DropNewDestination(String),
    SseToAvx(String),
}

#[derive(Clone, Debug)]
pub struct Exception {
    pub instruction: String,
    pub rule: Rule,
    pub path: String,
    pub line: u32,
}

fn exception(call: &Call, instruction: String, rule: Rule) -> Exception {
    Exception { instruction, rule, path: call.name.path.into(), line: call.name.line }
}

/// The `TB_` constants.
#[derive(Clone, Debug, Default)]
pub(super) struct FoldFlagValues(Option<Enumerators>);

#[rustfmt::skip]
const STOCK_FLAGS: [(&str, u64); 10] = [
    ("TB_NO_REVERSE", 1 << 3), ("TB_NO_FORWARD", 1 << 4), ("TB_FOLDED_LOAD", 1 << 5), ("TB_FOLDED_STORE", 1 << 6),
    ("TB_ALIGN_SHIFT", 7), ("TB_ALIGN_MASK", 7 << 7),
    ("TB_ALIGN_1", 0), ("TB_ALIGN_16", 4 << 7), ("TB_ALIGN_32", 5 << 7), ("TB_ALIGN_64", 6 << 7),
];

pub(super) fn fold_flags(path: &str, code: &[Token]) -> Result<FoldFlagValues> {
    let known =
        enumerators(&code[enum_body(code, &FLAGS_ENUM).ok_or_else(|| lacks(path, "TB_NO_REVERSE"))?])?;
    let value =
        |at: usize| known.get(STOCK_FLAGS[at].0).copied().ok_or_else(|| lacks(path, STOCK_FLAGS[at].0));
    // llvm-tblgen passes the flags in 16 bits, and so mixes up any that overlap.
    let mut taken = !0xFFFF;
    for at in [0, 1, 2, 3, 5] {
        let bits = value(at)?;
        if bits == 0 || bits & taken != 0 {
            return Err(lacks(path, STOCK_FLAGS[at].0));
        }
        taken |= bits;
    }
    if value(4)? > 15 {
        return Err(lacks(path, STOCK_FLAGS[4].0));
    }
    Ok(FoldFlagValues(Some(known)))
}

fn folding(call: &Call, known: &Enumerators) -> Result<Folding> {
    let bits = evaluate(&call.arguments[2], &call.name, &mut |name| enumerator(known, name))?;
    let [no_reverse, no_forward, load, store, shift, mask] =
        std::array::from_fn(|at| known[STOCK_FLAGS[at].0]);
    let alignment = 1u32.checked_shl(((bits & mask) >> shift) as u32);
    let alignment = alignment.ok_or_else(|| call.name.unreadable("its alignment is out of range"))?;
    let [load, store, no_reverse, no_forward] =
        [load, store, no_reverse, no_forward].map(|flag| bits & flag != 0);
    Ok(Folding { load, store, no_reverse, no_forward, alignment })
}

/// A macro, and its rule.
type Singles = [(&'static str, Rule)];

fn singles<'a>(
    reader: &mut Preprocessor<'a>,
    tokens: &[Token<'a>],
    macros: &Singles,
) -> Result<Vec<Exception>> {
    let mut all = Vec::new();
    for (name, rule) in macros {
        for call in reader.list(tokens, name)? {
            let [instruction] = call.names(1)?;
            all.push(exception(&call, instruction, rule.clone()));
        }
    }
    Ok(all)
}

pub(super) fn folds<'a>(
    reader: &mut Preprocessor<'a>,
    tokens: &[Token<'a>],
    flags: &FoldFlagValues,
) -> Result<Vec<Exception>> {
    let stock = || STOCK_FLAGS.into_iter().map(|(name, value)| (name.into(), value)).collect();
    let (known, mut all) = (flags.0.clone().unwrap_or_else(stock), Vec::new());
    for call in reader.list(tokens, "ENTRY")? {
        let [register, memory] = call.names(3)?;
        all.push(exception(&call, register, Rule::Fold(memory, folding(&call, &known)?)));
    }
    let macros = [
        ("NOFOLD", Rule::NoFold),
        ("NOFOLD_SAME_MASK_PREFIX", Rule::NoMaskedFoldInFamily),
        ("NOFOLD_SAME_MASK", Rule::NoMaskedFold),
    ];
    all.extend(singles(reader, tokens, &macros)?);
    Ok(all)
}

pub(super) fn mappings<'a>(reader: &mut Preprocessor<'a>, tokens: &[Token<'a>]) -> Result<Vec<Exception>> {
    let rules = [Rule::Compress, Rule::DropNewDestination, Rule::SseToAvx];
    let mut all = Vec::new();
    for (name, rule) in ["ENTRY", "ENTRY_ND", "ENTRY_SSE2AVX"].into_iter().zip(rules) {
        // Of two lines for one instruction, the first counts.
        let mut seen = std::collections::BTreeSet::new();
        for call in reader.list(tokens, name)? {
            let [old, new] = call.names(2)?;
            all.extend(seen.insert(old.clone()).then(|| exception(&call, old, rule(new))));
        }
    }
    all.extend(singles(
        reader,
        tokens,
        &[("NOCOMP", Rule::NoCompress), ("NOCOMP_ND", Rule::KeepNewDestination)],
    )?);
    Ok(all)
}
