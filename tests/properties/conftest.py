from collections import Counter

import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """The tensors here are tiny, and threads would only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def tally(record_property):
    """Counts how often each side of a property was exercised. The counts end the test report."""
    yield (counts := Counter())
    record_property("sides", ", ".join(f"{side}: {n:,}" for side, n in sorted(counts.items())))
