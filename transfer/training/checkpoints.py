"""The training state between epochs, from which an interrupted fit resumes."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import nn
from torch.optim.lr_scheduler import LRScheduler

from ...runtime import UserError, log_message, write_atomically

SAVE_INTERVAL_SECONDS = 10
OPTIMIZER_PREFIX = "optimizer."


class Checkpoint:
    """One safetensors file with the weights and the state of the optimizer and its schedule.

    Args:
        path: The file.
        key: Identifies the data and settings. A checkpoint with another key is not restored.
    """

    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self.key = key
        self._last_save_time = time.monotonic()

    def restore_state(self, module: nn.Module, scheduler: LRScheduler) -> list[float]:
        """Load the saved state, if any, and return the mean loss of each completed epoch.

        Raises:
            UserError: The file exists and is not a checkpoint.
        """
        if not self.path.exists():
            return []
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
            saved_key = metadata["key"]
        except (SafetensorError, KeyError, OSError):
            raise UserError(f"{self.path} exists and is not a checkpoint: move it") from None
        if saved_key != self.key:
            log_message(f"{self.path} is for other data or settings, so training starts from scratch")
            return []
        tensors = safetensors.torch.load(self.path.read_bytes())
        parameter_states: dict[int, dict[str, Any]] = defaultdict(dict)
        for name in [name for name in tensors if name.startswith(OPTIMIZER_PREFIX)]:
            _, index, entry = name.split(".")
            parameter_states[int(index)][entry] = tensors.pop(name)
        state = json.loads(metadata["state"])
        module.load_state_dict(tensors)
        scheduler.optimizer.load_state_dict(
            {"state": dict(parameter_states), "param_groups": state["param_groups"]}
        )
        scheduler.load_state_dict(state["scheduler"])
        log_message(f"resuming after epoch {len(state['loss_history'])} from {self.path}")
        return state["loss_history"]

    def save_state(self, module: nn.Module, scheduler: LRScheduler, loss_history: list[float]) -> None:
        """Write the state, unless the last write was less than `SAVE_INTERVAL_SECONDS` ago.

        Raises:
            UserError: The file cannot be written.
        """
        if time.monotonic() - self._last_save_time < SAVE_INTERVAL_SECONDS:
            return
        tensors = module.state_dict()
        optimizer_state = scheduler.optimizer.state_dict()
        for index, entries in optimizer_state["state"].items():
            tensors |= {f"{OPTIMIZER_PREFIX}{index}.{entry}": value for entry, value in entries.items()}
        state = {
            "param_groups": optimizer_state["param_groups"],
            "scheduler": scheduler.state_dict(),
            "loss_history": loss_history,
        }
        content = safetensors.torch.save(tensors, {"key": self.key, "state": json.dumps(state)})
        with write_atomically(self.path, force=True) as temporary_path:
            temporary_path.write_bytes(content)
        self._last_save_time = time.monotonic()
