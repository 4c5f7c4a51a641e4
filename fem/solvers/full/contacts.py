"""The contact surfaces of the meshes, as the tables that the kernels read."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import BSpline

from ....runtime import UserError
from ....signals.units import MM
from ...contact.defect_surface import get_border_width, sample_surface
from ...contact.hertz import CONTACT_MODULUS
from ...kernels import full_model as schema
from ...kernels.full_model import CAGE, FIRST_BALL, RING_COUNT, RING_SIDE, SIDE_COUNT
from ...mesh.graded.assembly import GradedBearing
from ...mesh.graded.rings import compute_groove_arc
from ...mesh.graded.track import RollingBody, TrackGrid
from ...model.materials import STEEL
from ...model.raceway import build_raceways
from .layout import MeshLayout
from .parameters import PARAMETERS

_TABLE_ANGLES = np.linspace(0, math.tau, schema.COLUMN_TABLE_SIZE + 1)
_FLOOR_SPACING = 0.02 * MM  # a tenth of the shortest wavelength of a spall's floor
_EDGE_TOLERANCE = 1e-6
_SPLINE_SAMPLES = 16  # per column, to invert the spline


def compute_layer_compliance(element_size: np.ndarray, patch_half_length: float) -> np.ndarray:
    """Return the compliance in m/Pa that replaces what the smoothing spline removes from one surface.

    In a line contact, smoothing widens a pressure distribution of variance p to p + s, which reduces the mean
    displacement in proportion to log(1 + s / p). A layer of this compliance restores it. It tends to zero
    with `element_size`. Both arguments are in m.
    """
    pressure_deviation = patch_half_length / 2
    variance_ratio = (PARAMETERS.spline_deviation * element_size / pressure_deviation) ** 2
    scale = 2 * pressure_deviation / (math.sqrt(math.pi) * CONTACT_MODULUS)
    return scale * np.log1p(variance_ratio)


def _build_column_table(grid: TrackGrid, patch_half_length: float) -> np.ndarray:
    """Invert the spline of the nodal angles, so that the spline weights centre a load where it acts."""
    count = len(grid.angles)
    columns = np.arange(-count, 2 * count + 1)
    first_revolution = grid.angles - math.tau * math.floor(grid.angles[0] / math.tau)
    angles = first_revolution[np.arange(-count - 2, 2 * count + 3) % count]
    angles += np.arange(-count - 2, 2 * count + 3) // count * math.tau
    filtered = np.convolve(angles, [0.25, 0.5, 0.25], "valid")
    spline = BSpline(np.arange(columns[0] - 3, columns[-1] + 4), filtered, 3)
    samples = np.linspace(columns[0], columns[-1], _SPLINE_SAMPLES * len(columns))
    coordinate = np.interp(_TABLE_ANGLES, spline(samples), samples)
    angular_size = spline(coordinate, 1)
    table = np.zeros((len(_TABLE_ANGLES), schema.TABLE_COLUMN_COUNT))
    # Coordinates stay within half a revolution of the valid columns, so that one wrap corrects a window.
    table[:, schema.COORDINATE] = coordinate - count * round(coordinate[0] / count)
    table[:, schema.COLUMNS_PER_RADIAN] = 1 / angular_size
    table[:, schema.COMPLIANCE] = compute_layer_compliance(angular_size * grid.radius, patch_half_length)
    return table


def _build_row_table(grid: TrackGrid) -> np.ndarray:
    positions = np.linspace(grid.transverse[0], grid.transverse[-1], schema.ROW_TABLE_SIZE + 1)
    rows = np.interp(positions, grid.transverse, np.arange(len(grid.transverse)))
    return np.minimum(rows, np.nextafter(rows[-1], 0) - 1e-9)


class ContactSurfaces:
    """The tracks of the rings and balls, and the pockets of the cage.

    Args:
        meshes: The bodies.
        layout: Their node numbers.
        hertz_half_length: The semi-minor axis of the most heavily loaded contact, in m.
        waviness: For each ring, the height of its surface at even intervals over one revolution, in m.

    Attributes:
        arrays: The contact fields of `FullModel`.
        settings: The contact fields of its `SETTINGS` record.
        max_frequency: An estimate of that of the surface nodes on the compliant layer, in rad/s.

    Raises:
        UserError: The mesh is so coarse that two contacts would load the same node.
    """

    def __init__(
        self,
        meshes: GradedBearing,
        layout: MeshLayout,
        hertz_half_length: float,
        waviness: Sequence[np.ndarray],
    ) -> None:
        self._meshes = meshes
        self._layout = layout
        self._bodies = dict(enumerate(meshes.rings)) | dict(enumerate(meshes.balls, FIRST_BALL))
        self.arrays = self._build_tracks(hertz_half_length) | self._build_defects() | self._build_pockets()
        self.arrays["tracks"]["first_defect"] = (
            np.cumsum(self.arrays["tracks"]["defect_count"]) - (self.arrays["tracks"]["defect_count"])
        )
        for table, profile in zip(self.arrays["column_tables"], waviness, strict=False):
            table[:-1, schema.WAVINESS] = np.fft.irfft(np.fft.rfft(profile), len(table) - 1, norm="forward")
            table[:, schema.WAVINESS] = np.append(
                table[:-1, schema.WAVINESS], table[0, schema.WAVINESS]
            ) / len(profile)

        diameter = meshes.bearing.ball_diameter
        tracked = list(self._bodies)
        element_sizes = (
            self.arrays["tracks"]["radius"][tracked, None]
            / (self.arrays["column_tables"][tracked, :, schema.COLUMNS_PER_RADIAN])
        )
        patch_half_length = PARAMETERS.patch_half_length * diameter + self._compute_edge_distance()
        self.settings = {
            "max_row_count": self.arrays["tracks"]["row_count"].max(),
            "ball_radius": diameter / 2,
            "shear_ratio": PARAMETERS.shear_ratio,
            "point_spacing": min(PARAMETERS.point_spacing * diameter, element_sizes.min() / 2),
            "patch_half_length": patch_half_length,
            "max_rim_height": -SIDE_COUNT * self.arrays["profiles"].min(),
            "search_margin": PARAMETERS.search_margin * diameter,
        }
        self._check_window_spacing(patch_half_length)
        # Off its equator, the columns of a ball are up to 1.4 times closer.
        window_width = (
            math.ceil(2 * 1.4 * patch_half_length / element_sizes.min()) + 2 * schema.WINDOW_MARGIN + 1
        )
        self.arrays |= self._build_slices(window_width)

        surface_masses = np.array([STEEL.density * body.grid.depths[1] / 2 for body in self._bodies.values()])
        compliances = self.arrays["column_tables"][tracked, :, schema.COMPLIANCE]
        loaded_fractions = np.minimum(hertz_half_length / element_sizes, 1)
        self.max_frequency = math.sqrt((loaded_fractions / (compliances * surface_masses[:, None])).max())

    def _build_tracks(self, hertz_half_length: float) -> dict[str, np.ndarray]:
        body_count = len(self._layout.bodies)
        tracks = np.zeros(body_count, schema.TRACK)
        column_tables = np.zeros((body_count, len(_TABLE_ANGLES), schema.TABLE_COLUMN_COUNT))
        row_tables = np.zeros((body_count, schema.ROW_TABLE_SIZE + 1))
        nodes: list[np.ndarray] = []
        for index, body in self._bodies.items():
            track = tracks[index]
            track["first_node"] = sum(map(len, nodes))
            track["row_count"], track["column_count"] = body.track_nodes.shape
            track["radius"] = body.grid.radius
            track["transverse_radius"] = body.grid.transverse_radius
            track["half_width"] = body.grid.transverse[-1]
            track["defect_count"] = len(body.grid.defects)
            nodes.append(body.track_nodes.ravel() + self._layout.node_ranges[index].start)
            column_tables[index] = _build_column_table(body.grid, hertz_half_length)
            row_tables[index] = _build_row_table(body.grid)
        return {
            "tracks": tracks,
            "track_nodes": np.concatenate(nodes).astype(np.int32),
            "column_tables": column_tables,
            "row_tables": row_tables,
        }

    def _build_defects(self) -> dict[str, np.ndarray]:
        records = []
        profiles = [np.zeros(1)]
        for body in self._bodies.values():
            for defect, half_width in zip(body.grid.defects, body.grid.defect_half_widths, strict=True):
                width = get_border_width(defect)
                # The first sample is just outside the defect.
                distances = np.linspace(_EDGE_TOLERANCE, 1, schema.BORDER_INTERVAL_COUNT + 1) * width
                border = sample_surface(defect, defect.size / 2 + distances).depths[:, 0] * (width > 0)
                interval_count = math.ceil(defect.size / _FLOOR_SPACING)
                # The depth of the border applies over the floor too.
                floor = (
                    defect.compute_depth(np.linspace(-0.5, 0.5, interval_count + 1) * defect.size) - border[0]
                )
                first = sum(map(len, profiles))
                outline = defect.angle, defect.size / 2, half_width, defect.shape == "pit"
                records.append((*outline, first, interval_count, width, first + len(floor)))
                profiles += [floor, border]
        return {"defects": np.array(records, schema.DEFECT), "profiles": np.concatenate(profiles)}

    def _compute_edge_distance(self) -> float:
        """Return the greatest distance from the centre of a contact at which a ball can touch a defect's edge."""
        radius = build_raceways(self._meshes.bearing)[-1].contact_radii[0]
        sagitta_distance = math.sqrt(2 * radius * self.arrays["profiles"].max())
        return min(self.arrays["defects"]["half_length"].max(initial=0), sagitta_distance)

    def _check_window_spacing(self, patch_half_length: float) -> None:
        bearing = self._meshes.bearing
        # The windows on a ring are a ball pitch apart, less the pocket clearance; the two on a ball, half a revolution.
        pitch_angle = math.tau / bearing.balls - 2 * bearing.pocket_clearance / bearing.pitch_diameter
        available = min(pitch_angle * self._meshes.rings[0].grid.radius, math.pi * bearing.ball_diameter / 2)
        max_size = (available - 2 * patch_half_length) / (2 * schema.WINDOW_MARGIN - 1)
        if self._meshes.element_size > max_size:
            raise UserError(
                f"elements of {self._meshes.element_size / MM:.3g} mm are too large for this bearing and its defects: "
                f"specify element_size below {max_size / MM:.3g} mm"
            )

    def _build_pockets(self) -> dict[str, np.ndarray]:
        bearing = self._meshes.bearing
        cage = self._meshes.cage
        distances = np.linalg.norm(cage.points - self._meshes.pocket_centers[:, None], axis=-1)
        on_pocket = np.isclose(distances, distances.min(), rtol=1e-6, atol=0)
        nodes = np.nonzero(on_pocket)[1].reshape(bearing.balls, -1)
        # The nodes lie outside the pocket's sphere, so that its facets clear the ball.
        radii = np.take_along_axis(distances, nodes, axis=1) - bearing.pocket_clearance / 2
        return {
            "pocket_nodes": (nodes + self._layout.node_ranges[CAGE].start).astype(np.int32),
            "pocket_radii": radii,
        }

    def _build_slices(self, window_width: int) -> dict[str, np.ndarray]:
        bearing = self._meshes.bearing
        rings: list[RollingBody] = self._meshes.rings
        band = PARAMETERS.slice_margin * self._meshes.track_angle * bearing.ball_diameter / 2
        max_width = min(PARAMETERS.slice_width * bearing.ball_diameter, self._meshes.transverse_size / 2)
        slice_count = 2 * math.ceil(band / max_width)
        slices = np.zeros((bearing.balls, RING_COUNT, slice_count), schema.SLICE)
        for ring, (raceway, body) in enumerate(zip(build_raceways(bearing), rings, strict=True)):
            center = raceway.radial_sign * self._meshes.contact_angle * raceway.groove_radius
            arc = compute_groove_arc(raceway)
            first, last = np.clip([center - band, center + band], -arc, arc)
            width = (last - first) / slice_count
            transverse = first + (np.arange(slice_count) + 0.5) * width
            self.arrays["tracks"]["slice_width"][ring] = width
            slices["transverse"][:, ring, :, RING_SIDE] = transverse
            slices["cos"][:, ring] = np.cos(transverse / body.grid.transverse_radius)
            slices["sin"][:, ring] = np.sin(transverse / body.grid.transverse_radius)
        contact_count = bearing.balls * RING_COUNT
        group_count = math.ceil(self.arrays["pocket_nodes"].shape[1] / schema.POCKET_GROUP_SIZE)
        totals_shape = (bearing.balls, schema.PARTNER_COUNT, schema.RESULTANT_COUNT)
        return {
            "contacts": np.zeros(contact_count, schema.CONTACT),
            "slices": slices.ravel(),
            "closures": np.zeros((contact_count, slice_count, SIDE_COUNT, window_width)),
            "load_fractions": np.zeros((contact_count, slice_count, SIDE_COUNT, window_width)),
            "resultants": np.zeros(
                (*totals_shape[:2], max(slice_count, group_count), schema.RESULTANT_COUNT)
            ),
            "totals": np.zeros(totals_shape),
        }
