"""Which scans a reader is shown, and in what order. A page costs the same however large the study is."""

import json
from typing import Any, Literal, TypeAlias

from carotid.study.store import Study

Filter: TypeAlias = Literal["to_do", "all", "review", "refused", "error", "sample", "accepted", "rejected", "corrected"]

PAGE = 60

_CONDITIONS = {
    "to_do": "(status != 'ok' OR sampled) AND scans.verdict IS NULL",
    "all": "1",
    "review": "status = 'review'",
    "refused": "status = 'refused'",
    "error": "status = 'error'",
    "sample": "sampled",
    "accepted": "scans.verdict = 'accepted'",
    "rejected": "scans.verdict = 'rejected'",
    "corrected": "corrected",
}
_OWN_EDIT = (
    "(SELECT max(id) FROM edits WHERE scan = scans.id AND reader = :reader AND blind AND content = scans.content)"
)


def page(study: Study, which: Filter, search: str, after: int | None, blind_reader: str | None) -> list[dict[str, Any]]:
    """The most doubtful first. A blind reader gets a shuffled list that says nothing of the automatic results."""
    last = None if after is None else study.row(after)
    values = {
        "reader": blind_reader,
        "search": search.lower(),
        "id": after,
        "doubt": last and last["doubt"],
        "lot": last and last["lot"],
    }
    if blind_reader is None:
        edit, order, conditions = "scans.edit", "doubt DESC, scans.id", [_CONDITIONS[which]]
        conditions += ["doubt <= :doubt AND (doubt < :doubt OR scans.id > :id)"] * (last is not None)
    else:
        own = {
            "to_do": "edits.verdict IS NULL",
            "accepted": "edits.verdict = 'accepted'",
            "rejected": "edits.verdict = 'rejected'",
        }
        edit, order, conditions = _OWN_EDIT, "lot, scans.id", ["status != 'error'", own.get(which, "1")]
        conditions += ["lot >= :lot AND (lot > :lot OR scans.id > :id)"] * (last is not None)
    conditions += ["(instr(lower(file), :search) OR instr(lower(patient), :search))"] * bool(search)
    rows = study.db.execute(
        "SELECT scans.id, file, details, sampled, corrected, edits.verdict, "
        f"coalesce(edits.result, scans.result) AS result FROM scans LEFT JOIN edits ON edits.id = {edit} "
        f"WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT {PAGE}",
        values,
    )
    items = []
    for row in rows:
        details, result = json.loads(row["details"]), json.loads(row["result"])
        item = {
            "id": row["id"],
            "file": row["file"],
            "patient": details["patient"],
            "side": details["side"],
            "verdict": row["verdict"],
        }
        if blind_reader is None:
            item |= {
                "status": result["status"],
                "imt_mean_mm": result["imt_mean_mm"],
                "sampled": bool(row["sampled"]),
                "corrected": bool(row["corrected"]),
            }
        items.append(item)
    return items


def progress(study: Study, blind_reader: str | None) -> dict[str, int]:
    """Unreadable files are listed, but there is nothing to do about them here, so they do not count."""
    tally = study.db.execute("SELECT * FROM tally").fetchall()
    scans = sum(row["count"] for row in tally)
    readable = [row for row in tally if row["status"] != "error"]
    if blind_reader is not None:
        latest = "SELECT max(id) FROM edits WHERE reader = ? AND blind GROUP BY scan"
        done = study.value(f"SELECT count(verdict) FROM edits WHERE id IN ({latest})", blind_reader)
        return {"scans": scans, "listed": sum(row["count"] for row in readable), "done": done}
    listed = [row for row in readable if row["status"] != "ok" or row["sampled"] or row["done"]]
    return {
        "scans": scans,
        "listed": sum(row["count"] for row in listed),
        "done": sum(row["count"] for row in listed if row["done"]),
    }


def set_sample(study: Study, share: float) -> None:
    """Each scan's lot is fixed by its content, so a larger sample holds the smaller one."""
    with study.db:
        study.set("sample", share)
        drawn = "(status = 'ok' AND lot < :share)"
        study.db.execute(f"UPDATE scans SET sampled = {drawn} WHERE sampled != {drawn}", {"share": share})
