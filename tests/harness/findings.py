"""The report of `mpitrace check`, and the findings that a program's comments expect."""

import json
import re
from collections import Counter
from pathlib import Path

from .build import PROGRAMS

EXPECT = re.compile(r"(?://|#|!) expect(?:\[(?P<cases>[^]]+)\])?: (?P<findings>.+)")
FINDING = re.compile(r"(?P<rule>[a-z-]+)(?: x(?P<count>\d+))?")


def expectations(*sources, case=None):
    """Counts by (rule, file name, line), from comments such as `// expect[case]: group-leak x2, op-leak`."""
    expected = Counter()
    for path in (PROGRAMS / source for source in sources):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            comment = EXPECT.search(line)
            if comment and (not comment["cases"] or case in comment["cases"].split(", ")):
                for text in comment["findings"].split(", "):
                    finding = FINDING.fullmatch(text.strip())
                    assert finding, f"{path}:{number}: cannot read the expectation"
                    expected[finding["rule"], path.name, number] += int(finding["count"] or 1)
    return expected


def line_of(source, text):
    """The number of the one line of `source` that holds `text`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]
    return number


class Report:
    def __init__(self, result):
        assert result.status in (0, 1, 3), result.stderr
        self.status, self.stderr = result.status, result.stderr
        self.json = json.loads(result.stdout)
        self.verdict, self.findings = self.json["verdict"], self.json["findings"]

    def __repr__(self):
        return f"Report({self.verdict}, status {self.status}, {dict(self.counts)})"

    @property
    def errors(self):
        return [finding for finding in self.findings if finding["severity"] == "error"]

    @property
    def counts(self):
        """Counts by (rule, file name, line), summed over ranks and stacks."""
        counts = Counter()
        for finding in self.findings:
            name = Path(finding["file"]).name if finding["file"] else None
            counts[finding["rule"], name, finding["line"]] += finding["count"]
        return counts

    def only(self, **keys):
        """The one finding that has these values."""
        matches = [f for f in self.findings if all(f[key] == value for key, value in keys.items())]
        assert len(matches) == 1, self
        return matches[0]
