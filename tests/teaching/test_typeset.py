"""The product's formulas are typeset; a user's text is not, and the terminal stays plain."""

import copy
import re
from xml.etree import ElementTree

import pytest

from compare import MISTAKES
from compare.report.document import Notation, Page, Section, Table
from compare.report.html import full_page
from compare.report.pages.formulas import FORMULAS
from compare.report.terminal import show
from compare.report.typeset import ADVICE, typeset

USERS = 'beta <b>S_N^-1</b> $x$ & "alpha = 2"'
ESCAPED = "beta &lt;b&gt;S_N^-1&lt;/b&gt; $x$ &amp; &#34;alpha = 2&#34;"


def parsed(text):
    return ElementTree.fromstring(f"<p>{typeset(text)}</p>")


def formulas(text):
    return [math.get("alttext") for math in parsed(text)]


def test_scripts_and_greek():
    (math,) = parsed(Notation("S_N^-1 = beta Phi^T"))
    assert [element.tag for element in math] == ["msubsup", "mo", "mi", "msup"]
    assert "".join(math.itertext()) == "SN\u22121=\u03b2\u03a6T"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("beta (or 1 / beta) is an sd: beta^-1/2.", ["beta", "1 / beta", "beta^-1/2"]),
        ("Use exp(-(x - mu)^2 / (2 s^2)).", ["exp(-(x - mu)^2 / (2 s^2))"]),
        ("A Student-t is a model's 95% band, eq. 3.51, 1,000 times", []),
        ("beta = 9 (sd 0.333); alpha = 1e-05.", ["beta = 9", "alpha = 1e-05"]),
        ("w ~ Normal(m_0, S_0), a_N and b_N", ["w ~ Normal(m_0, S_0)", "a_N", "b_N"]),
        ("S_N is phi.T @ phi, np.outer(phi, phi) or np.sum(Phi @ S_N * Phi, axis=1)", ["S_N"]),
        ("k(x, x') = phi(x)^T phi(x') for 204 points", ["k(x, x') = phi(x)^T phi(x')"]),
    ],
)
def test_where_a_formula_begins_and_ends(sentence, expected):
    assert formulas(Notation(sentence)) == expected


def test_every_known_formula_is_typeset_and_loses_nothing():
    advice = [sentence.replace("{factor}", "1.25") for sentence in ADVICE]
    stated = [Notation(line) for lines in FORMULAS.values() for line in lines]
    for sentence in advice + stated:
        paragraph = parsed(sentence)
        words = [paragraph.text or ""] + [math.tail or "" for math in paragraph]
        if " @ " not in sentence:  # Python stays as it is typed
            assert not re.search(r"[_^]|\b(alpha|beta|Phi)\b", " ".join(words)), sentence
        restored = words[0] + "".join(m.get("alttext") + (m.tail or "") for m in paragraph)
        assert restored == sentence


def test_a_users_text_stays_text_beside_formulas(capsys):
    advice = MISTAKES["beta-missing-from-covariance"].sentence
    joined = USERS + Notation(" has alpha = 3, and ") + USERS
    assert formulas(USERS) == []
    assert formulas(joined) == formulas(copy.deepcopy(joined)) == ["alpha = 3"]
    assert formulas(f"{USERS}: {advice} {USERS}") == formulas(Notation(advice)) != []

    section = Section(USERS, [joined], Table([USERS], [[advice]]), formulas=[Notation("m_0 = 0")])
    page = Page(USERS, [section, section], "disagree", [f"{USERS}: {advice}"])
    html = full_page(page, {})
    assert html.count(ESCAPED) == 11 and "<b>S_N" not in html
    assert 'alttext="m_0 = 0"' in html
    show(page, "")
    printed = capsys.readouterr().out
    assert str(joined) in printed and advice in printed
    assert "<math" not in printed and "m_0 = 0" not in printed
