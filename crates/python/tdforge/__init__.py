"""Reads LLVM's TableGen descriptions: their records, instructions, encodings, registers and features.

Start with `load`.
"""

from ._data import (
    Diagnostic,
    Encoding,
    EncodingField,
    Error,
    Expression,
    Feature,
    FieldBit,
    Operand,
    OperandPart,
    Place,
    Register,
    RegisterClass,
    SubRegister,
)
from ._native import Dag, Instruction, Record, Records, load

__all__ = [
    "Dag",
    "Diagnostic",
    "Encoding",
    "EncodingField",
    "Error",
    "Expression",
    "Feature",
    "FieldBit",
    "Instruction",
    "Operand",
    "OperandPart",
    "Place",
    "Record",
    "Records",
    "Register",
    "RegisterClass",
    "SubRegister",
    "load",
]
