"""The `mesh` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ...runtime import UserError, check_output, parse_key_values
from ..options import Force


def mesh(
    out: Annotated[
        Path | None, Option(help="A mesh (.vtu .xdmf .msh .inp .k) or an image (.png .jpg .gif).")
    ] = None,
    bearing: Annotated[
        str | None, Option(help="6205, or balls=9,ball=7.94,pitch=39.04 (mm).", show_default="6205")
    ] = None,
    defect: Annotated[
        str | None, Option(help="none, outer:14mil, inner:1mm,shape=trench+ball:7mil.", show_default="none")
    ] = None,
    housing: Annotated[
        str | None,
        Option(metavar="KEYS", help="Keys such as size=1.6,material=iron,mounting=pillow or mesh=FILE."),
    ] = None,
    refine: Annotated[
        int | None, Option(help="Factor on the element count in each direction, up to 4.", show_default="1")
    ] = None,
    part: Annotated[
        list[str] | None,
        Option(help="Only inner_ring, outer_ring, housing, pad, balls or cage. Repeats."),
    ] = None,
    solver: Annotated[
        str | None,
        Option(help="full: that solver's mesh, and a complete explicit model in a .k or .inp file."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="With --solver full: any scenario key, as in element_size=0.3."
        ),
    ] = None,
    dialect: Annotated[
        str | None, Option(help="Of a complete .inp model: abaqus or calculix.", show_default="abaqus")
    ] = None,
    view: Annotated[
        str | None,
        Option(
            help="cutaway, exploded, whole, defect, section, modes, stress; as a GIF, running or crossing.",
            show_default="cutaway, or running for a GIF",
        ),
    ] = None,
    number: Annotated[
        int | None, Option(help="View defect: index of the defect, from 0.", show_default="0")
    ] = None,
    count: Annotated[int | None, Option(help="View modes: number of modes.", show_default="6")] = None,
    fields: Annotated[
        Path | None, Option(help="Views stress and crossing: the directory from simulate --fields.")
    ] = None,
    rpm: Annotated[
        float | None, Option(help="View running, and --solver full: shaft speed.", show_default="1797")
    ] = None,
    load: Annotated[
        float | None, Option(help="View running, and --solver full: radial load in N.", show_default="2000")
    ] = None,
    frames: Annotated[
        int | None, Option(help="View running: frames per revolution.", show_default="72")
    ] = None,
    show: Annotated[bool, Option("--show", help="Open a window.")] = False,
    force: Force = False,
) -> None:
    """Mesh a bearing, and write it for another program or draw it."""
    if out is None and not show:
        raise UserError("pass --out FILE (.vtu, .xdmf, .msh, .inp, .k or .png), or --show for a window")
    if out is not None:
        check_output(out, force)
    elif force:
        raise UserError("--force requires --out: add --out FILE, or remove --force")
    from ...fem.model.housing import Housing
    from .mesh_views import get_default_view, show_window, write_output

    arguments: dict[str, Any] = {
        "bearing": bearing,
        "defect": defect,
        "refine": refine,
        "solver": solver,
        "set": settings,
        "dialect": dialect,
        "part": part,
        "number": number,
        "count": count,
        "fields": fields,
        "rpm": rpm,
        "load": load,
        "frames": frames,
    }
    if housing is not None:
        # Only a path is case-sensitive.
        pairs = [pair if pair.strip().startswith("mesh=") else pair.lower() for pair in housing.split(",")]
        housing_values: dict[str, Any] = parse_key_values(pairs, f"--housing {housing}")
        arguments["housing"] = Housing(**housing_values)
    options = {name: value for name, value in arguments.items() if value is not None}
    if out is not None:
        print(write_output(out, view, force, **options))
    if show:
        show_window(view or get_default_view(out), **options)
