"""From one reader's tracings to a model folder, with its cross-validated scores."""

import hashlib
import json
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from carotid.boundaries import Boundaries
from carotid.errors import InputError, Refusal
from carotid.evaluation.comparison import Comparison, compare_method
from carotid.io.datasets import Case
from carotid.methods.calibration import FEWEST_TRACINGS, Calibration
from carotid.methods.catalogue import CATALOGUE
from carotid.methods.loading import build_method, load_method, model_folder
from carotid.methods.model import Model, weight_files
from carotid.settings import Settings
from carotid.training.examples import SHARD, Example, mixing, simulated_shard

_SHALLOW = ("mlp-ensemble", "rbf-elm", "autoencoder")
_CALIBRATED = ("fcn-wall", "two-stage")
_MOST_CALIBRATION_SCANS = 40
_REAL_SHARE = 0.35


@dataclass(frozen=True)
class Plan:
    """How to train. The fields are the options of `carotid train`."""

    method: str = "default"
    steps: int = 300
    folds: int = 10
    seed: int = 0
    simulated: int = 0
    from_scratch: bool = False
    pretrained: bool = False
    calibrate_only: bool = False
    model: Path | None = None

    def __post_init__(self) -> None:
        learns = self.method == "default" or self.method in _SHALLOW or self.deep
        if self.calibrate_only:
            load_method(self.method, self.model)
        elif not learns:
            raise InputError(f"{self.method} has nothing to train. --calibrate-only fits it to a reader's style.")
        if self.pretrained and not self.deep:
            raise InputError("--pretrained is for fcn-lumen, fcn-wall, two-stage and densenet.")
        if self.model and not self.calibrate_only and (self.method != "default" or self.from_scratch):
            raise InputError("--model gives a start to the default method and to --calibrate-only, and to no other.")
        if self.folds == 1:
            raise InputError("Cross-validation needs at least 2 folds. --folds 0 leaves it out.")

    @property
    def deep(self) -> bool:
        return self.method in CATALOGUE and CATALOGUE[self.method].deep

    @property
    def start(self) -> Path | None:
        """The model whose weights this one begins with."""
        inherits = self.calibrate_only or (self.method == "default" and not self.from_scratch)
        return model_folder(self.method, self.model) if inherits else None


class Trainer:
    """Trains into `folder`. Unfinished work is in its `work` folder, and the same plan takes it up again."""

    def __init__(
        self, plan: Plan, cases: Sequence[Case], reader: str, folder: Path, report: Callable[[str, int, int], None]
    ):
        self.plan, self.reader, self.folder, self.report = plan, reader, folder, report
        self.cases = [case for case in cases if _has_far_wall(case.tracings[reader])]
        if not self.cases:
            raise InputError(f"{reader} has traced no far_li.")
        self.work = folder / "work"
        self._found: dict[tuple[Path | None, int], Boundaries] = {}
        self.examples = [_example(case, reader) for case in self.cases]
        if (
            plan.method == "fcn-lumen"
            and not plan.simulated
            and all(each.lines.near_li is None for each in self.examples)
        ):
            raise InputError(f"fcn-lumen needs near_li, which {reader} has not traced. Add --simulated 2000.")

    def run(self) -> Comparison | None:
        """The scores of each fold's model on the patients that it did not see, pooled."""
        folds = self._folds()
        self._claim_folder()
        started, scored = time.monotonic(), []
        for number, held_out in enumerate(folds, 1):
            model = self.work / f"fold-{number}"
            self._fit(
                [at for at in range(len(self.cases)) if at not in held_out], model, f"fold {number} of {len(folds)}"
            )
            scored.append(
                compare_method(
                    [self.cases[at] for at in sorted(held_out)], self.reader, Settings(model=model), workers=0
                )
            )
        final = self.work / "final"
        self._fit(range(len(self.cases)), final, "all patients")
        pooled = scored and replace(
            scored[0],
            compared=f"{self.plan.method}, cross-validated",
            rows=[row | {"fold": number} for number, each in enumerate(scored, 1) for row in each.rows],
            trained_patients=sorted(patient for each in scored for patient in each.trained_patients),
            settings=None,
        )
        record = self._identity() | {"minutes": round((time.monotonic() - started) / 60, 1), "folds": len(folds)}
        record["cross_validated"] = pooled.summary() if pooled else None
        (self.folder / "scores.json").write_text(json.dumps(record, indent=1), encoding="utf-8")
        for path in (*weight_files(final), final / "model.json"):
            shutil.copyfile(path, self.folder / path.name)
        shutil.rmtree(self.work)
        return pooled or None

    def _identity(self) -> dict[str, Any]:
        plan = asdict(self.plan) | {"model": self.plan.model and self.plan.model.name}
        return {"format_version": 1, "reader": self.reader, "scans": len(self.cases), **plan}

    def _claim_folder(self) -> None:
        if (self.folder / "model.json").exists():
            raise InputError(f"{self.folder}: already holds a model. Choose another folder.")
        tracings = [(each.scan.fingerprint, each.scan.scale, each.lines.to_dict()) for each in self.examples]
        identity = json.dumps(self._identity() | {"data": hashlib.sha256(repr(tracings).encode()).hexdigest()})
        claim = self.work / "plan.json"
        if self.work.exists() and (not claim.exists() or claim.read_text(encoding="utf-8") != identity):
            raise InputError(
                f"{self.work}: is from a run with other data or options. Repeat those, or choose another folder."
            )
        self.work.mkdir(parents=True, exist_ok=True)
        claim.write_text(identity, encoding="utf-8")

    def _folds(self) -> list[set[int]]:
        """A patient's scans are always in one fold."""
        if not self.plan.folds:
            return []
        patients = sorted({case.patient for case in self.cases})
        if unnamed := next((case for case in self.cases if case.source.details.patient is None), None):
            raise InputError(
                f"{unnamed.source.name}: names no patient, and folds are by patient. Add a patient column."
            )
        if len(patients) < 2:
            raise InputError("Cross-validation needs at least 2 patients. --folds 0 leaves it out.")
        shuffled = np.random.default_rng(self.plan.seed).permutation(patients).tolist()
        count = min(self.plan.folds, len(patients))
        fold_of = {patient: at % count for at, patient in enumerate(shuffled)}
        return [{at for at, case in enumerate(self.cases) if fold_of[case.patient] == fold} for fold in range(count)]

    @cached_property
    def _simulated(self) -> list[Example]:
        shards = -(-self.plan.simulated // SHARD)
        made: list[Example] = []
        for shard in range(shards):
            self.report("simulating", shard, shards)
            made += simulated_shard(
                1000 + self.plan.seed, shard, self.work, min(SHARD, self.plan.simulated - len(made))
            )
        return made

    def _fit(self, chosen: Sequence[int], folder: Path, label: str) -> None:
        if (folder / "model.json").exists():
            return
        folder.mkdir(exist_ok=True)
        plan, examples = self.plan, [self.examples[at] for at in chosen]
        calibration = None
        if plan.calibrate_only:
            for path in weight_files(plan.start) if plan.start else ():
                shutil.copyfile(path, folder / path.name)
            calibration = self._style(examples, plan.start)
            if calibration is None:
                raise InputError(
                    f"Calibration needs at least {FEWEST_TRACINGS} scans that {self.reader} traced and the method "
                    "measures, outside each fold."
                )
        elif plan.method in _SHALLOW:
            from carotid.training.shallow import train_shallow

            self.report(label, 0, 1)
            train_shallow(plan.method, examples + self._simulated, folder, plan.seed)
        else:
            # A network that copied one reader's offsets would apply them only to pictures like that reader's. So it
            # learns from tracings without them, and the calibration puts them back on every picture alike.
            style = self._style(examples, plan.start) if plan.start else None
            lessons = (
                [replace(each, lines=style.without_offsets(each.lines, each.scan.scale)) for each in examples]
                if style
                else examples
            )
            self._fit_networks([self.cases[at].patient for at in chosen], lessons, folder, label)
            if plan.method in _CALIBRATED:
                only_ma = [replace(each, lines=Boundaries(far_ma=each.lines.far_ma)) for each in examples]
                calibration = self._style(only_ma[:_MOST_CALIBRATION_SCANS], folder)
            elif style:
                calibration = self._style(examples, folder)
        inherited = Model.read(plan.start).trained_on if plan.start else ()
        trained_on = tuple(sorted({*inherited, *(each.scan.fingerprint for each in examples)}))
        Model(plan.method, self.reader, trained_on, calibration).write(folder)

    def _fit_networks(self, patients: list[str], examples: list[Example], folder: Path, label: str) -> None:
        try:
            from carotid.training.networks import PARTS, train_part
        except ModuleNotFoundError as error:
            raise InputError(
                f'Training networks needs {error.name}. In the checkout, run: pip install ".[train]"'
            ) from error
        grouped = defaultdict(list)
        for patient, example in zip(patients, examples, strict=True):
            grouped[patient].append(example)
        plan, draw = self.plan, mixing(list(grouped.values()), self._simulated, _REAL_SHARE)
        for part in PARTS[plan.method]:
            if part.name == "locator" and plan.start:
                # Tracings show only where an artery is, so tuning on them would unlearn when to refuse.
                shutil.copyfile(plan.start / "locator.onnx", folder / "locator.onnx")
                continue
            name, steps = f"{label}: {part.name}", max(1, round(plan.steps * part.share))
            train_part(
                part, draw, folder, steps=steps, seed=plan.seed, start=plan.start, pretrained=plan.pretrained,
                on_step=lambda step, loss: self.report(name, step, steps),  # noqa: B023
            )  # fmt: skip

    def _style(self, examples: list[Example], weights: Path | None) -> Calibration | None:
        """How the reader's lines lie against those that these weights give."""
        method, pairs = build_method(Model(self.plan.method), weights), []
        for done, example in enumerate(examples):
            self.report("calibrating", done, len(examples))
            with suppress(Refusal):
                if (key := (weights, id(example.scan))) not in self._found:
                    self._found[key] = method.find(example.scan)
                pairs.append((self._found[key], example.lines, example.scan.scale))
        return Calibration.fit(self.reader, pairs)


def _has_far_wall(lines: Boundaries) -> bool:
    return lines.far_li is not None and bool(np.isfinite(lines.far_li[:, 1]).any())


def _example(case: Case, reader: str) -> Example:
    scan = case.scan()
    left, top, right, bottom = scan.pane
    lines = case.tracings[reader]
    for name, line in lines.items():
        drawn = line[np.isfinite(line[:, 1])]
        if len(drawn) and ((drawn < (left - 2, top - 2)).any() or (drawn > (right + 2, bottom + 2)).any()):
            raise InputError(f"{case.source.name}: {reader}'s {name} lies outside the picture. x and y are its pixels.")
    return Example(replace(scan, rgb=None), lines)
