"""Count how often the first course of `search_courses` is a good one.

python benchmarks/search.py [--catalog REPLY.json] [--misses PART]

The searches in cases/searches.jsonl are model-labelled: each lists the courses that
would be a good first one, and an empty list means that nothing should be offered. The
ranking was tuned on the part "tuning", and never on the part "held out".

They run on the sample, with and without its learning paths. The sample has no
summaries, so for a figure with them, save a reply of the Catalog API and pass it.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from coursekit.tools import courses, samples
from coursekit.tools.course_search.index import Catalog, Listing

SEARCHES = Path(__file__).with_name("cases") / "searches.jsonl"
PARTS = ["tuning", "held out"]


def labelled_searches(part: str) -> list[dict]:
    """Give the searches of one part."""
    cases = map(json.loads, SEARCHES.read_text("utf-8").splitlines())
    return [case for case in cases if case["part"] == part]


def judge(catalog: Catalog, cases: list[dict]) -> list[tuple[dict, str, bool]]:
    """Give each search with its first title, and whether that is a good one.

    A search is left out if the catalog has none of the courses that it lists.
    """
    titles = {course.uid: course.title for course in catalog.courses}
    verdicts = []
    for case in cases:
        good = [titles[uid] for uid in case["good_first"] if uid in titles]
        if case["good_first"] and not good:
            continue

        with patch.object(courses, "load", return_value=(catalog, None)):
            found = courses.search_courses(**case["search"])["courses"]
        if found:
            verdicts.append((case, found[0]["title"], found[0]["title"] in good))
        else:
            verdicts.append((case, "(nothing)", not good))
    return verdicts


def report(name: str, listing: Listing, misses_of: str | None) -> None:
    """Print each part's score on one catalog, in all and by kind of search."""
    catalog = Catalog(listing)
    for part in PARTS:
        verdicts = judge(catalog, labelled_searches(part))
        asked = Counter(case["kind"] for case, _, _ in verdicts)
        right = Counter(case["kind"] for case, _, is_good in verdicts if is_good)
        share = right.total() / asked.total()
        print(f"{name}, {part}: {right.total()} of {asked.total()} ({share:.0%})")
        print("   ", ", ".join(f"{kind} {right[kind]}/{asked[kind]}" for kind in asked))

        for case, title, is_good in verdicts:
            if part == misses_of and not is_good:
                print(f"    {case['search']} gave {title}")


def main() -> None:
    """Score the sample, and a saved reply if one is given."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalog", type=Path, help="a saved reply of the Catalog API")
    parser.add_argument("--misses", choices=PARTS, help="list this part's misses")
    options = parser.parse_args()

    files = {"Sample": samples.FOLDER / "catalog.json", "Reply": options.catalog}
    for name, file in files.items():
        if file is None:
            continue
        listing = Listing.model_validate_json(file.read_bytes())
        report(name, listing, options.misses)
        without_paths = listing.model_copy(update={"learningPaths": None})
        report(f"{name} without paths", without_paths, options.misses)


if __name__ == "__main__":
    main()
