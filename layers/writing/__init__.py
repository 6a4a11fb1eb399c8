"""Results into files and layers, all of them or none."""
