"""Changing pieces of an XML document in place, so that all its other bytes stay."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

_TAG = re.compile(rb"""<((?:[^\s/>:]+:)?)[^\s/>]+(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_FED_BYTES = 2**16

Patch = tuple[int, int, bytes]  # the bytes from a start to a stop, and what replaces them


@dataclass(slots=True)
class Element:
    """Its name and those of its attributes are without their prefixes."""

    name: str
    attributes: dict[str, str]
    start: int
    end: int = 0  # where its closing tag starts, or where it stops if it has none
    text: str = ""
    children: list["Element"] = field(default_factory=list)

    def below(self, name: str | None = None) -> Iterator["Element"]:
        """Itself too."""
        if name in (None, self.name):
            yield self
        for child in self.children:
            yield from child.below(name)


class Document:
    def __init__(self, data: bytes) -> None:
        self.data = data

    def root(self) -> Element:
        (root,) = self.elements()
        return root

    def elements(self, streamed: tuple[str, str] | None = None) -> Iterator[Element]:
        """Each `streamed` (parent, child) whole and in turn, and last the root, without them."""
        parser, path, ready = expat.ParserCreate(), [Element("", {}, 0)], list[Element]()

        def start(name: str, attributes: dict[str, str]) -> None:
            own = {k.rpartition(":")[2]: v for k, v in attributes.items() if k[:5] != "xmlns"}
            path.append(Element(name.rpartition(":")[2], own, parser.CurrentByteIndex))

        def end(_: str) -> None:
            (element := path.pop()).end = parser.CurrentByteIndex
            is_streamed = (path[-1].name, element.name) == streamed
            (ready if is_streamed else path[-1].children).append(element)

        def text(more: str) -> None:
            if not path[-1].children and not more.isspace():
                path[-1].text += more

        def refuse(*_: object) -> None:
            raise expat.ExpatError("it declares entities")

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.EntityDeclHandler = text, refuse
        parser.buffer_text = True
        for at in range(0, len(self.data), _FED_BYTES):
            parser.Parse(self.data[at : at + _FED_BYTES], at + _FED_BYTES >= len(self.data))
            yield from ready
            ready.clear()
        yield from path[0].children

    def tag(self, element: Element) -> bytes:
        """Its opening tag."""
        return self._opening(element)[0]

    def prefix(self, element: Element) -> bytes:
        return self._opening(element)[1]

    def stop(self, element: Element) -> int:
        opening = self._opening(element)
        return (
            opening.end() if opening[0].endswith(b"/>") else self.data.index(b">", element.end) + 1
        )

    def setting(self, element: Element, **attributes: str | None) -> Patch:
        tag = self.tag(element)
        return element.start, element.start + len(tag), with_attributes(tag, **attributes)

    def patched(self, patches: Iterable[Patch]) -> bytes:
        pieces, at = [], 0
        for start, stop, new in sorted(patches, key=lambda patch: patch[:2]):
            pieces += [self.data[at:start], new]
            at = stop
        return b"".join([*pieces, self.data[at:]])

    def _opening(self, element: Element) -> re.Match[bytes]:
        if not (found := _TAG.match(self.data, element.start)):
            raise expat.ExpatError("it is not UTF-8")
        return found


def with_attributes(tag: bytes, **attributes: str | None) -> bytes:
    """The values must need no escapes. `None` removes one.

    >>> with_attributes(b"<c r='A1' t='s'/>", r="A2", t=None, s="1")
    b'<c r="A2" s="1"/>'
    """
    for name, value in attributes.items():
        new = b"" if value is None else f' {name}="{value}"'.encode()
        own = re.finditer(rb"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""", tag)
        end = len(tag) - 1 - tag.endswith(b"/>")
        start, stop = next((one.span() for one in own if one[1] == name.encode()), (end, end))
        tag = tag[:start] + new + tag[stop:]
    return tag
