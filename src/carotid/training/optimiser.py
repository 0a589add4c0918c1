"""How weights are stepped: filters by Muon, the rest by Adam."""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.03


class Optimiser:
    """Its rates are tensors, so that a step recorded as a CUDA graph follows them.

    Args:
        orthogonal: Step the filters by Muon and not Adam. Small networks learn faster so; wide ones only cost more.
        gentle: A part of the network, and the share of the rate that it learns at.
    """

    def __init__(self, network: nn.Module, *, orthogonal: bool, gentle: tuple[nn.Module, float] | None) -> None:
        self._filters = [
            each
            for name, each in network.named_parameters()
            if orthogonal and each.ndim == 4 and min(each.shape[:2]) > 2 and "head" not in name
        ]
        self._momenta = [torch.zeros_like(each) for each in self._filters]
        slow, self._slow_share = (list(gentle[0].parameters()), gentle[1]) if gentle else ([], 1.0)
        taken = {id(each) for each in self._filters + slow}
        others = [each for each in network.parameters() if id(each) not in taken]
        device = others[0].device
        groups = [{"params": each, "lr": torch.zeros((), device=device)} for each in (others, slow)]
        self._adam = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True, capturable=device.type == "cuda")

    def set_rate(self, rate: float) -> None:
        for group, share in zip(self._adam.param_groups, (1, self._slow_share), strict=True):
            group["lr"].fill_(rate * share)

    @torch.no_grad()
    def step(self) -> None:
        self._adam.step()
        rate = self._adam.param_groups[0]["lr"]
        kept = 1 - _WEIGHT_DECAY * rate
        for weight, momentum in zip(self._filters, self._momenta, strict=True):
            if weight.grad is not None:
                momentum.lerp_(weight.grad, 1 - _MOMENTUM)
                update = _orthogonalised(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
                weight.mul_(kept).addcmul_(update.view(weight.shape), rate, value=-0.2 * max(update.shape) ** 0.5)

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        self._momenta = state["momenta"]


def _orthogonalised(update: Tensor) -> Tensor:
    """PyTorch's own Muon takes only matrices, and works in bfloat16, which most processors emulate."""
    update = update / (update.norm() + 1e-12)
    for _ in range(5):
        gram = update @ update.T
        update = update.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), update, beta=3.4445)
    return update
