"""New walls from traced ones, so that a network cannot learn a few patients by heart.

The media is dark and even, so one patient's intima can be joined there to another's adventitia, at any distance.
"""

from typing import NamedTuple

import cv2
import numpy as np

from carotid.geometry import bridged, smoothed
from carotid.methods.grids import STRIP_COLUMNS, STRIP_ROWS
from carotid.simulation.chance import Chance
from carotid.types import Floats

_ROWS, _COLUMNS = np.indices((STRIP_ROWS, STRIP_COLUMNS), np.float32)
# Of the way from LI to MA: past the intima's echo, and short of the adventitia's.
_MEDIA = 0.62


class TracedStrip(NamedTuple):
    """A straightened wall's grey levels, and the rows of its LI and MA in each column, NaN where there is none."""

    grey: Floats
    rows: Floats

    @property
    def whole(self) -> bool:
        return bool(np.isfinite(self.rows).any(axis=1).all())

    @property
    def course(self) -> tuple[Floats, Floats]:
        """The media's row and the wall's thickness, in every column."""
        li, ma = (smoothed(bridged(each), 3) for each in self.rows)
        return li + _MEDIA * (ma - li), ma - li


def spliced(chance: Chance, inner: TracedStrip, outer: TracedStrip) -> TracedStrip:
    """The lumen and intima of one wall on the adventitia of another."""
    media = outer.course[0]
    shift = inner.course[0] - media
    inner_bright, outer_bright = (float(np.percentile(each.grey, 95)) for each in (inner, outer))
    gain = outer_bright / max(10, inner_bright) * chance.log_between(0.7, 1.3)
    above = np.clip((media - _ROWS) / 3 + 0.5, 0, 1)
    grey = above * gain * _slid(inner.grey, shift) + (1 - above) * outer.grey
    return TracedStrip(grey.astype(np.float32), np.stack([inner.rows[0] - shift, outer.rows[1]]))


def rethickened(chance: Chance, wall: TracedStrip) -> TracedStrip:
    """With its media stretched or squeezed, by about 0.12 mm."""
    media, thickness = wall.course
    lift = 1 + chance.normal(2.5) + chance.between(0, 1.2) * chance.wander(_COLUMNS[0], 15)
    lift = np.maximum(lift, -0.2 * thickness)
    # Rows are added above the media's middle, so that the adventitia's edge keeps its sharpness.
    lifted = (media - _ROWS) / (4 + 2 * np.abs(lift)) + 0.5 - 0.5 * np.maximum(lift, 0) / (2 + np.abs(lift))
    return TracedStrip(_slid(wall.grey, lift * np.clip(lifted, 0, 1)), np.stack([wall.rows[0] - lift, wall.rows[1]]))


def _slid(grey: Floats, up_rows: Floats) -> Floats:
    rows = (_ROWS + up_rows).astype(np.float32)
    return np.asarray(cv2.remap(grey, _COLUMNS, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT), np.float32)
