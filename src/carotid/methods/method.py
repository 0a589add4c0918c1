"""What every way of finding the walls has in common."""

from collections.abc import Callable
from dataclasses import dataclass

from carotid.boundaries import Boundaries
from carotid.scan import Scan


@dataclass(frozen=True)
class Method:
    """A way from a scan to its boundaries, ready to run.

    Attributes:
        find: Gives the boundaries inside `scan.pane`, or raises `Refusal`.
        weights: Identifies the trained weights and any calibration, by content.
        calibration: The reader whose tracing style is applied.
        trained_on: The fingerprints of the scans that it was trained or calibrated on.
    """

    name: str
    find: Callable[[Scan], Boundaries]
    weights: str | None = None
    calibration: str | None = None
    trained_on: frozenset[str] = frozenset()
