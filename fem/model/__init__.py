"""What a user specifies: scenario, study, defects, housing, materials and shaft."""
