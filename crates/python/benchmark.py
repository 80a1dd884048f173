"""Lists RISC-V's instructions with their encodings, with this package and with llvm-tblgen's JSON, side by side.

python crates/python/benchmark.py llvm-project/llvm /path/to/llvm-tblgen
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

OURS = """
import sys, tdforge
for instruction in tdforge.load(sys.argv[1]).instructions():
    if encoding := instruction.encoding:
        print(instruction.name, encoding.mask, encoding.match)
"""

THEIRS = """
import json, sys
records = json.load(open(sys.argv[1]))
for name in records["!instanceof"]["Instruction"]:
    word = records[name].get("Inst", [])
    if any(bit is not None for bit in word) and not records[name]["isPseudo"]:
        bits = [(at, bit) for at, bit in enumerate(word[: 8 * records[name]["Size"] or None]) if bit in (0, 1)]
        print(name, sum(1 << at for at, _ in bits), sum(bit << at for at, bit in bits))
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: int
    lines: list[bytes]


def measure(*call: str | Path) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        process = subprocess.Popen(call, stdout=output, env={**os.environ, "TDFORGE_CACHE": ""})
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{call[0]} failed")
        output.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss >> 10, sorted(output))


def main(llvm: Path, reference: str) -> None:
    home = llvm / "lib/Target/RISCV"
    with tempfile.NamedTemporaryFile() as dump:
        flags: list[str | Path] = ["-I", home, "-I", llvm / "include", "-o", dump.name]
        dumping = measure(reference, "-dump-json", home / "RISCV.td", *flags)
        reading = measure(sys.executable, "-c", THEIRS, dump.name)
    ours = measure(sys.executable, "-c", OURS, home / "RISCV.td")
    if ours.lines != reading.lines:
        sys.exit(f"the two lists differ: {sorted(set(ours.lines) ^ set(reading.lines))[:10]}")
    print(f"{len(ours.lines)} instructions")
    for name, cost in {"-dump-json": dumping, "json.load": reading, "tdforge": ours}.items():
        print(f"{name:12} {cost.cpu:6.2f} s of CPU {cost.wall:6.2f} s {cost.megabytes:6} MB")
    cpu, wall = (dumping.cpu + reading.cpu) / ours.cpu, (dumping.wall + reading.wall) / ours.wall
    memory = max(dumping.megabytes, reading.megabytes) / ours.megabytes
    print(f"CPU time {cpu:.1f}x, wall time {wall:.1f}x, peak memory {memory:.1f}x")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
