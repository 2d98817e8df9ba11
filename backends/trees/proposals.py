"""Offers the edits of a forest as moves on the side search, which prices all of the model but connectivity.

The thread's own search is kept informed on the way, as only it is traced and stopped.
"""

from lsm.backends.engine.reports import Reporter, is_due, report_natively
from lsm.backends.engine.search import Search, gather_candidates, random_violation
from lsm.backends.moves.mover import Mover
from lsm.backends.trees.exchanges import end_of, end_on_trees
from lsm.backends.trees.forest import Forest, catch_up, put_on_trial
from lsm.compiler.native import call, entry, kernel
from lsm.compiler.proximity.state import below


class Relay(Reporter):
    # Of the side: its bests at the last report, and its work as far as that is counted here too.
    bests: int
    counted: int


class Editor(Mover):
    forest: Forest
    relay: Relay
    edit: int  # an entry that takes `(tool, search, end)`
    tool: int
    roams: int  # whether it starts at a node of the trees, unless a violated constraint names a variable


@kernel
def keep_informed(relay: Relay, side: Search) -> None:
    main = relay.search
    main.steps, main.work, relay.counted = side.steps, main.work + side.work - relay.counted, side.work
    if side.bests != relay.bests and is_due(relay):
        report_natively(relay, side.best)
        relay.bests = side.bests
    side.limit = main.limit


@entry
def propose(editor: Editor, search: Search, variable: int, hint: int) -> None:
    forest = editor.forest
    keep_informed(editor.relay, search)
    catch_up(forest, search)
    search.candidates = 0
    if search.violated and below(search, 4):
        gather_candidates(search, random_violation(search), 1)
    switch = forest.switch[search.candidate[0] if search.candidates else variable]
    if switch < 0 or (editor.roams and not search.candidates):
        end = end_on_trees(forest, search) if forest.size else -1
    else:
        end = end_of(forest, search, switch)
    if end >= 0:
        steps = search.steps
        call(editor.edit, editor.tool, search, end)
        put_on_trial(forest, search)
        search.steps = max(min(search.steps, search.limit), steps)
    search.work, forest.paths.work = search.work + forest.paths.work + 20, 0
