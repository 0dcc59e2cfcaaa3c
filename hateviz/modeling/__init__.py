"""Recipes, training, checkpoints and scoring."""
