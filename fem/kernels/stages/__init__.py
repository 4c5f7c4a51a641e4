"""Steps of the solvers: each loads values, calls the physics, and stores the results.

A stage that uses the lane primitives runs on all lanes. Any other is scalar, and runs on the leader lane.
"""
