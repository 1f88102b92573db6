"""The second witness: what a release of Claude Code really does, when a mock API plays the model."""
