"""Contact laws, static equilibrium, defect tables and load distribution."""
