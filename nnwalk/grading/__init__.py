"""Marking: verdicts, follow-through and slips, on the same steps as the walkthrough."""
