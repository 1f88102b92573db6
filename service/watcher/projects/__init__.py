"""Keeps a standing for each project of RULEDRIFT_AGENTS. What goes wrong with one costs the others nothing."""
