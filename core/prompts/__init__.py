"""Prompts are Markdown files in the `prompts` folder of the package that uses them."""

import re
from functools import cache
from importlib.resources import files
from string import Template

_OWN_TAGS = re.compile(
    r"<(?=/?(?:context|notes|facts|summary|recalled|material|digest|forwarded|attached|messages"
    r"|promises|people|task|recent|connected)>)",
    re.IGNORECASE,
)


@cache
def _template(package: str, name: str) -> Template:
    return Template((files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip())


def prompt(package: str, name: str, /, **values: object) -> str:
    return _template(package, name).substitute(values)


def defuse(text: str) -> str:
    """Keep text from opening or closing one of the tags that frame our prompts."""
    return _OWN_TAGS.sub("‹", text)


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{defuse(text)}\n</{tag}>" if text else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)
