//! Variable-length encodings: `(ascend 0b01, (operand "$a", 3), (descend (slice "$b", 7, 4), ...))`.

use td_records::{BitRun, Dag, Kind, Record, Value};
use td_source::Result;

use super::{BitRange, Coders, Layout, Piece};

/// Far beyond any machine, and small enough to allocate.
const WIDEST_OPERAND: i64 = 1 << 16;

pub fn read<'r>(encoding: Record<'r>, inst: Dag<'r>) -> Result<Layout<'r>> {
    let mut layout = Layout::default();
    let mut pending = vec![inst.to_value()];
    while let Some(part) = pending.pop() {
        append(&mut layout, part, &mut pending).map_err(|expected| {
            let message = format!("`Inst` of `{encoding}` has `{}`; expected {expected}", part.brief());
            encoding.field_error("Inst", message)
        })?;
    }
    Ok(layout)
}

/// Adds `part` above the bits so far, or stacks its own parts with the lowest on top.
fn append<'r>(
    layout: &mut Layout<'r>,
    part: Value<'r>,
    pending: &mut Vec<Value<'r>>,
) -> Result<(), &'static str> {
    const ANY_PART: &str = "bits, or a dag that starts with `ascend`, `descend`, `operand` or `slice`";
    let at = layout.pattern.width;
    layout.pattern.width += match part.kind() {
        Kind::Bit(bit) => {
            layout.pattern.fix(BitRange { low: at, width: 1 }, bit.into());
            1
        }
        Kind::Bits(bits) if bits.any_unset() => return Err("bits without a `?`"),
        Kind::Bits(bits) => {
            for (offset, run) in bits.runs() {
                if let BitRun::Known { bits, len } = run {
                    layout.pattern.fix(BitRange { low: at + offset, width: len }, bits.into());
                }
            }
            bits.len()
        }
        Kind::Dag(dag) => match dag.operator_def().map(Record::name) {
            Some("ascend") => {
                pending.extend(dag.args().rev());
                0
            }
            Some("descend") => {
                pending.extend(dag.args());
                0
            }
            Some(operator @ ("operand" | "slice")) => {
                let (piece, coders) = read_piece(dag, operator == "slice", at)?;
                layout.pieces.push(piece);
                layout.coders.push(coders);
                piece.width
            }
            _ => return Err(ANY_PART),
        },
        _ => return Err(ANY_PART),
    };
    Ok(())
}

fn read_piece(dag: Dag<'_>, is_slice: bool, at: usize) -> Result<(Piece<'_>, Coders<'_>), &'static str> {
    let name = dag.arg(0).and_then(Value::as_str);
    let number =
        |index| Some(dag.arg(index)?.as_int().filter(|n| (0..=WIDEST_OPERAND).contains(n))? as usize);
    let piece = match (name, number(1), number(2)) {
        (Some(name), Some(a), Some(b)) if is_slice => {
            Piece { name, at, from: a.min(b), width: a.abs_diff(b) + 1 }
        }
        _ if is_slice => return Err("`(slice \"$name\", HIGH, LOW)` with bit numbers from 0 to 65536"),
        (Some(name), Some(width @ 1..), _) => Piece { name, at, from: 0, width },
        _ => return Err("`(operand \"$name\", WIDTH)` with a width from 1 to 65536"),
    };
    let mut coders = Coders::default();
    for directive in dag.args().filter_map(Value::as_dag) {
        let function = match directive.operator_def().map(Record::name) {
            Some("encoder") => &mut coders.encoder,
            Some("decoder") => &mut coders.decoder,
            _ => continue,
        };
        *function = directive
            .arg(0)
            .and_then(Value::as_str)
            .ok_or("a function's name after `encoder` or `decoder`")?;
    }
    Ok((piece, coders))
}
