"""Sleator and Tarjan's link-cut trees: the path between two nodes of a changing forest in logarithmic time.

Each path is a splay tree in the order of its nodes. One more node, the last, stands for none.
"""

from lsm.compiler.native import Bytes, Indices, Struct, call, entry, kernel


class LinkCut(Struct):
    none: int
    child: Indices  # left and right
    parent: Indices  # in the splay tree or, for its root, the node that the path hangs from
    is_reversed: Bytes  # its subtree has yet to be mirrored
    expose: int
    work: int


def new_link_cut(nodes: int) -> LinkCut:
    return LinkCut(
        none=nodes, child=2 * nodes + 2, parent=nodes + 1, is_reversed=nodes + 1, expose=expose.load()
    )


@kernel
def clear(paths: LinkCut) -> None:
    for node in range(paths.none + 1):
        paths.child[2 * node] = paths.child[2 * node + 1] = paths.parent[node] = paths.none
        paths.is_reversed[node] = 0


@kernel
def settle(paths: LinkCut, node: int) -> None:
    """Pass a pending reversal on to the children."""
    if paths.is_reversed[node]:
        left, right = paths.child[2 * node], paths.child[2 * node + 1]
        paths.child[2 * node], paths.child[2 * node + 1], paths.is_reversed[node] = right, left, 0
        paths.is_reversed[left] ^= 1
        paths.is_reversed[right] ^= 1


@kernel
def is_top(paths: LinkCut, node: int) -> bool:
    parent = paths.parent[node]
    return bool((paths.child[2 * parent] != node) & (paths.child[2 * parent + 1] != node))


@kernel
def rotate(paths: LinkCut, node: int) -> None:
    parent = paths.parent[node]
    above, side = paths.parent[parent], int(paths.child[2 * parent + 1] == node)
    slot = 2 * above + (paths.child[2 * above + 1] == parent)
    paths.child[slot] = node if paths.child[slot] == parent else paths.child[slot]
    inner = paths.child[2 * node + 1 - side]
    paths.child[2 * parent + side], paths.child[2 * node + 1 - side] = inner, parent
    paths.parent[inner], paths.parent[parent], paths.parent[node] = parent, node, above


@kernel
def splay(paths: LinkCut, node: int) -> None:
    while not is_top(paths, node):
        parent = paths.parent[node]
        above, is_last = paths.parent[parent], is_top(paths, parent)
        if not is_last:
            settle(paths, above)
        settle(paths, parent)
        settle(paths, node)
        if not is_last:
            in_line = (paths.child[2 * above] == parent) == (paths.child[2 * parent] == node)
            rotate(paths, parent if in_line else node)
        rotate(paths, node)
        paths.work += 25
    settle(paths, node)


@entry
def expose(paths: LinkCut, node: int) -> int:
    """Make the way from the root to the node one path, with the node on top of its splay tree."""
    below, at = paths.none, node
    while at != paths.none:
        splay(paths, at)
        paths.child[2 * at + 1] = below
        below, at = at, paths.parent[at]
        paths.work += 20
    splay(paths, node)
    return 0


@kernel
def make_root(paths: LinkCut, node: int) -> None:
    call(paths.expose, paths, node)
    paths.is_reversed[node] ^= 1


@kernel
def reaches(paths: LinkCut, one: int, other: int) -> bool:
    """Whether two nodes are in one tree. If so, the path from `one` is now the splay tree under `other`."""
    make_root(paths, one)
    call(paths.expose, paths, other)
    return bool(one == other or paths.parent[one] != paths.none)


@kernel
def link(paths: LinkCut, one: int, other: int) -> None:
    make_root(paths, one)
    paths.parent[one] = other


@kernel
def cut(paths: LinkCut, one: int, other: int) -> None:
    reaches(paths, one, other)
    paths.child[2 * other] = paths.parent[one] = paths.none


@kernel
def before(paths: LinkCut, node: int) -> int:
    """The previous node of the path, or none. All above the node in its splay tree must be settled."""
    at = paths.child[2 * node]
    if at == paths.none:
        while not is_top(paths, node) and paths.child[2 * paths.parent[node]] == node:
            node = paths.parent[node]
        return int(paths.parent[node])
    settle(paths, at)
    while paths.child[2 * at + 1] != paths.none:
        at = paths.child[2 * at + 1]
        settle(paths, at)
        paths.work += 3
    return int(at)
