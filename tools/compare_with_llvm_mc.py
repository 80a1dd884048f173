#!/usr/bin/env python3
"""Compare `tdforge decode` and `encode` with llvm-mc, on the bytes in LLVM's MC tests.

For each target it takes every byte string of the tests that llvm-mc decodes as one instruction. It counts the right
opcodes, the exact texts, and the answers that claim to be exact and are not llvm-mc's. With --speed it times both
on a million instructions.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Answer = dict[str, Any]


@dataclass(frozen=True)
class Target:
    """A folder of LLVM with its root file, and a subtarget."""

    folder: str
    root: str
    triple: str
    endian: str
    cpu: str
    features: str = ""


RISCV_FEATURES = "+64bit,+m,+a,+d,+c,+v,+zba,+zbb,+zbs,+zcb,+zfa,+zfh,+zicsr,+xtheadba,+xtheadmemidx"
ARM_FEATURES = "+v8,+neon,+fp-armv8,+crc,+crypto,+dsp,+hwdiv,+hwdiv-arm,+db"
TARGETS = {
    "RISCV": Target("RISCV", "RISCV", "riscv64", "little", "generic-rv64", RISCV_FEATURES),
    "RISCV32": Target("RISCV", "RISCV", "riscv32", "little", "generic-rv32", "+zcmp,+zcmt,+zdinx,+xqci,+xcvmem"),
    "LoongArch": Target("LoongArch", "LoongArch", "loongarch64", "little", "la664"),
    "SystemZ": Target("SystemZ", "SystemZ", "s390x", "big", "z17"),
    "AArch64": Target("AArch64", "AArch64", "aarch64", "little", "generic", "+all"),
    "Mips": Target("Mips", "Mips", "mips64", "big", "mips64r5", "+msa,+dspr2,+eva"),
    "MipsR6": Target("Mips", "Mips", "mips", "big", "mips32r6"),
    "microMips": Target("Mips", "Mips", "mipsel", "little", "mips32r2", "+micromips,+eva"),
    "PowerPC": Target("PowerPC", "PPC", "powerpc64le", "little", "future"),
    "ARM": Target("ARM", "ARM", "arm", "little", "generic", ARM_FEATURES),
    "Thumb": Target("ARM", "ARM", "thumb", "little", "cortex-m7", "+thumb-mode"),
    "AVR": Target("AVR", "AVR", "avr", "little", "atxmega128a1u"),
    "BPF": Target("BPF", "BPF", "bpfel", "little", "v4"),
    "Lanai": Target("Lanai", "Lanai", "lanai", "big", "generic"),
    "M68k": Target("M68k", "M68k", "m68k", "big", "M68040"),
    "MSP430": Target("MSP430", "MSP430", "msp430", "little", "generic"),
    "Sparc": Target("Sparc", "Sparc", "sparcv9", "big", "niagara4", "+64bit"),
    "VE": Target("VE", "VE", "ve", "little", "generic"),
    "Xtensa": Target("Xtensa", "Xtensa", "xtensa", "little", "esp32"),
}
MILLION = 1_000_000
BYTES = re.compile(r"(?:encoding: \[|^[ \t]*\[?)((?:0x[0-9a-fA-F]{2}[, ]*)+)(?:\]|$)", re.MULTILINE)


def squeezed(text: str) -> str:
    return "".join(text.split())


def run(command: list[str], lines: list[str]) -> subprocess.CompletedProcess[str]:
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.run(command, input=text, capture_output=True, text=True, errors="replace", check=False)


def spelt(code: bytes) -> str:
    return " ".join(f"{byte:#04x}" for byte in code)


class Tools:
    """Both programs, for one target."""

    def __init__(self, options: argparse.Namespace, target: Target) -> None:
        self.tool: str = options.tool
        self.mc = [options.llvm_mc, f"-triple={target.triple}", f"-mcpu={target.cpu}", f"-mattr={target.features}"]
        root = options.source / "llvm/lib/Target" / target.folder / f"{target.root}.td"
        self.flags = [str(root), f"--endian={target.endian}", f"--cpu={target.cpu}", f"--features={target.features}"]
        self.tests = [options.source / "llvm/test/MC" / part / target.folder for part in (".", "Disassembler")]

    def samples(self) -> list[bytes]:
        paths = [path for top in self.tests for path in top.rglob("*") if path.is_file()]
        texts = [path.read_text(errors="replace") for path in paths]
        # Some targets' tests seldom spell out their bytes.
        if sum(text.count("encoding: [") for text in texts) < 100:
            texts += [run([*self.mc, "--show-encoding", str(path)], []).stdout for path in paths if path.suffix == ".s"]
        found = {bytes.fromhex(re.sub("0x|,", "", match)) for text in texts for match in BYTES.findall(text)}
        return sorted(found)

    def ours(self, command: str, lines: list[str]) -> list[Answer]:
        done = run([self.tool, command, *self.flags, "--json"], lines)
        if len(done.stdout.splitlines()) != len(lines):
            sys.exit(done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def disassemble(self, codes: list[bytes]) -> tuple[list[tuple[str, str]], set[int]] | None:
        """Each instruction's opcode and text, and the positions of the bad inputs. None if llvm-mc crashes."""
        done = run([*self.mc, "--disassemble", "--show-inst"], [f"[{spelt(code)}]" for code in codes])
        text = re.sub(r"[ \t]+(?:#|//|@|;|!) (?!<MCInst).*", "", done.stdout)
        found = re.findall(r"^\t(.*?)\s+\S+ <MCInst #\d+ (\w+)", text, re.MULTILINE)
        bad = {int(line) - 1 for line in re.findall(r":(\d+):\d+: warning: invalid", done.stderr)}
        return None if done.returncode < 0 else ([(opcode, text) for text, opcode in found], bad)

    def reference(self, codes: list[bytes], mark: tuple[bytes, tuple[str, str]]) -> dict[bytes, tuple[str, str]]:
        """The inputs that are one instruction. A known one between them shows where each ends."""
        result = self.disassemble([each for code in codes for each in (code, mark[0])])
        groups: list[list[tuple[str, str]]] = [[]]
        for instruction in result[0] if result else []:
            if instruction == mark[1]:
                groups.append([])
            else:
                groups[-1].append(instruction)
        if result and len(groups) == len(codes) + 1:
            pairs = enumerate(zip(codes, groups[:-1], strict=True))
            return {code: group[0] for at, (code, group) in pairs if len(group) == 1 and 2 * at not in result[1]}
        half = len(codes) // 2
        return self.reference(codes[:half], mark) | self.reference(codes[half:], mark) if half else {}

    def known(self, codes: list[bytes]) -> dict[bytes, tuple[str, str]]:
        for code in random.Random(1).sample(codes, len(codes)):
            result = self.disassemble([code])
            if result and len(result[0]) == 1 and not result[1]:
                return self.reference([other for other in codes if other != code], (code, result[0][0]))
        return {}

    def assemble(self, text: str) -> str | None:
        found = re.findall(r"encoding: \[(.*)\]", run([*self.mc, "--show-encoding"], [text]).stdout)
        return re.sub("0x|,", "", found[0]) if len(found) == 1 and "A" not in found[0] else None


def score(name: str, tools: Tools, codes: list[bytes], verbose: bool) -> bool:
    known, tally = tools.known(codes), Counter[str]()

    if not known:
        print(f"{name}: llvm-mc decodes none of the {len(codes)} inputs")
        return False

    def count(key: str, holds: bool, detail: str = "") -> None:
        tally[key] += holds
        if verbose and holds and detail:
            print(f"{name} {key}: {detail}")

    printed = []
    for (code, (opcode, text)), answer in zip(
        known.items(), tools.ours("decode", [code.hex() for code in known]), strict=True
    ):
        detail = f"{code.hex()} is {opcode} `{text}`, not {answer.get('opcode')} `{answer.get('text')}`"
        count("opcode", (answer.get("opcode"), answer.get("size")) != (opcode, len(code)), detail)
        if answer.get("exact"):
            is_same = squeezed(answer["text"]) == squeezed(text)
            count("text", not is_same, detail)
            printed += [(code, text)] * is_same
    for (code, text), answer in zip(printed, tools.ours("encode", [text for _, text in printed]), strict=True):
        count("unread", "error" in answer, f"`{text}`: {answer.get('error')}")
        # Several byte strings may have one text.
        ours = answer.get("compressed", answer.get("bytes"))
        if answer.get("exact") and code.hex() not in (ours, answer["bytes"]):
            theirs = tools.assemble(text)
            count("bytes", theirs not in (None, ours), f"`{text}` is {theirs}, not {ours}")
    print(
        f"{name}: {len(known)} inputs, opcode {100 - 100 * tally['opcode'] / len(known):.2f}%, "
        f"exact text {100 * len(printed) / len(known):.2f}%, of that not encoded {tally['unread']}; "
        f"wrongly exact: {tally['text']} texts, {tally['bytes']} encodings",
        flush=True,
    )
    return tally["text"] + tally["bytes"] <= len(known) / 1000


def cpu_seconds(command: list[str], text: str) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(3):
        before = used()
        subprocess.run(command, input=text.encode(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
        times.append(used() - before)
    return min(times)


def flipped(code: bytes, dice: random.Random) -> bytes:
    return (int.from_bytes(code, "big") ^ 1 << dice.randrange(8 * len(code))).to_bytes(len(code), "big")


def varied(tools: Tools, codes: list[bytes], dice: random.Random) -> list[bytes]:
    """A million different instructions, by changing bits of these for as long as they decode."""
    found = dict.fromkeys(codes)
    while len(found) < MILLION:
        tried = [flipped(flipped(code, dice), dice) for code in dice.choices(list(found), k=MILLION // 2)]
        answers = run([tools.tool, "decode", *tools.flags, "--json"], [code.hex() for code in tried]).stdout
        pairs = zip(tried, answers.splitlines(), strict=True)
        found |= {code: None for code, line in pairs if line.startswith('{"opcode"') and '"unread"' not in line}
    return dice.sample(list(found), MILLION)


def race(name: str, tools: Tools, dice: random.Random) -> None:
    codes = list(tools.known(tools.samples()))
    ours = [tools.tool, "decode", *tools.flags]
    commands = {"llvm-mc": [*tools.mc, "--disassemble"], "tdforge": ours, "with --json": [*ours, "--json"]}
    for kind, chosen in {
        "from the tests": dice.choices(codes, k=MILLION),
        "different": varied(tools, codes, dice),
    }.items():
        text = "".join(f"{spelt(code)}\n" for code in chosen)
        for label, command in commands.items():
            loading = cpu_seconds(command, spelt(codes[0]))
            seconds = cpu_seconds(command, text) - loading
            print(f"{name}, {kind}, {label}: {seconds:.2f} s after {loading:.2f} s of loading", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the root of LLVM's source")
    parser.add_argument("llvm_mc", help="llvm-mc of the same release")
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--tool", default="target/release/tdforge")
    parser.add_argument("--flip", action="store_true", help="change two bits of each input, with a fixed seed")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    options = parser.parse_intermixed_args()
    passed, dice = True, random.Random(1)
    for name in options.targets or TARGETS:
        tools = Tools(options, TARGETS[name])
        if options.speed:
            race(name, tools, dice)
            continue
        codes = tools.samples()
        for _ in range(2 * options.flip):
            codes = sorted({flipped(code, dice) for code in codes})
        passed &= score(name, tools, codes, options.verbose)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
