"""Runs the benchmarks, and rewrites their tables and plots in the README and the manual.

A section is a file in sections/. Its cases() makes the inputs and lists what to measure, and its
tables() turns the samples, which are kept in results/, into Markdown."""

import argparse
import importlib
import re
import sys
import time
from dataclasses import replace
from pathlib import Path

from harness import Results, Workloads
from harness.pages import publish
from harness.processes import BUILD, CHECKOUT

SECTIONS = sorted(path.stem for path in (CHECKOUT / "bench" / "sections").glob("*.py"))
SECTIONS.sort(key=lambda name: name != "papers")  # It needs the disk before the others fill it.
sys.path.append(str(CHECKOUT / "python"))


def measure(name: str, work: Workloads, args: argparse.Namespace) -> None:
    print(time.strftime("%X"), name, flush=True)
    cases = list(importlib.import_module(f"sections.{name}").cases(work))
    if args.prepare or not cases:
        return
    results = Results(name)
    results.keep_only(cases)
    chosen = [case for case in cases if re.search(args.only, case.name)]
    results.measure([replace(case, repeats=min(case.repeats, args.repeats)) for case in chosen])


def render(name: str) -> None:
    try:
        tables = importlib.import_module(f"sections.{name}").tables(Results(name))
    except KeyError as missing:
        print(f"{name}: its tables are unchanged, since {missing} has not been measured")
        return
    for marker, text in tables.items():
        print(text, end="\n\n")
        publish(marker, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
    parser.add_argument("--only", default="", metavar="REGEX", help="keep the other cases' samples")
    parser.add_argument("--repeats", type=int, default=sys.maxsize, help="at most")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    parser.add_argument("--render", action="store_true", help="only redraw tables and plots")
    parser.add_argument("--work", type=Path, default=BUILD / "bench", help="on the disk to measure")
    parser.add_argument(
        "--data", type=Path, default=CHECKOUT.parent / "shared" / "data", help="real graphs"
    )
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"{', '.join(unknown)}: the sections are {', '.join(SECTIONS)}")
    args.work.mkdir(parents=True, exist_ok=True)
    work = Workloads(args.work.resolve(), args.data.resolve() if args.data.is_dir() else None)
    for name in args.sections or SECTIONS:
        if not args.render:
            measure(name, work, args)
        if not args.prepare and name != "headline":
            render(name)
    if not args.prepare:
        render("headline")


if __name__ == "__main__":
    main()
