//! `-gen-automata`: a deterministic automaton for each `GenericAutomaton`.

use cpp_writer::{CppWriter, Literal, wln};
use gen_api::{Job, Output};
use indexmap::IndexMap;
use td_records::{Kind, Record};
use td_source::{Result, bail};

use super::deterministic::Automaton;

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    output.main.banner("Automata", job.records.input_name());
    job.records.defs_of("GenericAutomaton")?.into_iter().try_for_each(|def| automaton(def, &mut output.main))
}

/// One field of a transition's action: its C++ value and type.
fn symbol(transition: Record, field: &str) -> Result<(String, String)> {
    let value = transition.value(field)?;
    Ok(match (value.kind(), value.as_int(), value.as_str()) {
        (Kind::Def(def), ..) => {
            (def.name().into(), transition.field_type(field).map(|ty| ty.to_string()).unwrap_or_default())
        }
        (_, Some(number), _) => ((number as u32).to_string(), "unsigned".into()),
        (_, _, Some(text)) => (Literal(text).to_string(), "std::string".into()),
        _ => bail!(
            transition,
            "`{field}` of `{transition}` must be a record, an integer or a string to be part of an action"
        ),
    })
}

fn automaton(def: Record, out: &mut CppWriter) -> Result<()> {
    let (class, fields) = (def.string("TransitionClass")?, def.strings("SymbolFields")?);
    let transitions = def.records().defs_of_optional(class);
    if transitions.is_empty() {
        bail!(def, "`{def}` has no transitions: nothing derives from `{class}`");
    }
    // For each action, the bits that each of its transitions needs clear and then sets.
    let mut actions: IndexMap<String, Vec<u64>> = IndexMap::new();
    let mut types = Vec::new();
    for transition in transitions {
        let values: Vec<String>;
        (values, types) =
            fields.iter().map(|field| symbol(transition, field)).collect::<Result<(_, Vec<_>)>>()?;
        let bits = transition.bits("NewState")?;
        if bits.len() > 64 {
            bail!(
                transition,
                "`NewState` of `{transition}` has {} bits, and a state can have 64",
                bits.len()
            );
        }
        let action = if values.len() > 1 { format!("{{{}}}", values.join(", ")) } else { values.concat() };
        actions.entry(action).or_default().push(bits.known_u64());
    }
    for (field, ty) in fields.iter().zip(&mut types) {
        if let Some(given) =
            def.optional_string(&*format!("TypeOf_{field}"))?.filter(|given| !given.is_empty())
        {
            *ty = given.into();
        }
    }
    let successors = |state: u64, action: usize, out: &mut Vec<u64>| {
        out.extend(actions[action].iter().filter(|&bits| state & bits == 0).map(|bits| state | bits));
    };
    let Some(automaton) = Automaton::build(actions.len(), successors) else {
        bail!(def, "`{def}` has too many states to write out");
    };

    let action_type =
        if let [only] = &types[..] { only.clone() } else { format!("std::tuple<{}>", types.join(", ")) };
    wln!(out, "#ifdef GET_{def}_DECL\nusing {def}Action = {action_type};\n");
    automaton.write(def.name(), &format!("{def}Action"), &actions.into_keys().collect::<Vec<_>>(), out);
    wln!(out, "#endif // GET_{def}_DECL\n");
    Ok(())
}
