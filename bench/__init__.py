"""Measures ruledrift beside its peers, on loopback."""
