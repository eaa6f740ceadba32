"""Answers as people say them: `4 by 3`, `neuron 2`, `100%`, `it increases`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from nnwalk.spec.tree import squeezed

# "No neuron" is an answer to "which neurons?", though elsewhere some of these are blanks.
NOBODY = ("none", "[]", "()", "{}", "∅", "no neuron", "no neurons", "none of them", "nobody")

_NOUNS = r"\b(?:the|neurons?|units?|number|pieces?|parameters?|params)\b"
_SIZES = r"(\d+) rows?\W+(?:(?:by|x|and) )?(\d+) col(?:umn)?s?"
_BETWEEN = r"(?<=\d) *(?:[x×*](?! *10[\^⁻⁰¹²³⁴-⁹*])|-?by-?|,? *(?:and|&)) *(?=[-−+]?\d)"
_ORDINALS = ("first", "second", "third", "fourth")
_DENIED = r"(?:\b(?:not|no|never)|n['’]t) +(?:\w+ +)?$"
_LONGEST_PHRASE = 300


def bare(text: str) -> str:
    return " ".join(text.strip("\"'. ").lower().split())


def numbers_in(text: str, is_place: bool) -> str:
    """The text as plain numbers, or as it was if other words remain. A place may be `third`."""
    if len(text) > _LONGEST_PHRASE:
        return text
    said = re.sub(_SIZES, r"\1, \2", text.lower())
    said = re.sub(_NOUNS, "", said)
    if is_place:
        for place, word in enumerate(_ORDINALS, 1):
            said = re.sub(rf"\b{word}\b", str(place), said)
        said = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", said)
    said = re.sub(r"(?<=\d) *(?:%|per ?cent\b)", "/100", said)
    said = re.sub(r"(?<=\d) (?:in|out of) (?=\d)", "/", said)
    said = re.sub(_BETWEEN, ", ", said).strip()
    return said if re.search(r"\d", said) and not re.search(r"[a-z]{2}", said) else text


def choice_in(text: str, choices: Sequence[str], also: Mapping[str, str]) -> str | None:
    """The one choice that the text names. `also` has a pattern of other words for a choice."""
    said = bare(text)
    if exact := [choice for choice in choices if squeezed(choice) == squeezed(said)]:
        return exact[0]
    if len(said) > _LONGEST_PHRASE:
        return None
    said, named = said.replace("_", " "), set()
    for choice in choices:
        words = "|".join(filter(None, [re.escape(choice.replace("_", " ")), also.get(choice)]))
        for match in re.finditer(rf"\b(?:{words})\b", said):
            is_denied = re.search(_DENIED, said[: match.start()])
            named |= set(choices) - {choice} if is_denied else {choice}
    return named.pop() if len(named) == 1 else None
