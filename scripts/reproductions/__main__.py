"""Regenerates the tables and figures of Zhang's thesis, Russo's experiments and our own rules."""

import argparse
from pathlib import Path

from reproductions import best_arm, condorcet_bayes, duels, learned, race, reservoir, strengths
from reproductions.page import Page

PARTS = {
    "table-3.1": reservoir.table_3_1,
    "table-3.2": reservoir.table_3_2,
    "table-3.3": reservoir.table_3_3,
    "table-3.4": reservoir.table_3_4,
    "figure-3.1": reservoir.figure_3_1,
    "figure-4.1": duels.figure_4_1,
    "figure-4.2": duels.figure_4_2,
    "figure-4.3": duels.figure_4_3,
    "figure-4.4": duels.figure_4_4,
    "table-4.1": duels.table_4_1,
    "table-5.1": strengths.table_5_1,
    "table-5.2": strengths.table_5_2,
    "table-5.3": strengths.table_5_3,
    "russo-confidence": best_arm.confidence,
    "russo-allocation": best_arm.allocation,
}
#: These take over an hour together, so they run only when named.
OWN_RULES = {
    "headline": learned.headline,
    "race": race.tables,
    "condorcet-bayes": condorcet_bayes.against_published,
    "condorcet-bayes-growth": condorcet_bayes.growth,
    "learned-duels": learned.duels,
    "learned-others": learned.others,
}


def main(arguments: list[str] | None = None) -> None:
    parts = PARTS | OWN_RULES
    parser = argparse.ArgumentParser(prog="scripts/reproduce", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(parts)}")
    parser.add_argument(
        "--quick", action="store_true", help="a hundredth of the runs, and shorter ones"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("reproduction"), help="the folder to write to"
    )
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - set(parts):
        parser.error(f"there is no {', '.join(unknown)}")
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.names or PARTS:
        page = Page(name, options.out, options.quick)
        parts[name](page)
        text = f"### {parts[name].__doc__}\n\n" + "\n\n".join(page.blocks) + "\n"
        (options.out / f"{name}.md").write_text(text, "utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    main()
