"""Plain data. src/data.rs makes these, and gives their members in this order."""

from collections.abc import Sequence
from typing import NamedTuple


class Place(NamedTuple):
    """A place in a `.td` file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(NamedTuple):
    """An "error", a "warning" or a "note". `text` is as the command prints it, with the source."""

    severity: str
    message: str
    place: Place | None
    text: str

    def __str__(self) -> str:
        return self.text


class Error(Exception):
    """A mistake in a description, or a file that cannot be read."""

    __module__ = "tdforge"

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)


class FieldBit(NamedTuple):
    """A bit of a field that has no value, such as an operand."""

    field: str
    bit: int

    def __repr__(self) -> str:
        return f"{self.field}{{{self.bit}}}"


class Expression(NamedTuple):
    """A value that did not resolve, as `-print-records` shows it."""

    text: str


class OperandPart(NamedTuple):
    """An entry of an operand's `MIOperandInfo`."""

    name: str
    type: str


class Operand(NamedTuple):
    """`type` names a def, and `tied_to` an output. `kind` is such as "register", "immediate" or "pcrel"."""

    name: str
    type: str
    kind: str
    is_output: bool
    register_class: str | None
    tied_to: str | None
    is_early_clobber: bool
    parts: list[OperandPart]

    def __repr__(self) -> str:
        tie = f" = ${self.tied_to}" if self.tied_to else ""
        return f"<{'out' if self.is_output else 'in'} {self.type}:${self.name}{tie}>"


class EncodingField(NamedTuple):
    """`width` bits of an operand from `operand_bit` up, which lie in the instruction from `position` up."""

    name: str
    position: int
    width: int
    operand_bit: int


class Encoding(NamedTuple):
    """A word is the instruction's if `word & mask == match`. The soft bits are those that `SoftFail` excuses."""

    width: int
    mask: int
    match: int
    soft_mask: int
    soft_match: int
    fields: list[EncodingField]
    namespace: str
    mode: str | None

    def __repr__(self) -> str:
        digits = 2 + (self.width + 3) // 4
        return f"<encoding of {self.width} bits, mask={self.mask:#0{digits}x} match={self.match:#0{digits}x}>"


class SubRegister(NamedTuple):
    """The names of a `SubRegIndex`, and of the register that it gives."""

    index_name: str
    register: str


class Register(NamedTuple):
    """`number` is its value in the generated enum, and `encoding` its `HWEncoding`."""

    name: str
    number: int
    assembly: str
    other_names: list[str]
    encoding: int
    sub_registers: list[SubRegister]


class RegisterClass(NamedTuple):
    """`registers` are in the order of allocation. `size` is in bits, in the default hardware mode."""

    name: str
    registers: list[str]
    types: list[str]
    size: int
    is_allocatable: bool


class Feature(NamedTuple):
    """`name` is as `-mattr` takes it, as are those that it directly `implies`. `record` names its def."""

    name: str
    record: str
    description: str
    implies: list[str]
