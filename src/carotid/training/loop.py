"""The training loop: seeded step by step, so that a resumed run ends where an unbroken one does."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from carotid.simulation.chance import Chance
from carotid.types import Floats

_CHECKPOINT_EVERY_S = 60
_MOMENTUM = 0.95


@dataclass(frozen=True)
class Task:
    """What to learn. `sample` gives an input and its targets; `loss` takes the output and the batched targets."""

    sample: Callable[[Chance], tuple[Floats, ...]]
    loss: Callable[..., Tensor]
    batch_size: int


def fit(
    network: nn.Module,
    task: Task,
    *,
    steps: int,
    rate: float,
    seed: int,
    checkpoint: Path,
    orthogonal: bool = True,
    gentle: tuple[nn.Module, float] | None = None,
    on_step: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Train in place, on CUDA where there is one, going on from `checkpoint` if it exists.

    Args:
        orthogonal: Step the filters by Muon and not Adam. Small networks learn faster so; wide ones only cost more.
        gentle: A part of the network, and the share of `rate` that it learns at.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device).train()
    filters = [each for each in network.parameters() if orthogonal and each.ndim == 4 and min(each.shape[:2]) > 2][:-1]
    slow, share = (list(gentle[0].parameters()), gentle[1]) if gentle else ([], 1.0)
    taken = {id(each) for each in filters + slow}
    others = [each for each in network.parameters() if id(each) not in taken]
    adam = torch.optim.Adam([{"params": others}, {"params": slow}], betas=(0.9, 0.99), fused=True)
    momenta, done = [torch.zeros_like(each) for each in filters], 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        network.load_state_dict(state["network"])
        adam.load_state_dict(state["adam"])
        momenta, done = state["momenta"], state["done"]

    saved_at = time.monotonic()
    for step in range(done, steps):
        chance = Chance(seed, step)
        samples = [task.sample(chance) for _ in range(task.batch_size)]
        inputs, *targets = (torch.from_numpy(np.stack(each)).float().to(device) for each in zip(*samples, strict=True))
        loss = task.loss(network(inputs.contiguous(memory_format=torch.channels_last)), *targets)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        now = rate * min((step + 1) / min(50, steps / 4), 1, (steps - step) / (0.7 * steps))
        adam.param_groups[0]["lr"], adam.param_groups[1]["lr"] = now, now * share
        adam.step()
        _orthogonal_step(filters, momenta, now)
        if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S:
            state = {"network": network.state_dict(), "adam": adam.state_dict(), "momenta": momenta, "done": step + 1}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            saved_at = time.monotonic()
        on_step(step + 1, loss.item())
    network.cpu().eval()


@torch.no_grad()
def _orthogonal_step(filters: list[nn.Parameter], momenta: list[Tensor], rate: float) -> None:
    """The Muon update. PyTorch's own takes only matrices, and works in bfloat16, which most processors emulate."""
    for weight, momentum in zip(filters, momenta, strict=True):
        if weight.grad is None:
            continue
        momentum.lerp_(weight.grad, 1 - _MOMENTUM)
        update = weight.grad.lerp(momentum, _MOMENTUM).flatten(1)
        update = update / (update.norm() + 1e-12)
        for _ in range(5):
            gram = update @ update.T
            update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
        weight.mul_(1 - 0.03 * rate).add_(update.view(weight.shape), alpha=-rate * 0.2 * max(update.shape) ** 0.5)
