"""The interactive screen. Only app.py and dialogs.py know Textual; the rest needs no screen."""
