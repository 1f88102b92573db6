"""Which releases of a range a project works on. It is predicted from the recordings."""
