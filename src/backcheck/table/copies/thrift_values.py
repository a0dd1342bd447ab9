"""Thrift's compact structs with no schema, so that fields we do not know are written back too."""

from typing import Any

from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TFileObjectTransport, TMemoryBuffer

I32, I64, STRUCT, LIST = TType.I32, TType.I64, TType.STRUCT, TType.LIST
_PLAIN = {
    TType.BOOL: "Bool",
    TType.BYTE: "Byte",
    TType.I16: "I16",
    I32: "I32",
    I64: "I64",
    TType.DOUBLE: "Double",
    TType.STRING: "Binary",
}


class Struct(dict[int, Any]):
    """Values by their field's number. `kinds` has each one's type, or a list's and its items'."""

    def __init__(self, fields: dict[int, tuple[Any, Any]] | None = None) -> None:
        super().__init__({number: value for number, (_, value) in (fields or {}).items()})
        self.kinds = {number: kind for number, (kind, _) in (fields or {}).items()}

    def without(self, *numbers: int) -> "Struct":
        return Struct({n: (self.kinds[n], value) for n, value in self.items() if n not in numbers})

    def put(self, number: int, value: Any, kind: Any = I64) -> "Struct":
        self[number] = value
        self.kinds.setdefault(number, kind)
        return self


def read_struct(file: Any) -> Struct:
    """From where the file stands, which then stands just after it."""
    return _read(TCompactProtocol(TFileObjectTransport(file)), STRUCT)[1]


def as_bytes(struct: Struct) -> bytes:
    _write(TCompactProtocol(buffer := TMemoryBuffer()), STRUCT, struct)
    return buffer.getvalue()


def _read(protocol: Any, kind: int) -> tuple[Any, Any]:
    if kind == LIST:
        inner, size = protocol.readListBegin()
        items = [_read(protocol, inner)[1] for _ in range(size)]
        protocol.readListEnd()
        return (LIST, inner), items
    if kind != STRUCT:
        return kind, getattr(protocol, f"read{_PLAIN[kind]}")()
    protocol.readStructBegin()
    fields = {}
    while (field := protocol.readFieldBegin())[1] != TType.STOP:
        fields[field[2]] = _read(protocol, field[1])
        protocol.readFieldEnd()
    protocol.readStructEnd()
    return kind, Struct(fields)


def _write(protocol: Any, kind: Any, value: Any) -> None:
    if isinstance(kind, tuple):
        protocol.writeListBegin(kind[1], len(value))
        for item in value:
            _write(protocol, kind[1], item)
        protocol.writeListEnd()
    elif kind != STRUCT:
        getattr(protocol, f"write{_PLAIN[kind]}")(value)
    else:
        protocol.writeStructBegin("")
        for number in sorted(value):
            own = value.kinds[number]
            protocol.writeFieldBegin("", LIST if isinstance(own, tuple) else own, number)
            _write(protocol, own, value[number])
            protocol.writeFieldEnd()
        protocol.writeFieldStop()
        protocol.writeStructEnd()
