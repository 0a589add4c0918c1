"""The recipe of the shipped weights: python -m carotid.training.recipe WORK NAME...

Each NAME is locator, refiner or one of the three small learned methods, which all learn from simulated scans alone.
They are independent, so they can run side by side, and a run that is stopped goes on from WORK. Each method's model
folder is written in WORK; what ships is a copy of it, without the checkpoints, in carotid/methods/weights.
"""

import sys
from pathlib import Path

import torch

from carotid.methods.model import Model
from carotid.training.examples import mixing, simulated_shard
from carotid.training.networks import PARTS, train_part
from carotid.training.shallow import train_shallow

SEED = 1
SHARDS = 32
STEPS = {"locator": 8_000, "refiner": 11_000}


def make(name: str, work: Path) -> None:
    examples = [each for shard in range(SHARDS if name in STEPS else 4) for each in simulated_shard(SEED, shard, work)]
    method = "default" if name in STEPS else name
    (folder := work / method).mkdir(exist_ok=True)
    if name in STEPS:
        (part,) = (each for each in PARTS["default"] if each.name == name)
        train_part(part, mixing([], examples, 0), folder, steps=STEPS[name], seed=SEED, on_step=_print_progress)
    else:
        train_shallow(name, examples, folder, SEED)
    Model(method).write(folder)


def _print_progress(step: int, loss: float) -> None:
    if step % 500 == 0:
        print(f"step {step}: loss {loss:.3f}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for each in sys.argv[2:]:
        make(each, Path(sys.argv[1]))
