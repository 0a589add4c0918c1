from itertools import count

import pytest

from carotid.study.people import visits_of

_pictures = count()


def scan(imt, side="left", **values):
    return {
        "patient": "p",
        "visit": None,
        "date": None,
        "site": None,
        "side": side,
        "status": "ok",
        "verdict": None,
        "corrected": False,
        "imt_mean_mm": imt,
        "imt_max_mm": imt and imt + 0.1,
        "lumen_diameter_mm": None,
        "plaques": [],
        "_picture": str(next(_pictures)),
    } | values


def plaque(area, gsm=50):
    return {"area_mm2": area, "gsm": gsm}


def test_each_side_is_averaged_first_and_a_duplicate_counts_once():
    (visit,) = visits_of(
        [scan(0.5, _picture="a"), scan(0.5, _picture="a"), scan(0.7), scan(1.0, "right"), scan(2.0, None)]
    )
    assert (visit["imt_left_mm"], visit["imt_mean_of_means_mm"], visit["imt_mean_of_maxima_mm"]) == (0.6, 0.8, 0.9)
    assert [visit[key] for key in ("scans", "duplicates", "scans_used", "scans_left", "scans_right")] == [5, 1, 3, 2, 1]


def test_imt_is_only_from_trusted_common_carotid_scans():
    left_out = [scan(2.0, site=site) for site in ("Bulb", "ICA", "LICA", "femoral")] + [scan(2.0, status="review")]
    (visit,) = visits_of([*left_out, scan(0.6, site="cervical CCA"), scan(0.8, status="review", verdict="accepted")])
    assert (visit["imt_mean_of_means_mm"], visit["scans_awaiting_review"]) == (0.7, 1)


def test_a_plaque_seen_from_three_angles_is_one_plaque():
    views = [scan(0.6, plaques=[plaque(area)]) for area in (8, 12, 10)]
    (visit,) = visits_of([*views, scan(0.6, "right", status="review", plaques=[plaque(4, 90)])])
    assert [visit[f"plaque_{key}"] for key in ("present", "count", "area_mm2", "gsm")] == [True, 2, 16, 60]
    assert visits_of([scan(None, status="refused", plaques=None)])[0]["plaque_present"] is None


def test_change_compares_each_side_with_itself():
    first = [scan(0.6, date="2020-01-01"), scan(1.0, "right", date="2020-01-01")]
    baseline, later = visits_of([scan(0.64, date="2024-01-01"), *first])
    assert baseline["imt_change_mm_per_year"] is None and later["imt_change_mm_per_year"] == pytest.approx(0.01)
