"""How `carotid measure` prints its results."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from carotid.cli._console import cell, print_json, print_row, say

if TYPE_CHECKING:
    from carotid.io.source import Source


_COLUMNS = {
    "IMT mm": "imt_mean_mm",
    "max mm": "imt_max_mm",
    "lumen mm": "lumen_diameter_mm",
    "wall mm²": "wall_area_mm2",
}


class Results:
    """Prints each result as it comes, and counts them."""

    def __init__(self, sources: Sequence["Source"], as_json: bool, *, listed: bool) -> None:
        self.as_json, self.listed = as_json, listed
        self.statuses: Counter[str] = Counter()
        self.headings = ["file", "status", *_COLUMNS, "plaques", "notes"]
        self.widths = [max((len(each.name) for each in sources), default=4), 7, *map(len, self.headings[2:])]

    def show(self, records: Iterable[dict[str, Any]]) -> None:
        for record in records:
            if self.listed and not self.as_json and not self.statuses:
                print_row(self.headings, self.widths)
            self.statuses[record["status"]] += 1
            if self.as_json:
                print_json(record)
            elif self.listed:
                print_row(_cells(record), self.widths)
            if record["status"] == "error" and (self.as_json or not self.listed):
                say(f"{record['file']}: {record['reasons'][0]}")

    def exit_status(self) -> int:
        return int(bool(self.statuses["error"]) or not self.statuses["ok"] + self.statuses["review"])


def _cells(record: dict[str, Any]) -> list[str]:
    notes = list(record["reasons"])
    if (motion := record["motion"]) and motion["beats"]:
        beats = f"{motion['beats']} beat{'s' * (motion['beats'] > 1)}"
        beta = f", beta {motion['beta_stiffness']:.1f}" if motion["beta_stiffness"] else ""
        stretch = "distension {distension_mm:.2f} mm, strain {strain_percent:.1f}%".format(**motion)
        notes.insert(0, f"{beats}, {stretch}{beta}.")
    notes += [f"Calibrated to {record['calibration']}."] * bool(record["calibration"])
    notes += ["Corrected."] * record["corrected"] + [f"Same picture as {record['duplicate_of']}."] * bool(
        record["duplicate_of"]
    )
    numbers = (cell(record[key], "{:.3f}" if key.startswith("imt") else "{:.2f}") for key in _COLUMNS.values())
    return [
        record["file"],
        record["status"],
        *numbers,
        cell(None if record["plaques"] is None else len(record["plaques"])),
        " ".join(notes),
    ]
