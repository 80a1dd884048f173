import json
import lzma
import os
import re
from collections import defaultdict
from pathlib import Path

import jsonschema
import pytest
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


def words(data, order):
    """The word as a whole, or in units of 16 or 32 bits with the most significant first."""
    for unit in {len(data), 2, 4}:
        units = [data[at : at + unit] for at in range(0, len(data), unit)]
        yield int.from_bytes(b"".join(its if order == "big" else its[::-1] for its in units), "big")


def holds_fields(word, encoding, values):
    """`decode` also gives a field the bits that the record fixes, which are not in the word."""
    return {field["name"] for field in encoding["fields"]} == set(values) and all(
        (word >> field["position"] ^ values[field["name"]] >> field["operand_bit"]) % (1 << field["width"]) == 0
        for field in encoding["fields"]
    )


@pytest.mark.parametrize("root", ["AArch64", "LoongArch", "Mips", "PowerPC/PPC", "RISCV", "SystemZ"])
def test_exported_masks_agree_with_decode(project, llvm, command, root, tmp_path, monkeypatch):
    """ENCODINGS is a folder of TARGET.tsv.xz, whose rows start with the flags of `decode` and the bytes."""
    if "ENCODINGS" not in os.environ:
        pytest.skip("ENCODINGS is not set")
    monkeypatch.setenv("TDFORGE_CACHE", str(tmp_path))
    target = root.split("/")[0]
    root = llvm / "lib/Target" / target / f"{root.split('/')[-1]}.td"
    encodings = {row["name"]: row.get("encodings") for row in export(project, command, root, 50)["instructions"]}
    groups, total, agreed = defaultdict(list), 0, 0
    for row in lzma.decompress((Path(os.environ["ENCODINGS"]) / f"{target}.tsv.xz").read_bytes()).splitlines()[1:]:
        flags, digits, *_ = row.decode().split("\t")
        groups[flags].append(digits)
    for flags, rows in groups.items():
        answers = command("decode", root, *flags.split(), "--json", given="\n".join(rows) + "\n", check=False)
        for digits, answer in zip(rows, map(json.loads, answers.splitlines()), strict=True):
            total += 1
            if "error" in answer:
                continue
            data = bytes.fromhex(digits)[: answer["size"]]
            assert any(
                its["width"] == 8 * len(data)
                and word & int(its["mask"], 16) == int(its["match"], 16)
                and holds_fields(word, its, answer["fields"])
                for its in encodings[answer["opcode"]]
                for word in words(data, "big" if "--endian=big" in flags else "little")
            ), (flags, digits, answer)
            agreed += 1
    print(f"{target}: {agreed} of {total} rows decode, and all of those agree")
    assert agreed > 0.98 * total
