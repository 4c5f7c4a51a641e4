"""The result of one simulation, as a library stores it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime import UserError, suggest_alternative
from .recording import Recording

UNKNOWN_UNIT = "unknown"  # the `unit` attribute of a twin that was calibrated to recordings without one
DEFAULT_CHANNEL_NAMES = ("vertical", "horizontal")


@dataclass(frozen=True, eq=False)
class Record:
    """The signals and the metadata of one simulated scenario.

    Attributes:
        signals: `acceleration` of shape (channels, samples) in m/s², and optionally `tachometer`
            (samples,), `ball_loads` (balls, samples) in N, and `ball_angles` (balls, samples) in rad.
        attrs: `fs` in Hz, `rpm`, `label`, `bearing`, and the other parameters of the simulation.
    """

    signals: dict[str, np.ndarray]
    attrs: dict[str, Any]

    def recording(self, channel: int | str = 0, name: str | None = None) -> Recording:
        """Return one acceleration channel as a `Recording`.

        Args:
            channel: An index or a sensor name. By default 0 is vertical and 1 horizontal.
            name: The name of the recording; by default the label.
        """
        return Recording(
            samples=self.signals["acceleration"][find_channel(channel, self.attrs, "the record")],
            fs=self.attrs["fs"],
            name=name or self.attrs["label"],
            rpm=self.attrs["rpm"],
            bearing=self.attrs.get("bearing"),
            label=self.attrs["label"],
            unit=get_unit(self.attrs),
            tachometer=self.signals.get("tachometer"),
        )


def get_unit(attributes: Mapping[str, Any]) -> str | None:
    """Return the unit of the acceleration of a record with these `attributes`: "m/s²", or None if unknown."""
    return None if attributes.get("unit") == UNKNOWN_UNIT else "m/s²"


def list_channel_names(attributes: Mapping[str, Any]) -> list[str]:
    """Return the case-folded sensor names of a record with these `attributes`, in channel order."""
    try:
        return [name.casefold() for name in json.loads(attributes["channel_names"])]
    except (KeyError, TypeError, ValueError, AttributeError):  # absent, or another program's attribute
        return list(DEFAULT_CHANNEL_NAMES)


def find_channel(channel: int | str, attributes: Mapping[str, Any], record_name: str) -> int:
    """Return the index of `channel`, which is an index or a name. Raises `UserError` for an unknown name."""
    if not isinstance(channel, str):
        return channel
    names = list_channel_names(attributes)
    if channel.casefold() not in names:
        raise UserError(f"{record_name} has no channel '{channel}': {suggest_alternative(channel, names)}")
    return names.index(channel.casefold())
