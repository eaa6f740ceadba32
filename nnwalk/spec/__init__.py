"""Text as people type it → checked specs and sheets."""
