"""The rigid base on springs that carries the supported nodes, in its own six modes."""

from ...full_model import BASE_GROUP_COUNT, FullModel
from ...physics.hexahedron import add_scaled_vector
from ...physics.integrators import compute_centring_factor, compute_modal_acceleration, integrate_force
from ...physics.interpolation import compute_dot_product
from ...physics.primitives import Vector3
from ...structures import AXIS_COUNT, BASE_MODE_COUNT
from .access import ZERO_VECTOR, load_nodal_vector, load_vector, store_vector


def _load_shape(model: FullModel, entry: int, mode: int) -> Vector3:
    return load_vector(model.base_shapes[entry], AXIS_COUNT * mode)


def sum_base_forces(index: int, model: FullModel) -> None:
    """Sum the internal forces of one group of supported nodes, projected on one mode."""
    group, mode = index // BASE_MODE_COUNT, index % BASE_MODE_COUNT
    count = len(model.base_nodes)
    total = 0.0  # a sum in memory would make a GPU wait for each store
    for entry in range(count * group // BASE_GROUP_COUNT, count * (group + 1) // BASE_GROUP_COUNT):
        force = load_nodal_vector(model.forces, model.base_nodes[entry])
        total -= compute_dot_product(force, _load_shape(model, entry, mode))
    model.base_modes[mode].forces[group] = total


def integrate_base_mode(index: int, model: FullModel) -> None:
    """Advance one mode by one step."""
    settings = model.settings[0]
    mode = model.base_modes[index]
    force = 0.0
    for group in range(BASE_GROUP_COUNT):
        force += mode.forces[group]
    centring = compute_centring_factor(settings.damping_rate, settings.time_step)
    acceleration = compute_modal_acceleration(
        force, mode.displacement, mode.velocity, mode.stiffness, settings.damping_rate, centring
    )
    mode.displacement, mode.velocity = integrate_force(
        mode.displacement, mode.velocity, acceleration, settings.time_step, settings.time_step
    )


def move_base_node(entry: int, model: FullModel) -> None:
    """Move one supported node with the base, and empty its force."""
    node = model.base_nodes[entry]
    displacement = velocity = ZERO_VECTOR
    for mode in range(BASE_MODE_COUNT):
        shape = _load_shape(model, entry, mode)
        displacement = add_scaled_vector(displacement, model.base_modes[mode].displacement, shape)
        velocity = add_scaled_vector(velocity, model.base_modes[mode].velocity, shape)
    store_vector(model.displacements[node], 0, displacement)
    store_vector(model.velocities[node], 0, velocity)
    store_vector(model.forces[node], 0, ZERO_VECTOR)
