"""The role and the unit that the name of a column or variable indicates."""

import re
from enum import Enum, auto

from ..units import (
    ACCELERATION_UNITS,
    RPM_UNITS,
    SAMPLING_RATE_UNITS,
    TIME_UNITS,
    VOLTAGE_UNITS,
    normalize_unit,
)


class Role(Enum):
    """What a column or variable holds."""

    SIGNAL = auto()
    TIME = auto()
    INDEX = auto()  # a counter, or an increasing series without a known name
    CLOCK_FIELD = auto()  # the hour, the minute or another part of a timestamp
    RPM = auto()
    SPEED = auto()  # a speed in an unknown unit, or one that is not the measured speed
    TACHOMETER = auto()
    SAMPLING_RATE = auto()
    TIME_STEP = auto()
    PROCESS_VARIABLE = auto()  # a quantity other than vibration


PROCESS_QUANTITIES = (
    "temp|temperature|humidity|torque|current|force|loads?|angles?|pressure|label|class|frequency"
)
NAMEPLATE_PATTERN = re.compile(
    r"\b(max|maximum|min|minimum|rated|rating|nominal|nom|nameplate|nenn\w*|limit|range|design|critical"
    r"|sync|synchronous|set|setpoint|target)\b"
)
_ROLE_PATTERNS = {
    Role.TIME: r"t|x ?value|zeit|temps|tiempo|tempo|(elapsed|relative|rel|abs|date|sample)? ?time ?(stamp)?s?"
    r"( vector| axis)?|elapsed|date|" + "|".join(TIME_UNITS),
    Role.INDEX: r"index|idx|sample ?(no|number|index)|row|no|nr|unnamed 0|counter|seq|sequence",
    Role.CLOCK_FIELD: r"year|month",
    Role.RPM: r"(.* |x\d+)?rpm( .*|\d)?",
    Role.TACHOMETER: r"(?!.*\b(side|end|bearing|n?de)\b)(.* )?(tach|tacho|tachometer|key ?phasor|once per rev)"
    r"( .*|\d)?",
    Role.SAMPLING_RATE: r"f ?s|sr|s ?rate|rate|odr|f ?samp(le)?"
    r"|(.* )?((sample|sampling|samp|scan|data|acquisition) ?(rate|freq|frequency)|abtast(rate|frequenz)"
    r"|sampled at|samples per second)",
    Role.TIME_STEP: r"d ?t|ts|delta ?[tx]|(sample|sampling|time) ?(interval|period|step|increment)"
    r"|([tx] ?)?(interval|increment)|[tx] ?(inc|incr|delta|step)|wf increment",
    Role.SPEED: r"(shaft |motor |rotation |rotational |running )?speed|drehzahl",
    Role.PROCESS_VARIABLE: rf"(.* )?({PROCESS_QUANTITIES})( .*|\d)?",
}
_VIBRATION_PATTERN = re.compile(r"\b(acc|accel\w*|vib|vibration\w*)\d*\b")
_PROCESS_UNITS = {"°c", "°f", "degc", "bar", "kpa", "mpa", "psi", "n", "kn", "nm", "%", "deg", "kw"}
# The words of a name that denotes the measured shaft speed. Any other word may change the meaning.
_SHAFT_SPEED_PATTERN = re.compile(
    r"((shaft|motor|rotor|spindle|machine|engine|pump|fan|rotation|rotational|rotating|running|operating|test"
    r"|actual|act|measured|meas|mean|average|avg|tach|tacho|speed|drehzahl|n|(x\d+)?rpm) ?)+"
)
_SUFFIX_UNITS = {*TIME_UNITS, *ACCELERATION_UNITS, *SAMPLING_RATE_UNITS, *RPM_UNITS, "kn"}


def split_name(name: str) -> tuple[str, str]:
    """Return the words of a name and its normalised unit: `data.Time (ms)` and `time_ms` give ("time", "ms")."""
    name = re.sub(r"^([\w\[\]]+\.|[^/()\[\]]+/\.)+(?=[^\W\d])", "", name.strip())
    if match := re.fullmatch(r"(.+?)\s*(?:[(\[]([^()\[\]]*)[)\]]| in (\S+)| / (\S+))", name):
        unit = normalize_unit(match[2] or match[3] or match[4])
        return normalize_words(match[1]), "" if unit.isdecimal() else unit
    words = normalize_words(name)
    if (match := re.fullmatch(r"(.+?)[\s_,/]+(m_s2|m_s_2|[^\s_,]+)", name)) and not re.fullmatch(
        "f s|samples per second", words
    ):
        unit = re.sub("m_s_?2", "m/s2", normalize_unit(match[2]))
        if unit in _SUFFIX_UNITS:
            return normalize_words(match[1]), unit
    unit = normalize_unit(name)
    return (unit, unit) if unit in {*TIME_UNITS, "g"} else (words, "")


def normalize_words(name: str) -> str:
    """Return the words of `name` in lower case, separated by spaces. Camel case is split."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def infer_role(name: str, unit: str | None = None) -> Role:
    """Return the role that `name` and `unit` indicate. The samples may still contradict it."""
    words, name_unit = split_name(name)
    unit = normalize_unit(unit) or name_unit
    if unit in ACCELERATION_UNITS:
        return Role.SIGNAL
    role = next(
        (role for role, pattern in _ROLE_PATTERNS.items() if re.fullmatch(pattern, words)), Role.SIGNAL
    )
    if role != Role.SAMPLING_RATE and _VIBRATION_PATTERN.search(words):
        return Role.SIGNAL
    if role == Role.RPM or unit in RPM_UNITS:
        return Role.SPEED if NAMEPLATE_PATTERN.search(normalize_words(name.replace("/min", ""))) else Role.RPM
    return role


def has_process_unit(name: str, unit: str | None) -> bool:
    """Return whether `unit`, or else the unit in `name`, is that of a temperature, force, pressure or the like."""
    return (normalize_unit(unit) or split_name(name)[1]) in _PROCESS_UNITS


def is_shaft_speed_name(name: str) -> bool:
    """Return whether `name` denotes the measured speed, as `rpm_actual` does and `rated rpm` does not."""
    return infer_role(name) in (Role.RPM, Role.SPEED) and not (
        NAMEPLATE_PATTERN.search(normalize_words(name.replace("/min", "")))
        or not _SHAFT_SPEED_PATTERN.fullmatch(split_name(name)[0])
    )


def is_signal_unit(unit: str) -> bool:
    """Return whether a normalised `unit` is one in which signals are measured."""
    is_other_unit = re.fullmatch(r"[mcu]?m(/s)?|in(/s)?|ips|mils?|pa|m?a|counts?|lsb", unit)
    return bool(is_other_unit) or unit in {*ACCELERATION_UNITS, *VOLTAGE_UNITS, *_PROCESS_UNITS}
