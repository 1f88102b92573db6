"""Tools for English text, which the page, the release notes and people's prompts all need."""
