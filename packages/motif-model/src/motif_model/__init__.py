"""Knowledge-graph foundation models for any motif set, on compiled kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from motif_model.backends import use_backend as use_backend
    from motif_model.completion import missing_facts as missing_facts
    from motif_model.config import ModelConfig as ModelConfig
    from motif_model.diagnosis import doctor as doctor
    from motif_model.diagnosis import hardware as hardware
    from motif_model.diagnosis import versions as versions
    from motif_model.distributed import choose_device as choose_device
    from motif_model.encoders.attention import AttentionEncoder as AttentionEncoder
    from motif_model.encoders.entity import EntityEncoder as EntityEncoder
    from motif_model.encoders.hcnet import HCNetEncoder as HCNetEncoder
    from motif_model.encoders.ultra import UltraEncoder as UltraEncoder
    from motif_model.encoders.weighted import WeightedEncoder as WeightedEncoder
    from motif_model.evaluation import Evaluation as Evaluation
    from motif_model.evaluation import evaluate as evaluate
    from motif_model.explanation import Explanation as Explanation
    from motif_model.explanation import explain as explain
    from motif_model.graphs import as_graph as as_graph
    from motif_model.model import MotifModel as MotifModel
    from motif_model.prediction import Prediction as Prediction
    from motif_model.prediction import embed_relations as embed_relations
    from motif_model.prediction import predict as predict
    from motif_model.prediction import predict_many as predict_many
    from motif_model.prediction import score as score
    from motif_model.pyg import to_pyg as to_pyg
    from motif_model.sparse import sparse_product as sparse_product
    from motif_model.sparse_index import SparseIndex as SparseIndex
    from motif_model.storage import load_model as load_model
    from motif_model.storage import save_model as save_model
    from motif_model.training.labelled import fit_links as fit_links
    from motif_model.training.labelled import link_logits as link_logits
    from motif_model.training.run import TrainingResult as TrainingResult
    from motif_model.training.run import train as train

# Each name loads on first use, so that `--help` and mistakes do not wait for PyTorch.
_HOMES = {
    "AttentionEncoder": "encoders.attention",
    "EntityEncoder": "encoders.entity",
    "Evaluation": "evaluation",
    "Explanation": "explanation",
    "HCNetEncoder": "encoders.hcnet",
    "ModelConfig": "config",
    "MotifModel": "model",
    "Prediction": "prediction",
    "SparseIndex": "sparse_index",
    "TrainingResult": "training.run",
    "UltraEncoder": "encoders.ultra",
    "WeightedEncoder": "encoders.weighted",
    "as_graph": "graphs",
    "choose_device": "distributed",
    "doctor": "diagnosis",
    "embed_relations": "prediction",
    "evaluate": "evaluation",
    "explain": "explanation",
    "fit_links": "training.labelled",
    "hardware": "diagnosis",
    "link_logits": "training.labelled",
    "load_model": "storage",
    "missing_facts": "completion",
    "predict": "prediction",
    "predict_many": "prediction",
    "save_model": "storage",
    "score": "prediction",
    "sparse_product": "sparse",
    "to_pyg": "pyg",
    "train": "training.run",
    "use_backend": "backends",
    "versions": "diagnosis",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
