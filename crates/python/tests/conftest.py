"""The tests run on the installed package. Those on real targets need LLVM_SOURCE, the `llvm` folder of a checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import tdforge


@pytest.fixture(scope="session")
def project():
    return Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def wren(project):
    return tdforge.load(project / "examples/wren/Wren.td")


@pytest.fixture(scope="session")
def llvm():
    if "LLVM_SOURCE" not in os.environ:
        pytest.skip("LLVM_SOURCE is not set")
    return Path(os.environ["LLVM_SOURCE"]).resolve()


@pytest.fixture(scope="session")
def command():
    """Runs the program that came with the package."""

    def run(*arguments, given=None, check=True):
        call = [Path(sys.executable).with_name("tdforge"), *arguments]
        return subprocess.run(call, input=given, stdout=subprocess.PIPE, text=True, check=check).stdout

    return run


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "test.td").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tdforge.load(tmp_path / "test.td", **options)

    return load
