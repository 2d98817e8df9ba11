"""A binary heap of nodes, whose keys can be lowered."""

from lsm.compiler.native import Indices, Reals, Struct, kernel


class Heap(Struct):
    size: int
    node: Indices
    place: Indices  # by node, counted from 1; 0 if it is not in the heap
    key: Reals  # by node


def new_heap(nodes: int) -> Heap:
    return Heap(node=nodes + 1, place=nodes, key=nodes)


@kernel
def lower(heap: Heap, node: int, key: float) -> None:
    """Put a node in, or lower its key."""
    at, heap.key[node] = heap.place[node], key
    if at == 0:
        heap.size = at = heap.size + 1
    while at > 1 and heap.key[heap.node[at >> 1]] > key:
        above = heap.node[at >> 1]
        heap.node[at], heap.place[above], at = above, at, at >> 1
    heap.node[at], heap.place[node] = node, at


@kernel
def pop(heap: Heap) -> int:
    first, last, at = heap.node[1], heap.node[heap.size], 1
    heap.size -= 1
    while 2 * at <= heap.size:
        child = 2 * at
        child += heap.key[heap.node[min(child + 1, heap.size)]] < heap.key[heap.node[child]]
        if heap.key[heap.node[child]] >= heap.key[last]:
            break
        heap.node[at], heap.place[heap.node[child]], at = heap.node[child], at, child
    heap.node[at], heap.place[last] = last, at
    heap.place[first] = 0
    return int(first)


@kernel
def drain(heap: Heap) -> None:
    for at in range(1, heap.size + 1):
        heap.place[heap.node[at]] = 0
    heap.size = 0
