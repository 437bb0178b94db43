"""Private: models of both kinds, their calibration and store, clusters and evaluation."""
