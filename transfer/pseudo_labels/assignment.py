"""The class posterior of each target recording, as a product of five factors.

1. The probabilities from the envelope orders, which transfer between machines: the geometric mean of the
   network's and the reference classifier's.
2. The distance to each class's nearest source recording, weighted by how well the spectra of the two
   domains correlate. It is decisive on the source's own rig, and vanishes on another.
3. The healthy fraction among target recordings with a similar spectrum, relative to that around the
   healthiest ones. It finds faults that are weak in the envelope and excite the resonances of clear ones.
4. The class proportions among target recordings with a similar spectrum and orders. They are free, and are
   estimated by expectation maximisation (Saerens et al. 2002) with a kernel, so absent classes receive no mass.
5. The scaling of unbalanced optimal transport (Chizat et al. 2018), which favours equal proportions only
   among the sizes of one fault type. It never moves mass between healthy and faulty.
"""

from functools import cached_property

import numpy as np
from scipy import ndimage, special
from scipy.spatial.distance import cdist

from ...signals.labels import HEALTHY
from ..adaptation.networks import Network
from ..model import classify_features
from ..tasks import Domain, Task
from .parameters import PseudoLabelParameters
from .reference import classify_orders

MAX_REFERENCE_COUNT = 1000  # recordings beyond this are subsampled as neighbours, which bounds the cost
ITERATION_COUNT = 50
TILT_WIDTH = 1 / 8  # of the spectrum: the Gaussian that estimates its tilt, which depends on the speed
ORDER_NOISE_NORM = 2  # of a healthy bearing's order features, which normalisation must not amplify
SPECTRUM_NOISE_RMS = 0.2  # likewise, of a flat log spectrum
EPSILON = 1e-9


class PseudoLabeller:
    """The factors of the posterior that do not depend on the network, computed once for `task`."""

    def __init__(self, task: Task, parameters: PseudoLabelParameters) -> None:
        self.parameters = parameters
        self.task = task
        spectrum_size = task.preprocessing.spectrum_size
        target_means = compute_recording_means(task.target, task.target.features)
        self.is_same_type = np.equal.outer(task.fault_types, task.fault_types)
        self.is_healthy = np.equal(task.fault_types, HEALTHY)
        self.log_factors = parameters.healthy_log_prior * self.is_healthy
        is_absent = ~task.source.class_mask.any(axis=0)
        # The classifiers are trained on a class of the source twice, and on any other only in the simulation.
        self.fault_log_factors = np.log(2) * is_absent
        self.source_weight = 0.0
        if task.has_comparable_spectra:
            log_distances, correlation = _compare_with_source(task.source, target_means, spectrum_size)
            self.source_weight = max(correlation, 0) ** 2
            exponent = parameters.source_exponent * self.source_weight
            self.log_factors = self.log_factors - exponent * log_distances
            # A fault that is farther from the source than most recordings are favours the classes that it lacks.
            excess = log_distances - np.median(log_distances.min(axis=1))
            self.fault_log_factors = self.fault_log_factors + exponent * excess * is_absent
        self.stride = 1 + len(target_means) // MAX_REFERENCE_COUNT
        points = _normalize_features(target_means, spectrum_size)
        self.kernel = self._compute_kernel(points)
        self.spectrum_kernel = self._compute_kernel(points[:, : spectrum_size or None])

    def classify_target(self, network: Network) -> np.ndarray:
        """Return the posterior (recording_count, class_count), given `network`'s prediction without the spectrum."""
        log_probabilities = self._reference_log_probabilities
        if self.task.preprocessing.uses_speed:
            columns = slice(self.task.preprocessing.spectrum_size)
            features = self.task.target.features.copy()
            features[:, columns] = network.centre[columns].numpy(force=True)
            log_probabilities = (
                log_probabilities + np.log(classify_features(network, features)[0] + EPSILON)
            ) / 2
        return self.compute_posterior(self.compute_logits(log_probabilities))

    def compute_logits(self, log_probabilities: np.ndarray) -> np.ndarray:
        """Return the first two factors, given a classifier's `log_probabilities` (window_count, class_count)."""
        log_probabilities = compute_recording_means(self.task.target, log_probabilities)
        type_logits = np.log(special.softmax(log_probabilities, axis=1) @ self.is_same_type + EPSILON)
        # The orders identify a size poorly, so the source's spectra replace them as far as they transfer.
        size_logits = (1 - self.source_weight) * (log_probabilities - type_logits)
        return self._reweight_faults(type_logits + size_logits + self.log_factors)

    def compute_posterior(self, logits: np.ndarray) -> np.ndarray:
        """Apply the last three factors to the result of `compute_logits`; shape (recording_count, class_count)."""
        logits = logits + np.outer(self._compute_healthy_log_ratios(logits), self.is_healthy)
        posterior = special.softmax(logits, axis=1)
        for _ in range(ITERATION_COUNT):
            counts = self.kernel @ posterior[:: self.stride] + self.parameters.prior_count
            posterior = special.softmax(logits + np.log(counts), axis=1)
        return self._balance_sizes(posterior)

    @cached_property
    def _reference_log_probabilities(self) -> np.ndarray:
        return classify_orders(self.task)

    def _compute_kernel(self, points: np.ndarray) -> np.ndarray:
        kernel = np.exp(-cdist(points, points[:: self.stride], "sqeuclidean") / self.parameters.bandwidth)
        np.fill_diagonal(kernel[:: self.stride], 0)  # a recording is no evidence for itself
        return kernel

    def _reweight_faults(self, logits: np.ndarray) -> np.ndarray:
        """Add `fault_log_factors` to `logits`, and keep the probability of the healthy class unchanged."""
        if self.is_healthy.all():
            return logits
        reweighted = logits + self.fault_log_factors
        before, after = (
            special.logsumexp(values[:, ~self.is_healthy], axis=1, keepdims=True)
            for values in (logits, reweighted)
        )
        return np.where(self.is_healthy, logits, reweighted + before - after)

    def _compute_healthy_log_ratios(self, logits: np.ndarray) -> np.ndarray:
        """Return the third factor, at most 0; it is 0 for an isolated recording, and if all spectra are equal."""
        probabilities = special.softmax(logits, axis=1)
        healthy, faulty = probabilities @ self.is_healthy, probabilities @ ~self.is_healthy
        prior_count = self.parameters.prior_count
        healthy_counts = self.spectrum_kernel @ healthy[:: self.stride] + prior_count
        fractions = healthy_counts / (self.spectrum_kernel.sum(axis=1) + prior_count)
        odds = (healthy + EPSILON) / (faulty + EPSILON)
        return np.minimum(np.log(fractions / np.average(fractions, weights=odds)), 0)

    def _balance_sizes(self, posterior: np.ndarray) -> np.ndarray:
        """Sinkhorn's iteration within each fault type. A group of similar recordings has the mass of one."""
        masses = 1 / (1 + self.stride * self.kernel.sum(axis=1))
        type_probabilities = posterior @ self.is_same_type
        exponent = self.parameters.size_balance / (1 + self.parameters.size_balance)
        scaling = np.ones(posterior.shape[1])
        for _ in range(ITERATION_COUNT):
            scaled = scaling * posterior
            balanced = (
                scaled * type_probabilities / np.maximum(scaled @ self.is_same_type, np.finfo(float).tiny)
            )
            scaling = (scaling / (masses @ balanced + EPSILON)) ** exponent
        return balanced

    def create_class_mask(self, posterior: np.ndarray) -> np.ndarray:
        """Return the pseudo-labels (window_count, class_count); all False where the fault type is uncertain."""
        type_probabilities = posterior @ self.is_same_type
        is_confident = type_probabilities > self.parameters.min_odds * (1 - type_probabilities)
        is_best = np.arange(posterior.shape[1]) == posterior.argmax(axis=1, keepdims=True)
        return (is_confident & is_best)[self.task.target.recording_indices]


def compute_recording_means(domain: Domain, values: np.ndarray) -> np.ndarray:
    """Average `values` (window_count, width) over each recording of `domain`."""
    _, first_windows, window_counts = np.unique(
        domain.recording_indices, return_index=True, return_counts=True
    )
    return np.add.reduceat(values, first_windows, dtype=float) / window_counts[:, None]


def _compare_with_source(
    source: Domain, target_means: np.ndarray, spectrum_size: int
) -> tuple[np.ndarray, float]:
    """Return the log squared distances to each class, and the median correlation with the nearest spectrum.

    A class absent from the source has the mean log distance of the others. Another sensor adds a constant
    to every log spectrum; with no orders to rely on, the domain means are equalised if that fits better.
    """
    source_means = compute_recording_means(source, source.features)
    is_member = compute_recording_means(source, source.class_mask).T > 0
    is_seen = is_member.any(axis=1)
    class_points = [
        _normalize_features(source_means[mask][:: 1 + mask.sum() // MAX_REFERENCE_COUNT], spectrum_size)
        for mask in is_member[is_seen]
    ]
    target_points = _normalize_features(target_means, spectrum_size)
    if target_means.shape[1] == spectrum_size:
        shifted_means = target_means - target_means.mean(axis=0) + source_means.mean(axis=0)
        candidates = (target_points, _normalize_features(shifted_means, spectrum_size))
        target_points = min(
            candidates,
            key=lambda points: np.log(cdist(points, np.vstack(class_points)).min(axis=1) + EPSILON).mean(),
        )
    columns = slice(spectrum_size or None)
    correlations = (
        1 - cdist(target_points[:, columns], np.vstack(class_points)[:, columns], "sqeuclidean") / 2
    )
    distances = [cdist(target_points, points, "sqeuclidean").min(axis=1) for points in class_points]
    seen_distances = np.log(np.transpose(distances) + EPSILON)
    log_distances = np.repeat(seen_distances.mean(axis=1, keepdims=True), len(is_seen), axis=1)
    log_distances[:, is_seen] = seen_distances
    return log_distances, float(np.median(correlations.max(axis=1)))


def _normalize_features(features: np.ndarray, spectrum_size: int) -> np.ndarray:
    spectra, orders = np.split(features, [spectrum_size], axis=1)
    orders = orders / (np.linalg.norm(orders, axis=1, keepdims=True) + ORDER_NOISE_NORM)
    return np.concatenate([_normalize_spectra(spectra), orders], axis=1) if spectrum_size else orders


def _normalize_spectra(spectra: np.ndarray) -> np.ndarray:
    detrended = spectra - ndimage.gaussian_filter1d(spectra, TILT_WIDTH * spectra.shape[1], axis=1)
    noise_norm = SPECTRUM_NOISE_RMS * np.sqrt(spectra.shape[1])
    return detrended / np.hypot(np.linalg.norm(detrended, axis=1, keepdims=True), noise_norm)
