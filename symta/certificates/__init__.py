"""The certificate as a value, what it states, and its file."""
