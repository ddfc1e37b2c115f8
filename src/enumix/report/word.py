"""Word documents, with tables ruled as journals ask: lines above and below the headings and at the foot."""

import io
from collections.abc import Mapping, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import NamedTuple

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.section import Section
from docx.shared import Emu, Pt
from docx.text.paragraph import Paragraph

from enumix.report.table import Strong, Table
from enumix.report.text import printable

_PAGE_WIDTH, _PAGE_HEIGHT, _TEXT_WIDTH, _SIZE = 792, 612, 712, 10  # points
_TALLEST_IMAGE = 450  # points
_CHARACTER, _WIDE_CHARACTER = 0.53, 0.68  # ems: in Times, and in the type that stands in where Times is missing
_SMALL = 8  # points: type goes below this size only where Times itself needs that
_TWIPS = 20  # to the point
_RULE = 'w:val="single" w:sz="6" w:color="000000"'


class Image(NamedTuple):
    png: bytes
    title: str
    note: str


def write_word(tables: Sequence[Table], path: Path) -> None:
    document = _document()
    _turn(document.sections[0])
    _add_tables(document, tables)
    document.save(str(path))


def write_paper(
    title: str, sections: Mapping[str, Sequence[str]], tables: Sequence[Table], images: Sequence[Image], path: Path
) -> None:
    """In a manuscript's order: the text under its headings, then the tables, then the figures."""
    document = _document()
    page = document.sections[0]
    page.left_margin = page.right_margin = Pt(72)
    _heading(document, title, 14)
    for heading, paragraphs in sections.items():
        _heading(document, heading, 12)
        for text in paragraphs:
            paragraph = document.add_paragraph()
            paragraph.add_run(printable(text)).font.size = Pt(11)
            paragraph.paragraph_format.space_after, paragraph.paragraph_format.line_spacing = Pt(6), 1.1
            if heading == "References":
                paragraph.paragraph_format.left_indent = Pt(24)
                paragraph.paragraph_format.first_line_indent = Pt(-24)
    _turn(document.add_section())
    _add_tables(document, tables)
    for position, image in enumerate(images, start=1):
        _caption(document, f"Figure {position}. ", image.title).paragraph_format.page_break_before = True
        holder = document.add_paragraph()
        holder.paragraph_format.keep_with_next = True
        picture = holder.add_run().add_picture(io.BytesIO(image.png))
        shrinking = min(1.0, Pt(_TALLEST_IMAGE) / picture.height)
        picture.width, picture.height = (Emu(round(shrinking * side)) for side in (picture.width, picture.height))
        _note(document, image.note)
    document.save(str(path))


def _document() -> Document:
    document = docx.Document()
    for key, link in list(document.part.rels.items()):
        if link.reltype.endswith("stylesWithEffects"):  # a second copy of the styles, and half of the template
            del document.part.rels[key]
    document.core_properties.author = document.core_properties.comments = ""
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size = "Times New Roman", Pt(_SIZE)
    normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = Pt(2), 1
    return document


def _turn(page: Section) -> None:
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Pt(_PAGE_WIDTH), Pt(_PAGE_HEIGHT)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Pt((_PAGE_WIDTH - _TEXT_WIDTH) / 2)


def _heading(document: Document, text: str, size: int) -> None:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_before, paragraph.paragraph_format.space_after = Pt(10), Pt(6)
    run = paragraph.add_run(printable(text))
    run.bold, run.font.size = True, Pt(size)


def _caption(document: Document, number: str, title: str) -> Paragraph:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next, paragraph.paragraph_format.space_before = True, Pt(16)
    paragraph.add_run(number).bold = True
    paragraph.add_run(printable(title)).italic = True
    return paragraph


def _note(document: Document, text: str) -> Paragraph:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_together, paragraph.paragraph_format.space_before = True, Pt(3)
    if text:
        paragraph.add_run("Note. ").italic = True
        paragraph.add_run(printable(text))
    return paragraph


def _add_tables(document: Document, tables: Sequence[Table]) -> None:
    for position, table in enumerate(tables, start=1):
        _caption(document, f"Table {position}. ", table.title)
        _note(document, table.note)._element.addprevious(parse_xml(_table(table)))


def _table(table: Table) -> str:
    """WordprocessingML, written whole: python-docx takes about a millisecond for each cell that it fills."""
    size, widths = _layout(table)
    cell = partial(_cell, size=size, kept=True)
    sides = ["right" if column.numeric else "left" for column in table.columns]
    head = [[cell(group, "center", span=span, ruled=bool(group)) for group, span in table.groups]]
    head.append([cell(column.heading, side, ruled=True) for column, side in zip(table.columns, sides, strict=True)])
    rows = [f"<w:tr><w:trPr><w:tblHeader/></w:trPr>{''.join(cells)}</w:tr>" for cells in head if cells]
    for place, row in enumerate(table.rows):
        if table.is_subheading(row):
            cells = [cell(Strong(row[0]), "left", span=len(sides))]
        else:
            kept = table.fits_a_page or not 1 < place < len(table.rows) - 3  # No page holds only a row or two.
            cells = [cell(text, side, kept=kept) for text, side in zip(row, sides, strict=True)]
        rows.append(f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{''.join(cells)}</w:tr>")
    grid = "".join(f'<w:gridCol w:w="{round(width * _TWIPS)}"/>' for width in widths)
    margin = f'w:w="{round(0.4 * size * _TWIPS)}" w:type="dxa"'
    properties = (
        f'<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders><w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar><w:left {margin}/><w:right {margin}/></w:tblCellMar>"
    )
    return f"<w:tbl {nsdecls('w')}><w:tblPr>{properties}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"


def _layout(table: Table) -> tuple[float, list[float]]:
    """The type's size and the columns' widths, in points. Numbers never wrap, and text gets the room that is left."""
    least, most = table.ems(20, _WIDE_CHARACTER), table.ems(80, _WIDE_CHARACTER)
    if _TEXT_WIDTH / sum(least) < _SMALL:
        tight = [least[0], *table.ems(24, _CHARACTER)[1:]]  # Names in capitals are wide in any type.
        return min(_SMALL, _TEXT_WIDTH / sum(tight)), [_TEXT_WIDTH * ems / sum(tight) for ems in tight]
    size = min(_SIZE, _TEXT_WIDTH / sum(least))
    spare = min(1.0, (_TEXT_WIDTH / size - sum(least)) / (sum(most) - sum(least) or 1))
    return size, [size * (low + spare * (high - low)) for low, high in zip(least, most, strict=True)]


def _cell(text: str, side: str, *, size: float, kept: bool, span: int = 1, ruled: bool = False) -> str:
    """A row whose cells are `kept` stays on one page with the next."""
    rule = f"<w:tcBorders><w:bottom {_RULE}/></w:tcBorders>" if ruled else ""
    font = "<w:b/>" * isinstance(text, Strong) + f'<w:sz w:val="{int(2 * size)}"/>'
    return (
        f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/>{rule}</w:tcPr>'
        f'<w:p><w:pPr>{"<w:keepNext/>" * kept}<w:jc w:val="{side}"/></w:pPr>'
        f'<w:r><w:rPr>{font}</w:rPr><w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r></w:p></w:tc>'
    )
