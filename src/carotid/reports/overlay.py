"""The picture that shows where a scan's numbers came from.

It shows only a band round the artery, because names are burned into a screen's margins.
"""

import textwrap
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from carotid.boundaries import Boundaries
from carotid.errors import InputError
from carotid.geometry import bridged, bridged_depth_at, depth_at, runs
from carotid.measurement import Measurement, Motion
from carotid.scan import Scan
from carotid.types import Floats, Points

Colour = tuple[int, int, int]

# From Okabe and Ito's palette, whose colours stay apart in every common colour blindness.
LI, MA, PLAQUE, REFERENCE = (240, 228, 66), (86, 180, 233), (230, 140, 185), (230, 159, 0)
_PAPER, _INK, _FAINT = (16, 19, 24), (238, 240, 243), (150, 158, 170)
_STATUS = {"ok": (0, 190, 140), "review": REFERENCE, "refused": (235, 110, 40), "error": (235, 110, 40)}
_WIDTH, _PAD = 1120, 20
_INNER = _WIDTH - 2 * _PAD
_ABOVE_MM, _BELOW_MM = 2.0, 3.5


@dataclass(frozen=True)
class _View:
    """A box of the scan in millimetres, drawn at so many dots a millimetre."""

    scan: Scan
    left_mm: float
    top_mm: float
    dots_per_mm: float
    size: tuple[int, int]

    def place(self, points: Points) -> Floats:
        return np.asarray((points * self.scan.scale - (self.left_mm, self.top_mm)) * self.dots_per_mm)

    def render(self, band: Points) -> NDArray[Any]:
        step_x, step_y = (each * self.dots_per_mm for each in self.scan.scale)
        grid = np.array([[step_x, 0, -self.left_mm * self.dots_per_mm], [0, step_y, -self.top_mm * self.dots_per_mm]])
        grey = cv2.warpAffine(self.scan.pixels, grid, self.size, flags=cv2.INTER_CUBIC)
        inside = np.zeros_like(grey)
        cv2.fillPoly(inside, [_fixed(self.place(band))], 255, cv2.LINE_8, 4)
        picture = cv2.cvtColor(cv2.bitwise_and(grey, inside), cv2.COLOR_GRAY2RGB)
        return np.asarray(cv2.add(picture, (*_PAPER, 0), dst=picture, mask=cv2.bitwise_not(inside)))

    def line(self, picture: NDArray[Any], line: Points, colour: Colour) -> None:
        pieces = [_fixed(self.place(line[run])) for run in runs(np.isfinite(line[:, 1]))]
        cv2.polylines(picture, pieces, False, colour, 1, cv2.LINE_AA, 4)


def draw_overlay(
    result: Measurement,
    reference: Boundaries | None = None,
    *,
    framing: Boundaries | None = None,
    at_frame: int | None = None,
) -> Image.Image:
    """A scan that has no boundaries gets its status and reasons alone.

    Args:
        reference: A reader's tracing, drawn as dots.
        framing: The lines that decide what is shown, if not the result's own. It holds a video still.
        at_frame: Where to mark the waveform.
    """
    if result.boundaries is not None and result.scan is None:
        raise InputError("This result no longer has its scan, so it cannot be drawn.")
    panels = [_heading(result)]
    if result.scan is not None and result.boundaries is not None:
        framing = framing or result.boundaries
        band = _band(result.scan, framing)
        panels.append(_artery(result, _fit(result.scan, band, _INNER, 520), band, reference))
        waveform = result.motion is not None
        wall = _wall(result, result.scan, framing, band, reference, _INNER // 2 - 10 if waveform else _INNER)
        if result.motion is not None:
            wall = _beside(wall, _waveform(result.motion, result.frame if at_frame is None else at_frame, wall.height))
        panels.append(wall)
    panels.append(_footer(result, reference is not None))
    height = sum(panel.height + 12 for panel in panels) + 2 * _PAD - 12
    page, top = Image.new("RGB", (_WIDTH, height + height % 2), _PAPER), _PAD
    for panel in panels:
        page.paste(panel, ((_WIDTH - panel.width) // 2, top))
        top += panel.height + 12
    return page


def _band(scan: Scan, lines: Boundaries) -> Points:
    """The outline of what may be shown, in pixels."""
    drawn = [line for _, line in lines.items() if np.isfinite(line[:, 1]).any()]
    seen_x = np.concatenate([line[np.isfinite(line[:, 1]), 0] for line in drawn])
    x = np.linspace(seen_x.min(), seen_x.max(), 60)
    depths = np.array([bridged_depth_at(line, x) for line in drawn])
    top = depths.min(axis=0) - (_ABOVE_MM if lines.near_li is not None else 5) / scan.scale[1]
    bottom = depths.max(axis=0) + _BELOW_MM / scan.scale[1]
    top, bottom = (np.polyval(np.polyfit(x - x[0], edge, 3), x - x[0]) for edge in (top, bottom))
    outline = np.concatenate([np.c_[x, top], np.c_[x, bottom][::-1]])
    return np.asarray(np.clip(outline, scan.pane[:2], np.array(scan.pane[2:]) - 1))


def _fit(scan: Scan, box: Points, width: int, height: int) -> _View:
    corner, extent = box.min(axis=0) * scan.scale, np.maximum(np.ptp(box, axis=0) * scan.scale, 1)
    dots = float(min(width / extent[0], height / extent[1]))
    return _View(scan, corner[0], corner[1], dots, (max(1, round(extent[0] * dots)), max(1, round(extent[1] * dots))))


def _lines(view: _View, result: Measurement, band: Points, reference: Boundaries | None) -> NDArray[Any]:
    assert result.boundaries is not None
    picture = view.render(band)
    for plaque in result.plaques or ():
        if wall := result.boundaries.wall(plaque.wall):
            x = np.linspace(*plaque.x, 50)
            li, ma = (np.c_[x, bridged(depth_at(line, x))] for line in wall)
            tinted = cv2.fillPoly(picture.copy(), [_fixed(view.place(np.r_[li, ma[::-1]]))], PLAQUE, cv2.LINE_AA, 4)
            cv2.addWeighted(picture, 0.78, tinted, 0.22, 0, dst=picture)
    for name, line in result.boundaries.items():
        view.line(picture, line, LI if name.endswith("li") else MA)
    for _, line in reference.items() if reference else ():
        for point in _fixed(view.place(line[np.isfinite(line[:, 1])][:: max(1, len(line) // 40)])).tolist():
            cv2.circle(picture, point, 30, REFERENCE, -1, cv2.LINE_AA, 4)
    return picture


def _artery(result: Measurement, view: _View, band: Points, reference: Boundaries | None) -> Image.Image:
    assert result.boundaries is not None and result.boundaries.far_li is not None
    picture = _lines(view, result, band, reference)
    far = result.boundaries.far_li if result.boundaries.far_ma is None else result.boundaries.far_ma

    def beside(line: Points, x: Floats, mm: float) -> list[tuple[float, float]]:
        y = bridged_depth_at(line, x) + mm / view.scan.scale[1]
        return [(across, down) for across, down in view.place(np.c_[x, y]).tolist()]

    ends = np.array(result.imt_segment_x or ())
    tops, below = beside(far, ends, 0.7), beside(far, ends, 1.9)
    for colour, width in ((_PAPER, 3), (_INK, 1)) if below else ():
        cv2.polylines(picture, [_fixed(np.array([tops[0], *below, tops[1]]))], False, colour, width, cv2.LINE_AA, 4)
    panel = Image.fromarray(picture)
    pen = ImageDraw.Draw(panel)
    if below:
        middle = ((below[0][0] + below[1][0]) / 2, (below[0][1] + below[1][1]) / 2 + 0.4 * view.dots_per_mm)
        _label(pen, middle, f"{result.imt_segment_length_mm:.0f} mm segment", _INK, "mt", panel.width)
    for plaque in result.plaques or ():
        if wall := result.boundaries.wall(plaque.wall):
            far_wall = plaque.wall == "far"
            (spot,) = beside(wall[0], np.array([plaque.thickest_x]), -0.4 if far_wall else 0.4)
            text = f"plaque {'about ' * plaque.shadowed}{plaque.thickness_mm:.1f} mm"
            _label(pen, spot, text, PLAQUE, "mb" if far_wall else "mt", panel.width)
    _scale_bar(pen, panel, view, 5)
    return panel


def _wall(
    result: Measurement, scan: Scan, framing: Boundaries, band: Points, reference: Boundaries | None, width: int
) -> Image.Image:
    assert framing.far_li is not None
    left, right = result.imt_segment_x or (band[:, 0].min(), band[:, 0].max())
    x = np.linspace(left, right, 40)
    lines = [line for line in (framing.far_li, framing.far_ma) if line is not None]
    depths = np.array([bridged_depth_at(line, x) for line in lines])
    margin_x, margin_y = 0.4 / scan.scale[0], (1.4 if width < _INNER else 0.8) / scan.scale[1]
    box = np.array([[left - margin_x, depths.min() - margin_y], [right + margin_x, depths.max() + margin_y]])
    view = _fit(scan, box, width, 320)
    panel = Image.fromarray(_lines(view, result, band, reference))
    pen = ImageDraw.Draw(panel)
    pen.text((8, 6), "Far wall, magnified", _FAINT, _font(14))
    _scale_bar(pen, panel, view, 1)
    return panel


def _waveform(motion: Motion, at_frame: int | None, height: int) -> Image.Image:
    width, height = _INNER // 2 - 10, max(height, 190)
    picture = np.full((height, width, 3), _PAPER, np.uint8)
    diameter = np.array(motion.diameter_mm, dtype=float)
    clock = np.array(motion.time_s or range(len(diameter)), dtype=float)
    low, high = (np.nanmin(diameter) - 0.04, np.nanmax(diameter) + 0.04) if np.isfinite(diameter).any() else (0, 1)
    left, top, bottom = 44, 26, height - 22
    points = np.c_[
        left + clock / clock[-1] * (width - left - 6), bottom - (diameter - low) / (high - low) * (bottom - top)
    ]
    for start, _, end in motion.beat_frames:
        cv2.rectangle(
            picture, (round(points[start, 0]) + 1, top), (round(points[end, 0]) - 1, bottom), (32, 39, 50), -1
        )
    if at_frame is not None:
        cv2.line(picture, (round(points[at_frame, 0]), top), (round(points[at_frame, 0]), bottom), _FAINT)
    cv2.polylines(picture, [_fixed(points[run]) for run in runs(np.isfinite(diameter))], False, _INK, 1, cv2.LINE_AA, 4)
    for start, peak, _ in motion.beat_frames:
        for frame, colour in ((start, MA), (peak, REFERENCE)):
            cv2.circle(picture, _fixed(points[frame]).tolist(), 48, colour, -1, cv2.LINE_AA, 4)
    panel = Image.fromarray(picture)
    pen, font = ImageDraw.Draw(panel), _font(13)
    pen.text((left, 4), "Lumen diameter, mm. Shaded beats count", _FAINT, _font(14))
    pen.text((left - 6, top), f"{high:.2f}", _FAINT, font, "rt")
    pen.text((left - 6, bottom), f"{low:.2f}", _FAINT, font, "rb")
    pen.text((left, bottom + 5), "0", _FAINT, font)
    pen.text(
        (width - 4, bottom + 5), f"{clock[-1]:.1f} s" if motion.time_s else f"frame {clock[-1]:.0f}", _FAINT, font, "ra"
    )
    return panel


def _beside(left: Image.Image, right: Image.Image) -> Image.Image:
    both = Image.new("RGB", (_INNER, max(left.height, right.height)), _PAPER)
    both.paste(left, (0, (both.height - left.height) // 2))
    both.paste(right, (_INNER - right.width, 0))
    return both


def _heading(result: Measurement) -> Image.Image:
    figures = [("Mean IMT", result.imt_mean_mm, "{:.2f} mm"), ("Max IMT", result.imt_max_mm, "{:.2f} mm")]
    figures.append(("Lumen", result.lumen_diameter_mm, "{:.2f} mm"))
    if motion := result.motion:
        figures += [("Distension", motion.distension_mm, "{:.2f} mm"), ("Strain", motion.strain_percent, "{:.1f}%")]
    else:
        figures.append(("Near-wall IMT", result.near_imt_mean_mm, "{:.2f} mm"))
        figures.append(("Wall area", result.wall_area_mm2, "{:.1f} mm²"))
    figures.append(("Plaques", None if result.plaques is None else len(result.plaques), "{}"))
    panel = Image.new("RGB", (_INNER, 56), _PAPER)
    pen = ImageDraw.Draw(panel)
    for place, (name, value, form) in enumerate(figures):
        if place == 0 and result.imt_interval_mm:
            name += " (90%: {:.2f}–{:.2f})".format(*result.imt_interval_mm)
        x = 165 * place + 50 * (place > 0)
        pen.text((x, 0), name, _FAINT, _font(14))
        pen.text((x, 20), "–" if value is None else form.format(value), _INK, _font(26))
    pen.text((_INNER, 0), "Status", _FAINT, _font(14), "ra")
    pen.text((_INNER, 20), result.status, _STATUS[result.status], _font(26), "ra")
    return panel


def _footer(result: Measurement, has_reference: bool) -> Image.Image:
    lines = [line for reason in result.reasons for line in textwrap.wrap(reason, 130)]
    panel = Image.new("RGB", (_INNER, 21 * len(lines) + 20), _PAPER)
    pen = ImageDraw.Draw(panel)
    for row, line in enumerate(lines):
        pen.text((0, 21 * row), line, _STATUS[result.status], _font(15))
    keys = [("lumen-intima", LI), ("media-adventitia", MA), *[("reader", REFERENCE)] * has_reference]
    x, y = 0.0, panel.height - 9
    for name, colour in keys if result.boundaries else ():
        pen.line([(x, y), (x + 20, y)], colour, 2)
        pen.text((x + 27, y), name, _FAINT, _font(13), "lm")
        x += 50 + pen.textlength(name, _font(13))
    calibrated = f"Calibrated to {result.calibration}. " if result.calibration else ""
    pen.text((_INNER, y), f"{calibrated}Research use only; not a medical device", _FAINT, _font(13), "rm")
    return panel


def _label(
    pen: ImageDraw.ImageDraw, at: tuple[float, float], text: str, colour: Colour, anchor: str, width: int
) -> None:
    half = pen.textlength(text, _font(14)) / 2 + 4
    pen.text(
        (min(max(at[0], half), width - half), at[1]),
        text,
        colour,
        _font(14),
        anchor,
        stroke_width=2,
        stroke_fill=_PAPER,
    )


def _scale_bar(pen: ImageDraw.ImageDraw, panel: Image.Image, view: _View, length_mm: int) -> None:
    left, right, y = 10, 10 + length_mm * view.dots_per_mm, panel.height - 12
    pen.line([(left - 1, y), (right + 1, y)], _PAPER, 5)
    pen.line([(left, y), (right, y)], _INK, 3)
    _label(pen, ((left + right) / 2, y - 6), f"{length_mm} mm", _INK, "mb", panel.width)


def _fixed(points: Floats) -> NDArray[np.int32]:
    """Sixteenths of a dot, as OpenCV draws them."""
    return np.round(points * 16).astype(np.int32)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's own font, found without the cost of importing Matplotlib."""
    package = find_spec("matplotlib")
    assert package is not None and package.origin is not None
    path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
