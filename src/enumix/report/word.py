"""Tables as a Word document, ruled as journals ask: lines above and below the headings and at the foot."""

from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

import docx
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt

from enumix.report.table import Strong, Table
from enumix.report.text import printable

_TEXT_WIDTH = 9.5  # inches, on a landscape page
_TWIPS = 1440  # to the inch
_RULE = 'w:val="single" w:sz="6" w:color="000000"'


def write_word(tables: Sequence[Table], path: Path) -> None:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Inches(11), Inches(8.5)
    page.left_margin = page.right_margin = Inches((11 - _TEXT_WIDTH) / 2)
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size, normal.paragraph_format.space_after = "Times New Roman", Pt(10), Pt(2)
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
    wanted = [0.25 + 0.075 * min(width, 60) for width in table.widths()]
    shrink = min(1.0, _TEXT_WIDTH / sum(wanted))
    grid = "".join(f'<w:gridCol w:w="{round(width * shrink * _TWIPS)}"/>' for width in wanted)
    sides = ["right" if column.numeric else "left" for column in table.columns]
    head = [[_cell(group, "center", span=span, ruled=bool(group)) for group, span in table.groups]]
    head.append([_cell(column.heading, side, ruled=True) for column, side in zip(table.columns, sides, strict=True)])
    rows = [f"<w:tr><w:trPr><w:tblHeader/></w:trPr>{''.join(cells)}</w:tr>" for cells in head if cells]
    for row in table.rows:
        cells = [_cell(Strong(row[0]), "left", span=len(sides))] if table.is_subheading(row) else map(_cell, row, sides)
        rows.append(f"<w:tr>{''.join(cells)}</w:tr>")
    borders = f"<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>"
    return f"<w:tbl {nsdecls('w')}><w:tblPr>{borders}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"


def _cell(text: str, side: str, *, span: int = 1, ruled: bool = False) -> str:
    rule = f"<w:tcBorders><w:bottom {_RULE}/></w:tcBorders>" if ruled else ""
    bold = "<w:rPr><w:b/></w:rPr>" if isinstance(text, Strong) else ""
    return (
        f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/>{rule}</w:tcPr><w:p><w:pPr><w:jc w:val="{side}"/></w:pPr>'
        f'<w:r>{bold}<w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r></w:p></w:tc>'
    )
