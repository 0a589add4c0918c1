"""The columns of a study's tables: each one's type, unit and meaning."""

from typing import NamedTuple


class Column(NamedTuple):
    """`kind` is text, number, count, flag or json."""

    kind: str
    unit: str
    meaning: str


_WHO = {
    "patient": Column("text", "", "The person's ID"),
    "visit": Column("text", "", "The visit, as given"),
    "date": Column("text", "", "The date of the scan, as YYYY-MM-DD"),
}

MOTION = {
    "beats": Column("count", "", "Whole beats in a loop that count"),
    "heart_rate_bpm": Column("number", "1/min", "Heart rate"),
    "distension_mm": Column("number", "mm", "Systolic less diastolic lumen diameter, mean over beats"),
    "strain_percent": Column("number", "%", "Distension over diastolic lumen diameter"),
    "distensibility_1e3_per_kpa": Column("number", "0.001/kPa", "Distensibility coefficient, from lumen area"),
    "compliance_mm2_per_kpa": Column("number", "mm²/kPa", "Compliance coefficient"),
    "beta_stiffness": Column("number", "", "Beta stiffness index"),
    "peterson_modulus_kpa": Column("number", "kPa", "Peterson's elastic modulus"),
    "young_modulus_kpa": Column("number", "kPa", "Young's modulus, for a thin wall"),
    "pulse_wave_velocity_m_s": Column("number", "m/s", "Local pulse wave velocity"),
}

MEASUREMENTS = {
    "file": Column("text", "", "The scan's file"),
    **_WHO,
    "side": Column("text", "", "left or right; never guessed"),
    "site": Column("text", "", "The artery or segment, as given"),
    "angle": Column("text", "", "The probe's angle, as given"),
    "status": Column("text", "", "ok, review, refused or error"),
    "reasons": Column("json", "", "Why the status is not ok, and what to do"),
    "imt_mean_mm": Column("number", "mm", "Mean far-wall intima-media thickness over the segment"),
    "imt_max_mm": Column("number", "mm", "Greatest far-wall IMT in the segment"),
    "imt_min_mm": Column("number", "mm", "Least far-wall IMT in the segment"),
    "imt_sd_mm": Column("number", "mm", "Standard deviation of far-wall IMT along the segment"),
    "imt_interval_mm": Column("json", "mm", "90% interval of imt_mean_mm"),
    "imt_segment_x": Column("json", "pixels", "The segment's left and right columns"),
    "imt_segment_length_mm": Column("number", "mm", "The segment's length along the wall"),
    "imt_segment_rule": Column("text", "", "How it was chosen: before_bulb, best_seen or given"),
    "bulb_x": Column("number", "pixels", "The column at which the bulb begins"),
    "near_imt_mean_mm": Column("number", "mm", "Mean near-wall IMT over the segment"),
    "lumen_diameter_mm": Column("number", "mm", "Near LI to far LI, over the segment"),
    "adventitial_diameter_mm": Column("number", "mm", "Near MA to far MA, over the segment"),
    "wall_area_mm2": Column("number", "mm²", "All of the seen far wall between LI and MA: the papers' plaque area"),
    "wall_length_mm": Column("number", "mm", "The length of far wall that wall_area_mm2 covers"),
    "plaque_count": Column("count", "", "Plaques on both walls"),
    "focal_plaque_area_mm2": Column("number", "mm²", "Their summed area, the normal wall beneath included"),
    "plaques": Column("json", "", "Each plaque's position, size and grey levels"),
    **MOTION,
    "motion": Column("json", "", "Everything that a loop gives but its value for each frame"),
    "frame": Column("count", "", "The 0-based frame of a loop that the lines belong to"),
    "mm_per_pixel": Column("json", "mm", "The scale, as [x, y]"),
    "scale_source": Column("text", "", "Where the scale came from"),
    "scanner": Column("text", "", "Maker and model, from the header"),
    "duplicate_of": Column("text", "", "Another file with the same picture"),
    "corrected": Column("flag", "", "A reader changed the result, and these are the corrected numbers"),
    "verdict": Column("text", "", "accepted or rejected, by a reader"),
    "reader": Column("text", "", "Who last saved a change or verdict"),
    "reviewed_at": Column("text", "", "When, in UTC"),
    "automatic_imt_mean_mm": Column("number", "mm", "imt_mean_mm before any correction"),
    "overlay": Column("text", "", "The overlay's path in the study"),
    "method": Column("text", "", "The method that found the lines"),
    "weights": Column("text", "", "A digest of its weights and calibration"),
    "calibration": Column("text", "", "The reader whose tracing style was applied"),
    "protocol": Column("text", "", "mannheim leaves plaque out of IMT; ase includes it"),
    "version": Column("text", "", "The release of carotid"),
    "format_version": Column("count", "", "The version of these columns"),
}

PEOPLE = {
    **_WHO,
    "scans": Column("count", "", "Files at this visit"),
    "duplicates": Column("count", "", "Those that repeat another picture of this person"),
    "scans_awaiting_review": Column("count", "", "Those with status review and no verdict"),
    "scans_used": Column("count", "", "Common carotid scans, ok or accepted, that gave the IMT"),
    "scans_left": Column("count", "", "Of those, on the left"),
    "scans_right": Column("count", "", "Of those, on the right"),
    "scans_corrected": Column("count", "", "Of those, corrected by a reader"),
    "imt_left_mm": Column("number", "mm", "Mean of the left scans' mean IMT"),
    "imt_right_mm": Column("number", "mm", "Mean of the right scans' mean IMT"),
    "imt_mean_of_means_mm": Column("number", "mm", "Mean of the two sides"),
    "imt_mean_of_maxima_mm": Column("number", "mm", "The same for each scan's greatest IMT"),
    "imt_change_mm_per_year": Column("number", "mm/year", "Since the last dated visit, each side against itself"),
    "lumen_diameter_mm": Column("number", "mm", "Mean of the two sides"),
    "plaque_present": Column("flag", "", "Any plaque on any measured scan"),
    "plaque_count": Column("count", "", "Summed over sides and sites, from the view of each that shows most"),
    "plaque_area_mm2": Column("number", "mm²", "The focal area of those plaques"),
    "plaque_gsm": Column("number", "", "Their grey-scale median, weighted by area"),
}
