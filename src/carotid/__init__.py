"""Measure carotid ultrasound."""
