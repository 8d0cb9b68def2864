"""Inner and outer recursive networks: structures unfold into DAGs whose nodes name shared cells.

Nothing here imports PyTorch, NetworkX or RDKit until it is used. `training` needs the first.
"""

from symta.unfold.cells import GRU, LSTM, Dense
from symta.unfold.graph import Graph
from symta.unfold.molecules import Molecule
from symta.unfold.network import RecursiveNetwork
from symta.unfold.unfolding import Builder, Unfolding

__all__ = ["GRU", "LSTM", "Builder", "Dense", "Graph", "Molecule", "RecursiveNetwork", "Unfolding"]
