"""Reads an archive with OTF2's own tools, which share no code with mpitrace."""

import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import otf2

from .process import TIME_LIMIT

MESSAGE = re.compile(r"^MPI_I?(SEND|RECV) +(\d+) +\d+ +\w+: \S+ \(.*?<(\d+)>\), "
                     r"Communicator: .*?<(\d+)>, Tag: (\d+), Length: (\w+)(?:, Request: (\d+))?", re.M)
CANCELLED = re.compile(r"^MPI_REQUEST_CANCELLED +(\d+) +\d+ +Request: (\d+)", re.M)
ENTER = re.compile(r'^ENTER +(\d+) +\d+ +Region: "([^"]*)"', re.M)
DEFINING = ("arguments", "send blocks", "receive blocks", "members")
RANK_BITS = 0xFFFFFFFF
PYTHON_READER_LIMIT = 200_000  # Lines of otf2-print; python3-otf2 needs seconds for that many events.

# python3-otf2 3.0 gives an InterComm the fields of a Comm before its own, and so can read no such definition.
if "group" in [entry.name for entry in otf2.definitions.InterComm._fields]:
    name, _, _, _, *own = otf2.definitions.InterComm._fields
    own[2] = own[2]._replace(type=otf2.definitions.Comm)
    otf2.definitions.InterComm._fields = (name, *own)


def validate(anchor, matched=True, timeout=TIME_LIMIT):
    """Both free readers accept the archive and, if `matched`, each send has its receive.

    Returns the number of messages sent.
    """
    printed = subprocess.run(["otf2-print", "-Werror", anchor], capture_output=True, timeout=timeout)
    assert (printed.returncode, printed.stderr.decode(errors="replace")) == (0, "")
    text = printed.stdout.decode(errors="replace")
    with otf2.reader.open(str(anchor)) as reader:
        declared = sum(location.number_of_events for location in reader.definitions.locations)
        if text.count("\n") < PYTHON_READER_LIMIT:
            assert sum(1 for _ in reader.events) == declared

    cancelled = {(int(location) & RANK_BITS, request) for location, request in CANCELLED.findall(text)}
    sent, received = Counter(), Counter()
    for side, location, peer, communicator, tag, _, request in MESSAGE.findall(text):
        here, there = int(location) & RANK_BITS, int(peer) & RANK_BITS
        if side == "RECV":
            received[there, here, communicator, tag] += 1
        elif (here, request) not in cancelled:
            sent[here, there, communicator, tag] += 1
    if matched:
        assert sent == received
    return sum(sent.values())


def count_calls(anchor):
    """Counts Enter events by (rank, name), many times faster than an Archive is read."""
    printed = subprocess.run(["otf2-print", anchor], capture_output=True, timeout=TIME_LIMIT, check=True)
    entered = ENTER.findall(printed.stdout.decode(errors="replace"))
    return Counter((int(location) & RANK_BITS, name) for location, name in entered)


def attributes_of(event):
    return {attribute.name: value for attribute, value in (event.attributes or {}).items()}


class Record:
    """An event of python3-otf2. `kind` is its class (MpiIsend) or its parameter (group created)."""

    def __init__(self, event, rank, thread, call):
        self._event, self.rank, self.thread, self.call = event, rank, thread, call
        self.kind = event.parameter.name if hasattr(event, "parameter") else type(event).__name__
        self.attributes = attributes_of(event)
        self.given = None  # The definition of arguments that it refers to.

    def __getattr__(self, name):
        return getattr(self._event, name)

    def __repr__(self):
        return f"{self.kind}(rank {self.rank}, in {self.call and self.call.name}, {self.attributes})"


@dataclass(eq=False, repr=False)
class Call:
    """From an Enter to its Leave, with the attributes of both. Its records are without definitions."""

    region: otf2.definitions.Region
    rank: int
    thread: int
    parent: "Call | None"
    attributes: dict
    records: list = field(default_factory=list)

    def __repr__(self):
        return f"{self.name}(rank {self.rank}, line {self.line})"

    @property
    def name(self):
        return self.region.name

    @property
    def count(self):
        """The number of calls folded into this one."""
        return self.attributes.get("calls", 1)

    @property
    def line(self):
        caller = self.attributes["calling_context"].parent
        return caller and caller.source_code_location and caller.source_code_location.line_number


def properties_by_rank(definitions):
    """The mpitrace:: properties of each rank, without that prefix."""
    ranks = defaultdict(dict)
    for entry in definitions.location_group_properties:
        ranks[entry.location_group._ref][entry.name.removeprefix("mpitrace::")] = entry.value
    return dict(ranks)


def read_ranks(anchor):
    with otf2.reader.open(str(anchor)) as reader:
        return properties_by_rank(reader.definitions)


class ArgumentTable:
    """The definitions on one location. Each has its attributes, and (length, attributes) of its runs."""

    def __init__(self):
        self._by_id, self._latest = {}, None

    def follow(self, record):
        if record.kind == "arguments":
            self._latest = self._by_id[record.value] = dict(record.attributes)
        elif record.kind in DEFINING:
            self._latest.setdefault(record.kind, []).append((record.value, record.attributes))
        elif reference := record.value if record.kind == "posted" else record.attributes.get("arguments"):
            record.given = self._by_id.get(reference)


class Archive:
    def __init__(self, anchor):
        self._calls, self._records = [], []
        with otf2.reader.open(str(anchor)) as reader:
            self.definitions = reader.definitions
            current, tables = {}, defaultdict(ArgumentTable)
            for location, event in reader.events:
                rank, thread = location._ref & RANK_BITS, location._ref >> 32
                call = current.get(location)
                if isinstance(event, otf2.events.Enter):
                    current[location] = Call(event.region, rank, thread, call, attributes_of(event))
                    self._calls.append(current[location])
                elif isinstance(event, otf2.events.Leave):
                    assert call and call.region is event.region
                    call.attributes.update(attributes_of(event))
                    current[location] = call.parent
                else:
                    self._records.append(Record(event, rank, thread, call))
                    tables[location].follow(self._records[-1])
                    if call and self._records[-1].kind not in DEFINING:
                        call.records.append(self._records[-1])
        assert not any(current.values()), "a region is never left"
        self.ranks = properties_by_rank(self.definitions)

    def calls(self, *names, rank=None):
        """The calls with one of these names, or all, in order of time."""
        return [c for c in self._calls if (not names or c.name in names) and rank in (None, c.rank)]

    def count(self, *names, rank=None):
        """How many calls were made, folded ones included."""
        return sum(call.count for call in self.calls(*names, rank=rank))

    def records(self, *kinds, rank=None):
        """The other events of these kinds, or all, in order of time."""
        return [r for r in self._records if (not kinds or r.kind in kinds) and rank in (None, r.rank)]

    def sent(self, rank):
        """(receiver, tag, bytes) of each message that `rank` sent."""
        return [(r.receiver, r.msg_tag, r.msg_length) for r in self.records("MpiSend", "MpiIsend", rank=rank)]

    def received(self, rank):
        """(sender, tag, bytes) of each message that `rank` received."""
        return [(r.sender, r.msg_tag, r.msg_length) for r in self.records("MpiRecv", "MpiIrecv", rank=rank)]

    def assert_all_released(self):
        """The timeline, which the verdict does not use, also releases each handle once."""
        lifecycles = defaultdict(Counter)
        for record in self._records:
            kind, _, step = record.kind.rpartition(" ")
            if step in ("created", "released"):
                lifecycles[step][record.rank, kind, record.value] += 1
        assert set(lifecycles["created"].values()) == {1}
        assert lifecycles["created"] == lifecycles["released"]
