"""Predict each voxel from models' features, and partition the variance explained in new stimuli."""
