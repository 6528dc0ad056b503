"""The words that change on the live page: the verdict, the checks, and some captions."""

from html import escape

from bokeh.models import Div

from compare.checks.bands import LEVEL
from compare.explore.plots import DASHES
from compare.explore.sampled import Sampled
from compare.report.style import EXACT, SAMPLED

TITLES = ("curves_title", "evidence_title", "pair_title", "trace_title")
NAMES = ("verdict", "note", "legend", "data_note", "progress", *TITLES)
LOOK = """
:host, .bk-clearfix { display: block !important; min-width: 0; }
.line { white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
:host(.wraps) .line, .banner > .line { white-space: normal; }
.banner { min-height: 4.1em; padding: 0.1em 0.8em; border-left: 0.5em solid #bbb; }
.banner.agree { border-color: #00795a; }
.banner.disagree { border-color: #b3261e; }
.banner.inconclusive { border-color: #777; }
.banner { background: #f5f5f5; container-type: inline-size; }
.word { font-size: 1.5em; font-weight: bold; margin-right: 0.4em; }
.agree .word { color: #00795a; }
.disagree .word { color: #b3261e; }
.checks { display: flex; flex-wrap: wrap; gap: 0.15em;
  font-size: min(0.82em, 12.5cqw / var(--count)); }
.check { padding: 0.1em 0.3em; border-radius: 0.3em; }
.check.pass { color: #00614a; }
.check.FAIL { color: white; background: #b3261e; }
.check.not { color: #666; }
.legend { display: grid; grid-template-columns: repeat(3, auto); justify-content: center;
  gap: 0 1.3em; font-size: 0.95em; line-height: 1.35; white-space: nowrap; }
small { font-size: 0.9em; font-weight: normal; color: #555; }
svg { width: 2.4em; height: 0.8em; margin-right: 0.4em; }
"""
MARKS = {"pass": "\u2713", "FAIL": "\u2717", "not judged": "?"}


class Texts:
    """The blocks of text, by name."""

    def __init__(self) -> None:
        self.blocks = {
            name: Div(
                name=name,
                disable_math=True,
                sizing_mode="stretch_width",
                margin=0,
                css_classes=["wraps"] if name == "note" else [],
                stylesheets=[LOOK],
            )
            for name in NAMES
        }

    def say(self, name: str, words: str, aside: str = "") -> None:
        """Show one line of plain text. Where it is cut short, hovering shows the rest."""
        self.blocks[name].text = _line(f"{escape(words)} <small>{escape(aside)}</small>", words)

    def status(self, word: str, sentence: str) -> None:
        """Show what is happening in place of a verdict."""
        self._banner("waiting", word, sentence, [])

    def verdict(self, sampled: Sampled) -> None:
        """The verdict in one line, and under it a mark for each check."""
        checks = [
            f'<span class="line check {finding.status}" title="{escape(finding.detail)}">'
            f"{MARKS[finding.status]} {escape(finding.name)}</span>"
            for finding in sampled.findings
        ]
        self._banner(sampled.verdict, sampled.verdict.capitalize(), sampled.headline, checks)

    def legend(self, side: str) -> None:
        """The overlay's legend. `side` is "Exact", or "Claimed" with a mistake planted."""
        names = ["mean", f"{LEVEL:.0%} curve band", f"{LEVEL:.0%} new-observation band"]
        solid = [(4.5, 1.0), (14, 0.42), (14, 0.14)]
        entries = [
            _entry(f"{side} {name}", EXACT, width, opacity, [])
            for name, (width, opacity) in zip(names, solid, strict=True)
        ]
        entries += [
            _entry(f"Sampled {name}", SAMPLED, 3, 1.0, dashes)
            for name, dashes in zip(names, DASHES.values(), strict=True)
        ]
        self.blocks["legend"].text = f'<div class="legend">{"".join(entries)}</div>'

    def _banner(self, kind: str, word: str, sentence: str, checks: list[str]) -> None:
        headline = _line(f'<span class="word">{word}</span> {escape(sentence)}', sentence)
        second = f'<div class="checks" style="--count: {len(checks)}">{"".join(checks)}</div>'
        self.blocks["verdict"].text = f'<div class="banner {kind}">{headline}{second}</div>'


def _line(html: str, words: str) -> str:
    return f'<div class="line" title="{escape(words)}">{html}</div>'


def _entry(label: str, colour: str, width: float, opacity: float, dashes: list[int]) -> str:
    stroke = f'stroke="{colour}" stroke-width="{width}" opacity="{opacity}"'
    pattern = " ".join(map(str, dashes)) or "none"
    line = f'<path d="M0 7H42" {stroke} stroke-dasharray="{pattern}"/>'
    return f'<span><svg viewBox="0 0 42 14">{line}</svg>{label}</span>'
