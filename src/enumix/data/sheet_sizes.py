"""A pass over a zipped workbook's XML, before its reader is given it.

The reader fills the whole rectangle up to a sheet's farthest cell, and copies a shared text into every cell that uses
it, so a small file can exhaust the memory. It also takes a formula that was never computed for an empty cell.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile, is_zipfile

from enumix.data.limits import within
from enumix.errors import InputError

DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, ElementTree.ParseError, expat.ExpatError)
CHUNK = 1 << 20
SMALL = 5_000_000  # cells: a sheet that spans fewer may be as empty as it likes
SPARSE = 20  # a larger one must fill one cell in so many

CELL = rb"<(?:\w+:)?c"
PLACE = rb"""\s(?:[^>]*?\s)?r=["']([A-Z]{1,3})(\d{1,9})["']"""
FILLED = re.compile(CELL + rb"(?:" + PLACE + rb"[^>]*|\s[^>]*)?(?<!/)>")
SHARED = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
UNCOMPUTED = re.compile(
    CELL + rb"""(?![^>]*t=["']str["'])""" + PLACE + rb"[^>]*>\s*<(?:\w+:)?f(?:\s[^>]*)?(?:/>|>[^<]*</[^>]*>)\s*"
    rb"(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></[^>]*>)?\s*</(?:\w+:)?c>"
)
FORMULA = re.compile(rb"[<:]f[ >]")
ROW = re.compile(rb"""row\s(?:[^>]*?\s)?r=["'](\d{1,9})""")
TEXT = re.compile(rb"<(?:\w+:)?si\s*/>|</(?:\w+:)?si>")


@dataclass
class Extent:
    """How much of a sheet has been seen."""

    sheet: str
    rows: int = 0
    columns: int = 0
    cells: int = 0
    characters: int = 0

    def check(self, *, complete: bool) -> None:
        span = self.rows * self.columns
        if complete and span > max(SMALL, SPARSE * self.cells):
            raise InputError(
                f"the sheet `{self.sheet}` reaches to row {self.rows:,} and column {self.columns:,}, but only "
                f"{self.cells:,} of those {span:,} cells are filled; delete the stray cells (Ctrl+End goes to the "
                "last), or save the table as CSV"
            )
        within("cells in a sheet", span if complete else self.cells)
        within("characters of text", self.characters)


def check_workbook(path: Path) -> None:
    """Refuse what would be too large as soon as the workbook is opened."""
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        within("bytes when unpacked", sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            if "sharedstrings" in member.filename.lower():
                within("characters of text", member.file_size)
        if "content.xml" in archive.namelist():
            _check_open_document(archive)


def check_sheet(path: Path, name: str) -> dict[int, list[int]]:
    """Refuse an .xlsx sheet that is too large. Gives the rows of formulas without values, by column from 0."""
    if not is_zipfile(path):
        return {}
    with ZipFile(path) as archive:
        members = {member.lower(): member for member in archive.namelist()}
        if (member := _member(archive, members, name)) is None:
            return {}
        texts = _chunks(archive, members["xl/sharedstrings.xml"], b"si>") if "xl/sharedstrings.xml" in members else ()
        lengths = dict(enumerate(len(text) for chunk in texts for text in TEXT.split(chunk)[:-1]))
        extent, uncomputed = Extent(name), defaultdict(list)
        for chunk in _chunks(archive, member, b"c>"):
            places = FILLED.findall(chunk)
            rows = ROW.findall(chunk) if places and not places[-1][1] else {row for _, row in places if row}
            extent.cells += len(places)
            extent.rows = max([extent.rows, *map(int, rows)])
            extent.columns = max([extent.columns, *map(_column, {letters for letters, _ in places})])
            extent.characters += sum(n * lengths.get(int(k), 0) for k, n in Counter(SHARED.findall(chunk)).items())
            extent.check(complete=False)
            for letters, row in UNCOMPUTED.findall(chunk) if FORMULA.search(chunk) else ():
                uncomputed[_column(letters) - 1].append(int(row))
    extent.check(complete=True)
    return uncomputed


def _member(archive: ZipFile, members: dict[str, str], sheet: str) -> str | None:
    """The file that holds a sheet."""
    parts = [members.get(part) for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")]
    if None in parts:
        return None
    book, links = (ElementTree.fromstring(archive.read(str(part))) for part in parts)
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in book.iterfind(".//{*}sheet"):
        for key, value in entry.items() if entry.get("name") == sheet else ():
            if key.endswith("}id"):
                return members.get("xl/" + targets.get(value, "").lower().lstrip("/").removeprefix("xl/"))
    return None


def _chunks(archive: ZipFile, member: str, closing: bytes) -> Iterator[bytes]:
    """A file in pieces that end with a closing tag."""
    rest = b""
    with archive.open(member) as file:
        while piece := file.read(CHUNK):
            whole, tag, tail = piece.rpartition(closing)
            if tag:
                yield rest + whole + tag
            rest = tail if tag else (rest + tail)[-16 * CHUNK :]  # only empty, formatted cells run on for so long
    yield rest


def _column(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_open_document(archive: ZipFile) -> None:
    """An .ods file states how often each row and cell repeats, and all its sheets are read at once."""
    extent, row, column, height, copies = Extent(""), 0, 0, 1, 0

    def repeats(attributes: dict[str, str], what: str) -> int:
        stated = attributes.get(f"table:number-{what}-repeated", "1")
        return int(stated[:18]) if stated.isdecimal() else 1

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal extent, row, column, height, copies
        if tag == "table:table":
            extent.check(complete=True)
            extent, row = Extent(attributes.get("table:name", ""), characters=extent.characters), 0
        elif tag == "table:table-row":
            height, column = repeats(attributes, "rows"), 0
            row += height
        elif tag.endswith("table-cell"):
            width = repeats(attributes, "columns")
            column, copies = column + width, height * width * ("office:value-type" in attributes)
            if copies:
                extent.rows, extent.columns, extent.cells = row, max(extent.columns, column), extent.cells + copies

    def text(characters: str) -> None:
        extent.characters += copies * len(characters)

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    with archive.open("content.xml") as file:
        while piece := file.read(CHUNK):
            parser.Parse(piece)
            extent.check(complete=False)
    extent.check(complete=True)
