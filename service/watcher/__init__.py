"""The main job: check the page, decide what to announce, and commit it."""
