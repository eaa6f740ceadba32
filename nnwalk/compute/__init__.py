"""The calculus. It needs NumPy alone and imports no sibling package."""
