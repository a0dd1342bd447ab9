"""The default detector's whole-row members, a file each.

Each is a part with `fit(points)` and `score(points)`, where a higher score is odder, and with
`check(numbers, codes)`, which refuses points of another shape than it was fitted on. With
`are_fitted`, a member that would find a row among its own leaves it out.
"""
