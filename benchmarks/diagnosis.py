"""The run time of `diagnose`, and its verdicts on degraded recordings and on natural wear.

python benchmarks/diagnosis.py speed
python benchmarks/diagnosis.py copies DATA
python benchmarks/diagnosis.py machines DATA
python benchmarks/diagnosis.py wear IMS_MANIFEST
python benchmarks/diagnosis.py simulations
"""

import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from ballpass import fem, signals, transfer
from ballpass.cases import zero_label
from ballpass.cases.pretraining.examples import compute_shaft_angle
from ballpass.cases.pretraining.rigs import draw_rig, draw_scenario
from ballpass.signals import Disturbances, Recording
from ballpass.signals.labels import get_fault_type
from ballpass.signals.processing.resampling import resample
from ballpass.transfer.diagnosis.classifier.envelope_rule import apply_envelope_rule
from process import run_python
from scipy.signal import butter, sosfilt

FS = 48000
IMS_ONSET_DATE = "2004-02-16 03:12"  # file 532 of test 2
OUTCOMES = ("right", "inconclusive", "false healthy", "wrong fault")
CONFIDENCE_EDGES = (0.7, 0.85, 0.95)


@dataclass(frozen=True)
class Trial:
    """A recording, and its right verdicts. With two faults, both must be detected."""

    group: str
    recording: Recording
    expected: tuple[str, ...]
    baseline: Recording | None = None
    bearings: tuple[str, ...] = ()


def measure_speed() -> None:
    """Time whole commands in fresh processes."""
    scenario = fem.Scenario(defect="inner:1mm,shape=spall", rpm=1480, seconds=10, disturbances={"noise": 1})
    samples = fem.simulate(scenario).signals["acceleration"][0]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        table = np.column_stack([np.arange(len(samples)) / FS, samples])
        np.savetxt(directory / "pump.csv", table, "%.7f", ",", header="time (s),signal (m/s2)", comments="")
        (directory / "set").mkdir()
        with soundfile.SoundFile(directory / "hour.wav", "w", FS, 1, "FLOAT") as hour:
            for index in range(360):
                hour.write(samples)
                if index < 100:
                    soundfile.write(directory / "set" / f"{index}.wav", samples, FS, "FLOAT")
        print(f"{'input':<30}{'wall s':>8}{'CPU s':>8}{'× real time':>13}{'peak MB':>9}")
        for arguments, seconds in {
            "pump.csv": 10,
            "pump.csv --report pump.html": 10,
            "set": 1000,
            "set --jobs 1": 1000,
            "hour.wav": 3600,
        }.items():
            command = f"-m ballpass diagnose {arguments} --bearing 6205 --rpm 1480"
            wall, cpu, megabytes = run_python(command.split(), directory)
            print(f"{arguments:<30}{wall:8.1f}{cpu:8.1f}{seconds / wall:13.0f}{megabytes:9.0f}")


def get_expected(recording: Recording) -> tuple[str, ...]:
    return (str(get_fault_type(recording.label)),)


def find_healthy(recording: Recording, recordings: list[Recording]) -> Recording:
    """Return another healthy recording of the same rig, at the nearest speed."""
    return min(
        (each for each in recordings if each.label == "healthy" and each is not recording),
        key=lambda each: (each.unit != recording.unit, abs(each.rpm - recording.rpm)),
    )


@cache
def compute_revolutions(recording: Recording) -> np.ndarray:
    rpm = transfer.diagnose_recording(recording).rpm
    return np.arange(len(recording.samples)) * rpm / 60 / recording.fs


def degrade_recording(recording: Recording, rng: np.random.Generator) -> Iterator[tuple[str, Recording]]:
    samples = recording.samples
    fs = recording.fs
    noise = samples.std() * rng.standard_normal(len(samples), dtype=np.float32)
    filtered = sosfilt(butter(6, 1000, fs=fs, output="sos"), samples).astype(np.float32)
    yield "1 kHz low-pass, 2% noise", replace(recording, samples=filtered + 0.02 * noise)
    yield "2.56 kHz, upsampled", replace(recording, samples=resample(resample(samples, fs, 2560), 2560, fs))
    for factor in (0.5, 0.91, 1.1, 1.2, 1.5):
        yield f"stated speed × {factor}", replace(recording, rpm=recording.rpm * factor)
    ratio = rng.choice([0.45, 0.7, 1.3, 1.5])
    pulses = (ratio * compute_revolutions(recording) % 1 < 0.2).astype(np.float32)
    yield "tachometer on another shaft", replace(recording, tachometer=pulses)
    length = int(max(1, 13 / recording.shaft_hz) * fs)
    start = rng.integers(len(samples) - length)
    yield "1 s, or 13 revolutions", replace(recording, samples=samples[start : start + length])
    yield "resampled to 10 kHz", replace(recording, samples=resample(samples, fs, 10_000), fs=10_000)
    yield "white noise at 0 dB", replace(recording, samples=samples + noise)
    rumble = sosfilt(butter(4, 1000, fs=fs, output="sos"), noise).astype(np.float32)
    rumble *= 10 * samples.std() / rumble.std()
    yield "noise below 1 kHz at +20 dB", replace(recording, samples=samples + rumble)


def list_healthy_trials(recording: Recording, rng: np.random.Generator) -> Iterator[Trial]:
    """Other sources of impacts, other bearings, and signals that are not of a running machine."""
    samples = recording.samples
    revolutions = compute_revolutions(recording)

    def synthesize(order: float = 1, **amplitudes: float) -> np.ndarray:
        sources = Disturbances(mains_hz=rng.choice([50, 60]), **amplitudes)
        return samples.std() * sources.synthesize(order * revolutions, recording.fs, [2900, 4400], rng)[0]

    for group, orders in {"gear impacts at 3.5 or 11/3": (3.5, 11 / 3), "vane passing": (3, 4, 5, 7)}.items():
        for order in orders:
            yield Trial(
                group, replace(recording, samples=samples + synthesize(order, knocks=8)), ("healthy",)
            )
    for ball_count in range(7, 21, 2):
        offset = rng.uniform(0.7, 1.2)
        bearing = f"bpfo={ball_count / 2 - offset:.3f},bpfi={ball_count / 2 + offset:.3f}"
        yield Trial("healthy, as other bearings", replace(recording, bearing=bearing), ("healthy",))
    for each in (synthesize(noise=1), synthesize(hum=1, noise=0.1), synthesize(hum=0.003, noise=0.01)):
        yield Trial("noise, hum, stopped machine", replace(recording, samples=each), ("inconclusive",))
    yield Trial(
        "17 times the baseline", replace(recording, samples=17 * samples), ("inconclusive",), recording
    )


def list_degraded_trials(data: str) -> Iterator[Trial]:
    """Degrade the 49 main recordings of `ballpass case zero-label`."""
    rng = np.random.default_rng(0)
    recordings = zero_label.load_recordings(data)[0]
    for recording in recordings:
        expected = get_expected(recording)
        yield from (Trial(group, copy, expected) for group, copy in degrade_recording(recording, rng))
        if recording.label == "healthy":
            yield from list_healthy_trials(recording, rng)
            continue
        healthy = find_healthy(recording, recordings)
        before = np.resize(resample(healthy.samples, healthy.fs, recording.fs), 2 * len(recording.samples))
        late = replace(recording, samples=np.r_[before, recording.samples])
        yield Trial("fault in the last third", late, expected)
        smaller = [
            each for each in recordings if get_expected(each) == expected and each.unit == recording.unit
        ]
        smaller = [each for each in smaller if each.label == smaller[0].label != recording.label]
        if smaller:
            baseline = min(smaller, key=lambda each: abs(each.rpm - recording.rpm))
            yield Trial("baseline with a smaller defect", recording, expected, baseline)


def list_machine_trials(data: str) -> Iterator[Trial]:
    """All 67 recordings alone and with a baseline; the main ones with other bearings and second faults."""
    main, difficult = zero_label.load_recordings(data)
    for recording in main + difficult:
        yield Trial("all recordings", recording, get_expected(recording))
        yield Trial(
            "with a healthy baseline", recording, get_expected(recording), find_healthy(recording, main)
        )
    for recording in main:
        expected = get_expected(recording)
        yield Trial("beside a 6305 and an NU205", recording, expected, bearings=("6305", "6205", "NU205"))
        yield Trial("estimated geometry, count off by 1", replace(recording, bearing="6309"), expected)
        if expected in (("inner",), ("outer",)):
            other = "outer" if expected == ("inner",) else "inner"
            second = min(
                (each for each in main if get_expected(each) == (other,) and each.unit == recording.unit),
                key=lambda each: abs(each.rpm - recording.rpm),
            )
            speed_ratio = compute_revolutions(second)[1] / compute_revolutions(recording)[1]
            samples = resample(second.samples, 1, speed_ratio)[: len(recording.samples)]
            samples = (
                recording.samples[: len(samples)] + samples * recording.samples.std() / samples.std() / 3
            )
            yield Trial(
                "second fault at a third of the RMS", replace(recording, samples=samples), (*expected, other)
            )


def list_wear_trials(manifest: str) -> Iterator[Trial]:
    """IMS test 2. Its labels are derived from the onset of the BPFO peak in bearing 1."""
    for recording in signals.open_set(manifest):
        if str(recording.date) < IMS_ONSET_DATE:
            yield Trial("before file 532", recording, ("healthy",))
        elif recording.point == "bearing 1":
            yield Trial("bearing 1 from file 532", recording, ("outer",))


def list_simulated_trials() -> Iterator[Trial]:
    """Simulate rigs that no model was trained on, with interference, and the default rig at its limits."""
    rng = np.random.default_rng([2, 2])
    for _ in range(5):
        rig = draw_rig(rng)
        for faults in 2 * [(), (), ("inner",), ("outer",), ("ball",), ("cage",), ("inner", "outer")]:
            record = fem.simulate(draw_scenario(rig, faults, rng))
            recording = replace(record.recording(0), tachometer=None)
            sources = zero_label.DISTURBANCES.draw(rng, 0.3 * float(recording.samples.std()))
            angle = compute_shaft_angle(record)
            noise = sources.synthesize(angle, recording.fs, record.attrs["resonances_hz"], rng)[0]
            recording = replace(recording, samples=recording.samples + noise)
            yield Trial(f"new rigs: {' + '.join(faults) or 'healthy'}", recording, faults or ("healthy",))
    for bearing in ("6203", "6205"):
        for rpm in (600, 1797, 6000):
            for load in (200, 1000, 5000):
                recording = fem.simulate(
                    fem.Scenario(bearing=bearing, rpm=rpm, load=load, allow_overload=True)
                ).recording(0)
                yield Trial("healthy, 200 to 5,000 N", replace(recording, tachometer=None), ("healthy",))


def classify_outcome(faults: list[str], verdict: str, expected: tuple[str, ...]) -> str:
    """A missed second fault counts as a false `healthy`."""
    if set(faults or [verdict]) == set(expected):
        return "right"
    if verdict == "inconclusive":
        return verdict
    return "wrong fault" if set(faults) - set(expected) else "false healthy"


def print_outcomes(trials: Iterable[Trial]) -> None:
    """Print each group's outcomes beside the envelope rule's, then the accuracy by confidence."""
    counts = defaultdict(Counter)
    errors = defaultdict(list)
    by_confidence = defaultdict(list)
    for trial in trials:
        result = transfer.diagnose_recording(
            trial.recording, bearings=trial.bearings, baseline=trial.baseline
        )
        outcome = classify_outcome(result.faults, result.verdict, trial.expected)
        if trial.bearings and set(result.fault_bearings) - {trial.recording.bearing}:
            outcome = "wrong fault"
        verdict = apply_envelope_rule(trial.recording)
        rule_outcome = classify_outcome([] if verdict == "healthy" else [verdict], verdict, trial.expected)
        for group in (trial.group, "total"):
            counts[group].update([outcome, f"rule {rule_outcome}"])
        if outcome in OUTCOMES[2:]:
            errors[trial.group].append(
                f"{Path(result.file).stem}:{'+'.join(result.faults) or result.verdict}"
            )
        if result.confidence is not None:
            index = int(np.searchsorted(CONFIDENCE_EDGES, result.confidence))
            by_confidence[index].append((result.confidence, result.verdict in trial.expected))
    print(f"{'':<36}{' / '.join(OUTCOMES)}: built-in model, then envelope rule")
    for group in sorted(counts, key=lambda name: name == "total"):
        cells = [
            "".join(f"{counts[group][prefix + outcome]:5}" for outcome in OUTCOMES)
            for prefix in ("", "rule ")
        ]
        print(f"{group:<36}{'  |'.join(cells)}  {' '.join(errors[group][:12])}")
    for _, pairs in sorted(by_confidence.items()):
        confidence, accuracy = np.mean(pairs, axis=0)
        print(f"mean confidence {confidence:.1%}: {accuracy:.1%} of {len(pairs)} verdicts are right")


if __name__ == "__main__":
    if sys.argv[1] == "speed":
        measure_speed()
    else:
        list_trials = {
            "copies": list_degraded_trials,
            "machines": list_machine_trials,
            "wear": list_wear_trials,
            "simulations": list_simulated_trials,
        }[sys.argv[1]]
        print_outcomes(list_trials(*sys.argv[2:]))
