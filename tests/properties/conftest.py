from collections import Counter

import pytest
import torch

_tallies = {}


@pytest.fixture(autouse=True)
def one_thread():
    """The tensors here are tiny, and threads would only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def tally(request):
    """Counts how often each side of a property was exercised. The counts end the test report."""
    return _tallies.setdefault(request.node.name, Counter())


def pytest_terminal_summary(terminalreporter):
    if _tallies:
        terminalreporter.section("sides of each property")
    for name, counts in _tallies.items():
        sides = ", ".join(f"{side}: {count:,}" for side, count in sorted(counts.items()))
        terminalreporter.line(f"{name}\n    {sides}")
