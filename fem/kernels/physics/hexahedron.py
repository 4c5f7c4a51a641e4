"""The one-point hexahedron with stiffness hourglass control (Flanagan and Belytschko, 1981).

Bits 0, 1 and 2 of a corner's number are its position along the natural axes r, s and t. The eight corner
values are handled as their Hadamard transform: the mean, the linear patterns r, s and t, and the
hourglass patterns rs, rt, st and rst. The same transform maps pattern forces back to the corners.
"""

import numpy as np

from .interpolation import compute_dot_product
from .primitives import TWO, ZERO, Value, Vector3

type Corners = tuple[Value, ...]  # eight values: one for each corner, or for each pattern
type Face = tuple[Value, ...]  # the four of them at one end of the axis t
type Tensor = tuple[Vector3, Vector3, Vector3]

_NEGATIVE_ZERO = np.float32(-0.0)  # the exact identity of addition, which the compiler removes


def apply_face_transform(values: Face) -> Face:
    """Return the Hadamard transform of four values, in the order mean, r, s, rs."""
    a, b, c, d = values
    a, b, c, d = a + b, a - b, c + d, c - d
    return a + c, b + d, a - c, b - d


def apply_sweep_transform(values: Corners) -> Corners:
    """Return the Hadamard transform along t alone: the sums of the two faces, then their differences."""
    a, b, c, d, e, f, g, h = values
    return a + e, b + f, c + g, d + h, a - e, b - f, c - g, d - h


def apply_hadamard_transform(values: Corners) -> Corners:
    """Return the Hadamard transform of eight values, in the order mean, r, s, rs, t, rt, st, rst."""
    return apply_sweep_transform(apply_face_transform(values[:4]) + apply_face_transform(values[4:]))


def add_scaled_vector(total: Vector3, scale: Value, vector: Vector3) -> Vector3:
    """Return `total` + `scale` × `vector`."""
    return total[0] + scale * vector[0], total[1] + scale * vector[1], total[2] + scale * vector[2]


def compute_mean_gradient(patterns: Corners, gradients: tuple[Vector3, ...]) -> Vector3:
    """Return the gradient of one displacement component, averaged over the element.

    Args:
        patterns: Hadamard transform of the component at the corners, in m.
        gradients: Mean shape-function gradients of the patterns r, s, rs, t, rt and st, in 1/m.
    """
    _, r, s, rs, t, rt, st, _ = patterns
    gradient_r, gradient_s, gradient_rs, gradient_t, gradient_rt, gradient_st = gradients
    total = add_scaled_vector((_NEGATIVE_ZERO, _NEGATIVE_ZERO, _NEGATIVE_ZERO), r, gradient_r)
    total = add_scaled_vector(total, s, gradient_s)
    total = add_scaled_vector(total, rs, gradient_rs)
    total = add_scaled_vector(total, t, gradient_t)
    total = add_scaled_vector(total, rt, gradient_rt)
    return add_scaled_vector(total, st, gradient_st)


def compute_stress(displacement_gradient: Tensor, lame: Value, shear: Value) -> Tensor:
    """Return the rows of the small-strain isotropic stress, in the unit of the moduli `lame` and `shear`."""
    (du_dx, du_dy, du_dz), (dv_dx, dv_dy, dv_dz), (dw_dx, dw_dy, dw_dz) = displacement_gradient
    volumetric_stress = lame * (du_dx + dv_dy + dw_dz)
    xx = volumetric_stress + TWO * shear * du_dx
    yy = volumetric_stress + TWO * shear * dv_dy
    zz = volumetric_stress + TWO * shear * dw_dz
    xy = shear * (du_dy + dv_dx)
    yz = shear * (dv_dz + dw_dy)
    zx = shear * (dw_dx + du_dz)
    return (xx, xy, zx), (xy, yy, yz), (zx, yz, zz)


def compute_pattern_forces(
    patterns: Corners,
    gradient: Vector3,
    stress: Vector3,
    gradients: tuple[Vector3, ...],
    hourglass_coordinates: tuple[Vector3, ...],
    hourglass_stiffness: Value,
) -> Corners:
    """Return one component of the internal force in N; its Hadamard transform gives the eight corner forces.

    Args:
        patterns: Hadamard transform of that displacement component, in m.
        gradient: Its mean gradient.
        stress: The corresponding row of the stress tensor times the volume, in N m.
        gradients: As in `compute_mean_gradient`.
        hourglass_coordinates: The patterns rs, rt, st and rst of the corner coordinates, in m.
        hourglass_stiffness: In N/m.
    """
    _, _, _, rs, _, rt, st, rst = patterns
    gradient_r, gradient_s, gradient_rs, gradient_t, gradient_rt, gradient_st = gradients
    coordinates_rs, coordinates_rt, coordinates_st, coordinates_rst = hourglass_coordinates
    # The part of each hourglass pattern that a linear field causes in a distorted element is not resisted.
    force_rs = hourglass_stiffness * (compute_dot_product(coordinates_rs, gradient) - rs)
    force_rt = hourglass_stiffness * (compute_dot_product(coordinates_rt, gradient) - rt)
    force_st = hourglass_stiffness * (compute_dot_product(coordinates_st, gradient) - st)
    force_rst = hourglass_stiffness * (compute_dot_product(coordinates_rst, gradient) - rst)
    stress = add_scaled_vector(stress, force_rs, coordinates_rs)
    stress = add_scaled_vector(stress, force_rt, coordinates_rt)
    stress = add_scaled_vector(stress, force_st, coordinates_st)
    stress = add_scaled_vector(stress, force_rst, coordinates_rst)
    return (
        ZERO,
        compute_dot_product(gradient_r, stress),
        compute_dot_product(gradient_s, stress),
        compute_dot_product(gradient_rs, stress) - force_rs,
        compute_dot_product(gradient_t, stress),
        compute_dot_product(gradient_rt, stress) - force_rt,
        compute_dot_product(gradient_st, stress) - force_st,
        ZERO - force_rst,
    )
