"""The lumped model of the literature: shaft and pedestal in two directions, and a resonator, by RK4.

Its balls have no mass and orbit at the kinematic cage speed. It has no cage, friction or housing modes.
"""

import math

import numba
import numpy as np

STEP = 5e-6
BALLS, CAGE_SPEED, LOAD = 9, 0.39828 * 1797 * math.tau / 60, 2000.0
HERTZ, CLEARANCE = 8.78e9, 5e-6  # N/m^1.5 for both contacts in series; radial
SHAFT, PEDESTAL, RESONATOR = 3.0, 12.6, 1.0  # kg
SHAFT_DAMPING, PEDESTAL_DAMPING, RESONATOR_DAMPING = 1400.0, 2200.0, 9400.0  # N s/m
PEDESTAL_STIFFNESS, RESONATOR_STIFFNESS = 1.5e7, 8.9e9
DEFECT_COS, DEFECT_DEPTH = math.cos(0.356e-3 / 2 / 23.49e-3), 4e-6  # 14 mil, on the outer race under the load
PITCH_COS, PITCH_SIN = math.cos(math.tau / BALLS), math.sin(math.tau / BALLS)
HALF_COS, HALF_SIN = math.cos(CAGE_SPEED * STEP / 2), math.sin(CAGE_SPEED * STEP / 2)


@numba.njit(inline="always", fastmath=True)
def _compute_derivatives(state, time, cos, sin, rotating, out):
    xs, ys, xp, yp, yr = state[0], state[1], state[2], state[3], state[4]
    horizontal_force = vertical_force = 0.0
    for ball in range(BALLS):
        if rotating:
            cos, sin = cos * PITCH_COS - sin * PITCH_SIN, sin * PITCH_COS + cos * PITCH_SIN
        else:
            angle = CAGE_SPEED * time + (ball + 1) * math.tau / BALLS
            cos, sin = math.cos(angle), math.sin(angle)
        approach = (xs - xp) * sin + (ys - yp) * cos - CLEARANCE - DEFECT_DEPTH * (cos > DEFECT_COS)
        if approach > 0:
            force = HERTZ * approach * math.sqrt(approach)
            horizontal_force += force * sin
            vertical_force += force * cos
    coupling = RESONATOR_STIFFNESS * (yr - yp) + RESONATOR_DAMPING * (state[9] - state[8])
    for mass in range(5):
        out[mass] = state[5 + mass]
    out[5] = (-horizontal_force - SHAFT_DAMPING * state[5]) / SHAFT
    out[6] = (LOAD - vertical_force - SHAFT_DAMPING * state[6]) / SHAFT
    out[7] = (horizontal_force - PEDESTAL_STIFFNESS * xp - PEDESTAL_DAMPING * state[7]) / PEDESTAL
    out[8] = (vertical_force + coupling - PEDESTAL_STIFFNESS * yp - PEDESTAL_DAMPING * state[8]) / PEDESTAL
    out[9] = -coupling / RESONATOR


@numba.njit(fastmath=True)
def simulate(seconds, rotating):
    """Return the resonator's acceleration at every step. With `rotating`, no sine or cosine is ever called."""
    signal = np.empty(round(seconds / STEP))
    state, trial, slopes = np.zeros(10), np.zeros(10), np.zeros((4, 10))
    state[3] = state[4] = LOAD / PEDESTAL_STIFFNESS
    state[1] = state[3] + 29e-6
    cos, sin = 1.0, 0.0
    for step in range(len(signal)):
        _compute_derivatives(state, step * STEP, cos, sin, rotating, slopes[0])
        for stage in range(1, 4):
            stage_step = STEP if stage == 3 else STEP / 2
            if stage != 2:
                cos, sin = cos * HALF_COS - sin * HALF_SIN, sin * HALF_COS + cos * HALF_SIN
            for i in range(10):
                trial[i] = state[i] + stage_step * slopes[stage - 1, i]
            _compute_derivatives(trial, step * STEP + stage_step, cos, sin, rotating, slopes[stage])
        for i in range(10):
            state[i] += STEP / 6 * (slopes[0, i] + 2 * (slopes[1, i] + slopes[2, i]) + slopes[3, i])
        signal[step] = slopes[0, 9]
    return signal
