"""Measure carotid ultrasound: a scan goes in, and millimetres come out with a picture to check."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from carotid.boundaries import Boundaries
    from carotid.errors import InputError, Refusal
    from carotid.measurement import Measurement, Plaque
    from carotid.pipeline import measure
    from carotid.scan import Scan

__version__ = "0.1.0"
__all__ = ["Boundaries", "InputError", "Measurement", "Plaque", "Refusal", "Scan", "measure"]

_HOMES = {
    "Boundaries": "boundaries",
    "InputError": "errors",
    "Measurement": "measurement",
    "Plaque": "measurement",
    "Refusal": "errors",
    "Scan": "scan",
    "measure": "pipeline",
}


def __getattr__(name: str) -> object:
    # Importing on first use keeps NumPy and the rest out of `carotid --help`.
    if name not in _HOMES:
        raise AttributeError(f"module 'carotid' has no attribute {name!r}")
    return getattr(import_module(f"carotid.{_HOMES[name]}"), name)
