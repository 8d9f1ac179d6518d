"""Fitting a run into a number of minutes.

The first steps are timed, and the length of the run is fixed before any of them is saved. From
there on it is an ordinary run, and so it resumes exactly.
"""

import math
import time
from dataclasses import dataclass, replace

from motif_model.training.settings import TrainingSettings

_TIMED_SHARE, _MOST_TIMED_SECONDS = 0.2, 60.0
_ONE_VALIDATION_SHARE, _ALL_VALIDATIONS_SHARE, _MOST_VALIDATIONS = 0.05, 0.15, 20
_SAFE_SHARE = 0.94  # of the steps that seem to fit
_SECONDS_TO_EXIT = 4.0  # for starting Python, and writing the files


@dataclass
class Budget:
    """The clock of a run that began at ``started``, by ``time.monotonic``."""

    started: float
    seconds: float
    validation_seconds: float = 0.0
    seconds_after: float = 0.0

    def sets_aside(self, seconds: float) -> bool:
        """Keep time for work after the steps, unless that is much of it."""
        if fits := seconds <= self.seconds / 4:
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
