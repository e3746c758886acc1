"""python/core: the calls that are made for every batch or lookup. C's objects go by address."""

from typing import Any

from numpy.typing import NDArray

def bind(ndarray: type, dtypes: list[Any], exceptions: list[type[Exception]], /) -> None: ...
def view(owner: object, array: int, writable: bool, /) -> NDArray[Any]: ...
def hide(owner: object, /) -> object:
    """A reference that the cycle collector cannot follow."""

def next_batch(loader: int, /) -> Any:
    """Walks as an array, or what `Batch` is made from. Ctrl-C ends the wait."""

def store_batch(store: int, options: int, seed: int, nodes: Any = ..., most: int = ..., /) -> Any:
    """The same from gw_store_batch. None if nodes are given, and are not 1 to `most` flat int64."""

def take(tensor: int, ids: Any, /) -> NDArray[Any] | None:
    """None unless the ids are flat int64, and so few that Ctrl-C can wait for their rows."""
