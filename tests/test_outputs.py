"""Reports and exports of one small study, whose names try to be formulas, markup and SQL."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import NormalDist

import highdicom
import openpyxl
import pyarrow.parquet
import pydicom
import pytest
from helpers import SCALE, clear_scan, dicom, program, rows, run, run_json, save
from test_loops import loop, stretched

from carotid.study.columns import MEASUREMENTS

HOSTILE = "=1+1'); DROP TABLE scans;--<script>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    untidy = dicom(
        SOPClassUID="1.2.840.10008.5.1.4.1.1.6",
        PatientName="Müller^Zoë",
        PatientID="007",
        SpecificCharacterSet="ISO_IR 100",
    )
    del untidy.PatientSex, untidy.AccessionNumber
    save(untidy, folder / "secret-folder" / "still.dcm")
    save(loop(stretched(clear_scan(2)[0]), PatientID="007"), folder / "secret-folder" / "loop.dcm")
    save(clear_scan(1, 0.8)[0], folder / "secret-folder" / "<b>.png")
    (folder / "secret-folder" / "list.csv").write_text(
        "file,mm_per_pixel,patient,side,date,sbp,dbp\nstill.dcm,,007,left,2020-03-04,,\nloop.dcm,,007,left,2022-03-04,120,80\n"
        f"<b>.png,{SCALE},{HOSTILE},right,2021-05-06,,\n"
    )
    (folder / "people.csv").write_text(
        "patient,sex,age,sbp,bp_treated,smoker,diabetes,bmi\n007,m,50,140,0,0,0,30\n8,f,50,120,0,0,0,25\n"
    )
    run("measure", folder / "secret-folder" / "list.csv", "--out", folder / "study")
    return folder / "study"


def test_cells_stay_text_in_every_format(study):
    for kind in ("csv", "xlsx", "parquet"):
        run("export", study, "--format", kind)
    assert [row["patient"] for row in rows(study / "export" / "csv" / "people.csv")] == ["007", "007", f"'{HOSTILE}"]
    book = openpyxl.load_workbook(study / "export" / "xlsx" / "study.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["people"]["A"][2:]] == [("007", "s"), (HOSTILE, "s")]
    table = pyarrow.parquet.read_table(study / "export" / "parquet" / "measurements.parquet").to_pydict()
    assert table["patient"] == [HOSTILE, "007", "007"] and table["strain_percent"][1] == pytest.approx(8, abs=0.3)
    described = {row["column"]: row["unit"] for row in rows(study / "export" / "csv" / "dictionary.csv")}
    assert set(MEASUREMENTS) <= set(described) and described["wall_area_mm2"] == "mm²"


def test_risk_is_joined_to_the_study_and_lone_ids_are_listed(study):
    done = run("risk", study.parent / "people.csv", "--study", study, "--json")
    scanned, unscanned = map(json.loads, done.stdout.splitlines())
    assert scanned["imt_mean_of_means_mm"] == pytest.approx(0.7, abs=0.04) and scanned["plaque_present"] is False
    men_of_50 = NormalDist(0.6235, 0.08625)
    assert scanned["imt_percentile"] == pytest.approx(100 * men_of_50.cdf(scanned["imt_mean_of_means_mm"]), abs=0.1)
    assert unscanned["imt_percentile"] is None and "no scans (1): 8" in done.stderr and HOSTILE in done.stderr


def test_reports_are_self_contained_and_escape_text(study):
    run("report", study, "--people", study.parent / "people.csv")
    pages = {path.name: path.read_text() for path in (study / "report").rglob("*.html")}
    assert len(pages) == 3 and not any(
        "<script" in page or "<b>.png" in page or "http" in page.replace("http-equiv", "") for page in pages.values()
    )
    (person,) = (page for name, page in pages.items() if name.startswith("007"))
    assert person.count("data:image") == 2 and "<svg" in person and "heart failure" in person
    assert "Refusals by reason" in pages["index.html"]


def test_pseudonymised_outputs_hold_no_id_path_or_date(study, tmp_path):
    for kind in ("csv", "tracings"):
        run("export", study, "--format", kind, "--pseudonymise", "--out", tmp_path / kind)
    run("report", study, "--pseudonymise", "--people", study.parent / "people.csv", "--out", tmp_path / "report")
    for path in (each for each in tmp_path.rglob("*") if each.is_file()):
        for secret in ("secret-folder", "still.dcm", "DROP", "2020-", "2022-", ",007,", " 007<", ">007<"):
            assert secret not in path.name + path.read_text(), (path, secret)
    assert sorted(row["date"] for row in rows(tmp_path / "csv" / "people.csv")) == [
        "1900-01-01",
        "1900-01-01",
        "1902-01-01",
    ]
    assert {row["patient"] for row in rows(study / "pseudonyms.csv")} == {"007", f"'{HOSTILE}"}
    run("export", study, "--format", "dicom", "--pseudonymise", status=2)


def test_exported_tracings_are_a_dataset(study):
    run("export", study, "--format", "tracings")
    (found,) = run_json("evaluate", study / "export" / "tracings" / "scans.csv", "--reference", "automatic")
    assert found["imt"]["n"] == 3 and found["imt"]["mae_mm"] < 0.001


@pytest.fixture(scope="module")
def exported(study):
    assert "identify the patient" in run("export", study, "--format", "dicom").stdout
    return sorted((study / "export" / "dicom").iterdir())


def test_dicom_results_join_their_sources_study_and_read_back(study, exported):
    assert len(exported) == 10
    for name in ("still", "loop"):
        source = pydicom.dcmread(study.parent / "secret-folder" / f"{name}.dcm")
        overlay, report, segmentation = (path for path in exported if path.name.startswith(name))
        for path in (overlay, report, segmentation):
            written = pydicom.dcmread(path)
            assert (written.StudyInstanceUID, written.PatientName) == (
                source.StudyInstanceUID,
                source.PatientName or "",
            )
        (group,) = highdicom.sr.srread(report).content.get_image_measurement_groups()
        imt = group.get_measurements()[0]
        (row,) = (each for each in rows(study / "measurements.csv") if each["file"].endswith(f"{name}.dcm"))
        assert (
            imt.value == pytest.approx(float(row["imt_mean_mm"]))
            and group.finding_sites[0].laterality.meaning == "Left"
        )
        assert len(imt.referenced_coordinates) == 2
        lumen = pydicom.dcmread(segmentation).pixel_array[0]
        assert lumen[:, 250].sum() * SCALE == pytest.approx(6, abs=0.15)


def test_dicom_results_pass_the_validators(exported):
    for path in exported:
        checked = subprocess.run([program("dciodvfy"), path], capture_output=True, text=True, errors="replace")
        assert checked.returncode == 0 and "Error" not in checked.stderr, checked.stderr
        if path.stem.endswith("report"):
            dumped = subprocess.run([program("dsrdump"), path], capture_output=True, text=True, errors="replace")
            assert dumped.returncode == 0 and "Far wall intima-media thickness" in dumped.stdout, dumped.stderr


def test_orthanc_files_them_in_the_sources_study(study, exported, tmp_path):
    # Orthanc listens on every interface, so it runs in a network namespace that has only loopback.
    sources = sorted((study.parent / "secret-folder").glob("*.dcm"))
    command = [
        program("unshare"),
        "--net",
        "--map-root-user",
        sys.executable,
        Path(__file__).with_name("orthanc_store.py"),
    ]
    done = subprocess.run(
        [*command, program("ip"), program("Orthanc"), tmp_path, *sources, *exported],
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    studies = json.loads(done.stdout)
    assert len(studies) == 12 and len(set(studies.values())) == 3
    for name in ("still", "loop"):
        assert len({each for file, each in studies.items() if file.startswith(name)}) == 1
