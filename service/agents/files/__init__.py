"""Finding and reading a project's files. Nothing here runs anything of the project's."""
