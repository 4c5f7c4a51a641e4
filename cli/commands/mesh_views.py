"""The outputs of `ballpass mesh`: which options each accepts, and which library function produces it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...fem import views
from ...fem.mesh.assembly import BearingMesh, bearing_mesh
from ...fem.mesh.io.export import WRITERS, write_mesh
from ...fem.model.scenario import Scenario
from ...fem.solvers.full.export import DECK_SUFFIXES, build_full_mesh, write_deck
from ...fem.views.style import FIGURE_SUFFIXES, IMAGE_SUFFIXES, MOVIE_SUFFIXES
from ...runtime import UserError, parse_key_values, suggest_alternative

DECK_SECONDS = 0.02  # two outer-race impacts of a 6205 at 1797 rpm


class _View(NamedTuple):
    suffixes: Sequence[str]
    options: Sequence[str]


_MODEL_OPTIONS = ("bearing", "defect", "housing")
_MESH_OPTIONS = (*_MODEL_OPTIONS, "refine", "part", "solver")
_FULL_OPTIONS = ("set", "rpm", "load")  # with --solver, in place of --refine
VIEWS = {
    "cutaway": _View(IMAGE_SUFFIXES, _MESH_OPTIONS),
    "exploded": _View(IMAGE_SUFFIXES, _MESH_OPTIONS),
    "whole": _View(IMAGE_SUFFIXES, _MESH_OPTIONS),
    "defect": _View(IMAGE_SUFFIXES, (*_MODEL_OPTIONS, "refine", "number", "solver")),
    "section": _View(FIGURE_SUFFIXES, (*_MODEL_OPTIONS, "refine", "part")),
    "modes": _View(IMAGE_SUFFIXES, ("bearing", "housing", "count")),
    "stress": _View(IMAGE_SUFFIXES, ("fields",)),
    "crossing": _View(MOVIE_SUFFIXES, ("fields",)),
    "running": _View(MOVIE_SUFFIXES, (*_MODEL_OPTIONS, "rpm", "load", "frames")),
}


def get_default_view(path: Path | None) -> str:
    """Return the view for the output `path` when --view is absent."""
    return "running" if path and path.suffix.lower() in MOVIE_SUFFIXES else "cutaway"


def write_output(path: Path, view: str | None, force: bool, **options: Any) -> str:
    """Write the mesh or image that the suffix of `path` selects, and return a one-line summary."""
    suffix = path.suffix.lower()
    known_suffixes = (*WRITERS, *IMAGE_SUFFIXES, *MOVIE_SUFFIXES)
    if view is None and suffix in DECK_SUFFIXES and "solver" in options:
        _check_options(f"a complete {suffix} model", options, (*_MODEL_OPTIONS, "dialect", "solver"))
        dialect = options.pop("dialect", None)
        scenario = _build_scenario(**options)
        write_deck(scenario, path, dialect, force)
        return f"wrote {path}: an explicit model of {scenario.seconds:g} s at {scenario.rpm:g} rpm"
    if view is None and suffix in WRITERS:
        _check_options(f"a {suffix} file", options, _MESH_OPTIONS)
        mesh = _build_mesh(**options)
        write_mesh(mesh, path, force)
        return f"wrote {path}: {len(mesh.part):,} hexahedra, {len(mesh.points):,} nodes, in {', '.join(mesh.parts)}"
    if view is None and suffix not in known_suffixes:
        raise UserError(f"{path} must end in one of {', '.join(known_suffixes)}")
    view = view or get_default_view(path)
    _check_view(view, options)
    if suffix not in VIEWS[view].suffixes:
        raise UserError(f"--view {view} writes {' or '.join(VIEWS[view].suffixes)}, not {path}")
    if view == "section":
        from ...signals import save_figure

        save_figure(_draw_view(view, **options), path, force)
    else:
        views.save_view(_draw_view(view, **options), path, force)
    return f"wrote {path}"


def show_window(view: str, **options: Any) -> None:
    """Show `view` in a window, and block until it is closed."""
    _check_view(view, options)
    if view == "section":
        from ...signals.plots import show_figure

        show_figure(_draw_view(view, **options))
    else:
        views.require_display()
        views.show_view(_draw_view(view, **options))


def _check_view(view: str, options: dict[str, Any]) -> None:
    if view not in VIEWS:
        raise UserError(f"unknown --view '{view}': {suggest_alternative(view, VIEWS)}")
    _check_options(f"--view {view}", options, VIEWS[view].options)
    if "fields" in VIEWS[view].options and not options:
        raise UserError(
            f"--view {view} needs --fields DIR, as ballpass simulate --solver solid or full writes it"
        )


def _check_options(context: str, options: dict[str, Any], allowed_options: Sequence[str]) -> None:
    if "solver" in options and "solver" in allowed_options:
        allowed_options = [*(name for name in allowed_options if name != "refine"), *_FULL_OPTIONS]
    for name in options:
        if name not in allowed_options:
            raise UserError(f"{context} takes no --{name}: it accepts only --{', --'.join(allowed_options)}")


def _build_scenario(**options: Any) -> Scenario:
    if options["solver"] != "full":
        raise UserError(
            f"--solver {options['solver']} has no mesh of its own: remove it, or specify --solver full"
        )
    settings = parse_key_values(options.pop("set", []), "--set")
    if repeated := settings.keys() & options.keys():
        raise UserError(f"{min(repeated)} is given twice, by its option and by --set: keep one")
    values: dict[str, Any] = {"seconds": DECK_SECONDS} | options | settings
    return Scenario(**values)


def _build_mesh(part: Sequence[str] = (), **options: Any) -> BearingMesh:
    mesh = build_full_mesh(_build_scenario(**options)) if "solver" in options else bearing_mesh(**options)
    return mesh.select(*part) if part else mesh


def _draw_view(view: str, **options: Any) -> Any:
    match view:
        case "defect":
            number = options.pop("number", 0)
            return views.view_defect(_build_mesh(**options), number)
        case "section":
            return views.plot_section(_build_mesh(**options))
        case "modes":
            return views.view_modes(**options)
        case "stress":
            return views.view_stress(**options)
        case "crossing":
            return views.animate_stress(**options)
        case "running":
            animation_options = {"frames": options.pop("frames")} if "frames" in options else {}
            return views.animate_bearing(Scenario(**options), **animation_options)
    return views.view_assembly(_build_mesh(**options), view)
