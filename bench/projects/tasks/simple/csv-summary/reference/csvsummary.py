"""Sums up the numeric columns of CSV text."""

from __future__ import annotations

import csv
import io
from statistics import mean


def summarize(text: str) -> dict[str, dict[str, float]]:
    reader = csv.DictReader(io.StringIO(text, newline=""))
    rows = list(reader)
    summary = {}
    for name in reader.fieldnames or []:
        try:
            values = [float(row[name]) for row in rows if row[name]]
        except ValueError:
            continue
        if values:
            summary[name] = {"count": len(values), "min": min(values), "max": max(values), "mean": mean(values)}
    return summary
