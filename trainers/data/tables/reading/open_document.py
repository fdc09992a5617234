"""What calamine does not tell of an ods file: its size with repeated cells written out, and its merges."""

from collections import defaultdict
from typing import IO
from xml.parsers import expat

Range = tuple[tuple[int, int], tuple[int, int]]  # top and left, bottom and right; from 0


class OpenDocumentSurvey:
    def __init__(self, content: IO[bytes]) -> None:
        self.characters = 0
        self.merged: dict[str, list[Range]] = defaultdict(list)  # by sheet
        self._corners: list[tuple[int, int]] = [(0, 0)]  # the rows and columns that each sheet spans
        self._sheet, self._row, self._column, self._height, self._width = "", 0, 0, 0, 0
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
        parser.ParseFile(content)

    @property
    def cells(self) -> int:
        return sum(rows * columns for rows, columns in self._corners)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        def count(name: str) -> int:
            return max(1, int(attributes.get(name, 1)))

        if tag == "table:table":
            self._sheet, self._row, self._height, self._width = attributes.get("table:name", ""), 0, 0, 0
            self._corners.append((0, 0))
        elif tag == "table:table-row":
            self._row, self._height = self._row + self._height, count("table:number-rows-repeated")
            self._column = self._width = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._column, self._width = self._column + self._width, count("table:number-columns-repeated")
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                columns = max(self._corners[-1][1], self._column + self._width)
                self._corners[-1] = self._row + self._height, columns
                self._text("".join(attributes.values()))
            if (rows := count("table:number-rows-spanned")) > 1:
                corner = self._row + rows - 1, self._column + count("table:number-columns-spanned") - 1
                self.merged[self._sheet].append(((self._row, self._column), corner))
        elif tag == "text:s":  # a run of spaces
            self.characters += count("text:c") * self._height * self._width

    def _text(self, text: str) -> None:
        self.characters += len(text) * self._height * self._width
