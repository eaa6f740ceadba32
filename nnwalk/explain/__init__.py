"""Results → blocks. Each explanation is written once, for every format."""
