"""What site generators add to Markdown, rewritten as CommonMark."""
