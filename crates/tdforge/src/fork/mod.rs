//! Whether tdforge's tables are those of the tree that a call is in, and what becomes of the call if not.

mod fallback;
pub mod route;

use driver::Lookups;
use driver::tree::acceptance::{self, Acceptances, Standing};
use driver::tree::{self, Changes};
use llvm_tree::data::CompiledIn;
use td_source::{Error, Result};

use crate::command_line::Call;
pub use fallback::{Fallback, VARIABLE as FALLBACK_VARIABLE};

/// `verify` sets this, since it must see tdforge's tables to tell whether a change is harmless.
pub const VERIFYING: &str = "TDFORGE_VERIFYING";

const USE_OWN_TOOL: &str = "to leave such calls to the tree's own llvm-tblgen, configure with the file that \
                            `tdforge manual cmake` prints, or set TDFORGE_FALLBACK=/path/to/llvm-tblgen";
const ACCEPT: &str = "if the change is harmless, or is part of another patch release, check and record that with \
                      `tdforge verify BUILD_DIR --reference /path/to/llvm-tblgen --accept`";

/// A call that tdforge may run.
pub struct Admitted<'a> {
    pub call: &'a Call,
    pub compiled_in: CompiledIn,
    /// The paths of the tree's files that were read or compared.
    pub tree_files: Vec<String>,
}

/// The error is why tdforge must not run the call's generator. `lookups` are the call's own.
pub fn admit<'a>(call: &'a Call, lookups: &Lookups) -> Result<Admitted<'a>> {
    if let Some(unknown) = &call.unknown {
        return Err(refuse_unknown(call, unknown));
    }
    let inspection = tree::inspect(&call.description, call.action.stock_flag(), lookups);
    let inspection = inspection.map_err(|error| error.note(None, USE_OWN_TOOL))?;
    if let Some(refusal) = inspection.unserved.filter(|_| call.action.needs_served_release()) {
        return Err(refusal.into());
    }
    if let Some(changes) = inspection.changes.filter(|_| std::env::var_os(VERIFYING).is_none()) {
        require_acceptance(&changes, &call.description.input, lookups)?;
    }
    Ok(Admitted { call, compiled_in: inspection.data, tree_files: lookups.found() })
}

/// Beside llvm-tblgen's sources, an unknown flag may be the fork's own.
pub fn refuse_unknown(call: &Call, unknown: &Error) -> Error {
    let has_sources = tree::has_sources(&call.description.include_path);
    if has_sources { unknown.clone().note(None, USE_OWN_TOOL) } else { unknown.clone() }
}

pub fn require_acceptance(changes: &Changes, input: &str, lookups: &Lookups) -> Result<()> {
    let path = acceptance::path(&changes.tree);
    let error = match Acceptances::load(&path, lookups)?.standing(changes, input, lookups)? {
        Standing::Accepted => return Ok(()),
        Standing::Unknown => changes.describe(),
        Standing::Outdated(file) => {
            changes.describe().note(None, format!("`{file}` has changed since the acceptance in `{path}`"))
        }
        Standing::Untried => {
            let name = acceptance::description_name(input);
            changes
                .describe()
                .note(None, format!("`{path}` accepts that for other descriptions, but not for {name}"))
        }
    };
    Err(error.note(None, USE_OWN_TOOL).note(None, ACCEPT).into())
}
