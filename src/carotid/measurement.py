"""The numbers of one scan."""

from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from carotid.boundaries import Boundaries, Wall
from carotid.scan import Scan
from carotid.types import Scale

if TYPE_CHECKING:
    from PIL.Image import Image

FORMAT_VERSION = 1

Status: TypeAlias = Literal["ok", "review", "refused", "error"]
Protocol: TypeAlias = Literal["mannheim", "ase"]
SegmentRule: TypeAlias = Literal["before_bulb", "best_seen", "given"]


@dataclass(frozen=True)
class Plaque:
    """A stretch of wall that meets the Mannheim definition.

    Attributes:
        x: Its left and right ends, in pixels.
        thickness_mm: The greatest distance from MA to LI.
        thickest_x: Where that is, in pixels.
        area_mm2: Between LI and MA over `x`, the normal wall beneath included.
        ase_grade: 1 under 1.5 mm, 2 under 2.5 mm, else 3.
        gsm: Grey-scale median, with blood at 0 and adventitia at 190.
        black_area_mm2: Juxtaluminal black area: darker than 25 on that scale, and touching the lumen.
        narrowing_percent: The lumen's loss of diameter at this spot. It is not a NASCET grade.
        shadowed: Shadow hides the base, so thickness and area are estimates.
    """

    wall: Wall
    x: tuple[float, float]
    thickness_mm: float
    thickest_x: float
    length_mm: float
    area_mm2: float
    ase_grade: int
    gsm: float | None
    black_area_mm2: float | None
    narrowing_percent: float | None
    shadowed: bool


@dataclass(frozen=True, eq=False)
class Measurement:
    """The result for one scan. What was not measured is None; `plaques` is empty when the walls were seen and had none.

    `scan` is kept for `plot`, and is no part of `to_dict`.
    """

    file: str | None = None
    method: str | None = None
    calibration: str | None = None
    frame: int | None = None
    status: Status = "ok"
    reasons: tuple[str, ...] = ()
    mm_per_pixel: Scale | None = None
    scale_source: str | None = None
    protocol: Protocol | None = None
    imt_mean_mm: float | None = None
    imt_max_mm: float | None = None
    imt_min_mm: float | None = None
    imt_sd_mm: float | None = None
    imt_interval_mm: tuple[float, float] | None = None
    imt_segment_x: tuple[float, float] | None = None
    imt_segment_length_mm: float | None = None
    imt_segment_rule: SegmentRule | None = None
    bulb_x: float | None = None
    near_imt_mean_mm: float | None = None
    lumen_diameter_mm: float | None = None
    adventitial_diameter_mm: float | None = None
    wall_area_mm2: float | None = None
    wall_length_mm: float | None = None
    plaques: tuple[Plaque, ...] | None = None
    boundaries: Boundaries | None = field(default=None, repr=False)
    scan: Scan | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that `carotid measure --json` prints."""
        values = {each.name: _plain(getattr(self, each.name)) for each in fields(self) if each.name != "scan"}
        return {"format_version": FORMAT_VERSION, **values}

    def plot(self) -> "Image":
        """The overlay, as a Pillow image: `.show()` it, `.save()` it, or leave it last in a notebook cell."""
        from carotid.reports.overlay import draw_overlay

        return draw_overlay(self)


def _plain(value: Any) -> Any:
    if isinstance(value, Boundaries):
        return value.to_dict()
    if isinstance(value, Plaque):
        return {key: _plain(each) for key, each in asdict(value).items()}
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
