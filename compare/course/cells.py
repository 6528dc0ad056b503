"""A notebook's cells as HTML that needs no network: TeX becomes MathML, and images are inlined."""

from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

FORMATTER = HtmlFormatter(style="default", cssclass="code")
# Where the converter's MathML looks unlike TeX: "ln", "~", the bars of a norm, and Phi.
AS_IN_TEX = {
    "<mi>ln</mi>": '<mo lspace="0.17em" rspace="0.17em">ln</mo>',
    "<mi>&#x0007E;</mi>": "<mo>&#x0223C;</mo>",
    "<mo>&#x02016;</mo>": '<mo stretchy="false" lspace="0" rspace="0">&#x02016;</mo>',
    "<mi>&#x003A6;</mi>": '<mi mathvariant="normal">&#x003A6;</mi>',
}


def _mathml(tex: str, options: dict[str, Any]) -> str:
    mathml = convert(tex, display="block" if options["display_mode"] else "inline")
    if "\\" in mathml:  # the converter passes a command that it does not know through as text
        raise ValueError(f"cannot typeset {tex!r}")
    for converted, wanted in AS_IN_TEX.items():
        mathml = mathml.replace(converted, wanted)
    return mathml


_markdown = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, renderer=_mathml)


def tags(cell: NotebookNode) -> set[str]:
    """The tags after the cell's `# %%`."""
    return set(cell.metadata.get("tags", ()))


def prose_html(markdown: str) -> Markup:
    """Markdown with $TeX$ in it. Raises ValueError for TeX that cannot be typeset."""
    return Markup(_markdown.render(markdown))


def cell_html(cell: NotebookNode) -> Markup:
    """Prose, or code above its output."""
    if cell.cell_type == "markdown":
        return prose_html(cell.source)
    code = Markup(highlight(cell.source, PythonLexer(), FORMATTER))
    outputs = Markup().join(_output_html(output, cell) for output in cell.outputs)
    if "reveal" in tags(cell):
        outputs = Markup("<details><summary>Show the answer</summary>{}</details>").format(outputs)
    return code + Markup('<div class="output">{}</div>').format(outputs)


def _output_html(output: NotebookNode, cell: NotebookNode) -> Markup:
    if output.output_type == "stream":
        return Markup("<pre>{}</pre>").format(output.text)
    if "image/png" in output.data:
        image = Markup('<img alt="{}" src="data:image/png;base64,{}">')
        return image.format(cell.metadata["alt"], output.data["image/png"].strip())
    if "text/html" in output.data:
        return Markup(output.data["text/html"])
    return Markup("<pre>{}</pre>").format(output.data["text/plain"])
