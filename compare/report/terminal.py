"""A page on the terminal, verdict last; and progress, where someone is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.progress import Progress
from rich.text import Text

from compare.report.document import Page, Table

STYLES = {"agree": "bold green", "disagree": "bold red", "inconclusive": "bold yellow"}
CELL_STYLES = dict.fromkeys(["FAIL", "wrong", "failed", "disagree"], "bold red")


def plain(text: str, style: str = "") -> Text:
    """Text that the terminal will not obey: no markup and no escape sequences."""
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in text), style)


def show(page: Page, footer: str) -> None:
    """Print the page's words and tables, then its verdict, then `footer`."""
    console = Console(highlight=False)
    if console.is_terminal:  # the classic Windows console is styled by calls, and not by codes
        _print(console, page, footer)
        return
    with console.capture() as captured:
        _print(console, page, footer)
    # Not through the console, which answers a closed pipe with status 1, meaning "disagree".
    with suppress(OSError):
        print(captured.get(), end="", flush=True)


def _print(console: Console, page: Page, footer: str) -> None:
    if not console.is_terminal:
        console.width = 120
    say = partial(console.print, soft_wrap=not console.is_terminal)
    for section in page.sections:
        if section.paragraphs or section.table:
            say(plain(section.title, "bold"))
            for paragraph in section.paragraphs:
                say(plain(paragraph))
            for line in section.code:
                console.print(plain(f"    {line}"), soft_wrap=True)
            if section.table:
                console.print(_table(section.table))
            say()
    if page.verdict:
        say(plain(f"Verdict: {page.verdict}", STYLES[page.verdict]))
        for sentence in page.explanation:
            say(plain(sentence))
        say()
    console.print(plain(footer), soft_wrap=True)


def _table(table: Table) -> rich_table.Table:
    shown = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(table.header):
        shown.add_column(
            plain(name), justify="right" if index in table.numeric else "left", overflow="fold"
        )
    for row in table.rows:
        shown.add_row(*(plain(cell, CELL_STYLES.get(cell, "")) for cell in row))
    return shown


@contextmanager
def progress(
    label: str, total: int | None = None, always: bool = False
) -> Iterator[Callable[[], None]]:
    """Yields the function that counts one step. Without a total, the bar only pulses.

    With `always`, a log file gets a line for each step.
    """
    console = Console(stderr=True)
    if not console.is_terminal:
        steps = count(1)
        yield lambda: console.print(f"{label}: {next(steps)} of {total}") if always else None
        return
    with Progress(console=console, transient=True) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total))
