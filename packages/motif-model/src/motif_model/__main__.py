"""``python -m motif_model``, which is how ``torchrun -m`` starts the command."""

from motif_model.cli import app

if __name__ == "__main__":
    app(prog_name="motif-model")
