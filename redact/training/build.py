"""Writes the files of ../model. Run it through ./rebuild."""

import struct
from itertools import accumulate
from pathlib import Path

import east_asian
import words

MODEL = Path(__file__).resolve().parent.parent / "model"
BUCKETS = 1 << 16
WORD_MASK = (1 << 64) - 1


def hashed(key: str) -> int:
    """32 bits. Must agree with `Hash` in src/text/hash.rs."""
    state = 0xCBF29CE484222325
    for letter in key:
        state = ((state ^ ord(letter)) * 0x9E3779B97F4A7C15) & WORD_MASK
        state ^= state >> 32
    return state >> 32


def table(entries: dict[str, bytes]) -> bytes:
    """Where each bucket starts, then the entries: the hash's low 16 bits and three bytes of traits."""
    by_hash: dict[int, bytes] = {}
    # Of two keys with one hash, the shorter is the likelier to be looked up.
    for key in sorted(entries, key=lambda key: (len(key), key)):
        by_hash.setdefault(hashed(key), entries[key])
    sizes = [0] * BUCKETS
    for code in by_hash:
        sizes[code >> 16] += 1
    starts = struct.pack(f"<{BUCKETS + 1}I", *accumulate(sizes, initial=0))
    return starts + b"".join(struct.pack("<H", code & 0xFFFF) + by_hash[code] for code in sorted(by_hash))


def main() -> None:
    spaced, weights = words.build()
    unspaced = east_asian.build()
    print(f"lexicon: {len(spaced)} words, {len(unspaced)} Chinese, Japanese and Korean entries")
    # Apart, so that a chance match of hashes never reads one's traits as the other's costs.
    (MODEL / "words.bin").write_bytes(table(spaced))
    (MODEL / "east_asian.bin").write_bytes(table(unspaced))
    (MODEL / "spelling.bin").write_bytes(weights.tobytes())


if __name__ == "__main__":
    main()
