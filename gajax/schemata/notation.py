"""Alphabets, and schemata and genomes written as text."""

import re
from typing import Any

import jax
import numpy as np

from gajax.settings.fields import INT32_MAX, Range

Symbols = tuple[int | None, ...]
"""A symbol for each position, or `None` for the wildcard."""

_WILDCARDS = ("*", "#")


def as_alphabet(alphabet: Any) -> range:
    """The symbols 0 to `alphabet - 1`, or a range of symbols as it is."""
    if not isinstance(alphabet, range):
        return range(Range(1, INT32_MAX, whole=True).check(alphabet, "alphabet"))
    if not (alphabet.step == 1 and -INT32_MAX - 1 <= alphabet.start < alphabet.stop <= 2**31):
        raise ValueError(f"alphabet must be a range of consecutive int32 values; got {alphabet}")
    return alphabet


def read(pattern: Any, alphabet: range) -> Symbols:
    """The symbols of a text, or of a sequence of whole numbers and wildcards."""
    if isinstance(pattern, str):
        items: Any = "".join(pattern.split()) if _is_digits(alphabet) else pattern.split()
    elif isinstance(pattern, list | tuple):
        items = pattern
    elif np.ndim(pattern) == 1:
        items = np.asarray(pattern).tolist()
    else:
        raise TypeError(f"A schema is text such as '10**', or a list of symbols; got {pattern!r}")
    if not items:
        raise ValueError(f"A schema needs at least one position; got {pattern!r}")
    return tuple(_symbol(item, place, alphabet) for place, item in enumerate(items))


def write(symbols: Symbols, alphabet: range) -> str:
    """The inverse of `read`."""
    separator = "" if _is_digits(alphabet) else " "
    return separator.join("*" if symbol is None else str(symbol) for symbol in symbols)


def as_genomes(genomes: Any, alphabet: range, length: int | None = None) -> Any:
    """Genomes as an array with the genes on its last axis. Each may be written as text."""
    array: Any = genomes if isinstance(genomes, jax.Array) else np.asarray(genomes)
    if array.dtype.kind == "U":
        rows = [read(text, alphabet) for text in array.ravel().tolist()]
        if any(None in row or len(row) != len(rows[0]) for row in rows):
            raise ValueError(f"Genomes have one length and no wildcards; got {genomes!r}")
        array = np.array(rows).reshape(*array.shape, -1)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"Genomes hold whole numbers or are text; got {array.dtype} values")
    if not array.ndim or array.shape[-1] != (length or array.shape[-1] or 1):
        wanted = f"{length} genes" if length else "genes"
        raise ValueError(f"Genomes need their {wanted} on the last axis; got shape {array.shape}")
    return array


def as_population(genomes: Any, alphabet: range, length: int | None = None) -> np.ndarray:
    """One population on the host, as int32 with a row a member, checked against the alphabet."""
    genes = np.asarray(as_genomes(genomes, alphabet, length))
    if genes.ndim != 2 or not len(genes):
        raise ValueError(
            f"genomes must be one population, with a row a member; got shape {genes.shape}"
        )
    known = (genes >= alphabet.start) & (genes <= np.int64(alphabet[-1])) & (genes == genes // 1)
    if not known.all():
        member, place = np.argwhere(~known)[0].tolist()
        raise ValueError(f"Genome {member}: {_stranger(genes[member, place], place, alphabet)}")
    return genes.astype(np.int32)


def as_fitness(fitness: Any, genes: np.ndarray) -> np.ndarray:
    """A number for each member of a population."""
    values = np.asarray(fitness)
    if values.shape != (len(genes),) or values.dtype.kind not in "biuf":
        raise ValueError(
            f"fitness must hold a number for each of {len(genes)} genomes; "
            f"got {values.dtype}{list(values.shape)}"
        )
    return values


def _is_digits(alphabet: range) -> bool:
    return alphabet.start >= 0 and alphabet.stop <= 10


def _symbol(item: Any, place: int, alphabet: range) -> int | None:
    if item is None or (isinstance(item, str) and item in _WILDCARDS):
        return None
    is_numeral = isinstance(item, str) and re.fullmatch(r"-?[0-9]+", item)
    is_whole = isinstance(item, int | np.integer | np.bool_)
    if not (is_numeral or is_whole) or int(item) not in alphabet:
        raise ValueError(_stranger(repr(item), place, alphabet) + ", and the wildcard is * or #")
    return int(item)


def _stranger(symbol: Any, place: int, alphabet: range) -> str:
    return (
        f"Position {place} holds {symbol}, but the symbols are {alphabet[0]} to {alphabet[-1]} "
        "(alphabet= changes them)"
    )
