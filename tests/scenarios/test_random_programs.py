"""Random programs of creations, moves, completions and frees, against a model of what they leak."""

import random
from collections import Counter

import pytest

from harness import line_of

SOURCE = "handles/scripted.c"
SLOTS, STEPS, RANKS = 16, 400, 3
SITES = {
    "request": ["null_send", "null_receive", "barrier", "synchronous", "generalized", "persistent"],
    "group": ["world_group", "world_group_again", "subgroup"],
    "comm": ["duplicate"],
    "datatype": ["contiguous", "vector"],
    "op": ["reduction"],
}
# Once a handle with one of these values has moved, nobody can know which of its holders a release means.
SHARED = {"null_send", "null_receive", "barrier", "world_group", "world_group_again"}
FORMS = ["wait", "test", "waitall", "testall", "waitany", "testany", "waitsome", "testsome", "peek"]


def write_program(path, chance, move_shared):
    """Returns the leaks of the program written, by (kind, site)."""
    held = {kind: {} for kind in SITES}
    live = Counter()
    pinned = set() if move_shared else SHARED
    lines = []
    for _ in range(STEPS):
        kind = chance.choice(["request", "request", "group", *SITES])
        slots, slot, other = held[kind], chance.randrange(SLOTS), chance.randrange(SLOTS)
        action = chance.choice(["make", "make", "move", "free", "free", "complete"])
        if action == "make":
            slots[slot] = chance.choice(SITES[kind])
            live[kind, slots[slot]] += 1
            lines.append(f"make {slots[slot]} {slot} 0")
        elif action == "move" and slot in slots and slot != other and slots[slot] not in pinned:
            slots[other] = slots.pop(slot)
            lines.append(f"move {kind} {slot} {other}")
        elif action == "free" and slot in slots and slots[slot] not in ("barrier", "null_receive"):
            live[kind, slots.pop(slot)] -= 1
            lines.append(f"free {kind} {slot} 0")
        elif action == "complete" and kind == "request":
            form, count = chance.choice(FORMS), min(chance.randrange(6), SLOTS - slot)
            for index in range(slot, slot + count):
                if form != "peek" and slots.get(index, "persistent") != "persistent":
                    live[kind, slots.pop(index)] -= 1
            lines.append(f"complete {form} {slot} {count}")
    path.write_text("\n".join(lines))
    return +live


@pytest.mark.sanitize
@pytest.mark.parametrize("seed, move_shared, mode", [(1, False, "full"), (2, False, "leaks"),
                                                     (3, True, "full"), (4, True, "leaks")])
def test_reported_leaks_equal_the_models(mpi, tmp_path, seed, move_shared, mode):
    chance = random.Random(seed)
    ambiguous = {line_of(SOURCE, f'"{site}")) MPI') for site in SHARED} if move_shared else set()

    def key(rule, line):
        return rule, "any shared value" if line in ambiguous else line

    expected = Counter()
    for rank in range(RANKS):
        for (kind, site), count in write_program(tmp_path / f"rank-{rank}", chance, move_shared).items():
            rule = "persistent-request-leak" if site == "persistent" else f"{kind}-leak"
            expected[key(rule, line_of(SOURCE, f'is(site, "{site}")'))] += count

    job = mpi.run(SOURCE, ranks=RANKS, cwd=tmp_path, env={"MPITRACE_MODE": mode})
    reported = Counter()
    for finding in job.report.errors:
        reported[key(finding["rule"], finding["line"])] += finding["count"]
    assert dict(reported) == dict(expected)
    job.validate()
