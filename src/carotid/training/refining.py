"""What the refiner learns: a distribution over depth for LI and MA in each column, and whether the wall is seen."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from carotid.geometry import bridged_depth_at, depth_at
from carotid.methods.grids import STRIP_COLUMNS, STRIP_MM, STRIP_ROWS, Strip, network_input
from carotid.simulation.chance import Chance
from carotid.training.augment import degraded, regraded, restretched
from carotid.training.examples import Draw, Example
from carotid.training.loop import Task
from carotid.training.splicing import TracedStrip, rethickened, spliced
from carotid.types import Floats

_TRACING_WEIGHT = 2.0


def refining(draw: Draw) -> Task:
    def sample(chance: Chance) -> tuple[Floats, ...]:
        while (drawn := _sample(chance, draw)) is None:
            pass
        return drawn

    return Task(sample, _loss, batch_size=8)


def _sample(chance: Chance, draw: Draw) -> tuple[Floats, ...] | None:
    example = draw(chance)
    near = example.lines.near_li is not None and chance.happens(0.4)
    if (wall := _cut(chance, example, near=near)) is None:
        return None
    grey, rows = wall if example.simulated else _varied(chance, wall, draw, near=near)
    seen = np.isfinite(rows).any(axis=0)
    rows[(rows < 0) | (rows > STRIP_ROWS - 1)] = np.nan
    visibility = np.where(seen, 1, 0 if example.simulated else np.nan)
    return network_input(grey), rows, visibility, np.array(near, float), np.array(example.simulated, float)


def _varied(chance: Chance, wall: TracedStrip, draw: Draw, *, near: bool) -> TracedStrip:
    if wall.whole and not near:
        while (other := draw(chance)).simulated:
            pass
        if chance.happens(0.7) and (inner := _cut(chance, other, near=False)) and inner.whole:
            wall = spliced(chance, inner, wall)
        wall = rethickened(chance, wall)
    grey = degraded(chance, wall.grey) if chance.happens(0.5) else wall.grey
    return wall._replace(grey=regraded(chance, grey.clip(0, 255).round().astype(np.uint8)).astype(np.float32))


def _cut(chance: Chance, example: Example, *, near: bool) -> TracedStrip | None:
    traced = (example.lines.near_li, example.lines.near_ma) if near else (example.lines.far_li, example.lines.far_ma)
    guides = [line for line in traced if line is not None and np.isfinite(line[:, 1]).any()]
    if not guides:
        return None
    scale = restretched(chance, example.scan.scale)
    drawn_x = guides[0][np.isfinite(guides[0][:, 1]), 0]
    step = STRIP_MM[0] / scale[0]
    margin = min(0.3 * STRIP_COLUMNS * step, float(drawn_x[-1] - drawn_x[0]) / 2)
    x = (
        chance.between(drawn_x[0] + margin, drawn_x[-1] - margin)
        + (np.arange(STRIP_COLUMNS) - STRIP_COLUMNS / 2) * step
    )
    depths = np.stack([np.full(STRIP_COLUMNS, np.nan) if line is None else depth_at(line, x) for line in traced])
    rough = [bridged_depth_at(line, x) for line in (guides[0], guides[-1])]

    # The locator's error, which is largest in a plaque.
    x_mm, outward = x * scale[0], -1 if near else 1
    error = (chance.normal(0.2) + chance.log_between(0.03, 0.35) * chance.wander(x_mm, 3.5)) / scale[1]
    if chance.happens(0.3):
        error = error + chance.between(0, 0.8) * (rough[0] - rough[1])
    strip = Strip.along(x, rough[0] + error, rough[1] + error, outward, scale)
    pixels = regraded(chance, example.scan.pixels) if example.simulated else example.scan.pixels
    return TracedStrip(strip.cut(pixels), strip.rows_of(depths))


def own_wall(logits: Tensor, near: Tensor) -> Tensor:
    """The three maps of the wall that each strip shows."""
    return torch.where(near[:, None, None, None] > 0, logits[:, 3:], logits[:, :3])


def _loss(logits: Tensor, rows: Tensor, visibility: Tensor, near: Tensor, simulated: Tensor) -> Tensor:
    logits = own_wall(logits, near)
    log_p = logits[:, :2].log_softmax(dim=2)
    labelled, rows = rows.isfinite(), rows.nan_to_num()
    distance = (torch.arange(STRIP_ROWS, device=rows.device)[:, None] - rows[:, :, None]).abs()
    surprise = -((1 - distance).clamp(min=0) * log_p).sum(dim=2)
    mean_row = (log_p.exp() * torch.arange(STRIP_ROWS, device=rows.device)[:, None]).sum(dim=2)
    miss, exact = (mean_row - rows) * labelled, simulated[:, None, None]
    # A reader's points scatter about the edge, so they teach where it lies but not how sharp it is.
    drift = miss.sum(dim=2, keepdim=True) / labelled.sum(dim=2, keepdim=True).clamp(min=1)
    rough = functional.smooth_l1_loss(miss, torch.zeros_like(miss), reduction="none") + drift.abs()
    cost = exact * (surprise + torch.log1p(miss.abs())) + (1 - exact) * _TRACING_WEIGHT * rough
    position = (cost * labelled).sum() / labelled.sum().clamp(min=1)
    seen = logits[:, 2].mean(dim=1)
    return position + functional.binary_cross_entropy_with_logits(seen, visibility.nan_to_num(), visibility.isfinite())
