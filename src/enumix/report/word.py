"""Tables as a Word document, ruled as journals ask: lines above and below the headings and at the foot."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import docx
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt

from enumix.report.table import Strong, Table
from enumix.report.text import printable

_PAGE_WIDTH, _PAGE_HEIGHT, _TEXT_WIDTH, _SIZE = 792, 612, 712, 10  # points
_TWIPS = 20  # to the point
_RULE = 'w:val="single" w:sz="6" w:color="000000"'


def write_word(tables: Sequence[Table], path: Path) -> None:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Pt(_PAGE_WIDTH), Pt(_PAGE_HEIGHT)
    page.left_margin = page.right_margin = Pt((_PAGE_WIDTH - _TEXT_WIDTH) / 2)
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size, normal.paragraph_format.space_after = "Times New Roman", Pt(_SIZE), Pt(2)
    for position, table in enumerate(tables, start=1):
        title = document.add_paragraph()
        title.paragraph_format.keep_with_next, title.paragraph_format.space_before = True, Pt(18)
        title.add_run(f"Table {position}. ").bold = True
        title.add_run(printable(table.title)).italic = True
        note = document.add_paragraph()
        note._element.addprevious(parse_xml(_table(table)))
        if table.note:
            note.add_run("Note. ").italic = True
            note.add_run(printable(table.note))
    document.save(str(path))


def _table(table: Table) -> str:
    """WordprocessingML, written whole: python-docx takes about a millisecond for each cell that it fills."""
    size, widths = _layout(table)
    cell = partial(_cell, size=size)
    sides = ["right" if column.numeric else "left" for column in table.columns]
    head = [[cell(group, "center", span=span, ruled=bool(group)) for group, span in table.groups]]
    head.append([cell(column.heading, side, ruled=True) for column, side in zip(table.columns, sides, strict=True)])
    rows = [f"<w:tr><w:trPr><w:tblHeader/></w:trPr>{''.join(cells)}</w:tr>" for cells in head if cells]
    for row in table.rows:
        cells = [cell(Strong(row[0]), "left", span=len(sides))] if table.is_subheading(row) else map(cell, row, sides)
        rows.append(f"<w:tr>{''.join(cells)}</w:tr>")
    grid = "".join(f'<w:gridCol w:w="{round(width * _TWIPS)}"/>' for width in widths)
    margin = f'w:w="{round(0.4 * size * _TWIPS)}" w:type="dxa"'
    properties = (
        f'<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders><w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar><w:left {margin}/><w:right {margin}/></w:tblCellMar>"
    )
    return f"<w:tbl {nsdecls('w')}><w:tblPr>{properties}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"


def _layout(table: Table) -> tuple[float, list[float]]:
    """The type's size and the columns' widths, in points. Numbers never wrap, and text gets the room that is left."""
    least, most = table.ems(), table.ems(wrapped=80)
    size = min(_SIZE, _TEXT_WIDTH / sum(least))
    spare = min(1.0, (_TEXT_WIDTH / size - sum(least)) / (sum(most) - sum(least) or 1))
    return size, [size * (low + spare * (high - low)) for low, high in zip(least, most, strict=True)]


def _cell(text: str, side: str, *, size: float, span: int = 1, ruled: bool = False) -> str:
    rule = f"<w:tcBorders><w:bottom {_RULE}/></w:tcBorders>" if ruled else ""
    font = "<w:b/>" * isinstance(text, Strong) + f'<w:sz w:val="{round(2 * size)}"/>'
    return (
        f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/>{rule}</w:tcPr><w:p><w:pPr><w:jc w:val="{side}"/></w:pPr>'
        f'<w:r><w:rPr>{font}</w:rPr><w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r></w:p></w:tc>'
    )
