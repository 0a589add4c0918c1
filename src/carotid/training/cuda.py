"""Keeping a GPU busy with networks so small that launching their kernels takes longer than running them."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

_WARM_UP_STEPS = 3


class RecordedStep:
    """A training step that is run a few times, recorded as a CUDA graph, and from then on replayed."""

    def __init__(self, step: Callable[[Sequence[Tensor]], Tensor]) -> None:
        torch.backends.cudnn.benchmark = True
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self._batch: list[Tensor] = []

    def __call__(self, batch: Sequence[Tensor]) -> Tensor:
        self._batch = self._batch or [each.cuda() for each in batch]
        for held, each in zip(self._batch, batch, strict=True):
            held.copy_(each, non_blocking=True)
        self._calls += 1
        if self._calls <= _WARM_UP_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                loss = self._step(self._batch)
            torch.cuda.synchronize()
            return loss
        if self._calls == _WARM_UP_STEPS + 1:
            # The loader's thread goes on pinning memory meanwhile, which the default mode takes for an error.
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._loss = self._step(self._batch)
        self._graph.replay()
        return self._loss
