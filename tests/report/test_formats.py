"""Users' text stays text in every format, and figures are reproducible."""

import html
import io
from xml.etree import ElementTree

import docx
import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enumix.report import fonts, rendering, style, text
from enumix.report.page import render_page
from enumix.report.table import Column, Strong, Table, write_latex
from enumix.report.word import write_word

AWKWARD = ["<b>x</b>", "a & b", "_first", r"$\nonsense{$", "=1+1", "[50%] #1 ~^"]


def awkward_table():
    rows = [["<i>part</i>"], *([name, Strong("1.5")] for name in AWKWARD)]
    return Table("Scores of <y_1>", [Column("a&b", numeric=False), Column("$", group="<g>")], rows, note="50% <")


def test_html_table_holds_only_text():
    page = ElementTree.fromstring(awkward_table().__html__())
    assert [row[0].text for row in page.iter("tr")][3:] == AWKWARD
    assert page.find("figcaption").text == "Scores of <y_1>"


def test_word_table_reads_back(tmp_path):
    write_word([awkward_table(), Table("bell\x07", [Column("a")], [["nul\x00"]])], tmp_path / "tables.docx")
    first, second = docx.Document(tmp_path / "tables.docx").tables
    assert [row.cells[0].text for row in first.rows] == ["", "a&b", "<i>part</i>", *AWKWARD]
    assert second.cell(1, 0).text == "nul "


def test_word_gives_numbers_their_room(tmp_path):
    columns = [*(Column(f"c{index}") for index in range(13)), Column("Verdict", numeric=False)]
    write_word([Table("Wide", columns, [["1234567.8"] * 13 + ["words " * 40]])], tmp_path / "tables.docx")
    document = docx.Document(tmp_path / "tables.docx")
    page, (table,) = document.sections[0], document.tables
    assert sum(column.width for column in table.columns) <= 1.001 * (page.page_width - 2 * page.left_margin)
    assert table.columns[0].width > 0.6 * 9 * table.cell(1, 0).paragraphs[0].runs[0].font.size


def test_latex_table_escapes(tmp_path):
    write_latex([awkward_table()], tmp_path / "tables.tex")
    source = (tmp_path / "tables.tex").read_text()
    assert r"a \& b & \textbf{1.5} \\" in source
    assert r"\$\textbackslash{}nonsense\{\$" in source
    assert r"{[}50\%{]} \#1 \textasciitilde{}\textasciicircum{}" in source
    assert r"\caption{Scores of \textless{}y\_1\textgreater{}}" in source


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(alphabet="ab\\{}$&%#_^~\n"))
def test_latex_leaves_no_active_character(value):
    rest = text.latex(value)
    for command in (r"\textbackslash{}", r"\textasciitilde{}", r"\textasciicircum{}", *(f"\\{c}" for c in "&%$#_{}")):
        rest = rest.replace(command, "")
    assert set(rest) <= set("ab ")


@pytest.mark.parametrize(
    ("value", "decimals", "shown"),
    [(-1.234, 2, "\N{MINUS SIGN}1.23"), (-0.001, 2, "0.00"), (float("nan"), 1, text.ABSENT), (3e12, 0, "3.00e+12")],
)
def test_numbers(value, decimals, shown):
    assert text.number(value, decimals) == shown


def test_counts():
    assert [text.counted(1, "class"), text.counted(2, "class")] == ["1 class", "2 classes"]


@style.print_style()
def labelled_figure():
    figure = style.new_figure(2)
    figure.subplots().set_yticks(range(len(AWKWARD)), AWKWARD)
    return figure


@pytest.mark.parametrize("kind", ["png", "pdf", "svg"])
def test_figures_are_reproducible_whatever_the_users_settings(kind):
    first = rendering.render(labelled_figure(), [kind])
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "figure.autolayout": True}):
        assert rendering.render(labelled_figure(), [kind]) == first
        assert matplotlib.rcParams["font.size"] == 30


def test_figure_labels_are_not_mathematics():
    image = ElementTree.fromstring(rendering.render(labelled_figure(), ["svg"])["svg"])
    assert set(AWKWARD) <= {element.text for element in image.findall(".//{*}text")}


@style.print_style()
def busy_figure():
    """Each kind of stroke and text that a report has. Its panels grow in the layout, and so gain ticks."""
    figure, (left, right) = style.new_panels(2, 2, 3)
    left.plot([0, 1, 2], [1, 3.5, 2], marker="s", linestyle="--", label="a line")
    left.fill_between([0, 1, 2], 0, [1, 2, 1], alpha=0.3)
    left.set(title="Two\nlines", xlabel="across", ylabel="upright")
    right.pcolormesh([[1, 2], [3, 4]])
    right.set_xticks([0.5, 1.5], ["a long slanted name", "another"], rotation=35, ha="right", rotation_mode="anchor")
    figure.legend(loc="outside upper center")
    return figure


def test_a_replayed_drawing_is_the_one_that_matplotlib_makes():
    figure = busy_figure()
    replayed, direct = rendering.render(figure, ["svg", "pdf"]), io.BytesIO()
    figure.savefig(direct, format="svg")

    def marks(svg):
        found = ElementTree.fromstring(svg).iter()
        return [(each.attrib, each.text) for each in found if each.tag.endswith(("}path", "}text", "}use"))]

    assert len(marks(direct.getvalue())) > 40 and marks(replayed["svg"]) == marks(direct.getvalue())
    assert len(replayed["pdf"]) == pytest.approx(len(rendering.render(figure, ["pdf"])["pdf"]), rel=0.01)


def test_the_layout_is_the_one_that_matplotlib_makes():
    ours, theirs = busy_figure(), busy_figure()
    rendering.render(ours, ["svg"])
    theirs.savefig(io.BytesIO(), format="pdf")
    for own, other in zip(ours.axes, theirs.axes, strict=True):
        assert own.get_position().bounds == pytest.approx(other.get_position().bounds, abs=0.005)


def test_a_figure_that_a_notebook_has_shown_can_still_be_labelled():
    figure, (axes,) = style.new_panels(1, 1, 2)
    figure._repr_png_()
    label = axes.set_xlabel("added later")
    figure.savefig(io.BytesIO())
    assert label.get_window_extent().y0 >= 0 and label.get_window_extent().y1 < axes.bbox.y0


def test_page_escapes_its_title_and_names_the_software():
    page = render_page("page.html", title="<script>x</script>")
    assert "<script>" not in page
    assert html.escape("<script>x</script>") in page
    assert f"matplotlib {matplotlib.__version__}" in page


def test_a_figure_takes_rarer_letters_from_the_whole_font(tmp_path, monkeypatch):
    monkeypatch.setattr(matplotlib, "get_cachedir", lambda: str(tmp_path))
    (tmp_path / f"enumix-DejaVuSans-{matplotlib.__version__}.ttf").write_bytes(b"cut short")
    fonts.register.__wrapped__()
    with style.print_style():
        plain, accented = (style.new_panels(1, 1, 1)[0] for _ in range(2))
        accented.suptitle("Sévère")
    whole = [b"+DejaVuSans" in rendering.render(figure, ["pdf"])["pdf"] for figure in (plain, accented)]
    assert whole == [False, True] and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("logs", "shown"),
    [((0.693, 0.0, 1.386), ("2.00", "[1.00, 4.00]")), ((2e-4, 1e-4, 3e-4), ("1.00020", "[1.00010, 1.00030]"))],
)
def test_an_odds_ratio_keeps_the_digits_of_a_predictor_in_small_units(logs, shown):
    assert text.odds(*logs) == shown
