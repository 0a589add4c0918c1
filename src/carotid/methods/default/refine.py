"""Stage two: each wall's LI and MA, to a fraction of a pixel, with their doubt."""

import cv2
import numpy as np

from carotid.boundaries import Boundaries
from carotid.geometry import bridged, tidied
from carotid.methods.default.locate import Course
from carotid.methods.grids import COLUMN_MULTIPLE, STRIP_MM, STRIP_ROWS, Strip, network_input
from carotid.methods.runtime import Network, probability
from carotid.types import Floats, Mask, Pixels, Scale

_ROWS = np.arange(STRIP_ROWS, dtype=np.float32)[:, None]
_PEAK_REACH_ROWS = 6
_THINNEST_WALL_MM = 0.2
_MOST_DOUBT_MM = {"far": 0.3, "near": 0.4}


def refine(refiner: Network, pixels: Pixels, mm_per_pixel: Scale, course: Course) -> Boundaries:
    step = STRIP_MM[0] / mm_per_pixel[0]
    columns = COLUMN_MULTIPLE * (int((course.x[-1] - course.x[0]) / step / COLUMN_MULTIPLE) + 2)
    x = (course.x[0] + course.x[-1]) / 2 + (np.arange(columns) - (columns - 1) / 2) * step
    strips = [
        Strip.along(x, np.interp(x, course.x, bridged(li)), np.interp(x, course.x, bridged(ma)), outward, mm_per_pixel)
        for li, ma, outward in ((course.far_li, course.far_ma, 1), (course.near_li, course.near_ma, -1))
    ]
    greys = [strip.cut(pixels) for strip in strips]
    logits = refiner(np.stack([network_input(grey) for grey in greys]))

    located = (x > course.x[0] - step) & (x < course.x[-1] + step) & (x >= 0) & (x <= pixels.shape[1] - 1)
    lines, doubts = {}, {}
    for wall, strip, grey, maps in zip(("far", "near"), strips, greys, (logits[0, :3], logits[1, 3:]), strict=True):
        rows, doubt_mm = _read_distributions(maps[:2])
        y = strip.y_of(rows)
        thickness_mm = (rows[1] - rows[0]) * STRIP_MM[1]
        # A plaque's outline is vaguer than a thin wall's, and its base may lie in its own shadow.
        plaque_mm = np.maximum(0, thickness_mm - 0.9)
        present = (probability(maps[2].mean(axis=0)) > 0.5) & ((y >= 0) & (y <= pixels.shape[0] - 1)).all(axis=0)
        present &= _has_echo(grey, rows)
        ma_seen = _stretches(present & (doubt_mm[1] < _MOST_DOUBT_MM[wall] + 0.5 * plaque_mm))
        li_sure = (doubt_mm[0] < _MOST_DOUBT_MM[wall] + 0.25 * plaque_mm) & (thickness_mm > _THINNEST_WALL_MM)
        for interface, seen, depth, doubt in zip(
            ("li", "ma"), (_stretches(ma_seen & li_sure), ma_seen), y, doubt_mm, strict=True
        ):
            if seen[located].sum() > 1:
                lines[f"{wall}_{interface}"] = np.c_[x, np.where(seen, depth, np.nan)][located]
                doubts[f"{wall}_{interface}"] = doubt[located]
    return Boundaries.from_lines(lines, doubts)


def _has_echo(grey: Floats, rows: Floats) -> Mask:
    """The network can carry a line on into a screen's blank margin, where there is nothing to see."""
    about = (_ROWS > rows[0] - 10) & (_ROWS < rows[1] + 14)
    return np.asarray(np.where(about, grey, 0).max(axis=0) - np.where(about, grey, 255).min(axis=0) > 4)


def _stretches(seen: Mask) -> Mask:
    return tidied(seen, fill=round(0.7 / STRIP_MM[0]), drop=round(4 / STRIP_MM[0]))


def _read_distributions(logits: Floats) -> tuple[Floats, Floats]:
    """Each column's row, and its spread in mm.

    The row is the mean about the likeliest peak, since the mean of two rival peaks is a place where nothing is. The
    spread is of the whole distribution about that row, so a rival counts as doubt.
    """
    chance = np.exp(logits - logits.max(axis=1, keepdims=True))
    chance /= chance.sum(axis=1, keepdims=True)
    peak = np.stack([cv2.GaussianBlur(each, (0, 0), sigmaX=2, sigmaY=2) for each in chance]).argmax(axis=1)
    rows = peak.astype(np.float32)
    for _ in range(2):
        near_peak = chance * np.exp(-0.5 * np.minimum(((_ROWS - rows[:, None]) / _PEAK_REACH_ROWS) ** 2, 60)) + 1e-30
        rows = (near_peak * _ROWS).sum(axis=1) / near_peak.sum(axis=1)
    return rows, np.sqrt((chance * (_ROWS - rows[:, None]) ** 2).sum(axis=1)) * STRIP_MM[1]
