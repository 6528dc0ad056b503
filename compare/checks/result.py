"""What every kind of result has, and how it shows itself at a prompt and in a notebook."""

from collections.abc import Sequence
from html import escape
from typing import Protocol, runtime_checkable

from compare.checks.finding import Finding, Verdict


@runtime_checkable
class Result(Protocol):
    """A verdict, the sentences that explain it, and the findings that it rests on."""

    @property
    def verdict(self) -> Verdict:
        """One of "agree", "disagree" and "inconclusive"."""

    @property
    def explanation(self) -> Sequence[str]:
        """The verdict in plain words. The first sentence is the headline."""

    @property
    def findings(self) -> Sequence[Finding]:
        """What each check found."""

    def __repr__(self) -> str:
        checks = [f"  {finding}" for finding in self.findings]
        return "\n".join([f"Verdict: {self.verdict}", *self.explanation, *checks])

    def _repr_html_(self) -> str:
        lines = [f"<p><b>Verdict: {self.verdict}</b></p>"]
        lines += [f"<p>{escape(sentence)}</p>" for sentence in self.explanation]
        lines += ["<table>", _row("th", "Check", "Result", "Detail")]
        lines += [_row("td", f.name, f.status, f.detail) for f in self.findings]
        return "\n".join([*lines, "</table>"])


def _row(tag: str, *cells: str) -> str:
    tagged = [f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells]
    return f"<tr>{''.join(tagged)}</tr>"
