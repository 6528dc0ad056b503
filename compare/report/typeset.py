"""Formulas in the product's sentences, set as MathML, which browsers draw with no script.

The sentences are written for a terminal: "Use S_N^-1 = S_0^-1 + beta Phi^T Phi." Only a Notation,
and the advice in the tables of mistakes, is searched for formulas. All other text may be a user's,
so it is escaped and stays as it is, even a column that is called "beta".
"""

import re
from functools import cache
from itertools import zip_longest

from markupsafe import Markup, escape

from compare.diagnosis.mistaken import (
    basis,
    draws,
    evidence,
    hyperparameters,
    noise,
    predictive,
    sequential,
)
from compare.diagnosis.mistakes import MISTAKES
from compare.report.document import Joined, Notation

TABLES = (basis, draws, evidence, hyperparameters, noise, predictive, sequential)
ADVICE = [mistake.sentence for mistake in MISTAKES.values()]
ADVICE += [sentence for table in TABLES for sentence in table.SENTENCES.values()]

GREEK = {
    "alpha": "\u03b1",
    "beta": "\u03b2",
    "gamma": "\u03b3",
    "lambda": "\u03bb",
    "mu": "\u03bc",
    "pi": "\u03c0",
    "sigma": "\u03c3",
    "phi": "\u03d5",
    "Phi": "\u03a6",
}
FUNCTIONS = ("Normal", "Gamma", "exp", "ln", "sin", "sqrt", "tr")
SIGNS = {"-": "\u2212", "~": "\u223c", "'": "\u2032"}

# "a" and "A" are English unless they have a subscript, and so is the "t" of "Student-t".
LETTER = r"[b-zB-Z]|[aA](?=[_^])"
NAME = rf"(?<![\w'])(?<![A-Za-z]-)(?:{'|'.join([*GREEK, *FUNCTIONS])}|{LETTER})(?![^\W_]|-[a-z])"
NUMBER = r"(?<![\w.])\d+(?:\.\d+)?(?:e[-+]?\d+)?(?![\w%]|[.,]\d)"
SCRIPTS = r"(?:_[A-Za-z0-9]+)?(?:\^(?:-?\d+(?:/\d)?|-?T))?"
# A formula is terms with signs between them. Brackets may open before a term, and close after it.
TERM = rf"[-(|]*(?:{NAME}{SCRIPTS}(?:'(?!\w))?|{NUMBER}{SCRIPTS})(?:[)|]{SCRIPTS})*"
FORMULA = re.compile(rf"{TERM}(?:(?: [-+/=~|] | |/|, (?=[^()]*\)))?{TERM})*")
TOKEN = re.compile(r"([A-Za-z]+|[\d.]+(?:e[-+]?\d+)?|\S)(?:_([A-Za-z0-9]+))?(?:\^(-?[\d/T]+))?")


def typeset(text: str) -> Markup:
    """`text` as HTML: escaped, and with the product's own formulas as MathML."""
    if isinstance(text, Joined):
        return Markup().join(typeset(part) for part in text.parts)
    if isinstance(text, Notation):
        return _with_formulas(text)
    pieces = _advice().split(str(text))  # other text and advice, by turns
    pairs = zip_longest(pieces[::2], pieces[1::2], fillvalue="")
    return Markup().join(escape(other) + _with_formulas(advice) for other, advice in pairs)


@cache
def _advice() -> re.Pattern[str]:
    """Matches the whole advice for any known mistake, with a number for its {factor}."""
    sentences = [re.escape(sentence) for sentence in sorted(ADVICE, key=len, reverse=True)]
    either = "|".join(sentences).replace(re.escape("{factor}"), r"[-+.\de]+")
    return re.compile(f"({either})")


def _with_formulas(sentence: str) -> Markup:
    html, done = Markup(), 0
    for match in FORMULA.finditer(sentence):
        if _is_mathematics(match):
            html += escape(sentence[done : match.start()]) + _formula(match[0])
            done = match.end()
    return html + escape(sentence[done:])


def _is_mathematics(match: re.Match[str]) -> bool:
    """Numbers alone are not, and nor is a piece of Python such as "phi.T @ phi"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    in_code = re.search(r"([@*] |[\w.])$", before) or re.match(r" [@*]| //|\.T", after)
    return bool(re.search(NAME, match[0])) and match[0] not in FUNCTIONS and not in_code


def _formula(formula: str) -> Markup:
    """A bracket that is the sentence's, as in "beta (or 1 / beta)", stays outside."""
    opened = formula.count("(") - formula.count(")")
    if opened > 0 and formula.startswith("("):
        return "(" + _formula(formula[1:])
    if opened < 0 and formula.endswith(")"):
        return _formula(formula[:-1]) + ")"
    spelled = formula.replace(" | ", "\u2223")  # "given", as against the bars of a norm
    tokens = Markup().join(_token(*token) for token in TOKEN.findall(spelled))
    return Markup('<math alttext="{}">{}</math>').format(formula, tokens)


def _token(base: str, subscript: str, superscript: str) -> Markup:
    if subscript and superscript:
        parts = _symbol(base), _script(subscript), _script(superscript)
        return Markup("<msubsup>{}{}{}</msubsup>").format(*parts)
    if subscript:
        return Markup("<msub>{}{}</msub>").format(_symbol(base), _script(subscript))
    if superscript:
        return Markup("<msup>{}{}</msup>").format(_symbol(base), _script(superscript))
    return _symbol(base)


def _script(script: str) -> Markup:
    symbols = Markup().join(_symbol(base) for base, _, _ in TOKEN.findall(script))
    return Markup("<mrow>{}</mrow>").format(symbols)


def _symbol(symbol: str) -> Markup:
    if symbol in FUNCTIONS:
        return Markup('<mo lspace="0.1em" rspace="0.1em">{}</mo>').format(symbol)
    if symbol == "Phi":  # upright, as in the book
        return Markup('<mi mathvariant="normal">{}</mi>').format(GREEK[symbol])
    if symbol.isalpha():
        return Markup("<mi>{}</mi>").format(GREEK.get(symbol, symbol))
    if symbol[0].isdigit():
        return Markup("<mn>{}</mn>").format(symbol)
    if symbol in "()|/'":
        tight = Markup('<mo stretchy="false" lspace="0" rspace="0">{}</mo>')
        return tight.format(SIGNS.get(symbol, symbol))
    return Markup('<mo stretchy="false">{}</mo>').format(SIGNS.get(symbol, symbol))
