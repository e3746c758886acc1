"""Cases, the samples that they give, and the files that keep those."""

import json
import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Figures = Mapping[str, Any]


@dataclass
class Case:
    """run gives figures by name: each a number, or a list of samples. The rest is ignored."""

    name: str
    run: Callable[[], Figures]
    repeats: int = 3


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, and never with an exponent."""
    value = float(f"{value:.{digits}g}")
    places = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(places, 0)}f}"


@dataclass
class Samples:
    values: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def map(self, function: Callable[[float], float]) -> "Samples":
        return Samples([function(value) for value in self.values])

    def __lt__(self, other: "Samples") -> bool:
        return self.median < other.median

    def __truediv__(self, other: "Samples") -> float:
        return self.median / other.median

    def __str__(self) -> str:
        least, most = rounded(min(self.values)), rounded(max(self.values))
        return rounded(self.median) + (f" ({least}-{most})" if least != most else "")


class Results:
    """A section's samples, by case and figure."""

    def __init__(self, section: str) -> None:
        self.path = Path(__file__).parents[1] / "results" / f"{section}.json"
        self.recorded = json.loads(self.path.read_text()) if self.path.exists() else {}

    def __contains__(self, case: str) -> bool:
        return case in self.recorded

    def __getitem__(self, case: str) -> dict[str, Samples]:
        return {figure: Samples(values) for figure, values in self.recorded[case].items()}

    def keep_only(self, cases: list[Case]) -> None:
        names = [case.name for case in cases]
        self.recorded = {name: self.recorded[name] for name in names if name in self.recorded}

    def measure(self, cases: list[Case]) -> None:
        """The cases take turns, so that a change in the machine's speed falls on all alike."""
        for turn in range(max((case.repeats for case in cases), default=0)):
            for case in (case for case in cases if turn < case.repeats):
                start = time.monotonic()
                figures = case.run()
                print(f"  {case.name}: done in {time.monotonic() - start:.0f} s", flush=True)
                if turn == 0:
                    self.recorded[case.name] = {}
                self.add(case.name, figures)

    def add(self, case: str, figures: Figures) -> None:
        for figure, given in figures.items():
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, int | float):
                    self.recorded[case].setdefault(figure, []).append(float(f"{value:.5g}"))
        lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in self.recorded.items()]
        self.path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
