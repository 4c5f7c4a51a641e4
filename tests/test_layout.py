"""The structure of the source tree: layers, import cycles, directory sizes, docstrings and syntax."""

import ast
import inspect
import subprocess
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LOWER_LAYERS = {
    "runtime": set(),
    "signals": {"runtime"},
    "fem": {"runtime", "signals"},
    "transfer": {"runtime", "signals"},
    "cases": {"runtime", "signals", "fem", "transfer"},
    "cli": {"runtime", "signals", "fem", "transfer", "cases"},
}
SIMULATION_LIBRARIES = {"numba", "llvmlite", "vtk", "vtkmodules", "pyvista"}
FORBIDDEN_IMPORTS = {
    "runtime": {"torch", *SIMULATION_LIBRARIES},
    "signals": {"torch", *SIMULATION_LIBRARIES},
    "fem": {"torch"},
    "transfer": SIMULATION_LIBRARIES,
}
SOURCE_FILES = [path for layer in LOWER_LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]
MAX_FILES_PER_DIRECTORY = 16


def get_module_name(path):
    return ".".join(["ballpass", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__")


def iterate_imports(path):
    package = ".".join(["ballpass", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LOWER_LAYERS)
def test_layer_imports_only_lower_layers(layer):
    names = [name.split(".") for path in (ROOT / layer).rglob("*.py") for name in iterate_imports(path)]
    assert {name[1] for name in names if name[0] == "ballpass"} <= LOWER_LAYERS[layer] | {layer}
    assert not {name[0] for name in names} & FORBIDDEN_IMPORTS.get(layer, set())


def test_package_list_matches_directories():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    directories = {path.parent.relative_to(ROOT).parts for path in SOURCE_FILES}
    assert sorted(listed) == sorted(["ballpass", *(".".join(["ballpass", *parts]) for parts in directories)])


def test_package_data_includes_every_template_table_and_model():
    patterns = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]
    for layer in LOWER_LAYERS:
        globs = patterns.get(f"ballpass.{layer}", [])
        included = {path for pattern in globs for path in (ROOT / layer).glob(pattern)}
        files = (path for path in (ROOT / layer).rglob("[!.]*") if path.is_file())
        assert {path for path in files if path.suffix not in (".py", ".pyi", ".pyc")} <= included


def test_cli_starts_without_importing_large_libraries():
    code = "import sys, ballpass.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "numba", "scipy", "pandas", "matplotlib", "pyvista", "h5py"} & set(loaded)


def test_modules_have_no_import_cycle():
    """Imports inside functions count too, and a name from a lazy package counts as its defining module."""
    paths = {get_module_name(path): path for path in SOURCE_FILES}
    definitions = {
        f"{package}.{target.rpartition('.')[2]}": target
        for package, path in paths.items()
        if path.with_suffix(".pyi").exists()
        for target in iterate_imports(path.with_suffix(".pyi"))
    }

    def resolve_module(name):
        while name not in paths and definitions.get(name, name) != name:
            name = definitions[name]
        return name if name in paths else name.rpartition(".")[0]

    graph = {module: set(map(resolve_module, iterate_imports(path))) for module, path in paths.items()}
    assert "ballpass.runtime.errors" in graph["ballpass.signals.readers.extraction"]
    TopologicalSorter(graph).prepare()  # raises CycleError, which lists the modules


def test_source_directories_are_small():
    file_counts = Counter(path.parent for path in SOURCE_FILES)
    assert not {path: count for path, count in file_counts.items() if count > MAX_FILES_PER_DIRECTORY}


@pytest.mark.parametrize("package_name", ["signals", "fem", "transfer", "cases"])
def test_public_names_have_docstrings(package_name):
    package = import_module(f"ballpass.{package_name}")
    objects = {name: getattr(package, name) for name in package.__all__}
    for class_name, value in list(objects.items()):
        if inspect.isclass(value):
            objects |= {
                f"{class_name}.{name}": member
                for name, member in vars(value).items()
                if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, property))
            }
    # A dataclass or named tuple without a docstring is given its signature as one.
    undocumented = [
        name for name, value in objects.items() if not value.__doc__ or value.__doc__.startswith(f"{name}(")
    ]
    assert objects
    assert not undocumented


def test_source_parses_as_python_3_12():
    for path in SOURCE_FILES:
        ast.parse(path.read_text(encoding="utf-8"), path, feature_version=(3, 12))


def test_test_directories_mirror_source_directories():
    directories = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").rglob("test_*.py")}
    assert not {directory for directory in directories if not (ROOT / directory).is_dir()}
