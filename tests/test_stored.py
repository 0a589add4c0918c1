"""What each released format version stored, from simulated scans, still opens."""

import shutil
from pathlib import Path

import pytest
from helpers import SCALE, clear_scan, rows, run

import carotid

VERSION_1 = Path(__file__).parent / "stored" / "version-1"


def test_a_study_of_version_1_keeps_its_results_and_corrections(tmp_path):
    study = shutil.copytree(VERSION_1 / "study", tmp_path / "study")
    run("export", study, "--out", tmp_path)
    corrected, untouched = rows(tmp_path / "measurements.csv")
    assert (corrected["imt_mean_mm"], corrected["automatic_imt_mean_mm"]) == ("0.901344", "0.721509")
    assert (corrected["verdict"], corrected["reader"], corrected["side"]) == ("accepted", "simulated", "left")
    assert (untouched["imt_mean_mm"], untouched["corrected"]) == ("0.721468", "False")
    run("export", study, "--format", "tracings", "--out", tmp_path / "traced")
    assert {row["reader"] for row in rows(tmp_path / "traced" / "traces.csv")} == {"automatic", "simulated"}


def test_a_model_of_version_1_keeps_its_calibration():
    pixels = clear_scan()[0]
    plain = carotid.measure(pixels, mm_per_pixel=SCALE, method="edge")
    calibrated = carotid.measure(pixels, mm_per_pixel=SCALE, model=VERSION_1 / "model")
    assert calibrated.imt_mean_mm - plain.imt_mean_mm == pytest.approx(0.1, abs=0.005)
