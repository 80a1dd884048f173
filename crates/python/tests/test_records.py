import json
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import tdforge


def test_values_are_pythons_own(load):
    records = load(
        b'def op; def A { bit B = 1; int N = -5; string S = "caf\xc3\xa9 \xff"; code C = [{x}]; int U;'
        b" bits<70> Wide = 0; let Wide{69} = 1; bits<2> R; bits<4> Open = {R, ?, 1}; list<list<int>> L = [[1], []];"
        b" dag D = (op:$n 1:$a, $b, (op)); field int F = !add(U, 1); }"
    )
    fields = dict(records["A"].items())
    dag = fields.pop("D")
    assert fields == {
        "B": True,
        "N": -5,
        "S": "café \ufffd",
        "C": "x",
        "U": None,
        "Wide": 1 << 69,
        "R": [None, None],
        "Open": [1, None, ("R", 0), ("R", 1)],
        "L": [[1], []],
        "F": tdforge.Expression("!add(U, 1)"),
    }
    assert (dag.operator, dag.name, dag.args[:2], dag.names) == (records["op"], "n", [1, None], ["a", "b", None])
    assert [repr(dag), repr(fields["Open"])] == ["<dag (op:$n 1:$a, ?:$b, (op))>", "[1, None, R{0}, R{1}]"]


def test_records_are_mappings_with_places(wren):
    add = wren["ADD"]
    assert "ADD" in wren and wren.get("Absent") is None and len(wren) == len(list(wren)) == len(wren.defs())
    assert add.is_a("Instruction") and add.get("Absent", 7) == 7 and add.type_of("Inst") == "bits<32>"
    assert [Path(place.file).name for place in (add.place, add.place_of("Size"))] == ["Instructions.td", "Formats.td"]
    assert [record.name for record in wren.defs("Instruction") if record["isReturn"] and record["Size"]] == ["RET"]
    assert repr(add) == "<def ADD : HasForms>" and {add, wren["ADD"]} == {add} and add != "ADD"
    with pytest.raises(KeyError, match="`ADD` has no field `size`"):
        add["size"]
    with pytest.raises(tdforge.Error, match="did you mean `Instruction`"):
        wren.defs("instruction")


def test_any_file_and_the_flags_find_a_description(project, load):
    assert tdforge.load(str(project / "examples/wren/Patterns.td")).target == "Wren"
    text = '#ifdef X\ninclude "wren/Wren.td"\n#endif\ndump "said";'
    records = load(text, include=[project / "examples"], defines=["X"], llvm=23)
    assert (records.target, records.llvm, records.diagnostics[0].message) == ("Wren", 23, "said")


def test_a_mistake_raises_with_its_diagnostics(load):
    with pytest.raises(tdforge.Error) as raised:
        load("def A;\ndef B : Missing;\n")
    (diagnostic,) = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (diagnostic.severity, diagnostic.place[1:]) == ("error", (2, 9))
    assert "def B : Missing;" in str(raised.value)
    with pytest.raises(tdforge.Error, match="Instruction|Target"):
        load("def A;").instructions()
    with pytest.raises(tdforge.Error, match="cannot read"):
        tdforge.load("absent\0.td")


def test_extreme_input_needs_no_large_stack(load):
    deep = "def op; def A { dag D = !foldl((op), !range(7000), inner, i, (op inner)); }"
    doubling = "defvar l0 = [0];" + "".join(f"defvar l{n + 1} = [l{n}, l{n}];" for n in range(40))
    outcomes = []

    def work():
        outcomes.append(str(load(deep)["A"]["D"]).count("op"))
        for text in ("def A { int N = " + "!add(1, " * 100000, 'include "test.td"', b"\xff\xfe\0\1", doubling):
            outcomes.append(pytest.raises(tdforge.Error, load, text).type)

    earlier = threading.stack_size(256 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    threading.stack_size(earlier)
    thread.join()
    assert outcomes == [7001, *[tdforge.Error] * 4]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a named pipe")
def test_loading_lets_other_threads_run(tmp_path):
    # The load waits for text that only another thread of the same interpreter writes.
    os.mkfifo(tmp_path / "pipe")
    script = """if True:
        import threading, time, tdforge
        threading.Thread(target=lambda: (time.sleep(0.2), open("pipe", "w").write("def A;"))).start()
        assert "A" in tdforge.load("pipe")"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_description_lives_as_long_as_what_came_from_it(load):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1])

    text = "foreach i = 0...30000 in def A#i { list<int> L = !range(i, !add(i, 50)); }"
    start = resident()
    kept = load(text)["A7"]
    one = resident() - start
    for _ in range(20):
        load(text)
    assert kept["L"][0] == 7 and resident() - start < 6 * one


def is_same(value, dumped):
    """Whether a value is what -dump-json wrote."""
    match value, dumped:
        case tdforge.Record(), {"kind": "def"}:
            return value.name == dumped["def"]
        case tdforge.Dag(), {"kind": "dag"}:
            arguments, names = [[pair[side] for pair in dumped["args"]] for side in (0, 1)]
            parts = is_same([value.operator, *value.args], [dumped["operator"], *arguments])
            return parts and (value.name, value.names) == (dumped.get("name"), names)
        case tdforge.FieldBit(), {"kind": "var" | "varbit"}:
            return value == (dumped["var"], dumped.get("index", 0))
        case tdforge.Expression(), {"kind": "var" | "complex"}:
            return value.text == dumped["printable"]
        case list(), list():
            return len(value) == len(dumped) and all(map(is_same, value, dumped))
        case int(), list():
            return value == sum(bit << at for at, bit in enumerate(dumped))
    return value == dumped


def compare(records, dump):
    defs = {name: fields for name, fields in json.loads(dump).items() if not name.startswith("!")}
    assert list(records) == sorted(defs)
    for name, dumped in defs.items():
        record = records[name]
        assert (record.is_anonymous, set(record.classes)) == (dumped["!anonymous"], set(dumped["!superclasses"]))
        assert sorted(record) == sorted(field for field in dumped if not field.startswith("!"))
        for field, value in record.items():
            assert is_same(value, dumped[field]), (name, field, value)


def test_every_field_of_wren_equals_the_dump(wren, project, command):
    compare(wren, command("-dump-json", "-I", project / "examples", project / "examples/wren/Wren.td"))


@pytest.mark.parametrize("target", ["Sparc", "Mips"])
def test_every_field_of_a_real_target_equals_the_dump(llvm, command, target):
    """LLVM_TBLGEN makes the dump, if it is set."""
    home = llvm / "lib/Target" / target
    call = ["-dump-json", "-I", home, "-I", llvm / "include", home / f"{target}.td"]
    reference = os.environ.get("LLVM_TBLGEN")
    dump = subprocess.check_output([reference, *call]) if reference else command(*call)
    compare(tdforge.load(home / f"{target}.td"), dump)
