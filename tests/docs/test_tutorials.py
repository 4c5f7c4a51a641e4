"""The code blocks of docs/tutorials, run in order in an empty directory.

The quick run is in this process, with the smaller sizes of `SUBSTITUTIONS`. The slow run is as written, in
subprocesses. Both use the `ballpass` of the interpreter that runs pytest, so they can check an installed wheel.
"""

import csv
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

import meshio
import pytest
from ballpass import signals, transfer
from bs4 import BeautifulSoup
from support.markdown import ROOT, list_code_blocks

SUBSTITUTIONS = {
    "analyst": {"seconds=2": "seconds=1"},
    "researcher": {
        "seconds=6": "seconds=2",
        "--out twin.toml": "--out twin.toml --no-search",
        "--seconds 4 --set records=3": "--seconds 1 --set records=1",
        '"dann", "mdat-no-simulation", ': "",
        "seeds = 3": "seeds = 1\nprotocol = { epochs = 2, steps = 3, batch = 8, windows = 8 }",
        '"quick"': "transfer.Protocol(epochs=1, steps=2, windows=8)",
    },
    "fe-engineer": {
        "rpm = 1797": "rpm = 1797\nseconds = 0.5",
        "--seconds 0.002 --fs 200000": "--seconds 0.00005 --fs 500000 --jobs 1",
        # A light shaft on a rigid support settles sooner.
        "--frames 12": "--frames 3 --set shaft_mass=0.1 --set housing.support_stiffness=rigid",
    },
}


pytestmark = pytest.mark.parametrize(
    "is_quick", [pytest.param(True, id="quick"), pytest.param(False, id="as written", marks=pytest.mark.slow)]
)


@pytest.fixture
def run_tutorial(is_quick, cli, capsys):
    """Runs a tutorial by name, and returns its standard output."""

    def run_in_process(block):
        if block.language == "python":
            exec(block.code, {})
            return capsys.readouterr().out
        output = ""
        for line in block.code.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line)
            result = cli(*arguments)
            assert program == "ballpass" and result.returncode == 0, f"{line}\n{result.stderr}"
            output += result.stdout
        return output

    def run_in_subprocess(block):
        command = [sys.executable, "-c"] if block.language == "python" else ["sh", "-ec"]
        environment = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
        return subprocess.check_output([*command, block.code], env=environment, text=True)

    def run_blocks(name):
        text = (ROOT / f"docs/tutorials/{name}.md").read_text("utf-8")
        for original, replacement in SUBSTITUTIONS[name].items() if is_quick else ():
            assert text.count(original) == 1, original
            text = text.replace(original, replacement)
        output = ""
        for block in list_code_blocks(text):
            if block.file_name:
                Path(block.file_name).write_text(block.code, "utf-8")
            elif block.language != "text":  # a sample of the output
                assert block.language in ("python", "sh")
                output += run_in_process(block) if is_quick else run_in_subprocess(block)
        return output

    return run_blocks


def test_analyst_tutorial_reports_bearing_fault_length_and_onset(run_tutorial):
    output = run_tutorial("analyst")
    report = BeautifulSoup(Path("pump.html").read_text("utf-8"), "html.parser").get_text()
    assert "alarm: outer fault" in report and "Bearing 6309" in report and "Onset 2025-09-03" in report
    assert float(re.search(r"Defect length ([\d.]+) mm", report)[1]) == pytest.approx(5, rel=0.15)
    assert output.count("times its baseline") == 2 and "kurtosis is" in report
    assert "2025-12-03.csv: outer of 6309" in output
    assert output.splitlines()[-1].startswith("alarm 6309 outer")


def test_researcher_tutorial_learns_missing_class_from_twin(run_tutorial, is_quick):
    run_tutorial("researcher")
    results = Path("experiment-results")
    with (results / "results.csv").open(encoding="utf-8-sig") as file:
        accuracies = {row["method"]: float(row["accuracy"]) for row in csv.DictReader(file)}
    assert accuracies["cnn"] <= 0.75
    assert is_quick or accuracies["mdat"] > 0.9  # the quick run trains for only six steps
    assert "lab-rig & mdat" in (results / "table.tex").read_text()
    assert len([*results.glob("1-lab-rig/*mdat-confusion.pdf"), *results.glob("scores.pdf")]) == 2
    assert sorted(transfer.load_model("model").classes) == ["ball", "healthy", "inner", "outer"]


def test_fe_engineer_tutorial_writes_signals_fields_and_deck(run_tutorial):
    run_tutorial("fe-engineer")
    faulty = signals.open_set("vibration.h5", channel="sensor_top")[1]
    frequencies, amplitudes = signals.envelope_spectrum(faulty.samples, faulty.fs)
    assert frequencies[amplitudes.argmax()] == pytest.approx(107.4, rel=0.02)
    frame_name = ElementTree.parse("fields/fields.pvd").findall(".//DataSet")[-1].get("file")
    frame = meshio.read(f"fields/{frame_name}")
    assert len(set(frame.cell_data["part"][0])) == 5
    assert 1e7 < frame.cell_data["von_mises"][0].max() < 3e9
    assert "*CONTACT" in Path("model.k").read_text()
    assert all(Path(f"{name}.png").stat().st_size > 10_000 for name in ("modes", "vibration", "stress"))
