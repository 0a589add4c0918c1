"""Scan to Boundaries."""
