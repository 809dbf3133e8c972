"""The scan of numeric columns. A cut's number is how many of the segment's entries lie below it."""

import numpy as np

from graftree.arrays import Array
from graftree.compiling import at, inlined, kernel
from graftree.growth.layout import (
    BEST_SIDE,
    BRANCH,
    IS_MISSING_CODE,
    UNKNOWN,
    Candidates,
    Frontier,
    Plan,
    Shard,
    Tables,
    Tests,
    add_entry,
    add_missing_variants,
    class_of,
    class_total,
    clear,
    known_stop,
    rank_of,
    slot_of,
    two_way_missing_branch,
    weight_of,
)
from graftree.tree.tree import IS_MISSING, PRESENCE, THRESHOLD

BLOCK = 512  # entries whose running sums are noted at a time


@inlined
def _allowed_range(
    plan: Plan, frontier: Frontier, shard: Shard, segment: int, known: int, need: float
) -> tuple[int, int]:
    """The first and last entry above a cut that leaves a weight of `need` on both sides."""
    start, stop = shard.start[segment], shard.start[segment + 1]
    if need <= 0:
        return start + 1, known - 1
    zeros = 0.0
    if shard.has_zeros[segment]:
        zeros = class_total(plan, frontier.totals[shard.node[segment]])
        zeros -= weight_of(plan, frontier, shard, segment, start, stop)
    # Real entries weigh more than 0, so a weight of 0 marks the one that stands for the zeros.
    low, below = start, 0.0
    while low < known and below < need:
        below += weight_of(plan, frontier, shard, segment, low, low + 1) or zeros
        low += 1
    high, above = known, 0.0
    while high >= low and above < need:
        high -= 1
        above += weight_of(plan, frontier, shard, segment, high, high + 1) or zeros
    return low, high


@inlined
def _list_cuts(
    plan: Plan, entries: Array, start: int, low: int, high: int, code: Array, n: int
) -> tuple[int, int]:
    """Append the cuts worth scoring to `code[:n]`. Returns the new `n`, and the cuts allowed.

    A convex criterion cannot peak inside a run of one class, so a cut is dropped when the values
    on both sides of it are pure in the same class. The first and last cut always stay.
    """
    if low < high and rank_of(plan, entries[low]) == rank_of(plan, entries[high]):
        high = low
    n -= 1
    n_allowed = 0
    keep_all = not plan.skip_pure_runs
    keep_last, value_is_mixed = True, True
    for index in range(low, high + 1):
        difference = entries[at(index)] ^ entries[at(index - 1)]
        class_changes = (class_of(plan, difference) != 0) | keep_all
        if rank_of(plan, difference) != 0:
            n += keep_last
            code[at(n)] = (index - start) << 1
            keep_last = class_changes | value_is_mixed
            value_is_mixed = False
            n_allowed += 1
        else:
            keep_last |= class_changes
            value_is_mixed |= class_changes
    return n + 1, n_allowed


@kernel
def list_candidates(
    plan: Plan, frontier: Frontier, shard: Shard, need: Array
) -> tuple[Array, Array, Array, Array]:
    """The candidates' segments and codes; and for each segment, its cuts and their branches."""
    n_segments = len(shard.node)
    room = len(shard.entries) * (2 if plan.policy == BEST_SIDE else 1)
    segments, code = np.empty(room, np.int32), np.empty(room, np.int32)
    n_cuts, width = np.ones(n_segments, np.int64), np.empty(n_segments, np.int64)
    n = 0
    for segment in range(n_segments):
        width[segment] = 3 if plan.policy == BRANCH and plan.any_missing else 2
        if need[segment] == np.inf:
            continue
        start, stop = shard.start[segment], shard.start[segment + 1]
        known = known_stop(plan, shard, segment)
        low, high = _allowed_range(plan, frontier, shard, segment, known, need[segment])
        first = n
        n, n_allowed = _list_cuts(plan, shard.entries, start, low, high, code, n)
        n_cuts[segment] = max(n_allowed, 1)
        if known < stop and plan.policy >= BEST_SIDE:
            missing = weight_of(plan, frontier, shard, segment, known, stop)
            rest = class_total(plan, frontier.totals[shard.node[segment]]) - missing
            n = add_missing_variants(plan, code, first, n, min(missing, rest) >= need[segment])
        for index in range(first, n):
            segments[at(index)] = segment
    return segments[:n], code[:n], n_cuts, width


@inlined
def _begin_segment(plan: Plan, frontier: Frontier, shard: Shard, segment: int, sums: Array) -> None:
    below, known, missing, zeros = sums[0], sums[1], sums[2], sums[3]
    node, stop = shard.node[segment], known_stop(plan, shard, segment)
    first_slot, totals = frontier.start[node], frontier.totals[node]
    clear(missing)
    for index in range(stop, shard.start[segment + 1]):
        add_entry(plan, frontier, first_slot, shard.entries[at(index)], missing)
    clear(below)
    if shard.has_zeros[segment]:
        for index in range(shard.start[segment], stop):
            if class_of(plan, shard.entries[at(index)]) != plan.n_classes:
                add_entry(plan, frontier, first_slot, shard.entries[at(index)], below)
    for channel in range(len(totals)):
        known[channel] = totals[channel] - missing[channel]
        zeros[channel] = known[channel] - below[channel]
        below[channel] = 0.0


@inlined
def _sweep(
    plan: Plan,
    frontier: Frontier,
    node: int,
    entries: Array,
    codes: Array,
    out: Array,
    sums: Array,
    reached: int,
) -> int:
    """Write out[branch, channel, cut] for some cuts of a segment. Returns the entries summed."""
    below, known, zeros, first_slot = sums[0], sums[1], sums[3], frontier.start[node]
    for index in range(len(codes)):
        while reached < codes[index] >> 1:
            entry = entries[at(reached)]
            reached += 1
            if class_of(plan, entry) != plan.n_classes:
                add_entry(plan, frontier, first_slot, entry, below)
            else:
                for channel in range(len(below)):
                    below[channel] += zeros[channel]
        for channel in range(len(below)):
            out[0, channel, index] = below[channel]
            out[1, channel, index] = known[channel] - below[channel]
    return reached


@inlined
def _sweep_two_classes(
    plan: Plan,
    frontier: Frontier,
    node: int,
    entries: Array,
    codes: Array,
    out: Array,
    sums: Array,
    reached: int,
) -> int:
    """Like `_sweep`. Noting the sums after every entry spares guessing where the next cut is."""
    first, second, noted = sums[0, 0], sums[0, 1], sums[4:]
    weights, last, index = frontier.weight[frontier.start[node] :], codes[len(codes) - 1] >> 1, 0
    while index < len(codes):
        begun, reached = reached, min(last, reached + BLOCK - 1)
        noted[0, 0], noted[0, 1] = first, second
        for step in range(1, reached - begun + 1):
            entry = entries[at(begun + step - 1)]
            label = class_of(plan, entry)
            if label == 2:
                first, second = first + sums[3, 0], second + sums[3, 1]
            else:
                weight = 1.0 if plan.plain else weights[at(slot_of(plan, entry))]
                first, second = first + (weight - weight * label), second + weight * label
            noted[at(step), 0], noted[at(step), 1] = first, second
        while index < len(codes) and codes[at(index)] >> 1 <= reached:
            step = at((codes[at(index)] >> 1) - begun)
            for label in range(2):
                out[0, label, at(index)] = noted[step, label]
                out[1, label, at(index)] = sums[1, label] - noted[step, label]
            index += 1
    sums[0, 0], sums[0, 1] = first, second
    return reached


@inlined
def _fill(
    plan: Plan,
    frontier: Frontier,
    shard: Shard,
    batch: Candidates,
    out: Tables,
    sums: Array,
    place: Array,
) -> None:
    segment, reached, stop = place[0], place[1], 0
    while stop < len(batch.code):
        first = stop
        if batch.segment[first] != segment:
            segment, reached = batch.segment[first], 0
            _begin_segment(plan, frontier, shard, segment, sums)
        node, entries = shard.node[segment], shard.entries[shard.start[segment] :]
        while stop < len(batch.code) and batch.segment[at(stop)] == segment:
            out.node[at(stop)] = node
            stop += 1
        codes, tables = batch.code[first:stop], out.known[:, :, first:stop]
        if sums.shape[1] == 2:
            reached = _sweep_two_classes(
                plan, frontier, node, entries, codes, tables, sums, reached
            )
        else:
            reached = _sweep(plan, frontier, node, entries, codes, tables, sums, reached)
        if plan.any_missing:
            for channel in range(sums.shape[1]):
                for index in range(first, stop):
                    out.missing[channel, at(index)] = sums[2, channel]
            for index in range(first, stop):
                out.missing_branch[at(index)] = two_way_missing_branch(plan, batch.code[at(index)])
    place[0], place[1] = segment, reached


@kernel
def fill_tables(
    plan: Plan,
    frontier: Frontier,
    shard: Shard,
    batch: Candidates,
    out: Tables,
    sums: Array,
    place: Array,
) -> None:
    """Fill the first two branches. `sums` and `place` carry a scan on from the batch before."""
    _fill(plan, frontier, shard, batch, out, sums, place)


@kernel
def apply_tests(
    plan: Plan, frontier: Frontier, shard: Shard, chosen: Candidates, tests: Tests
) -> None:
    """Describe each chosen candidate's test, and give the slots of its node their branches."""
    for index, segment in enumerate(chosen.segment):
        node, code = shard.node[segment], chosen.code[index]
        start, stop = shard.start[segment], shard.start[segment + 1]
        cut, known = start + (code >> 1), known_stop(plan, shard, segment)
        branch = tests.branch[frontier.start[node] : frontier.start[node + 1]]
        if shard.has_zeros[segment]:
            zeros_at = start
            while class_of(plan, shard.entries[zeros_at]) != plan.n_classes:
                zeros_at += 1
            for slot in range(len(branch)):
                branch[slot] = zeros_at >= cut
        for place in range(start, stop):
            entry = shard.entries[at(place)]
            if class_of(plan, entry) != plan.n_classes:
                branch[at(slot_of(plan, entry))] = int(place >= cut) if place < known else UNKNOWN
        tests.n_children[node] = 2
        tests.missing_branch[node] = two_way_missing_branch(plan, code)
        if code == IS_MISSING_CODE:
            tests.test[node] = IS_MISSING
        else:
            tests.test[node] = PRESENCE if plan.presence else THRESHOLD
            tests.ranks[node, 0] = rank_of(plan, shard.entries[cut - 1])
            tests.ranks[node, 1] = rank_of(plan, shard.entries[cut])
