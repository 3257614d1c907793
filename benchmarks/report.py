"""The records of a run, as JSON and as a table."""

import json
from collections.abc import Iterable
from typing import Any

from corrdim_jax import files

HEADS = ("input", "size", "contender", "seconds", "× ours", "ns each", "compile s", "peak GB")


def publish(records: Iterable[dict[str, Any]], facts: dict[str, Any], output: str) -> int:
    """Prints and saves each record as it comes. Returns 1 if any answer disagreed."""
    files.check_writable(output)
    kept: list[dict[str, Any]] = []
    ours: dict[Any, float] = {}
    print(json.dumps(facts), end="\n\n")
    print("| " + " | ".join(HEADS) + " |\n" + "|---" * len(HEADS) + "|")
    for record in records:
        race = record["input"], record["size"]
        cells = [record["input"], f"{record['size']:,}", record["contender"]]
        if "seconds" in record:
            # Samplers draw different numbers of tokens, so they are compared by the token.
            cost = record.get("ns_per_token", record["seconds"])
            if record["contender"] == "ours":
                ours[race] = cost
            if race in ours:
                record["ratio"] = cost / ours[race]
            each = "ns_per_token" if "ns_per_token" in record else "ns_per_pair"
            figures = ("seconds", "ratio", each, "compile_seconds", "peak_gb")
            cells += [f"{record[name]:.3g}" if name in record else "" for name in figures]
        else:
            verdict = "disagrees" if "disagrees" in record else "skipped"
            cells.append(f"{verdict}: {record[verdict]}")
        print("| " + " | ".join(cells) + " |", flush=True)
        kept.append(record)
        with files.writing(output) as file:
            file.write(
                json.dumps({"format_version": 1, **facts, "records": kept}, indent=1).encode()
            )
    return int(any("disagrees" in record for record in kept))
