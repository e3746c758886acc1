"""What the sections are written with."""

from .cases import Case, Figures, Results, Samples
from .machine import GIB, afresh, cold, disk_rates, evict
from .pages import DOCS, table
from .processes import contender, graphwell, run_json, timed
from .workloads import Workloads

__all__ = [
    "DOCS",
    "GIB",
    "Case",
    "Figures",
    "Results",
    "Samples",
    "Workloads",
    "afresh",
    "cold",
    "contender",
    "disk_rates",
    "evict",
    "graphwell",
    "run_json",
    "table",
    "timed",
]
