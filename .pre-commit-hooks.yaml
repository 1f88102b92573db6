- id: ruledrift-audit
  name: ruledrift audit
  description: Check Claude Code agents, skills, commands and CLAUDE.md against the rules for subagents.
  entry: ruledrift audit
  language: python
  files: (^|/)((agents|skills|commands|\.claude/rules)/.*|CLAUDE|AGENTS)\.md$
  require_serial: true
