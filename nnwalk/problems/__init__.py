"""Practice problems, worksheets, and variants of a spec that can be worked by hand."""
