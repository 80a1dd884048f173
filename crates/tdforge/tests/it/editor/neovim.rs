//! A real client. `NVIM` names another Neovim than the one on the path.

use std::process::Command;

use crate::run::{Run, examples};

#[test]
#[ignore = "needs Neovim"]
fn neovim_shows_diagnostics_and_gets_answers() {
    let mut nvim = Command::new(std::env::var_os("NVIM").unwrap_or("nvim".into()));
    nvim.args(["--headless", "--clean", "-n", "-c", "luafile neovim.lua"])
        .arg(examples().join("wren/Instructions.td"));
    let state = tempfile::tempdir().unwrap();
    nvim.env("TDFORGE", env!("CARGO_BIN_EXE_tdforge"))
        .envs(["XDG_CACHE_HOME", "XDG_STATE_HOME"].map(|name| (name, state.path())));
    nvim.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/editor"));
    assert_eq!(Run::from(nvim.output().unwrap()).output(), "all passed\n");
}
