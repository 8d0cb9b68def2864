"""What people are shown of a certificate, in forms that a terminal, Jupyter and LaTeX share."""
