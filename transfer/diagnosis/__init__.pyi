from .batch import diagnose as diagnose
from .reporting.report import write_diagnosis_report as write_diagnosis_report
from .result import Diagnosis as Diagnosis
from .result import DiagnosisFailure as DiagnosisFailure
from .single import diagnose_recording as diagnose_recording
