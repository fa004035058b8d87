"""The time, by MongoDB's clock. Nothing that is stored or compared may use the machine's."""

from storage.clock import now as now
from storage.clock import seconds as seconds
