"""The update of the weights, and the moments that a checkpoint keeps of it."""

import torch
from torch import Tensor, nn

from motif_model.models.model import MotifModel
from motif_model.training.settings import TrainingSettings

_MAX_GRADIENT_NORM = 2.0
_LEAST_MATRIX_SIDE = 9  # a thinner matrix is more like a few vectors


class Optimizer:
    """AdamW, and with ``muon`` PyTorch's Muon for the matrices of the linear layers."""

    def __init__(
        self, model: MotifModel, settings: TrainingSettings, moments: dict[str, Tensor]
    ) -> None:
        self.settings, self.parameters = settings, dict(model.named_parameters())
        matrices = {
            layer.weight: None
            for layer in model.modules()
            if settings.optimizer == "muon"
            and type(layer) is nn.Linear
            and min(layer.weight.shape) >= _LEAST_MATRIX_SIDE
        }
        others = [p for p in self.parameters.values() if p not in matrices]
        fused = model.device.type in ("cpu", "cuda")
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(others, fused=fused)]
        if matrices:  # with AdamW's weight decay, and updates of the same size
            self.parts.append(
                torch.optim.Muon([*matrices], weight_decay=0.01, adjust_lr_fn="match_rms_adamw")
            )
        for key, moment in moments.items():
            name, kind = key.split("/")
            parameter = self.parameters[name]
            self.parts[parameter in matrices].state[parameter][kind] = (
                moment if kind == "step" and not fused else moment.to(model.device)
            )

    def step(self, rate: float) -> None:
        if self.settings.decay:  # the high rate that it is meant for needs this
            nn.utils.clip_grad_norm_(self.parameters.values(), _MAX_GRADIENT_NORM)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()

    def moments(self) -> dict[str, Tensor]:
        return {
            f"{name}/{kind}": moment
            for name, parameter in self.parameters.items()
            for part in self.parts
            for kind, moment in part.state.get(parameter, {}).items()
        }
