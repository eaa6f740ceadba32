"""Pictures of results, drawn with matplotlib. Nothing else imports it."""
