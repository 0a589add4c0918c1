from pathlib import Path
from typing import Annotated

import typer

from carotid.cli._console import progress, say


def run(
    out: Annotated[Path, typer.Option(help="The folder for scans/, scans.csv and traces.csv.")],
    count: Annotated[int, typer.Option(min=1, help="How many scans.")] = 20,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    readers: Annotated[int, typer.Option(min=0, max=20, help="Simulated readers to add beside the reader truth.")] = 0,
    frames: Annotated[int, typer.Option(min=1, max=4000, help="More than 1 makes loops.")] = 1,
    plain: Annotated[bool, typer.Option("--plain", help="Walls with no plaque, shadow or loss of contact.")] = False,
) -> None:
    """Write simulated scans with their exact boundaries."""
    from carotid.simulation.dataset import write_dataset

    with progress("scans") as report:
        write_dataset(
            out,
            count,
            seed=seed,
            readers=readers,
            frames=frames,
            plain=plain,
            on_scans=lambda done: report("simulating", done, count),
        )
    say(f"Wrote {count} simulated scans, listed in {out / 'scans.csv'}")
