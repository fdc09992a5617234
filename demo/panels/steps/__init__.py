"""The panels that only the steps of the Your data tab have."""
