"""Fitting a run into a number of minutes.

The first steps are timed, and the length of the run is fixed before any of them is saved. From
there on it is an ordinary run, and so it resumes exactly.
"""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from motif_model.calibration.plan import plan_for, seconds_for_links
from motif_model.models.model import MotifModel
from motif_model.tasks.scoring import link_scores
from motif_model.training.settings import TrainingSettings
from motif_theory import Graph

_TIMED_SHARE, _MOST_TIMED_SECONDS = 0.2, 60.0
_ONE_VALIDATION_SHARE, _ALL_VALIDATIONS_SHARE, _MOST_VALIDATIONS = 0.05, 0.15, 20
_SAFE_SHARE = 0.94  # of the steps that seem to fit
_SECONDS_TO_EXIT = 4.0  # for starting Python, and writing the files
_CALIBRATION_SHARE, _LINKS_TO_TIME = 0.25, 16


@dataclass
class Budget:
    """The clock of a run that began at ``started``, by ``time.monotonic``."""

    started: float
    seconds: float
    validation_seconds: float = 0.0
    seconds_after: float = 0.0

    def has_time_to_calibrate(self, model: MotifModel, graph: Graph) -> bool:
        """Keep time for a calibration after the steps, unless that is much of it."""
        seconds, most = plan_for(model, graph).seconds, _CALIBRATION_SHARE * self.seconds
        if seconds <= most:
            seconds *= max(_slowness(model, graph), 1)
        if fits := seconds <= most:
            self.seconds_after = seconds
        return fits

    @property
    def seconds_to_validate(self) -> float:
        return _ONE_VALIDATION_SHARE * self.seconds

    @property
    def seconds_to_time(self) -> float:
        return min(_TIMED_SHARE * self.seconds, _MOST_TIMED_SECONDS)

    def seconds_for_steps(self) -> float:
        """What is left, but for the last validation and what follows it."""
        reserve = (
            self.validation_seconds + self.seconds_after + min(_SECONDS_TO_EXIT, self.seconds / 10)
        )
        return self.started + self.seconds - time.monotonic() - reserve

    def planned(self, settings: TrainingSettings, step: int, each: float) -> TrainingSettings:
        """Fix the length of a run that is at ``step``, and takes ``each`` seconds for one."""
        one = max(self.validation_seconds, 1e-3)
        count = min(max(int(_ALL_VALIDATIONS_SHARE * self.seconds / one) - 1, 1), _MOST_VALIDATIONS)
        if settings.validate_every:
            each, count = each + one / settings.validate_every, 1
        left = self.seconds_for_steps() - (count - 1) * one
        steps = step + max(int(_SAFE_SHARE * left / each), 0)
        interval = settings.validate_every or max(math.ceil(steps / count), step)
        return replace(settings, steps=steps, steady_steps=step, validate_every=interval)


def _slowness(model: MotifModel, graph: Graph) -> float:
    """How many times as long as estimated this machine takes to score some links."""
    facts = graph.facts[np.random.default_rng(0).permutation(len(graph))[:_LINKS_TO_TIME]]
    links = graph.both_ways(facts) if model.config.inverses else facts
    link_scores(model, graph, links)  # loads the kernels
    started = time.monotonic()
    link_scores(model, graph, links)
    both_ways = (time.monotonic() - started) * 2 * len(facts) / len(links)
    return both_ways / seconds_for_links(model, graph, len(facts))
