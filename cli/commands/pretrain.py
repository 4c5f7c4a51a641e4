"""`ballpass pretrain`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..options import Force, Jobs, SimulationDevice


def pretrain(
    out: Annotated[Path, Option(metavar="MODEL", help="The directory to write.")],
    rigs: Annotated[
        int | None, Option(min=1, max=1000, help="Random rigs to simulate.", show_default="as shipped")
    ] = None,
    seed: Annotated[
        int, Option(min=0, max=2**31 - 1, help="Seed of the rigs, their augmentation and the weights.")
    ] = 0,
    device: SimulationDevice = "cpu",
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Rebuild the built-in model of diagnose, from random simulations alone."""
    from ...cases.pretraining import recipe

    recipe.pretrain(
        out, rigs=rigs or recipe.RECIPE.rig_count, seed=seed, jobs=jobs, force=force, device=device
    )
    print(f"wrote {out}: use it with ballpass diagnose --model {out}")
