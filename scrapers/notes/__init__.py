"""The third witness: Claude Code's changelog, as notes by release."""
