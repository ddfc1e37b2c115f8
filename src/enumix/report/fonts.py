"""A short copy of the figures' font.

Each PDF embeds the glyphs that it uses. Picking them from DejaVu Sans's 6,000 takes twice as long as drawing the
figure, so the usual ones are picked from a copy that has no others. Any other character comes from the whole font.
"""

from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import fontManager

from enumix.data.writing import whole
from enumix.report.text import ABSENT, DELTA, MINUS

FAMILY = "DejaVu Basic"
CHARACTERS = "".join(map(chr, range(32, 127))) + MINUS + ABSENT + DELTA + "\N{HORIZONTAL ELLIPSIS}"


@cache
def register() -> None:
    """Make `FAMILY` known to Matplotlib. Its files are made once, and kept in Matplotlib's own cache."""
    for face in ("DejaVuSans", "DejaVuSans-Bold"):
        path = Path(matplotlib.get_cachedir()) / f"enumix-{face}-{matplotlib.__version__}.ttf"
        try:
            fontManager.addfont(path)
        except (OSError, RuntimeError):  # missing, or cut short
            _shorten(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / f"{face}.ttf", path)
            fontManager.addfont(path)


def _shorten(source: Path, target: Path) -> None:
    from fontTools import subset

    options = subset.Options(hinting=False, notdef_outline=True, name_IDs="*", legacy_kern=True, glyph_names=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=CHARACTERS)
    with subset.load_font(source, options) as font, whole(target) as partial:
        subsetter.subset(font)
        for record in font["name"].names:
            record.string = record.toUnicode().replace("DejaVu Sans", FAMILY).replace("DejaVuSans", "DejaVuBasic")
        font.save(partial)
