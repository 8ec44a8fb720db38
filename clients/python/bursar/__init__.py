"""A client of Bursar's HTTP gateway. `bursar.types` has the types of requests and results."""

from . import types
from ._client import Bursar, BursarError

__all__ = ["Bursar", "BursarError", "types"]
