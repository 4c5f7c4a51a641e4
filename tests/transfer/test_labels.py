"""The classes derived from source and simulated labels."""

import pytest
from ballpass.runtime import UserError
from ballpass.transfer.labels import define_classes, report_merged_sizes, resolve_source_labels


def test_define_classes_adds_simulated_fault_types():
    classes = define_classes(
        resolve_source_labels(["ok", "inner"], {"ok": "healthy"}), ["healthy", "inner:7mil", "outer:7mil"]
    )
    assert classes == {"inner": "inner", "ok": "healthy", "outer": "outer"}
    with pytest.raises(UserError, match="the simulation has no 'cage'.*`aliases` 'cage=LABEL'"):
        define_classes({"cage": "cage"}, ["healthy", "inner:7mil"])


def test_alias_without_source_is_rejected():
    with pytest.raises(UserError, match="specify `source`"):
        resolve_source_labels([], {"ok": "healthy"})


def test_size_mode_keeps_each_defect_and_type_mode_reports_merging(monkeypatch):
    labels = ["healthy", "inner:14mil", "inner:0.356mm", "inner:7mil", "outer:7mil"]
    assert list(define_classes({}, labels, "size")) == [
        "healthy",
        "inner:0.356mm",
        "inner:7mil",
        "outer:7mil",
    ]
    messages = []
    monkeypatch.setattr("ballpass.transfer.labels.log_message", messages.append)
    report_merged_sizes(define_classes({}, labels), labels)
    assert "merged into the classes inner;" in messages[0]
