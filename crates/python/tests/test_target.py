import json
import re

import jsonschema
import tdforge


def test_an_instruction_has_operands_an_encoding_and_features(wren):
    instructions = {instruction.name: instruction for instruction in wren.instructions()}
    wide = instructions["MULW"]
    assert repr([wide, wide.operands, wide.encoding]) == (
        '[<instruction MULW "mulw $rd, $ra, $rb">, [<out PairGPR:$rd>, <in GPR:$ra>, <in GPR:$rb>], '
        "<encoding of 32 bits, mask=0xff000fff match=0x31000000>]"
    )
    assert wide.encoding.fields[0] == tdforge.EncodingField(name="rb", position=12, width=4, operand_bit=0)
    assert (wide.mnemonic, wide.features, wide.flags, wide.record) == ("mulw", ["wide"], ["isCommutable"], wren["MULW"])
    assert wide.is_available({"wide"}) and not wide.is_available({"mul"})
    assert instructions["PHI"].opcode == 0 and instructions["PHI"].encoding is None


def closed(schema):
    """The schema lets later versions add members, but today's must all be in it."""
    if isinstance(schema, dict):
        inner = {key: closed(value) for key, value in schema.items()}
        return {**inner, "additionalProperties": False} if "properties" in schema else inner
    return schema


def export(project, command, root, step=1):
    document = json.loads(command("export", root))
    schema = closed(json.loads((project / "docs/export.schema.json").read_text()))
    jsonschema.validate({**document, "instructions": document["instructions"][::step]}, schema)
    return document


def test_the_export_fits_its_schema_and_agrees_with_the_package(wren, project, command):
    document = export(project, command, project / "examples/wren/Wren.td")
    masks = [[int(its["mask"], 16) for its in row.get("encodings", [])] for row in document["instructions"]]
    assert masks == [[its.mask for its in instruction.encodings] for instruction in wren.instructions()]
    for name in ("registers", "register_classes", "features"):
        for row, item in zip(document[name], getattr(wren, name)(), strict=True):
            if "sub_registers" in row:
                row["sub_registers"] = [(part["index"], part["register"]) for part in row["sub_registers"]]
            assert row == {key: value for key, value in item._asdict().items() if value != []}


def test_the_guide_runs(project, llvm, monkeypatch, capsys):
    monkeypatch.chdir(llvm.parent)
    exec("".join(re.findall(r"```python\n(.*?)```", (project / "docs/python.md").read_text(), re.DOTALL)), {})
    output = capsys.readouterr().out
    assert "ADDI {'rd': 11, 'rs1': 11, 'imm12': 10}" in output
    assert re.search(r"CLZW +clzw +GPR, GPR +fff0707f +6000101b", output)
