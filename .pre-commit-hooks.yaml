- id: ruledrift-audit
  name: ruledrift audit
  description: Check Claude Code agents, skills, commands and CLAUDE.md against the rules for subagents.
  # The whole project, because a change to one file can break another.
  entry: ruledrift audit --allow-empty .
  pass_filenames: false
  language: python
  # Prompts, hooks, baselines and pins can have any name, and a file that is deleted matches no pattern.
  always_run: true
  require_serial: true
