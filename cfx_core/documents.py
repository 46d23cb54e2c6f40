"""HTML pages to print or send on. They need no other file, and users' text stays text in them."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

ACCENT = "#0d9488"


def render(template: Path, **values: Any) -> str:
    """Fill in a Jinja template, with every value escaped.

    Args:
        template: Its file. It may extend document.html, which has the common style.
        values: What it shows.

    Returns:
        The HTML.
    """
    folders = FileSystemLoader([template.parent, Path(__file__).parent])
    environment = Environment(loader=folders, autoescape=True)
    return environment.get_template(template.name).render(accent=ACCENT, **values)
