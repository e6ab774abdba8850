"""How often each resample draws from each run of units: step 5 of "The bootstrap".

`_counts_by_unit` is that step as docs/spec/criteria.md has it. The two shortcuts give the same
numbers.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.statistics.weights import Weights

MOST_UNITS_TALLIED = 2000  # their tally takes 40 MB
MOST_RUNS_COMPARED = 8  # beyond that, it is quicker to find each draw's unit
_NUMBERS_IN_A_BATCH = 2**15  # few enough to stay in the processor's cache
_WEIGHTS_AT_ONCE = 2**17  # each batch of weights has a fixed cost, so small ones are joined


class Runs(NamedTuple):
    """How one bootstrap divides the units into runs of equal ones."""

    lengths: Sequence[int]
    rows: int  # how many the runs have in all


def shared_weights(
    stratum_sizes: Sequence[int], divisions: Sequence[Runs]
) -> Iterator[tuple[int, Weights]]:
    """`weights_of_runs` for several divisions of the units, each batch with its division's index.

    The draws are made once, and counted in the shorter runs that no division cuts.
    """
    if len(divisions) == 1 or sum(stratum_sizes) <= MOST_UNITS_TALLIED:  # then none is made twice
        for place, runs in enumerate(divisions):
            yield from ((place, weights) for weights in weights_of_runs(stratum_sizes, *runs))
        return
    edges = [_edges(runs.lengths) for runs in divisions]
    all_edges = np.array(sorted(set(np.concatenate(edges).tolist())), np.intp)
    first_parts = [all_edges.searchsorted(own[:-1]) for own in edges]
    rows = max(len(all_edges), *(runs.rows for runs in divisions))
    for weights in weights_of_runs(stratum_sizes, np.diff(all_edges).tolist(), rows):
        yield from enumerate(_added_up(weights, firsts) for firsts in first_parts)


def weights_of_runs(
    stratum_sizes: Sequence[int], run_lengths: Sequence[int], rows: int
) -> Iterator[Weights]:
    """How often each resample draws from each run, in batches. `rows` only sizes the batches."""
    units, resamples = sum(stratum_sizes), range(intervals.RESAMPLES)
    edges = _edges(run_lengths)
    if units <= MOST_UNITS_TALLIED:
        tally = _tally(tuple(stratum_sizes), resamples)
        for batch in _batches(resamples, rows):
            before_edges = tally[batch.start : batch.stop].take(edges, axis=1)
            yield np.diff(before_edges).astype(np.int64)
    elif len(stratum_sizes) == 1 and len(run_lengths) <= MOST_RUNS_COMPARED:
        for batch in _batches(resamples, rows):
            yield np.diff(_draws_before(edges.tolist(), batch))
    else:
        batches = _batches(resamples, max(rows, units))
        by_run = (_added_up(each, edges[:-1]) for each in _counts_by_unit(stratum_sizes, batches))
        more = _WEIGHTS_AT_ONCE // (rows * len(batches[0])) - 1  # batches that go with the first
        for first in by_run:
            yield np.concatenate([first, *islice(by_run, more)]) if more > 0 else first


def _edges(run_lengths: Sequence[int]) -> NDArray[np.intp]:
    """Each run's first unit, and then the end."""
    return np.cumsum([0, *run_lengths], dtype=np.intp)


def _added_up(weights: Weights, firsts: NDArray[np.intp]) -> Weights:
    """The weights of runs, from those of their parts. `firsts` has each run's first part."""
    has_longer_runs = len(firsts) < weights.shape[1]
    return np.add.reduceat(weights, firsts, axis=1) if has_longer_runs else weights


def _batches(resamples: range, numbers_in_each: int) -> list[range]:
    size = max(1, _NUMBERS_IN_A_BATCH // numbers_in_each)
    return [resamples[first : first + size] for first in range(0, len(resamples), size)]


def _words(batch: range, units: int) -> NDArray[np.uint32]:
    """For each of these resamples, a line of pseudo-random 32-bit words, one for each unit."""
    stream = b"".join([_words_of(resample, units) for resample in batch])
    return np.frombuffer(stream, "<u4").reshape(len(batch), units)


def _words_of(resample: int, count: int) -> bytes:
    """The first `count` words of four bytes in the stream of this resample."""
    return blake3(resample.to_bytes(4, "little")).digest(4 * count)


def _counts_by_unit(stratum_sizes: Sequence[int], batches: list[range]) -> Iterator[Weights]:
    """For each batch: how often each of its resamples draws each unit."""
    units = sum(stratum_sizes)
    sizes = np.array(stratum_sizes, np.intp)
    # Word i draws from the stratum of unit i, which has this size and starts at this unit.
    size_of_stratum = sizes.repeat(sizes).astype(np.int64)
    start_of_stratum = (sizes.cumsum() - sizes).repeat(sizes)
    # Each resample of a batch numbers its units after those of the last, so one count serves all.
    offsets = start_of_stratum + np.arange(len(batches[0]), dtype=np.intp)[:, None] * units

    for batch in batches:
        drawn = _words(batch, units) * size_of_stratum
        drawn >>= 32
        drawn += offsets[: len(batch)]
        counts = np.bincount(drawn.astype(np.intp, copy=False).ravel(), minlength=drawn.size)
        yield counts.astype(np.int64, copy=False).reshape(drawn.shape)


@lru_cache(maxsize=1)
def _tally(stratum_sizes: tuple[int, ...], resamples: range) -> NDArray[np.int16]:
    """For each resample: how many of its draws fall before each unit, and before the end.

    The tally depends on no outcome, so one serves every interval of every arm of a cohort.
    """
    units = sum(stratum_sizes)
    tally = np.zeros((len(resamples), units + 1), np.int16)
    batches = _batches(resamples, units)
    for batch, counts in zip(batches, _counts_by_unit(stratum_sizes, batches), strict=True):
        tally[batch.start : batch.stop, 1:] = counts.cumsum(axis=1)
    return tally


def _draws_before(edges: list[int], resamples: range) -> Weights:
    """In one stratum: how many of each resample's draws fall before each of these units."""
    units = edges[-1]
    # floor(word * units / 2**32) is below an edge just if the word is below this.
    limits = [np.uint32(-(-edge * 2**32 // units)) for edge in edges[1:-1]]
    counts: list[list[int]] = [[] for _ in limits]
    for batch in _batches(resamples, units // 2):  # a word is half as long as a count
        words = _words(batch, units)
        for limit, below_limit in zip(limits, counts, strict=True):
            below_limit += map(np.count_nonzero, words < limit)
    return np.array([[0] * len(resamples), *counts, [units] * len(resamples)], np.int64).T
