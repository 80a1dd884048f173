//! A context is the set of prefixes and mode bits in force when the decoder looks an opcode up.

use crate::x86::format::{AddressSize, Format, OperandSize, Prefix, Scheme};
use llvm_tree::data::x86;
use rustc_hash::FxHashMap;
use td_source::{Error, Result};

/// The bits are those of the attribute mask that LLVM's X86 decoder computes.
pub type Context = u16;

const MODE64: Context = 1;
const XS: Context = 1 << 1;
const XD: Context = 1 << 2;
const W: Context = 1 << 3;
const OPSIZE: Context = 1 << 4;
const ADSIZE: Context = 1 << 5;
const VEX: Context = 1 << 6;
const L: Context = 1 << 7;
const EVEX: Context = 1 << 8;
const L2: Context = 1 << 9;
const K: Context = 1 << 10;
const KZ: Context = 1 << 11;
const B: Context = 1 << 12;
const REX2: Context = 1 << 13;
const NF: Context = 1 << 14;
const U: Context = 1 << 15;

const WORDS: [&str; 16] = [
    "64BIT", "XS", "XD", "W", "OPSIZE", "ADSIZE", "VEX", "L", "EVEX", "L2", "K", "KZ", "B", "REX2", "NF", "U",
];

/// The contexts that the decoder has tables for, in the tables' order.
pub struct Contexts<'a> {
    pub names: Vec<&'a str>,
    pub ranks: Vec<u64>,
    indexes: FxHashMap<Context, usize>,
}

fn stock_contexts() -> impl Iterator<Item = (&'static str, u64)> {
    include_str!("../data/contexts.txt").lines().filter(|line| !line.starts_with('#')).map(|line| {
        let (name, rank) = line.split_once(' ').expect("a name and a rank");
        (name, rank.parse().expect("a small number"))
    })
}

impl<'a> Contexts<'a> {
    /// A context that the tree adds has pages, but no instruction and no mask leads to it.
    pub fn new(tree: Option<&'a x86::Contexts>) -> Result<Self> {
        let (names, ranks): (Vec<&str>, _) = match tree {
            Some(tree) => tree.all.iter().map(|(name, rank)| (&**name, *rank)).unzip(),
            None => stock_contexts().unzip(),
        };
        let mut indexes = FxHashMap::default();
        for (name, _) in stock_contexts() {
            let index = names.iter().position(|its| *its == name).ok_or_else(|| {
                let path = tree.map_or("", |tree| &tree.path);
                Error::unplaced(format!("`{path}` lacks the context `{name}`, which the X86 decoder needs"))
            })?;
            let bit = |word: &str| WORDS.iter().position(|known| *known == word.replace("REXW", "W"));
            indexes.insert(name.split('_').filter_map(bit).fold(0, |bits, bit| bits | 1 << bit), index);
        }
        Ok(Contexts { names, ranks, indexes })
    }

    pub fn index(&self, context: Context) -> Option<usize> {
        self.indexes.get(&context).copied()
    }
}

/// The first of `options` that `bits` has in full, or nothing.
fn first_of(bits: Context, options: &[Context]) -> Context {
    options.iter().copied().find(|option| bits & option == *option).unwrap_or(0)
}

fn when(condition: bool, bits: Context) -> Context {
    if condition { bits } else { 0 }
}

/// The context in which the decoder looks, given all the attributes that it has seen.
pub fn of_attributes(seen: Context) -> Context {
    let address = first_of(seen, &[EVEX | ADSIZE | OPSIZE, EVEX | ADSIZE | XD, EVEX | ADSIZE | XS]);
    if address != 0 {
        return address;
    }
    if seen & NF != 0 {
        return EVEX | NF | seen & B | first_of(seen, &[W, OPSIZE]);
    }
    let common = seen & W | first_of(seen, &[OPSIZE, XD, XS]);
    // With both B and U, the length bits hold a rounding mode.
    let rounds = seen & (B | U) == B | U;
    if seen & EVEX != 0 {
        let length = if rounds { U } else { first_of(seen, &[L2, L]) };
        EVEX | common | length | first_of(seen, &[KZ, K]) | seen & B
    } else if seen & (VEX | L) != 0 {
        VEX | common | when(!rounds, seen & L)
    } else if seen & MODE64 != 0 {
        #[rustfmt::skip]
        let order = [
            REX2 | W, REX2, W | XS, W | XD, W | OPSIZE, W | ADSIZE, XD | OPSIZE, XD | ADSIZE,
            XS | OPSIZE, XS | ADSIZE, XS, XD, OPSIZE | ADSIZE, OPSIZE, ADSIZE, W,
        ];
        MODE64 | first_of(seen, &order)
    } else {
        first_of(
            seen,
            &[XS | OPSIZE, XD | OPSIZE, XS | ADSIZE, XD | ADSIZE, XS, XD, OPSIZE | ADSIZE, OPSIZE, ADSIZE],
        )
    }
}

/// The most general context in which an instruction is valid; none for a vector one that names no prefix.
pub fn of_instruction(format: &Format, needs_64_bit_mode: bool) -> Option<Context> {
    let prefix = match format.prefix {
        Prefix::Pd => OPSIZE,
        Prefix::Xs => XS,
        Prefix::Xd => XD,
        Prefix::Ps | Prefix::Any => 0,
    };
    let bits = prefix | when(format.w, W);
    let named_prefix = format.prefix != Prefix::Any;
    let mask = if format.zeroing { KZ } else { when(format.masked, K) };
    match format.scheme {
        Scheme::Evex if format.l && format.l2 => None,
        Scheme::Evex if format.rounds() && format.u => named_prefix.then_some(EVEX | bits | mask | B | U),
        Scheme::Evex if format.no_flags => Some(EVEX | NF | when(format.b, B) | first_of(bits, &[OPSIZE, W])),
        Scheme::Evex => {
            let length = when(!format.rounds(), when(format.l, L) | when(format.l2, L2));
            let short_address =
                format.address_size == AddressSize::Bits32 && prefix != 0 && !format.w && length == 0;
            let rest = if short_address { ADSIZE } else { length | mask | when(format.b, B) };
            named_prefix.then_some(EVEX | bits | rest)
        }
        Scheme::Vex | Scheme::Xop => named_prefix.then_some(VEX | bits | when(format.l, L)),
        Scheme::Legacy => {
            let bits = bits | when(format.operand_size == OperandSize::Bits16, OPSIZE);
            Some(if needs_64_bit_mode || format.w || format.address_size == AddressSize::Bits64 {
                let bits =
                    bits | when(format.address_size == AddressSize::Bits32, ADSIZE) | when(format.rex2, REX2);
                #[rustfmt::skip]
                let order = [
                    W | OPSIZE, W | ADSIZE, XD | OPSIZE, XS | OPSIZE, OPSIZE | ADSIZE, OPSIZE, ADSIZE,
                    W | XS, W | XD, XD, XS, W | REX2, REX2, W,
                ];
                MODE64 | first_of(bits, &order)
            } else {
                let bits = bits | when(format.address_size == AddressSize::Bits16, ADSIZE);
                let order = [
                    XD | OPSIZE,
                    XS | OPSIZE,
                    XD | ADSIZE,
                    XS | ADSIZE,
                    OPSIZE | ADSIZE,
                    OPSIZE,
                    ADSIZE,
                    XD,
                    XS,
                ];
                first_of(bits, &order)
            })
        }
    }
}

/// Which further attributes an instruction tolerates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tolerance {
    pub prefixes: bool,
    pub address_size: bool,
    pub any_length: bool,
    pub any_w: bool,
}

impl Tolerance {
    /// What applies from the second step on.
    const INHERITED: Self = Self { prefixes: true, address_size: true, any_length: false, any_w: false };
}

/// `context` and the more specific ones in which its instructions also decode.
pub fn reach(context: Context, tolerance: Tolerance) -> Vec<Context> {
    let mut found = vec![context];
    let inherited = Tolerance::INHERITED;
    if context == 0 {
        found.extend(reach(MODE64, Tolerance { prefixes: !tolerance.address_size, ..inherited }));
    }
    if context == MODE64 | OPSIZE && tolerance.address_size {
        found.push(MODE64 | W | ADSIZE);
    }
    for (extra, _) in steps(context, tolerance).into_iter().filter(|&(_, tolerated)| tolerated) {
        found.extend(reach(context | extra, inherited));
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The attributes that can be added to a context in one step, and whether each is tolerated.
fn steps(context: Context, tolerance: Tolerance) -> Vec<(Context, bool)> {
    let Tolerance { prefixes, address_size, any_length, any_w } = tolerance;
    let any_prefix = [(OPSIZE, prefixes), (XD, prefixes), (XS, prefixes)];
    if context & MODE64 != 0 {
        return match context & !MODE64 {
            0 => [&any_prefix[..], &[(W, true), (REX2, true), (ADSIZE, address_size)]].concat(),
            W => [&any_prefix[..], &[(ADSIZE, address_size)]].concat(),
            OPSIZE | XD | XS => vec![(W, true), (ADSIZE, address_size)],
            ADSIZE => vec![(OPSIZE, prefixes)],
            REX2 => vec![(W, true)],
            _ => Vec::new(),
        };
    }
    if context & (VEX | EVEX) == 0 {
        return match context {
            0 => [&any_prefix[..], &[(ADSIZE, true)]].concat(),
            OPSIZE => vec![(MODE64, true), (ADSIZE, true)],
            ADSIZE => vec![(OPSIZE, prefixes)],
            _ => vec![(MODE64, context != OPSIZE | ADSIZE)],
        };
    }
    let any_w = any_w && context & W == 0;
    if context & (ADSIZE | U | NF) != 0 {
        return vec![(W, any_w && context & !B == EVEX | NF)];
    }
    let to_l = any_length && context & (L | L2) == 0;
    let to_l2 = to_l && context & EVEX != 0;
    // W overrides an operand-size prefix on the promoted integer instructions.
    let overrides = context & !B == EVEX | W;
    vec![
        (W, any_w),
        (L, to_l),
        (L2, to_l2),
        (L | W, to_l && any_w),
        (L2 | W, to_l2 && any_w),
        (OPSIZE, overrides),
    ]
}

/// The contexts that an instruction for 16-bit or 32-bit mode stays out of.
pub fn only_in_64_bit_mode() -> Vec<Context> {
    reach(MODE64, Tolerance::INHERITED)
}
