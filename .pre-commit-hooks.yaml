- id: ruledrift-audit
  name: ruledrift audit
  description: Check Claude Code subagent definitions against the documented rules.
  entry: ruledrift audit
  language: python
  files: (^|/)agents/.*\.md$
  require_serial: true
