"""What one agent gets in one project on one release. No other code works that out."""
