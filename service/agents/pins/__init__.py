"""Which release a project installs, and how a pull request moves it. Its files are read as text, and never run."""
