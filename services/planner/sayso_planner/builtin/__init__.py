"""The planner that needs no model.

Once for each catalog, `index` arranges the operations (`actions`, `slots`, `resources`, `suppliers`) and their
`vocabulary`. Then, for each message:

1. `conversation` works the message into the task's request, by `rewriting` it if need be.
2. `tokens`, `clauses`, `mentions` and `phrases` read the request.
3. `choosing` ranks readings of each clause, which `filling` searches for. `fitting` weighs an operation's words,
   `binding` its values, `chaining` the lookups behind them, and `judging` the whole, with `read_fit` and
   `write_fit`. All go by the numbers in `weights`.
4. `drafting` makes steps of the best, with `matching` to find things in the results of lookups, or raises one of
   the `doubts`. `scheduling` orders the lookups that are still to run.
"""

from sayso_planner.builtin.planner import BuiltinPlanner

__all__ = ["BuiltinPlanner"]
