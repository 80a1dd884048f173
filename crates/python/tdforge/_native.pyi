from collections.abc import Iterator, Sequence
from os import PathLike
from typing import Any, TypeAlias, final

from ._data import Diagnostic, Encoding, Feature, Operand, Place, Register, RegisterClass

__all__ = ["Dag", "Instruction", "Record", "Records", "load"]

_Path: TypeAlias = str | PathLike[str]

def load(
    file: _Path,
    include: Sequence[_Path] | None = None,
    *,
    defines: Sequence[str] | None = None,
    llvm: int | None = None,
    root: _Path | None = None,
    build: _Path | None = None,
) -> Records:
    """Evaluates the description that `file` is part of, or raises `Error`. Other threads run meanwhile.

    The other arguments are the command's `-I`, `-D`, `--llvm`, `--root` and `--build`.
    """

@final
class Records:
    """A description: its defs by name, and the models of a target."""

    def __getitem__(self, name: str, /) -> Record: ...
    def __contains__(self, name: str, /) -> bool: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[str]: ...
    def keys(self) -> list[str]: ...
    def get(self, name: str) -> Record | None: ...
    def defs(self, class_name: str | None = None) -> list[Record]:
        """The defs that derive from a class, or all, by name."""

    def classes(self) -> list[str]: ...
    @property
    def files(self) -> list[str]:
        """The files that were read, with the root first."""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The warnings and notes of the evaluation."""

    @property
    def llvm(self) -> int: ...
    @property
    def target(self) -> str: ...
    def instructions(self) -> list[Instruction]:
        """In the order of their opcodes, which starts with those that all targets share."""

    def registers(self) -> list[Register]: ...
    def register_classes(self) -> list[RegisterClass]: ...
    def features(self) -> list[Feature]: ...

@final
class Record:
    """A def: its fields' values by name.

    A value is `None`, a `bool`, an `int`, a `str`, a `list`, a `Record`, a `Dag` or an `Expression`. Bits that are all
    known are an `int`. Others are a list, from bit 0 up, of 0, 1, `None`, `FieldBit` and `Expression`.
    """

    def __getitem__(self, field: str, /) -> Any: ...
    def __contains__(self, field: str, /) -> bool: ...
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __iter__(self) -> Iterator[str]: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def is_anonymous(self) -> bool: ...
    @property
    def classes(self) -> list[str]:
        """Every class that it derives from, each after its own parents."""

    @property
    def place(self) -> Place: ...
    def is_a(self, class_name: str) -> bool: ...
    def get(self, field: str, default: Any = None) -> Any: ...
    def keys(self) -> list[str]: ...
    def items(self) -> list[tuple[str, Any]]: ...
    def type_of(self, field: str) -> str:
        """As it is written, such as "bits<32>"."""

    def place_of(self, field: str) -> Place:
        """The declaration or `let` that last set the field."""

@final
class Dag:
    """`(operator:$name argument:$name, ...)`. Names are without the `$`."""

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def operator(self) -> Any: ...
    @property
    def name(self) -> str | None: ...
    @property
    def args(self) -> list[Any]: ...
    @property
    def names(self) -> list[str | None]: ...

@final
class Instruction:
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def record(self) -> Record: ...
    @property
    def opcode(self) -> int:
        """Its value in the generated enum."""

    @property
    def assembly(self) -> str: ...
    @property
    def mnemonic(self) -> str: ...
    @property
    def size(self) -> int:
        """In bytes; 0 if the description does not give it."""

    @property
    def is_pseudo(self) -> bool: ...
    @property
    def is_variadic(self) -> bool: ...
    @property
    def operands(self) -> list[Operand]:
        """The outputs, then the inputs."""

    @property
    def encoding(self) -> Encoding | None:
        """`None` for a pseudo instruction, and for one without bits."""

    @property
    def encodings(self) -> list[Encoding]:
        """One for each hardware mode that has its own."""

    @property
    def flags(self) -> list[str]:
        """Those that are set or inferred, such as "mayLoad". The first use reads all the target's patterns."""

    @property
    def condition(self) -> str | None:
        """What the assembler asks of the features, such as "a & (b | !c)"."""

    @property
    def features(self) -> list[str]:
        """Those that the condition asks for."""

    def is_available(self, features: set[str] | frozenset[str]) -> bool:
        """Whether the condition holds with exactly these features on."""
