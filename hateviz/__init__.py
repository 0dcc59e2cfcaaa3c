"""Score posts with hate-speech fusion models, see why, relabel the errors and retrain."""

__version__ = "0.1.0"
