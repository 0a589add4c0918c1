"""The default method: a locator finds the artery, and a refiner traces each wall."""

from dataclasses import replace
from pathlib import Path

from carotid.boundaries import Boundaries
from carotid.errors import Refusal
from carotid.methods.default.locate import NO_ARTERY, locate
from carotid.methods.default.refine import refine
from carotid.methods.method import Finder
from carotid.methods.runtime import Network
from carotid.scan import Scan

_LEAST_CONFIDENCE = 0.88
_FULL_CONFIDENCE = 0.95
_CLOSE_RIVAL = 0.5


def build(weights: Path) -> Finder:
    locator, refiner = Network(weights / "locator.onnx"), Network(weights / "refiner.onnx")

    def find(scan: Scan) -> Boundaries:
        course = locate(locator, scan.pixels, scan.scale)
        if course.confidence < _LEAST_CONFIDENCE:
            raise Refusal(NO_ARTERY)
        reasons = []
        if course.confidence < _FULL_CONFIDENCE:
            reasons.append("The vessel is indistinct. Check that it is the carotid artery in long axis.")
        if course.rival > _CLOSE_RIVAL:
            reasons.append("Two vessels are in view. Check that the lines are on the common carotid artery.")
        return replace(refine(refiner, scan.pixels, scan.scale, course), review_reasons=tuple(reasons))

    return find
