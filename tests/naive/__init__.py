"""The rules in the plainest Python. Nothing here imports the package."""
