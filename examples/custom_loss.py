"""Rerun a row of the idaidm paper's table, and add an adaptation loss of your own to it.

python examples/custom_loss.py [DATA]

DATA is a directory of CWRU's files. Without it they are downloaded.
"""

import sys

from ballpass.cases import run_case
from ballpass.transfer import Batch, Method
from torch import Tensor

CORAL_WEIGHT = 10


def compute_coral_loss(batch: Batch) -> Tensor:
    """Deep CORAL (Sun and Saenko 2016): source and target features should have the same covariance."""
    source, target = (domain.outputs.features.T.cov() for domain in (batch.source, batch.target))
    return batch.ramp * CORAL_WEIGHT * (source - target).square().mean()


def main(data: str | None = None) -> None:
    methods = ["cnn", "idaidm", Method("coral", (compute_coral_loss,))]
    results = run_case("cwru-4", data, methods, seeds=1, tasks=["0-3"])
    for row in results.rows:
        print(f"{row['method']:<8}{row['accuracy']:8.2%}")
    assert results.row("idaidm")["accuracy"] > 0.99
    assert results.row("coral")["accuracy"] > 0.99
    assert results.select("coral")[0]["losses"] != results.select("cnn")[0]["losses"]


if __name__ == "__main__":
    main(*sys.argv[1:])
