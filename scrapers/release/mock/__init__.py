"""What runs beside the program, inside its sandbox. It imports nothing else of ours, and is given only a plan."""

from pathlib import Path

CONFINE = str(Path(__file__).with_name("confine.py"))
# A session may take this many times as long as it may be silent.
LONGEST_SESSION = 6
