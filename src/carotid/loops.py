"""Measuring a loop: one frame sets the lines, tracking gives the waveform, and end-diastolic frames give the IMT."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from carotid.errors import InputError
from carotid.geometry import depth_at, runs
from carotid.io.recording import Recording, grey_of
from carotid.measurement import Measurement, Motion
from carotid.phenotypes.beats import Beat, find_beats
from carotid.phenotypes.stiffness import with_stiffness
from carotid.phenotypes.tracking import Tracker
from carotid.types import Floats, Pixels

Still: TypeAlias = Callable[[int, Pixels, tuple[float, float] | None], Measurement]
"""Measures one frame, over a given segment or its own."""

_REFERENCE_TRIES = 8
_REMEMBERED_BYTES = 64 << 20
_MOST_BEATS_FOR_IMT = 6
_OF_WALL = ("imt_mean_mm", "imt_max_mm", "imt_min_mm", "imt_sd_mm", "near_imt_mean_mm")


@dataclass(frozen=True)
class _Track:
    """`shift_mm` has a row for each frame: along, near wall, far wall. It is NaN where the walls were lost."""

    reference: Measurement
    shift_mm: Floats
    diameter_mm: Floats
    skipped: tuple[int, ...]


def measure_loop(
    recording: Recording, still: Still, frames_per_second: float | None, blood_pressure_mmhg: tuple[float, float] | None
) -> Measurement:
    reference = _reference(recording, still, range(recording.frame_count))
    if reference.status == "refused":
        return reference
    if reference.lumen_diameter_mm is None:
        return _as_still(reference, "Both walls must be seen to follow the beats")
    recording = recording.remembering(_REMEMBERED_BYTES)
    track = _follow(recording, reference)
    if (lost := np.isnan(track.diameter_mm)).mean() > 0.4:
        # The probe may have settled somewhere else for most of the loop.
        stretch = max(runs(lost), key=lambda run: run.stop - run.start)
        second = _reference(recording, still, range((stretch.start + stretch.stop) // 2, stretch.stop), reference)
        if second is not reference and second.lumen_diameter_mm is not None:
            track = min(track, _follow(recording, second), key=lambda each: int(np.isnan(each.diameter_mm).sum()))

    times_s, timing_source = _timing(recording, frames_per_second)
    r_waves = recording.r_waves_s if times_s is not None else ()
    clock = np.arange(recording.frame_count, dtype=float) if times_s is None else times_s
    beats = find_beats(clock, track.diameter_mm, track.shift_mm[:, 1:].mean(axis=1), r_waves)
    steady = [beat for beat in beats if beat.steady]
    diastoles = _diastoles(recording, still, track, steady[:_MOST_BEATS_FOR_IMT])
    if diastoles:
        result = _averaged(diastoles, track.reference)
        offsets = [
            each.lumen_diameter_mm - track.diameter_mm[each.frame] for each in diastoles if each.lumen_diameter_mm
        ]
        track = replace(track, diameter_mm=track.diameter_mm + (np.median(offsets) if offsets else 0))
    else:
        why = "The probe slips in every beat" if beats and not steady else "The loop holds no whole, clear beat"
        result, steady = _as_still(track.reference, why), []

    motion = replace(
        _summarise(steady, track.diameter_mm, timed=times_s is not None),
        beats_left_out=len(beats) - len(steady),
        imt_beat_sd_mm=_spread([each.imt_mean_mm for each in diastoles if each.imt_mean_mm]),
        end_diastole=("r_wave" if len(r_waves) > 1 else "smallest_diameter") if steady else None,
        timing_source=timing_source,
        skipped_frames=track.skipped,
        time_s=None if times_s is None else tuple(times_s.tolist()),
        diameter_mm=tuple(None if np.isnan(each) else each for each in track.diameter_mm.tolist()),
        shift_px=_shifts_px(track, result),
    )
    if blood_pressure_mmhg:
        motion = with_stiffness(motion, result.imt_mean_mm, blood_pressure_mmhg)
    reasons = (*result.reasons, *_doubts(motion))
    return replace(result, motion=motion, reasons=reasons, status="review" if reasons else "ok")


def _reference(
    recording: Recording, still: Still, among: Sequence[int], fallback: Measurement | None = None
) -> Measurement:
    """The first of a few spread frames that raises no doubt, else the best of them."""
    best = None
    for index, pixels in recording.frames(among[:: max(1, len(among) // _REFERENCE_TRIES)]):
        if pixels is not None:
            result = still(index, pixels, None)
            best = min(best or result, result, key=lambda each: (each.lumen_diameter_mm is None, each.doubt))
            if best.status == "ok":
                break
    if (best := best or fallback) is None:
        raise InputError("Its frames are cut short or damaged.")
    return best


def _follow(recording: Recording, reference: Measurement) -> _Track:
    scan, lines = reference.scan, reference.boundaries
    assert scan and lines and lines.near_li is not None and lines.far_li is not None
    assert reference.imt_segment_x and reference.lumen_diameter_mm
    wall_mm = reference.imt_mean_mm or 0.7
    tracker = Tracker(scan.pixels, scan.scale, lines.near_li, lines.far_li, reference.imt_segment_x, wall_mm)
    shift_mm, skipped = np.full((recording.frame_count, 3), np.nan), []
    for index, pixels in recording.frames(range(recording.frame_count)):
        if pixels is None:
            skipped.append(index)
        elif position := tracker.follow(grey_of(pixels)):
            shift_mm[index] = position[:3]
    diameter_mm = reference.lumen_diameter_mm + (shift_mm[:, 2] - shift_mm[:, 1]) * tracker.across_wall
    return _Track(reference, shift_mm, diameter_mm, tuple(skipped))


def _timing(recording: Recording, frames_per_second: float | None) -> tuple[Floats | None, str | None]:
    """A given rate replaces a video's, but not the scanner's own times."""
    if recording.times_s is not None and not recording.nominal_rate:
        return recording.times_s, "DICOM header"
    if frames_per_second:
        return np.arange(recording.frame_count) / frames_per_second, "given"
    return recording.times_s, None if recording.times_s is None else "video header"


def _diastoles(recording: Recording, still: Still, track: _Track, beats: list[Beat]) -> list[Measurement]:
    """Each beat's end-diastolic frame, with its IMT averaged over the neighbours in which the artery is as narrow."""
    assert track.reference.imt_segment_x and track.reference.mm_per_pixel
    diameter, (left, right) = track.diameter_mm, track.reference.imt_segment_x
    beat_of = {
        frame: beat.start
        for beat in beats
        for frame in range(max(0, beat.start - 2), beat.start + 2)
        if diameter[frame] - diameter[beat.start] <= 0.2 * (diameter[beat.peak] - diameter[beat.start])
    }
    results: dict[int, dict[int, Measurement]] = {beat.start: {} for beat in beats}
    slid = track.shift_mm[:, 0] / track.reference.mm_per_pixel[0]
    # The networks release the interpreter's lock, so one frame's can run beside another frame's geometry.
    with ThreadPoolExecutor(2) as threads:
        pending = {
            at: threads.submit(still, at, pixels, (left + float(slid[at]), right + float(slid[at])))
            for at, pixels in recording.frames(sorted(beat_of))
            if pixels is not None
        }
    for at, future in pending.items():
        if future.result().status != "refused":
            results[beat_of[at]][at] = future.result()
    # A frame in which the method and the tracker disagree about the far wall has lost it in haze.
    agreeing = {
        start: {at: each for at, each in frames.items() if _agrees(each, track)} for start, frames in results.items()
    }
    return [
        replace(frames[min(frames, key=lambda at: abs(at - start))], **_means(frames.values(), _OF_WALL))
        for start, frames in agreeing.items()
        if frames
    ]


def _agrees(result: Measurement, track: _Track) -> bool:
    """Whether its far LI is within 0.2 mm of where the reference frame's has been tracked to."""
    assert result.boundaries and result.imt_segment_x and result.mm_per_pixel and track.reference.boundaries
    found, tracked = result.boundaries.far_li, track.reference.boundaries.far_li
    assert found is not None and tracked is not None
    (along, _, down), x = track.shift_mm[result.frame], np.linspace(*result.imt_segment_x, 20)
    scale_x, scale_y = result.mm_per_pixel
    apart_mm = (depth_at(found, x) - depth_at(tracked, x - along / scale_x)) * scale_y - down
    return bool((np.abs(apart_mm) < 0.2).mean() > 0.7)


def _means(results: Collection[Measurement], names: tuple[str, ...]) -> dict[str, Any]:
    known = {name: [value for each in results if (value := getattr(each, name)) is not None] for name in names}
    return {name: float(np.mean(values)) if values else None for name, values in known.items()}


def _averaged(diastoles: list[Measurement], reference: Measurement) -> Measurement:
    """Numbers are means over the beats; the lines and the picture are those of the most typical beat."""
    means = _means(diastoles, (*_OF_WALL, "lumen_diameter_mm", "adventitial_diameter_mm"))
    imt = means["imt_mean_mm"]
    typical = min(diastoles, key=lambda each: abs((each.imt_mean_mm or 99) - (imt or 0)))
    margin = typical.imt_interval_mm and (typical.imt_interval_mm[1] - typical.imt_interval_mm[0]) / 2
    return replace(
        typical,
        **means,
        imt_interval_mm=(imt - margin, imt + margin) if margin else None,
        imt_segment_rule=reference.imt_segment_rule,
        reasons=reference.reasons or typical.reasons,
    )


def _as_still(result: Measurement, why: str) -> Measurement:
    reason = f"{why}, so frame {result.frame} was measured as a still. It may not be at end-diastole."
    return replace(result, status="review", reasons=(*result.reasons, reason))


def _summarise(beats: list[Beat], diameter_mm: Floats, *, timed: bool) -> Motion:
    if not beats:
        return Motion(beats=0)
    diastolic, systolic = diameter_mm[[beat.start for beat in beats]], diameter_mm[[beat.peak for beat in beats]]
    periods, distension = np.array([beat.period for beat in beats]), systolic - diastolic
    strain = 100 * distension / diastolic
    return Motion(
        beats=len(beats),
        heart_rate_bpm=float(60 / periods.mean()) if timed else None,
        heart_rate_sd_bpm=_spread(60 / periods) if timed else None,
        distension_mm=float(distension.mean()),
        distension_sd_mm=_spread(distension),
        strain_percent=float(strain.mean()),
        strain_sd_percent=_spread(strain),
        diastolic_diameter_mm=float(diastolic.mean()),
        systolic_diameter_mm=float(systolic.mean()),
        beat_frames=tuple((beat.start, beat.peak, beat.end) for beat in beats),
    )


def _spread(values: Sequence[float] | Floats) -> float | None:
    return float(np.std(values, ddof=1)) if len(values) > 1 else None


def _shifts_px(track: _Track, result: Measurement) -> tuple[tuple[float, float, float] | None, ...]:
    assert result.mm_per_pixel
    scale = np.array(result.mm_per_pixel)[[0, 1, 1]]
    shifts = np.round((track.shift_mm - np.nan_to_num(track.shift_mm[result.frame])) / scale, 2).tolist()
    return tuple(None if np.isnan(along) else (along, near, far) for along, near, far in shifts)


def _doubts(motion: Motion) -> list[str]:
    doubts = []
    if motion.skipped_frames:
        listed = ", ".join(map(str, motion.skipped_frames[:5])) + ", …" * (len(motion.skipped_frames) > 5)
        doubts.append(f"Damaged frames were skipped ({listed}). Export the loop again if you can.")
    if motion.heart_rate_bpm and not 30 <= motion.heart_rate_bpm <= 200:
        doubts.append(
            f"A heart rate of {motion.heart_rate_bpm:.0f} is implausible. Give the true frame rate with --fps."
        )
    if motion.imt_beat_sd_mm and motion.imt_beat_sd_mm > 0.05:
        doubts.append(f"IMT varies by {motion.imt_beat_sd_mm:.2f} mm from beat to beat. Check the lines.")
    if motion.strain_percent and motion.strain_percent > 25:
        doubts.append("A strain over 25% is implausible in a carotid artery. Check that this is not the jugular vein.")
    return doubts
