from .calibration import run_calibration_case as run_calibration_case
from .demo import run_demo as run_demo
from .experiments.catalogue import CASES as CASES
from .experiments.results import Results as Results
from .experiments.runner import run_case as run_case
from .pretraining.recipe import pretrain as pretrain
from .zero_label import run_zero_label as run_zero_label
