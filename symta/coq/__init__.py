"""Coq as a second checker: theories/ holds the proofs, and these modules feed them."""
