"""The devices of a call and, under `jax.distributed`, the processes that make it together."""

import io
import json
import time
from typing import Any

import jax
import numpy as np


class Team:
    """Every process makes the same call, computes its share and receives the whole result."""

    def __init__(self, devices: Any = None) -> None:
        given = jax.devices() if devices is None else devices
        listed = [given] if isinstance(given, jax.Device) else given
        if not isinstance(listed, list | tuple) or not all(
            isinstance(d, jax.Device) for d in listed
        ):
            raise TypeError(
                f"devices must be a list of devices from jax.devices(); got {devices!r}"
            )
        self.all_devices = list(dict.fromkeys(listed))
        self.devices = [d for d in self.all_devices if d.process_index == jax.process_index()]
        """The devices of this process."""
        self.size = len({device.process_index for device in self.all_devices})
        if not self.devices or self.size not in (1, jax.process_count()):
            raise ValueError(
                "devices must hold a device of this process, and of no other or of every other; "
                f"got {devices!r}"
            )
        if len({device.platform for device in self.all_devices}) > 1:
            raise ValueError(f"devices must all be of one kind; got {devices!r}")
        self.index = jax.process_index() if self.size > 1 else 0

    def gather(self, value: Any) -> list[Any]:
        """The JSON `value` of each process."""
        if self.size == 1:
            return [value]
        return [json.loads(text) for text in self._all_bytes(json.dumps(value).encode())]

    def from_leader(self, value: Any) -> Any:
        """The first process's JSON `value`."""
        return self.gather(value)[0]

    def clock(self) -> float:
        """The first process's clock, for decisions that all must take alike."""
        return self.from_leader(time.perf_counter())

    def exchange(self, arrays: dict[str, np.ndarray]) -> list[dict[str, np.ndarray]]:
        """The `arrays` of each process, once all have come this far."""
        packed = io.BytesIO()
        np.savez(packed, **arrays)  # type: ignore[arg-type]
        return [dict(np.load(io.BytesIO(data))) for data in self._all_bytes(packed.getvalue())]

    def _all_bytes(self, data: bytes) -> list[bytes]:
        from jax.experimental.multihost_utils import process_allgather

        size = np.array([len(data)], np.int64).view(np.uint32)
        sizes = np.array(process_allgather(size)).view(np.int64)[:, 0]
        # Padded to a power of two, since each new length is compiled.
        padded = data.ljust(max(1 << int(sizes.max()).bit_length(), 256), b"\0")
        rows = process_allgather(np.frombuffer(padded, np.uint8))
        return [row[:size].tobytes() for row, size in zip(rows, sizes, strict=True)]
