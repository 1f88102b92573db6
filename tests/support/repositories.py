"""Real git repositories."""

import subprocess


def git(*arguments, cwd="."):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@localhost", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout.strip()


def commit(cwd="."):
    git("add", "--all", cwd=cwd)
    git("commit", "--allow-empty", "--message=a", cwd=cwd)
