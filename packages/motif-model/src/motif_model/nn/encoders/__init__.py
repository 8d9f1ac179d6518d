"""The relation encoders. Importing them makes their names known."""

from motif_model.nn.encoders.attention import AttentionEncoder
from motif_model.nn.encoders.base import RELATION_ENCODERS, RelationEncoder
from motif_model.nn.encoders.hcnet import HCNetEncoder
from motif_model.nn.encoders.ultra import UltraEncoder
from motif_model.nn.encoders.weighted import WeightedEncoder

__all__ = [
    "RELATION_ENCODERS",
    "AttentionEncoder",
    "HCNetEncoder",
    "RelationEncoder",
    "UltraEncoder",
    "WeightedEncoder",
]
