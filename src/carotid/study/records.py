"""A study's results as they now stand: each automatic one, or the correction that replaces it."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any, TypeAlias

from carotid.io.source import Details
from carotid.study.jobs import Recipe, joined
from carotid.study.store import Study

Record: TypeAlias = dict[str, Any]
"""A scan's JSON object without its lines. Keys that begin with an underscore are the store's own, and are not shown."""

_QUERY = """
SELECT scans.id, file, picture, details, recipe, overlay, status, sampled, scans.result AS automatic, edits.result,
    reader, saved_at, corrected, edits.verdict,
    (SELECT min(file) FROM scans AS twin WHERE twin.picture = scans.picture AND twin.status != 'error') AS first
FROM scans LEFT JOIN edits ON edits.id = scans.edit
"""
_PAGE = 2000


def new_record(result: dict[str, Any], details: Details, recipe: Recipe) -> Record:
    return result | vars(details) | {
        "weights": recipe.weights, "version": recipe.version, "duplicate_of": None, "overlay": None, "corrected": False,
        "verdict": None, "reader": None, "reviewed_at": None, "automatic_imt_mean_mm": result["imt_mean_mm"],
    }  # fmt: skip


def records(study: Study, *, by_patient: bool = False) -> Iterator[Record]:
    """By file name, or by patient and without the scans that have none."""
    order = "WHERE patient IS NOT NULL ORDER BY patient, file" if by_patient else "ORDER BY file"
    ids = [row[0] for row in study.db.execute(f"SELECT id FROM scans {order}")]
    # A page at a time: a query left open would lock out a reader who is saving a correction.
    for start in range(0, len(ids), _PAGE):
        page = ids[start : start + _PAGE]
        rows = {row["id"]: row for row in study.db.execute(f"{_QUERY} WHERE scans.id IN ({','.join(map(str, page))})")}
        yield from (_record(rows[scan]) for scan in page)


def record(study: Study, scan: int) -> Record:
    return _record(study.db.execute(f"{_QUERY} WHERE scans.id = ?", (scan,)).fetchone())


def _record(row: sqlite3.Row) -> Record:
    base = new_record(
        json.loads(row["automatic"]), Details(**json.loads(row["details"])), Recipe(**json.loads(row["recipe"]))
    )
    return base | dict(json.loads(row["result"] or "{}")) | {
        "file": row["file"],
        "duplicate_of": None if row["first"] == row["file"] or row["status"] == "error" else row["first"],
        "overlay": row["overlay"],
        "corrected": bool(row["corrected"]),
        "verdict": row["verdict"],
        "reader": row["reader"],
        "reviewed_at": row["saved_at"],
        "_id": row["id"],
        "_picture": row["picture"],
        "_sampled": bool(row["sampled"]),
    }  # fmt: skip


def shown(record: Record) -> Record:
    return {key: value for key, value in record.items() if not key.startswith("_")}


def with_lines(study: Study, record: Record) -> Record:
    """With the boundaries in force, and a loop's series."""
    drawing = study.drawing(record["_id"])
    edited = study.value(
        "SELECT correction FROM edits JOIN scans ON scans.edit = edits.id WHERE scans.id = ?", record["_id"]
    )
    if edited:
        drawing["boundaries"] = None if record["status"] == "refused" else json.loads(edited)["boundaries"]
        drawing["series"] = record.get("_series", drawing.get("series"))
    return joined(record, drawing)
