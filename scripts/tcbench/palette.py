"""A colour and a marker for each kernel, the same in every figure."""

from collections.abc import Iterable
from dataclasses import dataclass

from tcbench.chart import CEILING, LEFT_OUT, REPLAYED, VENDOR

# From Paul Tol's schemes and from Okabe and Ito's, which suit colour-blind readers.
COLOURS = (
    "#E69F00",
    "#117733",
    "#CC6677",
    "#56B4E9",
    "#882255",
    "#999933",
    "#44AA99",
    "#AA4499",
    "#332288",
    "#D55E00",
    "#DDCC77",
    "#225555",
    "#663333",
    "#EE3377",
    "#666633",
    "#88CCEE",
    "#CC3311",
    "#BBCC33",
    "#6699CC",
    "#EE99AA",
    "#997700",
    "#222255",
    "#EE8866",
    "#99DDFF",
)
MARKERS = "^vDPX<>ph"


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str


FIXED = {
    "best": Look("#0072B2", "o"),
    "cublas": Look("#888888", "s"),
    "cublaslt": Look("#000000", "s"),
    "cudnn": Look("#444444", "d"),
    VENDOR: Look("#000000", "s"),
    CEILING: Look("#AAAAAA", ""),
    f"{CEILING} e4m3": Look("#D9B3D9", ""),
    f"{CEILING} f16": Look("#9DBBDD", ""),
    f"{CEILING} bf16": Look("#A8D5BA", ""),
    f"{CEILING} tf32": Look("#E8C9A0", ""),
    f"{CEILING} f32": Look("#BBBBBB", ""),
    REPLAYED: Look("#0072B2", ""),
    LEFT_OUT: Look("#AAAAAA", ""),
}


def assign_looks(kernels_by_chart: Iterable[set[str]]) -> dict[str, Look]:
    """Kernels that meet in a figure get different colours while there are any left."""
    neighbours: dict[str, set[str]] = {}
    for kernels in kernels_by_chart:
        for kernel in kernels:
            neighbours.setdefault(kernel, set()).update(kernels)
    looks = dict(FIXED)
    for number, kernel in enumerate(sorted(neighbours.keys() - FIXED.keys())):
        taken = [looks[other].colour for other in neighbours[kernel] if other in looks]
        looks[kernel] = Look(min(COLOURS, key=taken.count), MARKERS[number % len(MARKERS)])
    return looks
