"""turbohtml's CSS parser, from the extension module that parsing HTML has loaded already.

Its public wrappers would add imports to every command, so pyproject.toml holds the minor version.
"""

from turbohtml._html import css_parse_declarations as parse_declarations
from turbohtml._html import css_specificity as specificity
from turbohtml._html import minify_css_inline

__all__ = ["parse_declarations", "simplified", "specificity"]


def simplified(name: str, value: str) -> str:
    """A value in its shortest spelling, which works out `calc()` and most colour names."""
    return minify_css_inline(f"{name}:{value}", 0).partition(":")[2]
