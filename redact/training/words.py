"""For scripts with spaces: the odds that a word, met in running text, is somebody's name.

The odds are the word's expected frequency as a name, from population counts, over its frequency as anything else.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

import sources
import spelling
from sources import fold, is_spaced_word

# Each bit of a word's language mask. The order is that of `Languages` in src/lexicon/mod.rs.
LANGUAGE_GROUPS = [
    ["de"],
    ["fr"],
    ["es", "pt", "ca"],
    ["it", "ro"],
    ["nl", "sv", "da", "nb"],
    ["pl", "cs", "sh", "hu", "fi"],
    ["tr", "id", "vi", "fil"],
    ["ru", "uk", "bg", "el", "ar", "fa", "he", "hi", "bn"],
]
WIDELY_USED = {"de", "fr", "es", "pt", "it", "nl", "ru", "ar"}
GIVEN, FAMILY, PLACE, PROPER, WORD, FREQUENT, ENGLISH = (1 << bit for bit in range(7))

NAME_RATE = 1e-2  # the share of words in support conversations that are given names, and likewise family names
UNLISTED = 4e-9  # the frequency of a word that no list has
PERSON_CLUSTERS = {22, 86, 502, 982, 1014}
PLACE_CLUSTERS = {166, 1446, 3494}


@dataclass(slots=True)
class Evidence:
    given: float = 0  # share of people, worldwide with a lean to English speakers
    family: float = 0
    local: dict[str, float] = field(default_factory=dict)  # share among each language's speakers
    lower: float = 0  # frequency in English text, by letter case
    title: float = 0
    upper: float = 0
    cluster: int = 0
    population: int = 0
    frequency: dict[str, float] = field(default_factory=dict)  # in each language, in any letter case


def declined(name: str) -> list[str]:
    """The usual case forms of a Russian or Ukrainian name."""
    for ending, forms in [
        ("ский", ["ского", "скому", "ским"]),
        ("ая", ["ой", "ую"]),
        ("ша", ["ши", "ше", "шу", "шей"]),
        ("а", ["ы", "е", "у", "ой"]),
        ("я", ["и", "е", "ю", "ей"]),
        ("й", ["я", "ю", "ем"]),
    ]:
        if name.endswith(ending):
            return [name.removesuffix(ending) + form for form in forms]
    return [name + form for form in ("а", "у", "ым" if name[-2:] in ("ов", "ев", "ин") else "ом")]


def gather_names(found: dict[str, Evidence]) -> None:
    for table in ("census_2010", "census_2020"):
        for name, share in sources.census(table).items():
            found[name].family = max(found[name].family, share)
    for name, share in sources.census("census_2020_first_names").items():
        found[name].given = share
    for name, listed_by, bearers in sources.world_given_names():
        if (listed_by >= 4 or (listed_by >= 2 and bearers >= 40)) and is_spaced_word(name):
            # The sources count few people outside the West, so being in many of them also counts.
            found[name].given = max(found[name].given, bearers / 1e9, 2e-8 * listed_by**2)
    for language, is_given, shares in sources.name_lists():
        for whole, share in shares.items():
            parts = [part for part in re.split(r"[\s'’-]+", whole) if not part.islower() or not part.isascii()]
            forms = [(part, share / len(parts) ** 2) for part in parts]
            if language in ("ru", "uk") and len(shares) < 700:
                forms += [(form, share / 8) for form in declined(whole)]
            for form, form_share in forms:
                if len(form) > 1 and is_spaced_word(form):
                    word = found[fold(form)]
                    word.local[language] = max(word.local.get(language, 0), form_share)
                    if is_given:
                        word.given = max(word.given, form_share / 100)
                    else:
                        word.family = max(word.family, form_share / 100)


def gather_usage(found: dict[str, Evidence]) -> None:
    clusters = sources.english_table("cluster")
    for form, log_share in sources.english_table("prob").items():
        if is_spaced_word(form) and (log_share > -17.3 or fold(form) in found):
            word, share = found[fold(form)], math.exp(log_share)
            if form.islower():
                word.lower += share
            elif form.isupper():
                word.upper += share
            else:
                word.title += share
                word.cluster = word.cluster or (clusters[form] if form.istitle() else 0)
    for name, population in sources.places():
        if is_spaced_word(name):
            found[fold(name)].population = max(found[fold(name)].population, population)
    for language in ["en", *(language for group in LANGUAGE_GROUPS for language in group)]:
        floor = 3e-7 if language == "en" else 2.5e-6 if language in WIDELY_USED else 6e-6
        for whole, share in sources.word_frequencies(language, min(floor, 1e-6)).items():
            form = fold(whole)
            if is_spaced_word(form) and (share >= floor or form in found):
                found[form].frequency[language] = found[form].frequency.get(language, 0) + share


def english_use(word: Evidence) -> tuple[float, float, float]:
    """How often English text has it as a name, as an ordinary word, and as another proper noun."""
    share = word.given + word.family
    if word.cluster in PERSON_CLUSTERS and (share or word.title > 4 * word.lower):
        as_name = word.title * (1 if share else 0.5)
    elif word.cluster == 0 and share and word.title < 4e-7 and word.population < 100_000:
        as_name = word.title * 0.95
    else:
        as_name = min(word.title, share * (1e-3 if word.cluster in PLACE_CLUSTERS else 2e-2))
    ordinary = max(0, word.lower - 0.3 * as_name)
    seen = word.lower + word.title + word.upper
    if word.lower > word.title or (not share and not as_name):
        # Forum text is short of formal words and of recent ones.
        ordinary = max(ordinary, word.frequency.get("en", 0) * (word.lower / seen if seen else 1))
    proper = word.title - as_name + max(0, word.upper - 0.1 * as_name) + word.population * 1e-12
    if word.lower > word.title:
        as_name = min(as_name, share * 2e-2)
    return max(share * NAME_RATE, as_name * 0.5), ordinary, proper


def foreign_use(word: Evidence) -> dict[str, float]:
    """How often each other language has it as an ordinary word."""
    shares = sorted(word.frequency.values(), reverse=True)
    english = word.frequency.get("en", 0)
    # A name or a loan word is about as frequent in many languages, and an ordinary word only in its own.
    shared = max(8 * shares[5] if len(shares) > 5 else 0, 3 * english)
    use = {}
    for language, share in word.frequency.items():
        as_name = max((word.given + word.family) * 0.1, word.local.get(language, 0) * 5e-3)
        if language in word.local and word.given > word.family:
            as_name = max(as_name, 4e-5)
        if language != "en" and share > shared + as_name:
            use[language] = share - as_name
    return use


def traits(word: Evidence, by_spelling: float) -> bytes:
    """The three bytes that `Word` in src/lexicon/mod.rs reads."""
    as_name, ordinary, proper = english_use(word)
    foreign = foreign_use(word)
    abroad = max(foreign.values(), default=0)
    listed = word.given + word.family > 0
    as_name += UNLISTED * math.exp(by_spelling)
    # A line too short to show its language is more likely English.
    in_english = as_name / (ordinary + proper + abroad * (1e-3 if listed else 1) + UNLISTED)
    is_plausible = in_english > 1e-4
    at_home = max([as_name, *(word.local.get(language, 0) * NAME_RATE for language in foreign)])
    elsewhere = min(in_english, at_home / (abroad + UNLISTED))

    languages = 0
    for bit, group in enumerate(LANGUAGE_GROUPS):
        if any(foreign.get(language, 0) > abroad / 30 for language in group):
            languages |= 1 << bit
    conditions = {
        GIVEN: is_plausible and word.given > word.family / 8,
        FAMILY: is_plausible and (word.family > word.given / 30 or word.cluster == 22),
        PLACE: word.population > 0 or (word.cluster in PLACE_CLUSTERS and word.title > 3 * word.lower),
        PROPER: proper > ordinary and proper > as_name / 4 and proper > abroad / 10,
        WORD: (ordinary > 5e-7 and word.lower > word.title / 2) or (abroad > 0 and (not listed or in_english < 0.05)),
        FREQUENT: ordinary > 1e-4 or (abroad > 1e-3 and in_english < 0.3),
        ENGLISH: ordinary > 1e-5 and ordinary > abroad / 3,
    }
    flags = sum(flag for flag, holds in conditions.items() if holds)
    return bytes([nibble(in_english) << 4 | nibble(elsewhere), flags, languages])


def nibble(odds: float) -> int:
    return min(15, max(0, round(math.log(odds)) + 11))


def build() -> tuple[dict[str, bytes], NDArray[np.int8]]:
    """The words' entries, and the spelling model for all other words."""
    found: dict[str, Evidence] = defaultdict(Evidence)
    gather_names(found)
    gather_usage(found)
    forms = [form for form in found if form]

    names = [form for form in forms if found[form].given + found[form].family > 0 and found[form].lower < 1e-6]
    unlisted = [form for form in forms if found[form].given + found[form].family == 0]
    ordinary = [form for form in unlisted if found[form].lower > found[form].title or foreign_use(found[form])]
    english = sorted(ordinary, key=lambda form: -found[form].lower)
    weights = spelling.train(names, ordinary, english)

    entries = {}
    for form, prior in zip(forms, spelling.priors(weights, forms), strict=True):
        word = found[form]
        seen = max([word.lower, word.title, word.population * 1e-11, *word.frequency.values()])
        # A rare word that its spelling already gives away needs no entry.
        if word.given + word.family > 0 or prior > -5.5 or seen > (1e-5 if not word.lower else 2e-7):
            entries[form] = traits(word, prior)
    return entries, weights
