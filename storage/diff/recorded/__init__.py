"""The net under a recording's rules: every other difference, as one statement for each cause."""
