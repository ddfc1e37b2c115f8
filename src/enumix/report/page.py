"""Pages that stand alone: styles and images inside, no scripts, and every value escaped."""

import base64
import platform
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.metadata import version

import jinja2

from enumix.errors import listing
from enumix.report import text

SOFTWARE = ("enumix", "numpy", "numba", "scipy", "pandas", "matplotlib")


@dataclass(frozen=True)
class Picture:
    """A figure on a page: `{{ picture }}` in a template."""

    image: bytes  # PNG or SVG
    title: str
    note: str = ""

    def __html__(self) -> str:
        note = f'<p class="note">{escape(self.note)}</p>' if self.note else ""
        title, kind = escape(self.title), "png" if self.image.startswith(b"\x89PNG") else "svg+xml"
        source = f"data:image/{kind};base64,{base64.b64encode(self.image).decode()}"
        return f'<figure><figcaption>{title}</figcaption><img src="{source}" alt="{title}">{note}</figure>'


@cache
def software_versions(*others: str) -> dict[str, str]:
    return {name: version(name) for name in (*SOFTWARE, *others)} | {"Python": platform.python_version()}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("enumix.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=text.number, percent=text.percent, counted=text.counted, listing=listing)
    return environment


def render_page(
    template: str,
    *,
    title: str,
    software: tuple[str, ...] = (),
    versions: dict[str, str] | None = None,
    **values: object,
) -> str:
    """Fill a file of `templates/` that extends `page.html`.

    Its footer shows `versions` or else what is installed, with the further packages that `software` names.
    """
    versions = versions or software_versions(*software)
    return _environment().get_template(template).render(title=title, versions=versions, **values)
