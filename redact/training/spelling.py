"""Trains the model that tells how name-like an unlisted word's spelling is.

It is a logistic regression over hashed character n-grams; src/lexicon/spelling.rs applies it.
"""

import random

import numpy as np
from numpy.typing import NDArray

BITS = 18
LONGEST_GRAM = 5
LONGEST_WORD = 16
UNITS_PER_NAT = 48
EPOCHS = 4
BATCH = 2048
PADDING = 1 << BITS


def grams(words: list[str]) -> NDArray[np.int32]:
    """For each word, the slots of the n-grams of `^word$`, padded with a slot that never has weight."""
    width = LONGEST_WORD + 2
    marked = np.array([f"^{word[:LONGEST_WORD]}$" for word in words], dtype=f"<U{width}")
    letters = marked.view(np.uint32).reshape(len(words), width)
    hashes = np.full(letters.shape, 0x811C9DC5, dtype=np.uint32)
    slots = []
    for n in range(LONGEST_GRAM):
        last = letters[:, n:]
        hashes = (hashes[:, : width - n] ^ last) * np.uint32(0x9E3779B1)
        slots.append(np.where(last == 0, PADDING, hashes >> np.uint32(32 - BITS)).astype(np.int32))
    return np.concatenate(slots, axis=1)


def mistyped(word: str, chance: random.Random) -> str:
    at = chance.randrange(1, len(word) - 1)
    before, letter, after = word[:at], word[at], word[at + 1 :]
    slips = [after, letter * 2 + after, after[0] + letter + after[1:], chance.choice("aeioustrn") + after]
    return before + chance.choice(slips)


def train(names: list[str], words: list[str], english: list[str]) -> NDArray[np.int8]:
    """`english` is in order of frequency. Its typos and compounds are what else an unlisted word tends to be."""
    chance = random.Random(1)
    usual = [word for word in english[:12_000] if len(word) > 3]
    typos = [mistyped(word, chance) for word in usual * 6]
    compounds = [chance.choice(english[:1500]) + chance.choice(english[:1500]) for _ in range(30_000)]
    listed = set(names)
    others = [word for word in words + typos + compounds if word not in listed]
    slots = grams(names + others)
    labels = np.concatenate([np.ones(len(names)), np.zeros(len(others))])
    importance = np.where(labels == 1, len(others) / len(names), 1.0)
    order = np.random.default_rng(1).permutation(len(labels))
    held_out, order = order[:20_000], order[20_000:]

    weights, squares = np.zeros(PADDING + 1), np.full(PADDING + 1, 4.0)
    for _ in range(EPOCHS):
        for batch in np.array_split(order, len(order) // BATCH):
            errors = (1 / (1 + np.exp(-weights[slots[batch]].sum(axis=1))) - labels[batch]) * importance[batch]
            gradient = np.bincount(slots[batch].ravel(), np.repeat(errors, slots.shape[1]), PADDING + 1)
            squares += gradient**2
            weights -= 0.2 * gradient / np.sqrt(squares)
            weights[PADDING] = 0
    right = (weights[slots[held_out]].sum(axis=1) > 0) == labels[held_out]
    print(f"spelling: {len(names)} names, {len(others)} other words, held-out accuracy {right.mean():.3f}")
    return np.clip(np.round(weights[:PADDING] * UNITS_PER_NAT), -127, 127).astype(np.int8)


def priors(weights: NDArray[np.int8], words: list[str]) -> list[float]:
    """The log-odds that each word is a name, by its spelling alone, as src/lexicon/spelling.rs computes them."""
    logits = np.append(weights, 0).astype(np.int16)[grams(words)].sum(axis=1) / UNITS_PER_NAT
    return [float(prior) for prior in np.clip(0.7 * logits - 1.5, -7, 1.5)]
