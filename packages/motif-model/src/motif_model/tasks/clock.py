"""Work that stops by the clock."""

import math
import time
from collections.abc import Iterator

_LAST_SECONDS = 1.5


def parts_in_time(count: int, least: int, deadline: float) -> Iterator[slice]:
    """Ever larger parts of a range, for as long as the next should end before the deadline."""
    done, size = 0, count if deadline == math.inf else max(least, 2)
    while size > 0 and done < count:
        started, part = time.monotonic(), slice(done, min(done + size, count))
        yield part
        now, done = time.monotonic(), part.stop
        # Half of the time that is left, since later work may be slower.
        in_time = (part.stop - part.start) * (deadline - now) / max(now - started, 1e-6) / 2
        size = int(min(4 * size, in_time)) if deadline - now > _LAST_SECONDS else 0
