"""What the latency benchmark asks of an engine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tarebench.arrays import Arrays, Floats
from tarebench.timing.workloads import Workload


@dataclass
class Contender:
    """One way to run a model on a peer."""

    variant: str
    # Gives the real outputs for a sample.
    run: Callable[[Arrays], Floats]
    # Runs the last sample again, with no more Python than it takes.
    repeat: Callable[[], object]
    channels_last: bool = False


Peer = Callable[[Workload, int], Iterator[Contender]]
