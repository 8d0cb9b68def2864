"""Re-prove a certificate from its bytes alone. Imports nothing from the rest of symta."""
