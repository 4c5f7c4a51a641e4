"""The solvers, time stepping, decimation and field output."""
