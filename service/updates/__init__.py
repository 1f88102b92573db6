"""Tells the person in a session what an update of Claude Code has done to their agents."""
