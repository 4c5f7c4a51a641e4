"""Exchange of displacements and forces between the contacts and a meshed raceway, and sensor output."""

import numpy as np

from ..physics.contact import compute_footprint_weight
from ..physics.integrators import rotate_vector
from ..state import INNER, BearingData, Struct
from ..structures import RacewaySurface, Sensors, SweptMesh, X, Y, Z
from .primitives import (
    LANE_COUNT,
    THREAD_COUNT,
    broadcast,
    get_thread,
    is_leader,
    load,
    reduce_sum,
    store,
    sum_over_threads,
    vector_index,
)


def average_surface_lines(surface: RacewaySurface, displacement: np.ndarray, first: int) -> None:
    """Set the weighted radial and axial displacement of line `first` + lane, from `displacement` (3, nodes)."""
    row_count, line_count = surface.weights.shape
    node_count = displacement.shape[1]
    lanes = vector_index(first)
    x = y = z = broadcast(0.0)
    for row in range(row_count):
        weight = load(surface.weights, row * line_count + first)
        node = surface.row_starts[row] + first
        x += weight * load(displacement, X * node_count + node)
        y += weight * load(displacement, Y * node_count + node)
        z += weight * load(displacement, Z * node_count + node)
    surface.radial_displacement[lanes] = x * surface.sin[lanes] - y * surface.cos[lanes]
    surface.axial_displacement[lanes] = z


def update_surface_displacement(
    data: BearingData, raceway: int, surface: RacewaySurface, element: int
) -> None:
    """Set the footprint of `element` on `raceway`, INNER or OUTER, and the mean displacement under it."""
    system = data.system[0]
    contacts = data.raceways[raceway].contacts
    line_count = len(surface.cos)
    pockets = system.cage_parameters
    cos, sin = rotate_vector(
        system.cage.cos, system.cage.sin, pockets.pocket_cos[element], pockets.pocket_sin[element]
    )
    if raceway == INNER:
        cos, sin = rotate_vector(cos, sin, system.shaft.cos, -system.shaft.sin)
    area = radial = axial = broadcast(0.0)
    for first in range(0, line_count, LANE_COUNT):
        lanes = vector_index(first)
        chord_x, chord_y = surface.cos[lanes] - np.float32(cos), surface.sin[lanes] - np.float32(sin)
        squared_chord = chord_x * chord_x + chord_y * chord_y
        weight = compute_footprint_weight(surface.inverse_squared_half_angle * squared_chord)
        store(surface.footprints, element * line_count + first, weight)
        area += weight * surface.line_weights[lanes]
        radial += weight * surface.radial_displacement[lanes]
        axial += weight * surface.axial_displacement[lanes]
    inverse_area = 1 / reduce_sum(area)
    contacts.radial_displacement[element] = reduce_sum(radial) * inverse_area
    contacts.axial_displacement[element] = reduce_sum(axial) * inverse_area
    for first in range(element * line_count, (element + 1) * line_count, LANE_COUNT):
        store(surface.footprints, first, load(surface.footprints, first) * np.float32(inverse_area))


def distribute_contact_forces(
    contacts: Struct, surface: RacewaySurface, force: np.ndarray, first: int
) -> None:
    """Write the contact forces that act on line `first` + lane into the nodal `force` (3, nodes)."""
    row_count, line_count = surface.weights.shape
    element_count, padded_line_count = surface.footprints.shape
    node_count = force.shape[1]
    radial = tangential = z = broadcast(0.0)
    for element in range(element_count):
        weight = load(surface.footprints, element * padded_line_count + first)
        radial += weight * contacts.radial_force[element]
        tangential += weight * contacts.tangential_force[element]
        z += weight * contacts.axial_force[element]
    cos, sin = load(surface.cos, first), load(surface.sin, first)
    x, y = radial * sin + tangential * cos, tangential * sin - radial * cos
    for row in range(row_count):
        weight = load(surface.weights, row * line_count + first)
        node = surface.row_starts[row] + first
        store(force, X * node_count + node, weight * x)
        store(force, Y * node_count + node, weight * y)
        store(force, Z * node_count + node, weight * z)


def write_sensor_output(
    mesh: SweptMesh, sensors: Sensors, interval: float, output: np.ndarray, column: int
) -> None:
    """Write each sensor's mean acceleration over `interval` seconds, then the support force if there is a row."""
    sensor_count, term_count = sensors.nodes.shape
    for sensor in range(sensor_count):
        velocity = 0.0
        for term in range(get_thread(), term_count, THREAD_COUNT):
            nodal_velocity = mesh.velocity[sensors.axes[sensor, term], sensors.nodes[sensor, term]]
            velocity += sensors.weights[sensor, term] * nodal_velocity
        velocity = sum_over_threads(velocity)
        if is_leader():
            output[sensor, column] = (velocity - sensors.previous_velocities[sensor]) / interval
            sensors.previous_velocities[sensor] = velocity
    if len(output) > sensor_count:
        support_force = 0.0
        for term in range(get_thread(), len(sensors.support_force_indices), THREAD_COUNT):
            support_force += mesh.internal_forces[sensors.support_force_indices[term]]
        output[sensor_count, column] = sum_over_threads(support_force)
