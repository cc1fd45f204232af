"""A loaded model, and the contexts that its callers take turns with."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator, Mapping
from types import MappingProxyType

from numpy.typing import ArrayLike

from . import _c_api as c
from ._binding import Binding, bind
from ._context import Array, Context, Shape
from ._error import Error


class Model:
    """A .tare file, ready to run. Several threads may call it at once, and share its weights.

    Args:
        path: The file is mapped: while it is open, replace it only by renaming another over it.
        threads: How many each call uses. The results do not depend on it.
        memory_limit: The most bytes for the weights and one call's tensors. The default is 1 GiB.

    Attributes:
        inputs: Each input's shape. A string is a dimension that follows the arrays.
        outputs: The outputs' names.
        metadata: The source model's.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, threads: int = 1, memory_limit: int | None = None
    ) -> None:
        # ctypes would wrap other numbers around, and cut the path short.
        for name, number in {"threads": threads, "memory_limit": memory_limit}.items():
            if number is not None and not 0 < number <= sys.maxsize:
                raise Error(f"{name} is {number}; it must be 1 to {sys.maxsize}")
        if b"\0" in os.fsencode(path):
            raise Error(f"the path {path!r} holds a null character")

        options = c.ModelOptions(ctypes.sizeof(c.ModelOptions), memory_limit or 0)
        self._handle = c.Handle(c.model_free)
        c.model_load_file(os.fsencode(path), ctypes.byref(options), self._handle.address())
        self._threads = threads
        context = Context(self._handle, threads)
        self._idle = [context]
        self._integer_inputs = context.integer_inputs

        properties = c.entries(c.model_metadata, self._handle)
        self.inputs: Mapping[str, Shape] = MappingProxyType(context.inputs)
        self.outputs: tuple[str, ...] = tuple(context.outputs)
        self.metadata: Mapping[str, str] = MappingProxyType(
            {c.decode(entry.key): c.decode(entry.value) for entry in properties}
        )

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Computes every output: as int32 or int64 if the model gives integers, or else as float32.

        Named dimensions, such as the batch size, follow the arrays. If the first axis is fixed
        instead, the arrays may hold several batches, and the results are joined on that axis.
        """
        binding = bind(self.inputs, self._integer_inputs, inputs)
        with self._context() as context:
            context.resize(binding.sizes)
            if binding.calls > 1:
                return _run_in_batches(context, binding)
            context.run(binding.arrays)
            # Only now, since a shape may depend on the data.
            outputs = {
                name: context.empty_output(name, context.output_shape(name))
                for name in self.outputs
            }
            context.read(outputs)
            return outputs

    def self_test(self) -> None:
        """Raises Error unless this CPU computes what the simulator did for a generated input."""
        with self._context() as context:
            context.self_test()

    @contextlib.contextmanager
    def _context(self) -> Iterator[Context]:
        # A list's pop and append are atomic.
        try:
            context = self._idle.pop()
        except IndexError:
            context = Context(self._handle, self._threads)
        try:
            yield context
        finally:
            self._idle.append(context)


def _run_in_batches(context: Context, binding: Binding) -> dict[str, Array]:
    calls = binding.calls
    batch_sizes = {len(array) // calls for array in binding.arrays.values()}
    outputs = {}
    for name in context.outputs:
        shape = context.output_shape(name)
        if not shape or batch_sizes != {shape[0]}:
            raise Error(
                f"the arrays hold {calls} batches, but output {name!r} has the shape {list(shape)},"
                " with no batch axis to join them on; pass one batch at a time"
            )
        outputs[name] = context.empty_output(name, (calls * shape[0], *shape[1:]))

    def batch(arrays: Mapping[str, Array], index: int) -> dict[str, Array]:
        return {name: array.reshape(calls, -1)[index] for name, array in arrays.items()}

    for index in range(calls):
        context.run(batch(binding.arrays, index))
        context.read(batch(outputs, index))
    return outputs
