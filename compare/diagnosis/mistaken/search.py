"""Find the mistake, or the pair of them, that reproduces an answer.

Each table here has `SENTENCES`, and a function that computes its quantity with any set of
mistakes made. A mistake that can be made in several ways lists them as "name/way".
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations

from compare.diagnosis.suspects import Suspect

Made = Collection[str]


def ways_of(sentences: Mapping[str, str], **ways: Sequence[str]) -> list[str]:
    """Every way of making a mistake of `sentences`. Keywords have _ for each - of a name."""
    listed = []
    for name in sentences:
        listed += [f"{name}/{way}" for way in ways.get(name.replace("-", "_"), ())] or [name]
    return listed


def search(
    sentences: Mapping[str, str], ways: Sequence[str], reproduces: Callable[[Made], bool]
) -> list[Suspect]:
    """The first single mistake that `reproduces` the answer, or else the first pair, or none."""
    for count in (1, 2):
        for made in combinations(ways, count):
            names = dict.fromkeys(way.partition("/")[0] for way in made)
            if reproduces(made):
                return [Suspect.of(name, sentences[name]) for name in names]
    return []
