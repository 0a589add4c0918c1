"""Results by person and visit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from statistics import fmean
from typing import Any, TypeAlias

from carotid.study.records import Record

Visit: TypeAlias = dict[str, Any]

_OTHER_SITES = re.compile(
    r"bulb|bif|sinus|internal|external|(?<![a-z])[lr]?(ica|eca|cfa|sfa)(?![a-z])|femoral|vertebral|subclavian|brachial",
    re.IGNORECASE,
)
_FEWEST_DAYS = 30


def visits(records_by_patient: Iterable[Record]) -> Iterator[Visit]:
    for _, scans in groupby(records_by_patient, lambda each: each["patient"]):
        yield from visits_of(list(scans))


def visits_of(scans: Sequence[Record]) -> list[Visit]:
    """One person's, in order. Scans with no visit are grouped by date."""
    grouped: dict[str, list[Record]] = defaultdict(list)
    for scan in scans:
        grouped[scan["visit"] or scan["date"] or ""].append(scan)

    def order(name: str) -> tuple[str, list[str]]:
        dates = [each["date"] for each in grouped[name] if each["date"]]
        return min(dates, default="9"), [part.zfill(9) for part in re.split(r"(\d+)", name)]

    pictures: set[str] = set()
    rows: list[Visit] = []
    for name in sorted(grouped, key=order):
        distinct = []
        # Of duplicates, the one that a reader has judged speaks for all, and else the one that says most of itself.
        for scan in sorted(
            grouped[name],
            key=lambda each: (
                not each["verdict"],
                not each["corrected"],
                each["imt_mean_mm"] is None,
                not each["side"],
            ),
        ):
            if scan["_picture"] is None or scan["_picture"] not in pictures:
                pictures.add(scan["_picture"])
                distinct.append(scan)
        row = _summarise(grouped[name], distinct)
        earlier = next((each for each in reversed(rows) if each["date"] and each["imt_mean_of_means_mm"]), None)
        rows.append(row | {"imt_change_mm_per_year": _change(earlier, row)})
    return rows


def is_common_carotid(scan: Record) -> bool:
    """Unless its site names the bulb or another artery."""
    return not _OTHER_SITES.search(scan["site"] or "")


def is_trusted(scan: Record) -> bool:
    return bool(scan["status"] == "ok" or scan["verdict"] == "accepted")


def counts_for_imt(scan: Record) -> bool:
    return bool(is_trusted(scan) and scan["imt_mean_mm"] is not None and is_common_carotid(scan))


def _summarise(scans: list[Record], distinct: list[Record]) -> Visit:
    usable = [scan for scan in distinct if counts_for_imt(scan)]
    # A scan of unknown side could tip the balance between the sides, so it counts only where no side is known.
    used = [scan for scan in usable if scan["side"]] or usable
    sides = {side: [scan for scan in used if scan["side"] == side] for side in ("left", "right", None)}

    def of_sides(key: str) -> float | None:
        return _mean(_mean(scan[key] for scan in each) for each in sides.values())

    return {
        "patient": scans[0]["patient"],
        "visit": scans[0]["visit"],
        "date": min((each["date"] for each in scans if each["date"]), default=None),
        "scans": len(scans),
        "duplicates": len(scans) - len(distinct),
        "scans_awaiting_review": sum(each["status"] == "review" and not each["verdict"] for each in distinct),
        "scans_used": len(used),
        "scans_left": len(sides["left"]),
        "scans_right": len(sides["right"]),
        "scans_corrected": sum(each["corrected"] for each in used),
        "imt_left_mm": _mean(scan["imt_mean_mm"] for scan in sides["left"]),
        "imt_right_mm": _mean(scan["imt_mean_mm"] for scan in sides["right"]),
        "imt_mean_of_means_mm": of_sides("imt_mean_mm"),
        "imt_mean_of_maxima_mm": of_sides("imt_max_mm"),
        "lumen_diameter_mm": of_sides("lumen_diameter_mm"),
        **_plaque(distinct),
    }


def _plaque(scans: list[Record]) -> Visit:
    """Several views of one side and site show the same plaques, so only the view with the most plaque counts.

    Scans that await review count too: a wall full of plaque is the commonest reason for that status.
    """
    seen = [
        scan for scan in scans if scan["plaques"] is not None and not re.search("femoral", scan["site"] or "", re.I)
    ]
    largest = {
        (scan["side"], (scan["site"] or "").casefold()): scan["plaques"]
        for scan in sorted(seen, key=lambda each: sum(plaque["area_mm2"] for plaque in each["plaques"]))
    }
    sided = [plaque for (side, _), plaques in largest.items() if side for plaque in plaques]
    plaques = sided or [plaque for each in largest.values() for plaque in each]
    graded = [each for each in plaques if each["gsm"] is not None]
    weight = sum(each["area_mm2"] for each in graded)
    return {
        "plaque_present": bool(plaques) if seen else None,
        "plaque_count": len(plaques) if seen else None,
        "plaque_area_mm2": round(sum(each["area_mm2"] for each in plaques), 3) if seen else None,
        "plaque_gsm": round(sum(each["gsm"] * each["area_mm2"] for each in graded) / weight, 1) if weight else None,
    }


def _change(earlier: Visit | None, now: Visit) -> float | None:
    """Since the last dated visit, comparing each side with itself."""
    if earlier is None or now["date"] is None:
        return None
    days = (date.fromisoformat(now["date"]) - date.fromisoformat(earlier["date"])).days
    sided = any(each[f"scans_{side}"] for each in (earlier, now) for side in ("left", "right"))
    keys = ("imt_left_mm", "imt_right_mm") if sided else ("imt_mean_of_means_mm",)
    changes = [now[key] - earlier[key] for key in keys if now[key] and earlier[key]]
    return round(fmean(changes) * 365.25 / days, 5) if changes and days >= _FEWEST_DAYS else None


def _mean(values: Iterable[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return round(fmean(known), 6) if known else None
