"""Counter-based random numbers: the SplitMix64 finaliser (Steele, Lea and Flood 2014).

A generator is two integers, a key and a counter. Draw number i depends on no other draw, so a loop
over a `reserve`d block vectorises.
"""

import math

import numpy as np

from .arrays import Floats, Words
from .jit import kernel

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def new_rng(seed: int | np.random.Generator | None) -> Words:
    """Its key is the first draw of NumPy's generator for the seed."""
    if isinstance(seed, np.random.Generator):
        return np.array([seed.integers(2**64, dtype=np.uint64), 0], dtype=np.uint64)
    return np.array([np.random.PCG64(seed).random_raw(), 0], dtype=np.uint64)


@kernel
def mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def reserve(rng: Words, count: int) -> np.uint64:
    """Set aside `count` draws and return their block, for `uniform_pair`."""
    block: np.uint64 = rng[0] + rng[1] * _GOLDEN_GAMMA
    rng[1] += np.uint64(count)
    return block


@kernel
def uniform_pair(block: np.uint64, index: int) -> tuple[float, float]:
    """Draw `index` of a block, as two independent 32-bit uniforms on [0, 1)."""
    bits = mix(block + np.uint64(index) * _GOLDEN_GAMMA)
    # Signed halves, because only those convert to floats in one AVX2 instruction.
    high, low = np.int32(bits >> np.uint64(32)), np.int32(bits)
    return float(high) * 2.0**-32 + 0.5, float(low) * 2.0**-32 + 0.5


@kernel
def uniform(rng: Words) -> float:
    """Uniform on [0, 1), with 53 bits."""
    return float(np.int64(mix(reserve(rng, 1)) >> np.uint64(11))) * 2.0**-53


@kernel
def below(rng: Words, count: int) -> int:
    """Uniform on 0, 1, ..., count - 1."""
    return int(uniform(rng) * count)


@kernel
def below_except(rng: Words, count: int, first: int, second: int) -> int:
    """Like `below`, but never `first` or `second`."""
    while True:
        index = below(rng, count)
        if index != first and index != second:
            return index


def _ziggurat_edges(layers: int, tail: float, area: float) -> Floats:
    edges = [area / math.exp(-0.5 * tail**2), tail]
    while len(edges) < layers:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + math.exp(-0.5 * edges[-1] ** 2))))
    return np.array([*edges, 0.0])


# Marsaglia and Tsang's (2000) constants for 256 layers of equal area.
_TAIL = 3.6541528853610088
_EDGES = _ziggurat_edges(256, _TAIL, 0.00492867323399)
_HEIGHTS = np.exp(-0.5 * _EDGES**2)


@kernel
def normal(rng: Words) -> float:
    """Standard normal, by the ziggurat method."""
    layer, x = _ziggurat_point(rng)
    return x if abs(x) < _EDGES[layer + 1] else _normal_past_edge(rng, layer, x)


@kernel
def _ziggurat_point(rng: Words) -> tuple[int, float]:
    bits = mix(reserve(rng, 1))
    layer = np.int64(bits & np.uint64(255))
    return int(layer), float(np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer]


@kernel
def _normal_past_edge(rng: Words, layer: int, x: float) -> float:
    """The rare part of `normal`, kept apart so that the common part is inlined."""
    while abs(x) >= _EDGES[layer + 1]:
        if layer == 0:
            while True:
                excess = -math.log1p(-uniform(rng)) / _TAIL
                if -2 * math.log1p(-uniform(rng)) > excess * excess:
                    return math.copysign(_TAIL + excess, x)
        height = _HEIGHTS[layer] + uniform(rng) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        if height < math.exp(-0.5 * x * x):
            break
        layer, x = _ziggurat_point(rng)
    return x
