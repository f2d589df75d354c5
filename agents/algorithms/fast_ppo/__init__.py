"""Proximal policy optimization in NumPy and Numba, with analytic gradients.

Read `trainer` first: it is the algorithm. It uses `rollout` to collect experience, `loss` to
differentiate the objective, and `optimizer` to update the parameters of `actor_critic`.
"""
