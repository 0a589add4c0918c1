"""Scans with known truth."""

from carotid.simulation.stills import Simulated, simulate_impostor, simulate_scan

__all__ = ["Simulated", "simulate_impostor", "simulate_scan"]
