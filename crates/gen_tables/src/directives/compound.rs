//! Directives that are made of others, their leaves.

use cpp_writer::{CppWriter, w, wln};
use td_records::Record;
use td_source::{Result, bail, collect_all};

use super::model::Language;

const ASSOCIATIONS: [&str; 7] =
    ["AS_None", "AS_Block", "AS_Declaration", "AS_Delimited", "AS_LoopNest", "AS_LoopSeq", "AS_Separating"];

/// What kind of code each directive applies to.
pub(super) fn associations<'r>(language: &Language<'r>) -> Result<Vec<Record<'r>>> {
    let directive = |position: usize| language.directives[position].def;
    let stated = |position: usize| {
        let (def, association) = (directive(position), directive(position).def("association")?);
        match association.name() {
            "AS_FromLeaves" if language.leaves[position].is_empty() => {
                bail!(def, "`{def}` takes its association from its leaves, but has no `leafConstructs`")
            }
            "AS_FromLeaves" => Ok(None),
            name if ASSOCIATIONS.contains(&name) => Ok(Some(association)),
            name => bail!(def, "`{def}` has the association `{name}`, which LLVM 22 does not know"),
        }
    };
    let mut known = collect_all((0..language.directives.len()).map(stated))?;
    let mut open: Vec<usize> = (0..known.len()).filter(|&position| known[position].is_none()).collect();
    // Leaves are nearly always written first, so one round is usually enough.
    open.sort_by_key(|&position| directive(position).serial());
    while let Some(&first) = open.first() {
        let before = open.len();
        for position in std::mem::take(&mut open) {
            match language.leaves[position].iter().map(|&leaf| known[leaf]).collect::<Option<Vec<_>>>() {
                Some(parts) => known[position] = Some(combine(directive(position), &parts)?),
                None => open.push(position),
            }
        }
        if open.len() == before {
            bail!(
                directive(first),
                "the leaves of `{}` take their associations from each other",
                directive(first)
            );
        }
    }
    Ok(known.into_iter().flatten().collect())
}

fn combine<'r>(directive: Record, parts: &[Record<'r>]) -> Result<Record<'r>> {
    let yields_to = |weak: Record, strong: Record| {
        weak == strong
            || matches!(
                (weak.name(), strong.name()),
                ("AS_None", _) | ("AS_Block", "AS_LoopNest" | "AS_LoopSeq")
            )
    };
    parts[1..].iter().try_fold(parts[0], |so_far, &next| match () {
        () if yields_to(so_far, next) => Ok(next),
        () if yields_to(next, so_far) => Ok(so_far),
        () => bail!(
            directive,
            "the leaves of `{directive}` have associations that conflict: `{so_far}` and `{next}`"
        ),
    })
}

/// Rows are ordered by their leaves, for binary search, with the `end` directives apart at the end.
pub(super) fn write_leaf_table(out: &mut CppWriter, language: &Language) {
    let Language { scope, directives, leaves, .. } = language;
    let is_end =
        |at: usize| directives[at].spelling.get(..4).is_some_and(|word| word.eq_ignore_ascii_case("end "));
    let key = |at: usize| (is_end(at), &leaves[at], leaves[at].is_empty().then_some(at));
    let mut rows: Vec<usize> = (0..directives.len()).collect();
    cpp_writer::std_sort(&mut rows, |&a, &b| key(a) < key(b));

    let (ty, width) = (format!("{scope}Directive"), language.most_leaves());
    wln!(
        out,
        "static_assert(sizeof({ty}) == sizeof(int));\n// A directive, its number of leaves, and the leaves."
    );
    wln!(out, "[[maybe_unused]] static const {ty} LeafConstructTable[][{}] = {{", width + 2);
    let mut row_of = vec![0; rows.len()];
    for (row, &at) in rows.iter().enumerate() {
        row_of[at] = row;
        w!(out, "  {{{scope}{}, static_cast<{ty}>({}),", directives[at].enumerator, leaves[at].len());
        leaves[at].iter().for_each(|&leaf| w!(out, " {scope}{},", directives[leaf].enumerator));
        (leaves[at].len()..width).for_each(|_| w!(out, " static_cast<{ty}>(-1),"));
        wln!(out, "}},");
    }
    let first_end = rows.partition_point(|&at| !is_end(at));
    wln!(
        out,
        "}};\n\n[[maybe_unused]] static auto LeafConstructTableEndDirective = LeafConstructTable + {first_end};\n"
    );
    w!(out, "[[maybe_unused]] static const int LeafConstructTableOrdering[] = {{\n ");
    row_of.iter().for_each(|row| w!(out, " {row},"));
    wln!(out, "\n}};");
}
