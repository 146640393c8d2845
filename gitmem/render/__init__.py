"""Turn live cards into rule files that Claude Code loads by itself."""
