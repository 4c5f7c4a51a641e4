"""`ballpass case experiment.toml`."""

import csv
import json
from dataclasses import replace

import pytest
from ballpass.cases import run_case
from ballpass.cases.experiments.publication import format_latex_table
from ballpass.runtime import UserError
from support.transfer_data import generate_recordings, write_manifest

EXPERIMENT = """
methods = ["cnn", "mdat"]
seeds = 2
protocol = { epochs = 3, steps = 10, batch = 16 }

[sets.lab]
path = "lab.csv"
rpm = 1800
bearing = 6205

[sets.pump]
path = "pump.csv"
rpm = 1500
bearing = "6206"

[sets.later]
path = "later.csv"

[tasks."lab/pump_1"]
source = "lab"
target = "pump"
"""


@pytest.fixture(autouse=True)
def write_sets(tmp_path, monkeypatch):
    monkeypatch.setattr("ballpass.cases.experiments.runs.get_cache_directory", lambda _: tmp_path)
    (tmp_path / "study").mkdir()
    pump = {"rpm": 1500, "bearing": "6206", "resonance_hz": 4200}
    for name, settings in {"lab": {}, "pump": pump}.items():
        recordings = [replace(item, rpm=None, bearing=None) for item in generate_recordings(**settings)]
        write_manifest(tmp_path / "study", name, recordings)
    write_manifest(tmp_path / "study", "later", generate_recordings(seed=1, **pump))


def write_experiment(tmp_path, text):
    (tmp_path / "study/experiment.toml").write_text(text)
    return tmp_path / "study/experiment.toml"


def test_experiment_writes_csv_latex_and_vector_figures(cli, tmp_path):
    write_experiment(tmp_path, EXPERIMENT)
    rows = json.loads(cli("case", "study/experiment.toml", "--json").stdout)["rows"]
    assert [(row["method"], row["seeds"]) for row in rows] == [("cnn", 2), ("mdat", 2)]
    assert rows[1]["accuracy"] == 1
    directory = tmp_path / "study/experiment-results"
    with (directory / "runs.csv").open() as file:
        assert [row["seed"] for row in csv.DictReader(file)] == ["0", "1", "0", "1"]
    assert r"lab/pump\_1 & mdat & 100.00 $\pm$ 0.00" in (directory / "table.tex").read_text()
    figure = (directory / "1-lab-pump_1/2-mdat-confusion.pdf").read_bytes()
    assert figure.startswith(b"%PDF") and b"/FontFile2" in figure and b"/Type3" not in figure
    assert len(list(directory.rglob("*.pdf"))) == 6
    assert "--force" in cli("case", "study/experiment.toml").stderr


def test_separate_test_set_and_ablations(tmp_path):
    path = write_experiment(tmp_path, EXPERIMENT + 'test = "later"\nsimulated = "lab"')
    results = run_case(path, methods=["mdat-impulses", "pseudo-labels", "mdat-speed-low"], seeds=1, jobs=1)
    assert [row["accuracy"] for row in results.rows] == [1, 1, 1]
    assert "test recordings are separate" in results.notes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = 2", "seed = 2", "unknown key 'seed': did you mean 'seeds'"),
        ("seeds = 2", "seeds = true", "seeds = True"),
        ("seeds = 2", "seeds = ", "is not TOML"),
        ("seeds = 2", 'paper = "c"', "paper: use one of"),
        ('"mdat"]', '"mdta"]', "methods: unknown method 'mdta'"),
        ('"mdat"]', '"mdat-impulses"]', "tasks.lab/pump_1: mdat-impulses replaces the simulated set"),
        ("epochs = 3", "epochs = 0", "protocol: epochs = 0"),
        ("rpm = 1500", "rpm = -1", "sets.pump: rpm = -1"),
        ("rpm = 1500", "speed = 1500", "sets.pump: unknown key 'speed'"),
        ('"6206"', '"x"', "sets.pump.bearing: "),
        ('"pump.csv"', '"gone.csv"', "sets.pump.path: .*no such file"),
        ('target = "pump"', 'target = "pmp"', "tasks.lab/pump_1.target: unknown set 'pmp'"),
        ('target = "pump"', "", "tasks.lab/pump_1: target: field required"),
        ('source = "lab"', "", "specify source, simulated or both"),
        ('source = "lab"', 'source = "lab"\ntest = "pump"', "is also trained on"),
        ('source = "lab"', 'source = "lab"\nmap = {a = "b"}', "tasks.lab/pump_1: 'map' names 'a'"),
        ('[tasks."lab/pump_1"]', "[tasks]", "tasks.source: expected a named table"),
        ('"lab/pump_1"', "mean", "tasks.mean: that name is reserved"),
    ],
)
def test_experiment_mistake_names_key(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message) as error:
        run_case(write_experiment(tmp_path, EXPERIMENT.replace(old, new)), jobs=1)
    assert "experiment.toml" in str(error.value) and "\n" not in str(error.value)


def test_latex_table_keeps_names_literal():
    text = format_latex_table([{"task": r"[\input{x}", "method": "5% & $a_b"}], "#1")
    assert r"{[}\textbackslash{}input\{x\} & 5\% \& \$a\_b \\" in text and r"\caption{\#1}" in text
