"""Scan to Boundaries."""

from pathlib import Path

from carotid.errors import InputError
from carotid.methods.method import Method

__all__ = ["Method", "load_method"]


def load_method(name: str = "default", model: Path | None = None) -> Method:
    """A method by name, with the shipped weights or those in a folder that `carotid train` wrote."""
    if name != "default":
        raise InputError(f"There is no method {name!r}. The methods are: default.")
    from carotid.methods.default import load

    return load(model)
