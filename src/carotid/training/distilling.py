"""The refiner as the pupil of a wider one, whose whole distributions say more than one true row does."""

from pathlib import Path

import torch
from torch import Tensor

from carotid.simulation.chance import Chance
from carotid.training import unet
from carotid.training.examples import Draw
from carotid.training.export import restore
from carotid.training.loop import Task, half_precision
from carotid.training.refining import own_wall, refining
from carotid.types import Floats

_TRUTH_WEIGHT = 0.5


def distilling(draw: Draw, teacher_file: Path) -> Task:
    teacher, plain = unet.teacher(), refining(draw)
    restore(teacher, teacher_file)

    def sample(chance: Chance) -> tuple[Floats, ...]:
        strip, *targets = plain.sample(chance)
        return strip, strip, *targets

    def loss(logits: Tensor, strips: Tensor, rows: Tensor, visibility: Tensor, near: Tensor, exact: Tensor) -> Tensor:
        with torch.no_grad(), half_precision():
            taught = teacher.to(strips.device)(strips.contiguous(memory_format=torch.channels_last)).float()
        wanted, given = (own_wall(each, near)[:, :2].contiguous() for each in (taught, logits))
        surprise, labelled = -(wanted.softmax(dim=2) * given.log_softmax(dim=2)).sum(dim=2), rows.isfinite()
        copying = (surprise * labelled).sum() / labelled.sum().clamp(min=1)
        return _TRUTH_WEIGHT * plain.loss(logits, rows, visibility, near, exact) + copying

    return Task(sample, loss, plain.batch_size)
