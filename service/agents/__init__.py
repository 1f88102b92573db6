"""A project's agents: what they rely on, what a release gives them, and where the two differ."""
